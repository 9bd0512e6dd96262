"""Public files with known answers, where a copy of them lies beside the repository."""

import codecs
import json
import math
import re
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import countwalk as cw
from countwalk.cli.commands import app
from countwalk.formats.graphs import read_network

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the data folder is absent")
ANSWERS = json.loads((DATA / "answers.json").read_text()) if DATA.is_dir() else []

# Vertices, and distinct pairs that are not loops.
SIZES = {
    "graphs/C-elegans-frontal.txt": (131, 687),
    "graphs/C125.9.clq": (125, 6963),
    "graphs/HarriesGraph.gr": (70, 105),
    "graphs/Heawood.dot": (14, 21),
    "graphs/chesapeake.mtx": (39, 170),
    "graphs/doc.s6": (7, 4),
    "graphs/gephi_hashtags_edges.csv": (176, 224),
    "graphs/grafo1853.13.graphml": (13, 15),
    "graphs/homer.col": (561, 1628),
    "graphs/jean.col": (80, 254),
    "graphs/k33.g6": (33, 528),
    "graphs/karate.gml": (34, 78),
    "graphs/lesmis.graph": (77, 254),
    "posets/alarm.csv": (37, 46),
    "posets/benchmark/munin_256.txt": (256, 370),
    "posets/call_graph.txt": (17, 22),
    "posets/cyto_full_target.csv": (11, 18),
    "posets/switch.gv": (64, 80),
}


@pytest.mark.parametrize("name", SIZES)
def test_size_with_and_without_the_extension(read, name):
    directed = name.startswith("posets")
    network = read_network(DATA / name, directed=directed)
    graph = (nx.DiGraph if directed else nx.Graph)([(u, v) for u, v in network.pairs.tolist() if u != v])
    assert (len(network.labels), graph.number_of_edges()) == SIZES[name]
    assert not directed or nx.is_directed_acyclic_graph(graph) == ("cyto" not in name)
    windows = b"\xef\xbb\xbf" + (DATA / name).read_bytes().replace(b"\n", b"\r\n")
    again = read(windows, "nameless", directed=directed)
    assert (list(again.labels), again.pairs.tolist()) == (list(network.labels), network.pairs.tolist())


@pytest.mark.parametrize("entry", ANSWERS, ids=lambda entry: f"{entry['command']} {entry['file']}")
def test_the_command_line_gives_the_known_answer(entry):
    """An estimate misses with a chance of 1e-4."""
    options = [] if entry["command"] == "analyze" else ["--seed=0", "--delta=1e-4"]
    command = [*entry["command"].split(), str(DATA / entry["file"]), "--json", *options]
    run = CliRunner().invoke(app, command, catch_exceptions=False)
    if "error" in entry:
        assert run.exit_code == 2
        # A cycle may be told from any of its elements.
        cause, _, cycle = entry["error"].partition(": ")
        arcs = map(" -> ".join, pairwise(cycle.split(" -> ")))
        assert all(part in run.stderr.replace("'", "") for part in (cause, *arcs))
        return
    if entry.get("may_refuse") and run.exit_code in (2, 3):
        return
    assert run.exit_code == 0, run.stderr
    found = json.loads(run.stdout)
    if entry["command"] == "analyze":
        expected = entry.get("stationary")
        assert found["stationary"] == (expected and pytest.approx(expected, rel=1e-12, abs=0))
    elif found["guarantee"] == "exact" and re.fullmatch(r"[\d/]+", found["value"]) and "value" in entry:
        assert Fraction(found["value"]) == Fraction(entry["value"])
    else:
        assert found["ln_low"] - 1e-9 <= entry.get("ln", -math.inf) <= found["ln_high"] + 1e-9


def as_in_germany(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


ANY_FILE = {
    "a byte-order mark and CRLF": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "spaces after lines": lambda text: text.replace("\n", " \n").encode() + b"\n\n",
}
TABLES = {
    "semicolons and decimal commas": lambda text: as_in_germany(text).encode(),
    "Excel's Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "a title": lambda text: ("Résultats de l'année,,\n,,\n" + text).encode(),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n").encode(),
    "trailing separators": lambda text: text.replace("\n", ",,\n").encode(),
    "capitals": lambda text: (text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2]).encode(),
}
KINDS = {
    entry["file"]: {"analyze": "chain", "volume": "polytope"}.get(entry["command"], entry["command"].split()[-1])
    for entry in ANSWERS
    if "error" not in entry
}


def plain(value):
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(map(plain, value)) if isinstance(value, tuple | list) else value


@pytest.mark.filterwarnings("ignore::countwalk.errors.InputNote")
@pytest.mark.parametrize("name", KINDS)
def test_the_same_problem_however_it_is_saved(save, name):
    def content(path, **options):
        problem = cw.read(KINDS[name], path, **options)
        return (
            plain(problem.matrix @ np.eye(problem.matrix.shape[0]))
            if KINDS[name] == "chain"
            else plain(problem.definition())
        )

    expected, text = content(DATA / name), (DATA / name).read_text()
    for way, write in (ANY_FILE | (TABLES if name.endswith(".csv") else {})).items():
        assert content(save(write(text), Path(name).name.upper())) == expected, way
    if name.endswith(".csv"):
        path = save(("Résultats\n" + text).encode("cp1252"), "western.csv")
        assert content(path, encoding="windows-1252") == expected
        with pytest.raises(cw.InputError, match=r"line 1: this is not UTF-8 .* --encoding windows-1252"):
            content(path)
