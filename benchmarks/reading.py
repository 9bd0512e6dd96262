"""Reading files into problems. Each suite yields the rows of a table."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import seconds

# A fresh Python reads a tiny file, which pays for the imports, and then the file itself under a timer that asks for
# attention every 10 ms. The longest that it is kept waiting is how long Ctrl-C can take to act.
MEASURE = """
import signal, sys, time, warnings
import countwalk as cw
warnings.simplefilter("ignore")
kind, tiny, path = sys.argv[1:]
cw.read(kind, tiny)
ticks = [time.process_time()]
signal.signal(signal.SIGALRM, lambda *_: ticks.append(time.process_time()))
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
problem = cw.read(kind, path)
signal.setitimer(signal.ITIMER_REAL, 0)
ticks.append(time.process_time())
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(ticks[0], ticks[-1] - ticks[0], int(peak) / 1000, max(b - a for a, b in zip(ticks, ticks[1:])))
"""
TINY = 12  # vertices, clauses, items or states


def lines(template, *columns):
    return "".join(map(template.format, *(np.asarray(column).tolist() for column in columns)))


def edges(n):
    """Two distinct edges for each vertex, numbered from 1, the lower end first."""
    rng = np.random.default_rng(0)
    reach = (n - 1) // 4
    steps = rng.integers(1, reach + 1, (n, 2)) + np.array([0, reach])
    ends = np.column_stack([np.arange(n).repeat(2), ((np.arange(n)[:, None] + steps) % n).ravel()])
    return np.sort(rng.permutation(n)[ends], axis=1).T + 1


def listed(n, edge, top="", vertex="", bottom=""):
    vertices = lines(vertex, range(1, n + 1)) if vertex else ""
    return top.format(n=n, m=2 * n) + vertices + lines(edge, *edges(n)) + bottom


def metis(n):
    tails, heads = np.hstack([edges(n), edges(n)[::-1]])
    order = np.argsort(tails, kind="stable")
    return f"{n} {2 * n}\n" + lines("{}{}", heads[order], np.where(np.diff(tails[order], append=0), "\n", " "))


def six_bits(bits):
    bits = np.r_[bits, np.ones(-len(bits) % 6, np.uint8)].reshape(-1, 6)
    return ((np.packbits(bits, axis=1) >> 2) + 63).tobytes().decode()


def binary(numbers, width):
    return (np.asarray(numbers)[..., None] >> np.arange(width - 1, -1, -1) & 1).astype(np.uint8)


def sparse6(n):
    low, high = (edges(n) - 1)[:, np.argsort(edges(n)[1])]
    records = binary(np.column_stack([high, low]), 1 + (n - 1).bit_length())
    return f":~~{six_bits(binary(n, 36))}{six_bits(records.ravel())}\n"


def graph6(entries):
    n = round(entries**0.5)
    return (
        f"~{six_bits(binary(n, 18))}{six_bits(np.random.default_rng(0).integers(0, 2, n * (n - 1) // 2, np.uint8))}\n"
    )


def formula(n, kind="cnf", weighted=False):
    rng, variables = np.random.default_rng(0), n // 4
    literals = rng.integers(1, variables + 1, (3, n)) * rng.choice([-1, 1], (3, n))
    weights = lines("c p weight {} 0.{:03} 0\n", range(1, variables + 1), rng.integers(1, 1000, variables))
    return f"p {kind} {variables} {n}\n" + weights * weighted + lines("{} {} {} 0\n", *literals)


def square(entries):
    n = round(entries**0.5)
    return np.random.default_rng(0).random((n, n))


def table(matrix, entry, separator=" "):
    row = separator.join([entry] * matrix.shape[1]) + "\n"
    return "".join(row % tuple(values) for values in matrix.tolist())


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def items(n, top, row):
    return top.format(n=n) + lines(row, range(n), np.random.default_rng(0).integers(10**4, 10**7, n))


def transitions(n, top, base):
    chances = np.random.default_rng(0).random((n, 1))
    tails, heads = np.arange(n).repeat(2), ((np.arange(n)[:, None] + [1, 7]) % n).ravel()
    steps = lines("{} {} {}\n", tails + base, heads + base, np.hstack([chances, 1 - chances]).ravel())
    return top.format(n=n, m=2 * n) + steps


def stochastic(entries):
    matrix = square(entries)
    return table(matrix / matrix.sum(axis=1, keepdims=True), "%r", ",")


def inequalities(entries):
    return np.column_stack([np.ones(len(square(entries))), square(entries) - 0.5])


def cdd(entries):
    rows = inequalities(entries)
    return f"H-representation\nbegin\n{len(rows)} {len(rows) + 1} real\n{table(rows, '%.6f')}end\n"


def mps(entries):
    matrix = square(entries)
    n, (columns, rows) = len(matrix), np.indices(matrix.shape).reshape(2, -1)
    body = lines(" x{} r{} {:.6f}\n", columns, rows, matrix.ravel() + 1)
    declared, sides = lines(" L r{}\n", range(n)), lines(" b r{} 1\n", range(n))
    return f"NAME p\nROWS\n N cost\n{declared}COLUMNS\n{body}RHS\n{sides}ENDATA\n"


def lp(entries):
    rows = (lines(" + {:.6f} x{}", row + 1, range(len(row))) for row in square(entries))
    return "Minimize\n x0\nSubject To\n" + "".join(f"{row} <= 1\n" for row in rows) + "End\n"


MILLION, BANNER = 10**6, "%%MatrixMarket matrix coordinate {}\n{{n}} {{n}} {{m}}\n"
GRAPHML = '<graphml><graph edgedefault="undirected">\n', '<node id="n{}"/>\n', "</graph></graphml>\n"
GML = "graph [\n", '  node [\n    id {0}\n    label "v{0}"\n  ]\n', "]\n"
GRAPHS = {
    "edges.txt": partial(listed, edge="{} {}\n"),
    "names.csv": lambda n: listed(n, '"v{}","v{}",0.5\n', "source,target,weight\n"),
    "dimacs.col": lambda n: listed(n, "e {} {}\n", "p edge {n} {m}\n"),
    "metis.graph": metis,
    "pattern.mtx": lambda n: listed(n, "{1} {0}\n", BANNER.format("pattern symmetric")),
    "graph.s6": sparse6,
    "graph.graphml": lambda n: listed(n, '<edge source="n{}" target="n{}"/>\n', *GRAPHML),
    "graph.gml": lambda n: listed(n, "  edge [\n    source {}\n    target {}\n  ]\n", *GML),
    "graph.dot": lambda n: listed(n, "  v{} -- v{};\n", "graph {{\n", bottom="}\n"),
}
# By file name: the kind of problem, what the size counts, the larger size, and the writer.
FILES = {
    **{name: ("independent-sets", "vertices", MILLION, write) for name, write in GRAPHS.items()},
    "graph.g6": ("independent-sets", "entries", 4 * MILLION, graph6),
    "adjacency.txt": ("independent-sets", "entries", 4 * MILLION, lambda n: table(square(n) < 0.1, "%d")),
    "order.txt": ("linear-extensions", "elements", 100_000, partial(listed, edge="t{} t{}\n")),
    "formula.cnf": ("cnf", "clauses", MILLION, formula),
    "weighted.cnf": ("cnf", "clauses", MILLION, partial(formula, weighted=True)),
    "formula.dnf": ("dnf", "terms", MILLION, partial(formula, kind="dnf")),
    "integers.txt": ("permanent", "entries", 4 * MILLION, lambda n: table(100 * square(n), "%d")),
    "decimals.csv": ("permanent", "entries", 4 * MILLION, lambda n: table(square(n), "%.6f", ",")),
    "matrix.npy": ("permanent", "entries", 4 * MILLION, lambda n: saved(np.save, square(n))),
    "pisinger.txt": ("knapsack", "items", MILLION, lambda n: items(n, "{n} 100000000\n", "{} {}\n")),
    "items.csv": ("knapsack", "items", MILLION, lambda n: items(n, "capacity,9999\nname,weight\n", "box {},{}e-2\n")),
    "chain.tra": ("chain", "states", MILLION, lambda n: transitions(n, "{n} {m}\n", 0)),
    "chain.mtx": ("chain", "states", MILLION, lambda n: transitions(n, BANNER.format("real general"), 1)),
    "chain.csv": ("chain", "entries", 4 * MILLION, stochastic),
    "body.ine": ("polytope", "entries", MILLION, cdd),
    "body.csv": ("polytope", "entries", MILLION, lambda n: table(inequalities(n)[:, ::-1], "%.6f", ",")),
    "body.mps": ("polytope", "entries", MILLION, mps),
    "body.lp": ("polytope", "entries", MILLION, lp),
    "body.npz": ("polytope", "entries", MILLION, lambda n: saved(np.savez, A=square(n), b=square(n)[0])),
}


def write_file(folder, name, size):
    content, path = FILES[name][3](size), Path(folder, f"{size}-{name}")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def measure(kind, tiny, path):
    """Processor seconds up to the tiny problem, those for the file, peak megabytes, and the longest deaf spell."""
    run = subprocess.run([sys.executable, "-c", MEASURE, kind, tiny, path], stdout=subprocess.PIPE, check=True)
    return [float(word) for word in run.stdout.split()]


def reading(options):
    """Processor time of `cw.read` in a fresh Python. That of the tiny file includes starting Python and all imports."""
    yield "File", "Size", "Bytes", "Tiny", "A tenth", "Full size", "Peak memory", "Longest wait for Ctrl-C"
    for name, (kind, unit, size, _) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            tiny, tenth, full = (write_file(folder, name, each) for each in (TINY, size // 10, size))
            start, usual, _, _ = measure(kind, tiny, tenth)
            _, large, peak, wait = measure(kind, tiny, full)
            length = f"{full.stat().st_size / 10**6:.1f} MB"
        yield name, f"{size:,} {unit}", length, *map(seconds, (start, usual, large)), f"{peak:.0f} MB", seconds(wait)


SUITES = {"reading": reading}
