import csv
import json
import operator

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import countwalk as cw
from countwalk.writing.lines import number_lines
from countwalk.writing.words import cells, json_values, word, words

NAMED = nx.relabel_nodes(nx.cycle_graph(6), dict(enumerate(["a", "Zoë", "two words", -4, "x" * 60, (1, 2)])))
CUBE = np.r_[np.eye(9), -np.eye(9)], np.ones(18)
PROBLEMS = {
    "independent sets": (lambda: cw.IndependentSets(nx.path_graph(3)), "auto"),
    "long labels": (lambda: cw.IndependentSets(NAMED), "anneal"),
    "no sites": (lambda: cw.IndependentSets(nx.Graph()), "auto"),
    "matchings": (lambda: cw.Matchings(nx.petersen_graph()), "sandwich"),
    "perfect matchings": (lambda: cw.PerfectMatchings(NAMED), "auto"),
    "permanent": (lambda: cw.Permanent(np.ones((4, 4))), "importance"),
    "knapsack": (lambda: cw.Knapsack([1, 2, 3, 4], 5), "bounded"),
    "orders": (lambda: cw.LinearExtensions([("é", "b"), ("c", "b"), ("c", 4)]), "auto"),
    "cnf": (lambda: cw.CNF([[1, 2], [-2, 13]], 13, projection=[2, 5, 13]), "auto"),
    "dnf": (lambda: cw.DNF([[1, 2], [-2, 3]], 4), "auto"),
    "polytope": (lambda: cw.Polytope(*CUBE), "hit-and-run"),
    "factors": (lambda: cw.FactorModel("uvw", "RGB", [("uv", operator.ne)]), "auto"),
}


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr("countwalk.results.samples.STEP_CELLS", 400)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(("make", "method"), PROBLEMS.values(), ids=PROBLEMS)
def test_every_form_holds_the_samples_that_memory_would(make, method, tmp_path):
    problem, options = make(), {"method": method, "rng": 1}
    held = cw.sample(problem, 700, **options)
    for suffix in ("npy", "csv", "txt"):
        record = cw.sample(problem, 700, output=tmp_path / f"a.{suffix}", **options)
        assert (len(record), record.guarantee, record.ess, record.seed) == (700, held.guarantee, held.ess, 1)
        assert record.path == tmp_path / f"a.{suffix}" and record.checks == held.checks
        assert np.allclose(record.marginals(0.1).low, held.marginals(0.1).low)
    assert np.array_equal(np.load(tmp_path / "a.npy"), held) and len(list(tmp_path.iterdir())) == 3
    assert list(held) == [problem.member(row) for row in held.rows]
    if held.rows.dtype == float:
        assert np.array_equal(np.loadtxt(tmp_path / "a.txt"), held) and record.rhat == held.rhat > 0.9
        assert np.array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1), held)
        return
    assert (tmp_path / "a.txt").read_text("utf-8").splitlines() == [" ".join(map(word, m)) for m in held.listed()]
    columns, rows = held.table()
    assert read_csv(tmp_path / "a.csv") == [next(csv.reader([",".join(cells(row))])) for row in [columns, *rows]]


def test_users_states_are_written_and_counted(tmp_path):
    from countwalk.custom.states import StateProblem, listed

    class Listed(StateProblem):
        def __init__(self, *states):
            self.reduce = lambda *_: listed(list(states), np.zeros(len(states)))

    pairs, mixed = Listed((1, 2), (3, 4)), Listed("=a", (1, 2), 5)
    held, record = cw.sample(pairs, 900, rng=0), cw.sample(pairs, 900, rng=0, output=tmp_path / "a.npy")
    assert np.array_equal(np.load(record.path), held) and np.array_equal(record.marginals(), held.marginals())
    assert set(cw.sample(mixed, 99, rng=0, output=tmp_path / "a.txt").path.read_text().split("\n")) == {
        "=a", "1 2", "5", ""
    }  # fmt: skip
    assert {row[0] for row in read_csv(cw.sample(mixed, 99, rng=0, output=tmp_path / "a.csv").path)} == {
        "state", "'=a", "1--2", "5"
    }  # fmt: skip
    for problem in (mixed, Listed("a", "bc")):
        with pytest.raises(cw.InputError, match="numbers of one type"):
            cw.sample(problem, 99, rng=0, output=tmp_path / "b.npy")


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_floats_read_back_bit_for_bit(floats):
    rows = np.array([floats, floats[::-1]])
    read = [[float(text) for text in line.split()] for line in number_lines(rows, b" ").splitlines()]
    assert np.array(read).tobytes() == rows.tobytes()


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *((text, "'" + text) for text in ["=1+1", "  =A1", "+1", "-A1", "-1+2", "@SUM(A1)", "'=x", "\uff1d1", "-"]),
        *((number, str(number)) for number in [-3, "-3", -2.5, "-1e-05", "a=b", "'tis", "é"]),
        ((-1, 2), "'-1--2"),
        ("\t=1", '"""\\t=1"""'),
        ("é\u00a0", '"""é\\u00a0"""'),
        ("a;b", '"a;b"'),
        ("", '""'),
    ],
    ids=ascii,
)
def test_cells(label, cell):
    assert cells([label]) == [cell] == cells([label, None])[:1]


ATOMS = st.integers() | st.text('a-" =\n\x1b\x00é\u202e\ud800', max_size=4)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(ATOMS) | st.lists(st.tuples(ATOMS, ATOMS)))
def test_every_spelling_is_printable_and_the_short_cuts_agree(labels):
    assert words(labels) == [word(label) for label in labels]
    assert list(map(json.loads, json_values(labels))) == json.loads(json.dumps(labels))
    assert all(text.isprintable() for spell in (words, cells, json_values) for text in spell(labels))


def test_edges_with_dashes_stay_apart():
    assert word(("a-", "b")) != word(("a", "-b"))
