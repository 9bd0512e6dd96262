"""python -m calibration"""

import argparse
import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from calibration import report
from calibration.criteria import Outcome, failures
from calibration.families import FAMILIES
from calibration.runs import run_all

SEEDS = 200
DOCS = Path(__file__).parent.parent / "docs"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m calibration", description="Exits with 1 if a criterion is not met.")
    parser.add_argument("patterns", nargs="*", metavar="FAMILY", help="a name, or a pattern such as 'sets-*'")
    parser.add_argument("--seeds", type=_positive, default=SEEDS, help=f"how many, from 0 up (default {SEEDS})")
    parser.add_argument("--processes", type=_positive, help="by default one for each core")
    options = parser.parse_args(arguments)
    for pattern in options.patterns:
        if not any(fnmatchcase(name, pattern) for name in FAMILIES):
            parser.error(f"no family matches {pattern}; they are {', '.join(FAMILIES)}")
    names = [name for name in FAMILIES if any(fnmatchcase(name, pattern) for pattern in options.patterns or ["*"])]

    outcomes = []
    print(report.HEADER)
    for name, runs in zip(names, run_all(names, options.seeds, options.processes), strict=True):
        outcomes.append(Outcome(FAMILIES[name], runs))
        print(report.row(outcomes[-1], len(names)), flush=True)
    failed = failures(outcomes)
    print(f"\n{report.summary(outcomes, failed)}")
    if len(names) == len(FAMILIES) and options.seeds == SEEDS:  # the manual shows the whole study or none of it
        report.write(outcomes, failed, DOCS)
    return 1 if failed else 0


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the processes, which have a core each
    sys.exit(main())
