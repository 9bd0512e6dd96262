import argparse
import platform
from pathlib import Path

from benchmarks import (
    chains,
    cluster,
    cnf,
    features,
    gpu,
    graphs,
    knapsack_dnf,
    million,
    output,
    permanents,
    polytopes,
    posets,
    reading,
    scale,
    start,
    textbook,
)

PROBLEMS = graphs, posets, polytopes, knapsack_dnf, permanents, cnf, chains, textbook
MODULES = *PROBLEMS, start, features, reading, output, scale, million, cluster, gpu
SUITES = {name: suite for module in MODULES for name, suite in module.SUITES.items()}
ON_REQUEST = "other-millions", "gpu"  # the first takes minutes, and the second a GPU
BINARIES = "linext", "volesti", "deepnis", "pepin"


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description="Prints Markdown tables. Use an idle machine.")
    choice = f"any of {', '.join(SUITES)}; by default all but {' and '.join(ON_REQUEST)}"
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=choice)
    for peer in BINARIES:
        parser.add_argument(f"--{peer}", type=Path, help="its binary; without one its recorded figures are shown")
    parser.add_argument("--slow-peers", action="store_true", help="also run the peers that take minutes")
    parser.add_argument("--posets", type=Path, help="the folder of the eight benchmark posets", default=posets.FOLDER)
    parser.add_argument("--patience", type=float, default=60, help="seconds allowed to each run of a peer")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    print(f"{platform.machine()}, Python {platform.python_version()}")
    for name in options.suites or [name for name in SUITES if name not in ON_REQUEST]:
        print(f"\n## {name}\n\n{SUITES[name].__doc__}\n")
        for number, row in enumerate(SUITES[name](options)):
            print("| " + " | ".join(row) + " |" + ("\n|" + " --- |" * len(row)) * (number == 0), flush=True)


if __name__ == "__main__":
    main()
