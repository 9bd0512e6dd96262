"""Small inputs that ask for a great deal are refused at once, by a command line under caps on memory and time."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce a cap on memory")

HUGE, MEGABYTE = 10**12, 2**20
# One Python runs all the commands. A fault ends it, and the first command without an outcome is the one at fault.
CAPS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
"""
RUN_ALL = """
import json
from typer.testing import CliRunner
from countwalk.cli.commands import app
for command in json.load(sys.stdin):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    print(json.dumps([result.exit_code, result.stderr]), flush=True)
"""
RUN_ONE = "del sys.argv[1]; from countwalk.cli import main; main()"
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # each reserves address space


def npy(shape, data=b""):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue() + data


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def bomb(compress):
    """Streams may follow one another, so this holds half a gigabyte."""
    return compress(bytes(MEGABYTE)) * 512


def laughs(root):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    return f'<?xml version="1.0"?><!DOCTYPE {root} [<!ENTITY e0 "ha">{entities}]><{root} id="&e12;"/>'


def market(layout, sizes, entries=""):
    return f"%%MatrixMarket matrix {layout} real general\n{sizes}\n{entries}"


SETS, ORDERS, PERMANENT = "count independent-sets", "count linear-extensions", "count permanent"
KNAPSACK, CNF, DNF, PAST = "count knapsack", "count cnf", "count dnf", "past the limit"
NAN, INFINITY = np.float64("nan").tobytes(), np.float64("inf").tobytes()
# By name: the command, the file's suffix, its content or a function that makes it, and the cause in the message.
CASES = {
    "dimacs vertices": (SETS, "col", f"p edge {HUGE} 0\n", PAST),
    "dimacs edges": (SETS, "col", f"p edge 2 {HUGE}\n", PAST),
    "metis vertices": (SETS, "graph", f"{HUGE} 0\n", PAST),
    "metis constraints": (SETS, "graph", f"1 0 10 {HUGE}\n1\n", "lacks a weight"),
    "snap vertices": (SETS, "txt", f"# Nodes: {HUGE} Edges: 1\n1 2\n", PAST),
    "list vertices": (f"{SETS} --header", "txt", f"{HUGE} 1\n1 2\n", PAST),
    "graph6 vertices": (SETS, "g6", "~~~~~~~~\n", PAST),
    "graph6 cut short": (SETS, "g6", "~~?@????\n", "copy the whole line"),
    "sparse6 vertices": (SETS, "s6", ":~~~~~~~~\n", PAST),
    "elements": (ORDERS, "mtx", market("coordinate", "40000000 40000000 0"), PAST),
    "permanent rows": (PERMANENT, "mtx", market("coordinate", "40000000 40000000 0"), PAST),
    "chain states": ("analyze", "mtx", market("coordinate", "40000000 40000000 1", "1 1 1"), "no transition"),
    **{
        f"{name} for {command}": (command, suffix, content, cause)
        for command in (SETS, PERMANENT, "analyze")
        for name, (suffix, content, cause) in {
            "mtx rows": ("mtx", market("coordinate", f"{HUGE} {HUGE} 1", "1 1 1"), PAST),
            "mtx entries": ("mtx", market("coordinate", f"2 2 {HUGE}", "1 1 1"), PAST),
            "mtx array": ("mtx", market("array", "1000000 1000000", "1"), "entries are declared"),
            "npy shape": ("npy", npy((10**6, 10**6)), "does not fit an array"),
            "npy nan": ("npy", npy((1, 1), NAN), "NaN or infinity"),
            **{word: ("mtx", market("array", "1 1", word), word) for word in ("nan", "inf", "1e999999999")},
        }.items()
    },
    "tra states": ("analyze", "tra", f"{HUGE} 1\n0 0 1\n", "no transition"),
    "tra transitions": ("analyze", "tra", f"1 {HUGE}\n0 0 1\n", "transitions are declared"),
    "mrmc states": ("analyze", "tra", f"STATES {HUGE}\nTRANSITIONS 1\n1 1 1\n", "no transition"),
    "cnf variables": (CNF, "cnf", f"p cnf {HUGE} 0\n", PAST),
    "cnf clauses": (CNF, "cnf", f"p cnf 1 {HUGE}\n1 0\n", "declared as"),
    "dnf variables": (DNF, "dnf", f"p dnf {HUGE} 0\n", PAST),
    "dnf default weights": (DNF, "dnf", "p dnf 10000000 0\nw 1 0.5\n", "no 'w' line"),
    "pisinger items": (KNAPSACK, "txt", f"{HUGE} 5\n1 2\n", "announces"),
    "jooken items": (KNAPSACK, "in", f"{HUGE}\n0 1 2\n5\n", "announces"),
    "orlib items": (KNAPSACK, "txt", f"{HUGE} {HUGE} 0\n1 2\n", "do not fit"),
    "sac94 items": (f"{KNAPSACK} --format sac94", "txt", f"{HUGE} {HUGE}\n1 2 3\n", "do not fit"),
    "keyed items": (KNAPSACK, "csv", f"k\nn {HUGE}\nc 9\nz 1\ntime 0\n1,2,3,0\n", "not the number given"),
    "cdd rows": ("volume", "ine", f"begin\n{HUGE} 2 real\n1 1\nend\n", "correct the sizes"),
    "cdd columns": ("volume", "ine", f"begin\n0 {HUGE} real\nend\n", "one more than the variables"),
    "cdd no rows": ("volume", "ine", "begin\n0 1000000 real\nend\n", PAST),
    "cdd no vertices": ("volume", "ext", "begin\n0 1000000 real\nend\n", PAST),
    "npz shape": ("volume", "npz", zipped({"A.npy": npy((HUGE, 2)), "b.npy": npy((HUGE,))}), "does not fit an array"),
    "npz no rows": ("volume", "npz", zipped({"A.npy": npy((0, HUGE)), "b.npy": npy((0,))}), PAST),
    "npz no vertices": ("volume", "npz", zipped({"vertices.npy": npy((0, HUGE))}), PAST),
    "npz infinity": ("volume", "npz", zipped({"vertices.npy": npy((1, 1), INFINITY)}), "inf"),
    **{
        f"{word} in {name}": (command, suffix, content.format(word), word)
        for word in ("nan", "inf", "1e999999999", "1e-999999999")
        for name, (command, suffix, content) in {
            "a weight": (CNF, "cnf", "p cnf 1 0\nc p weight 1 {} 0\n"),
            "a knapsack": (KNAPSACK, "txt", "1 5\n1 {}\n"),
            "a permanent": (PERMANENT, "txt", "1 {}\n1 1\n"),
            "cdd": ("volume", "ine", "begin\n1 2 real\n1 {}\nend\n"),
            "inequalities": ("volume", "csv", "x,rhs\n1,{}\n"),
        }.items()
    },
    "gzip": (SETS, "gz", lambda: bomb(gzip.compress), "expands past"),
    "bzip2": (SETS, "bz2", lambda: bomb(bz2.compress), "expands past"),
    "xz": (SETS, "xz", lambda: bomb(lambda data: lzma.compress(data, preset=0)), "expands past"),
    "zip": (SETS, "zip", lambda: zipped({"g": bytes(65 * MEGABYTE)}), "expands past"),
    "bzip2 in zip": (SETS, "zip", zipped({"g": b"1 2"}, zipfile.ZIP_BZIP2), "other than deflate"),
    "gzip in gzip": (SETS, "gz", lambda: gzip.compress(bomb(gzip.compress)), "compressed twice"),
    "bzip2 in a zip": (SETS, "zip", lambda: zipped({"g": bomb(bz2.compress)}), "compressed twice"),
    "deep dot": (SETS, "dot", "graph " + "{" * 10**5, "nested more than"),
    "wide dot": (SETS, "dot", "graph {{ {0} -- {0} }}".format("{" + " ".join(map(str, range(10**4))) + "}"), "at most"),
    "deep gml": (SETS, "gml", "graph [ " + "a [ " * 10**5, "cut short"),
    "deep graphml": (SETS, "graphml", "<graphml>" + "<a>" * 10**5, "not valid"),
    "deep npy": (SETS, "npy", b"\x93NUMPY\1\0\0\x20" + b"(" * 0x2000, "not a .npy file"),
    "graphml entities": (SETS, "graphml", laughs("graphml"), "not expanded"),
    "graphml defaults": (SETS, "graphml", '<!DOCTYPE a [<!ATTLIST node id CDATA "x">]><graphml/>', "not expanded"),
    "deep sbml": ("volume", "xml", "<sbml>" + "<a>" * 10**5, "nested more than"),
    "deep lp": ("volume", "lp", "Minimize\n x\nSubject To\n" + "[(" * 10**5 + "\nEnd\n", "HiGHS cannot read"),
    **{
        f"{word} in lp": ("volume", "lp", f"Minimize\n x\nSubject To\n {word} x + y <= 1\nEnd\n", cause)
        for word, cause in [("nan", "HiGHS"), ("1e999999999", "inf"), ("1e-999999999", "too small")]
    },
    "sbml entities": ("volume", "xml", laughs("sbml"), "no entities"),
    **{
        f"{option} {value}": (f"{command} {option}={value}", "txt", "1 2\n2 3\n", cause)
        for command, option, cause, values in [
            (SETS, "--eps", "eps must", "0 -1 nan inf 1e-999999999"),
            (SETS, "--delta", "delta must", "0 1 -1 nan 1e999999999"),
            (SETS, "--seed", "seed", "-1 nan 0.5"),
            (SETS, "--workers", "workers must", f"0 {HUGE}"),
            (SETS, "--max-time", "max_time must", "-1 nan"),
            (SETS, "--fugacity", "fugacity", "-1 nan inf 1e999999999"),
            (KNAPSACK, "--capacity", "capacity", "nan inf 1e999999999"),
            ("sample matchings", "--samples", "samples", "0 -1 nan"),
            ("sample matchings", "--tv", "tv must", "0 1 nan"),
        ]
        for value in values.split()
    },
}


