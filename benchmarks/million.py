"""Graphs of a million vertices, from a file, through the command line."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import families
from benchmarks.timing import seconds

VERTICES, SAMPLES = 1_000_000, 100
LN_SHARE = 2e-4  # the relative error in ln that is asked for
RANDOM = {"random, 2,000,000 edges": ("independent-sets", families.random)}
OTHERS = {
    "3-regular": ("independent-sets", families.regular),
    "square grid": ("independent-sets", families.square),
    "matchings, 3-regular": ("matchings", families.regular),
}


def write(make, n, folder):
    """As DIMACS, which also names the isolated vertices."""
    path, edges = Path(folder, f"{n}.col"), np.column_stack(make(n).nonzero()) + 1
    path.write_text(f"p edge {n} {len(edges)}\n" + "e %d %d\n" * len(edges) % tuple(edges.ravel().tolist()))
    return path


def command(*arguments):
    """What a command on two threads prints, with its wall time, CPU time and peak memory as text."""
    line = [sys.executable, "-m", "countwalk", *map(str, arguments), "--seed", "1", "--workers", "2"]
    with tempfile.TemporaryFile("w+") as output:
        began, process = time.perf_counter(), subprocess.Popen(line, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if process.returncode:
        raise SystemExit(f"{' '.join(line)}\n{printed}")
    return printed, (seconds(wall), seconds(usage.ru_utime + usage.ru_stime), f"{usage.ru_maxrss / 1e6:.2f} GB")


def count(kind, path, ln_error):
    printed, costs = command("count", kind, path, "--eps", math.expm1(ln_error), "--json")
    return json.loads(printed.splitlines()[-1]), costs


def rows(graphs):
    yield "Graph", "Work", "Wall time", "CPU time", "Peak memory", "Answer"
    for name, (kind, make) in graphs.items():
        with tempfile.TemporaryDirectory() as folder:
            # A small graph of the family warms the kernels, and tells ln per vertex well enough to choose eps.
            small, _ = count(kind, write(make, VERTICES // 100, folder), 10)
            path = write(make, VERTICES, folder)
            printed, costs = command("sample", kind, path, "-n", SAMPLES, "-o", Path(folder, "samples.npy"))
            yield name, f"{SAMPLES} samples", *costs, printed.split("guarantee ")[1].split(",")[0]
            result, costs = count(kind, path, 0.98 * LN_SHARE * 100 * small["ln"])
            error = (result["ln_high"] - result["ln_low"]) / 2 / result["ln"]
            yield name, "count", *costs, f"ln {result['ln']:,.0f} within {error:.4%}, {result['guarantee']}"


def million(options):
    """Independent sets of a random graph of 1,000,000 vertices, on two threads, with start-up, reading and writing."""
    return rows(RANDOM)


def other_millions(options):
    """The same for other graphs of 1,000,000 vertices. It takes some minutes."""
    return rows(OTHERS)


SUITES = {"million": million, "other-millions": other_millions}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.million")
    parser.add_argument("graph", choices=[*RANDOM, *OTHERS])
    name = parser.parse_args().graph
    for row in rows({name: (RANDOM | OTHERS)[name]}):
        print(" | ".join(row), flush=True)
