"""Streaming samples through the command line. Each suite yields the rows of a table."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import countwalk as cw
from benchmarks.posets import random_poset
from benchmarks.timing import seconds, timed

C60 = Path(__file__).parents[1] / "examples" / "c60.txt"
FEW = 100  # so few samples come from the exact method's tables
FORMS = ("npy", "csv", "txt")
# The peak is read inside the process, since the one that wait4 reports starts from the parent's.
COMMAND = """
import atexit, sys
from countwalk.cli import main
peak = lambda: next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


def cases(folder):
    """A name, the arguments of `countwalk sample`, and a number of samples."""
    np.savetxt(folder / "poset.txt", [pair for pair in random_poset(64, 3) if pair[0] != pair[1]], "%d")
    np.savez(folder / "cube.npz", A=np.r_[np.eye(20), -np.eye(20)], b=np.ones(40))
    np.savetxt(folder / "path.txt", np.c_[np.arange(999_999), np.arange(1, 1_000_000)], "%d")
    yield "independent sets of C60", ["independent-sets", C60], 1_000_000
    yield "independent sets of a path of 1,000,000", ["independent-sets", folder / "path.txt"], FEW
    yield "linear extensions of 64 elements", ["linear-extensions", folder / "poset.txt", "--no-header"], 100_000
    yield "points of a cube in 20 dimensions", ["polytope", folder / "cube.npz"], 100_000


def command(arguments):
    """The processor time and the peak resident memory of `countwalk sample` on one thread."""
    words = [sys.executable, "-c", COMMAND, "sample", *map(str, arguments), "--seed", "1", "--workers", "1"]
    before = os.times()
    run = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    time = sum(os.times()[2:4]) - sum(before[2:4])
    return seconds(time), f"{int(run.stderr.split()[-1]) / 1000:.0f} MB"


def streaming(options):
    """Whole commands, start and reading included. `--marginals` writes no samples."""
    yield "Samples", "n", "--marginals", *(f"-o .{form}" for form in FORMS), "10 n, -o .npy"
    with tempfile.TemporaryDirectory() as name:
        for title, arguments, n in cases(folder := Path(name)):
            ways = [[n, "--marginals"], *([n, "-o", folder / f"samples.{form}"] for form in FORMS)]
            ways.append([10 * n, "-o", folder / "samples.npy"])
            if n > FEW:
                command([*arguments, "-n", *ways[0]])  # compiles the kernels
            yield title, f"{n:,}", *(", ".join(command([*arguments, "-n", *way])) for way in ways)


def in_python(options):
    """Warm, on one thread."""
    yield "Samples", "n", "Drawing", "Iterating", "Marginals"
    cube = cw.Polytope(np.r_[np.eye(20), -np.eye(20)], np.ones(40))
    for title, problem, n in (
        ("independent sets of a path of 5", cw.IndependentSets(nx.path_graph(5)), 10),
        ("independent sets of C60", cw.read("independent-sets", C60), 200_000),
        ("linear extensions of 64 elements", cw.LinearExtensions(random_poset(64, 3)), 100_000),
        ("points of a cube in 20 dimensions", cube, 100_000),
    ):
        yield title, f"{n:,}", *map(seconds, python_times(problem, n))


def python_times(problem, n):
    drawing, samples = timed(lambda seed: cw.sample(problem, n, rng=seed, workers=1, progress=False), 3)
    return drawing, timed(lambda _: sum(map(len, samples)), 3)[0], timed(lambda _: samples.marginals(), 3)[0]


SUITES = {"streaming": streaming, "samples-in-python": in_python}