@pytest.fixture(scope="module")
def outcomes(save):
    commands = []
    for number, (command, suffix, content, _) in enumerate(CASES.values()):
        commands.append(
            [*command.split(), str(save(content() if callable(content) else content, f"{number}.{suffix}"))]
        )
    capped = [sys.executable, "-c", CAPS + RUN_ALL, str(1024 * MEGABYTE)]
    run = subprocess.run(capped, input=json.dumps(commands), capture_output=True, text=True, env=ONE_THREAD)
    found = dict(zip(CASES, map(json.loads, run.stdout.splitlines()), strict=False))
    return lambda name: found.get(name, (run.returncode, run.stderr))


@pytest.mark.parametrize("name", CASES)
def test_refused_at_once(outcomes, name):
    status, message = outcomes(name)
    assert status == 2 and re.search(CASES[name][3], message), message


@pytest.mark.parametrize(
    ("megabytes", "piece", "cause"), [(512, b"1 2\n", "does not fit in memory"), (3072, b"1", "past the limit")]
)
def test_an_endless_input(megabytes, piece, cause):
    command = [sys.executable, "-c", CAPS + RUN_ONE, str(megabytes * MEGABYTE), *SETS.split(), "-"]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=ONE_THREAD) as run:
        chunk = piece * MEGABYTE
        with suppress(BrokenPipeError):
            while True:
                run.stdin.write(chunk)
        assert re.fullmatch(f"countwalk: error: standard input: .*{cause}.*\n", run.stderr.read().decode())
    assert run.returncode == 2
