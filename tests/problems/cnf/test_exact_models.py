import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.cnf.cnf_oracles import fits, grid_clauses, models, random_clauses, satisfy, shifted

import countwalk as cw
from countwalk.problems.cnf import branching, contraction, problem
from countwalk.runtime.job import Job

DATA = Path(__file__).parents[4] / "shared" / "data"
QUICK = settings(max_examples=120, derandomize=True, database=None, deadline=None)
WEIGHTS = st.sampled_from([0, 1, 2, Fraction(1, 3), Fraction(7, 10**30), 10**20 + 1])


@st.composite
def formulas(draw):
    n = draw(st.integers(1, 8))
    literal = st.sampled_from([*range(-n, 0), *range(1, n + 1)])
    clauses = draw(st.lists(st.lists(literal, min_size=2, max_size=4), max_size=3 * n))
    clauses += draw(st.lists(st.lists(literal, min_size=1, max_size=1), max_size=1))
    projection = draw(st.none() | st.sets(st.integers(1, n)))
    weighted = [v for v in range(1, n + 1) if (projection is None or v in projection) and draw(st.booleans())]
    return clauses, n, {sign * v: draw(WEIGHTS) for v in weighted for sign in (1, -1)}, projection


def use(engine, patch):
    """Leave one way of solving a formula that has no projection."""
    if engine == "contraction":
        branch = problem.branch
        patch.setattr(contraction, "MIN_VARIABLES", 0)
        patch.setattr(problem, "branch", lambda done, shown, *more: done if shown.all() else branch(done, shown, *more))
    elif engine == "interpreted":
        patch.delitem(sys.modules, branching.KERNELS, raising=False)
    else:
        patch.setattr(branching, "INTERPRETED_LITERALS", -1)


ENGINES = pytest.mark.parametrize("engine", ["interpreted", "compiled", "contraction"])


@pytest.fixture(autouse=True, scope="module")
def loaded_kernels():
    """So that `use` can hide the module and put it back, without its being imported twice."""
    __import__(branching.KERNELS)


@ENGINES
@QUICK
@given(formulas())
def test_counts_and_samples_match_brute_force(engine, formula):
    expected, cnf = models(*formula), cw.CNF(*formula)
    with pytest.MonkeyPatch.context() as patch:
        use(engine, patch)
        result = cw.count(cnf, method="exact")
        assert (result.value, result.guarantee) == (sum(expected.values()), "exact")
        if expected:
            assert result.ln == pytest.approx(math.log(result.value.numerator) - math.log(result.value.denominator))
            assert {*map(tuple, cw.sample(cnf, 20, method="exact", rng=0))} <= expected.keys()
        else:
            with pytest.raises(cw.InputError, match="no model"):
                cw.sample(cnf, 1)


@ENGINES
@pytest.mark.parametrize("projection", [None, [1, 2, 3, 5, 8, 9]])
def test_samples_follow_the_weights(engine, projection, monkeypatch):
    use(engine, monkeypatch)
    formula = random_clauses(8, 12), 9, {1: 0.3, -1: 0.7, 2: 2.5, -2: 1, 9: 3, -9: 1}, projection
    expected, samples = models(*formula), cw.sample(cw.CNF(*formula), 30_000, method="exact", rng=0)
    assert (samples.guarantee, samples.tolerance) == ("exact", 0)
    assert np.asarray(samples).shape == (30_000, 6 if projection else 9)
    assert fits(samples, expected)
    assert not fits(samples, models(*formula[:2], formula[2] | {2: 2}, projection))
    assert cw.count(cw.CNF(*formula), method="exact").value == pytest.approx(sum(expected.values()), rel=1e-13)


@pytest.mark.parametrize(
    ("formula", "count"),
    [
        (([], 0), 1),
        (([], 100_000), 2**100_000),
        (([[]], 3), 0),
        (([[1, -1]], 1), 2),
        (([[1, 2]], 2, None, []), 1),
        (([[1, 2], [1, -2], [-1, 2], [-1, -2], [3, 4]], 4, None, [3]), 0),
        (([[1, 2]], 3, {3: 0, -3: 0}), 0),
        (([range(1, 301)], 300), 2**300 - 1),
        (([[-v, v + 1] for v in range(1, 20_000)], 20_000), 20_001),
        (([[v, v + 1] for v in range(1, 40_000, 2)], 40_000), 3**20_000),
    ],
    ids=range(10),
)
def test_known_counts(formula, count):
    assert cw.count(cw.CNF(*formula), method="exact").value == count


@pytest.mark.parametrize(("engine", "shape"), [("compiled", (4, 150)), ("contraction", (12, 12))])
@pytest.mark.parametrize("fugacity", [1, Fraction(2, 3)])
def test_grids_agree_with_independent_sets(engine, shape, fugacity, monkeypatch):
    use(engine, monkeypatch)
    weights = {sign * v: fugacity if sign > 0 else 1 for v in range(1, math.prod(shape) + 1) for sign in (1, -1)}
    cnf = cw.CNF(grid_clauses(*shape), weights=weights)
    expected = cw.count(cw.IndependentSets(nx.grid_2d_graph(*shape), fugacity), method="exact").value
    assert cw.count(cnf, method="exact").value == expected
    assert satisfy(cw.sample(cnf, 20, method="exact", rng=0), grid_clauses(*shape))


def test_real_weights_far_outside_the_range_of_floats():
    weights = dict.fromkeys(range(1, 41), 5e-201) | {-v: 1.5e-200 for v in range(1, 41)}
    result = cw.count(cw.CNF([[v, v + 1] for v in range(1, 41, 2)], weights=weights))
    assert result.ln == pytest.approx(20 * (math.log(4 - 1.5**2) - 400 * math.log(10)))


def test_the_rest_holds_the_hard_component_alone():
    hard = random_clauses(120, 300)
    cnf = cw.CNF([[1], [-1, 2, 3], [1, 4], *shifted(hard, 4)], weights={2: 2, -2: 1}, projection=range(1, 100))
    reduction = cnf.reduce(10**7, Job(), sampling=True)
    assert reduction.value == 5 * 2
    assert reduction.rest.weights is None
    assert reduction.rest.clauses.lists() == cw.CNF(hard).clauses.lists()
    rest = np.random.default_rng(0).integers(2, size=(50, 95), dtype=np.uint8)
    rows = reduction.complete(50, rest, np.random.default_rng(0))
    assert (rows[:, 4:] == rest).all()
    assert (rows[:, 0] & (rows[:, 1] | rows[:, 2])).all()


@pytest.mark.parametrize("work", [10**6, 3 * 10**6, 10**7, 3 * 10**7])
def test_any_limit_on_work_keeps_the_count(work):
    parts = [random_clauses(n, 2 * n, seed=n) for n in (8, 22, 30, 38)]
    cnf = cw.CNF([clause for index, part in enumerate(parts) for clause in shifted(part, 40 * index)], 160)
    reduction = cnf.reduce(work, Job(), sampling=False)
    rest = 1 if reduction.rest is None else cw.count(reduction.rest).value
    assert reduction.value * rest == math.prod(cw.count(cw.CNF(part, 40)).value for part in parts)


def test_a_full_cache_ends_the_search(monkeypatch):
    monkeypatch.setattr(branching, "MAX_KEYS", 1000)
    with pytest.raises(cw.TargetNotReached):
        cw.count(cw.CNF(random_clauses(40, 80), projection=range(1, 40)), method="exact")


def test_the_deadline_stops_the_search():
    result = cw.count(cw.CNF(random_clauses(150, 400)), method="exact", max_time=0.1)
    assert (result.reached, result.guarantee) == (False, "none")
    assert result.ln_high <= 150 * math.log(2) + 1e-6


def test_samples_do_not_depend_on_compilation(monkeypatch):
    cnf = cw.CNF(random_clauses(14, 25))
    compiled = cw.sample(cnf, 50, rng=1)
    use("interpreted", monkeypatch)
    assert (cw.sample(cnf, 50, rng=1).rows == compiled.rows).all()


def test_a_small_formula_does_not_load_numba():
    code = "import sys, countwalk as cw; print(cw.count(cw.CNF([[1, 2], [-2, 3]])).value, 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["4", "False"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"projection": [0]}, "none of the variables"),
        ({"projection": [-1]}, "none of the variables"),
        ({"projection": 2}, "must list variables"),
        ({"projection": [1], "weights": {2: 0.5}}, "outside the projection"),
    ],
)
def test_bad_projections(options, message):
    with pytest.raises(cw.InputError, match=message):
        cw.CNF([[1, 2]], 2, **options)


@pytest.mark.skipif(not DATA.is_dir(), reason="no real files")
def test_real_files_need_no_solver():
    answers = [answer for answer in json.loads((DATA / "answers.json").read_text()) if answer["command"] == "count cnf"]
    assert len(answers) == 5
    for answer in answers:
        cnf = cw.read("cnf", DATA / answer["file"])
        result = cw.count(cnf)
        assert (result.method, result.ln) == ("exact", pytest.approx(answer["ln"], rel=1e-13))
        assert str(result.value) == answer.get("value", str(result.value))
        assert not cnf.shown.all() or satisfy(cw.sample(cnf, 20, rng=0), cnf.clauses.lists())


@pytest.mark.parametrize("weight", [None, Fraction(1, 3), 0.3], ids=str)
def test_a_long_component_is_summed_out_variable_by_variable(weight, monkeypatch):
    """No two neighbours on a path are both true. With the search off, only the buckets can answer."""
    monkeypatch.setattr("countwalk.problems.cnf.problem.branch", lambda progress, *_: progress)
    n, (false, true) = 1100, (1, 1) if weight is None else (1 - Fraction(weight), Fraction(weight))
    clauses, ends = [[-v, -v - 1] for v in range(2, n + 1)], (false, true)
    cnf = cw.CNF([[1], *clauses], weights=weight and dict.fromkeys(range(2, n + 2), weight))
    for _ in range(n - 1):
        ends = false * sum(ends), true * ends[0]
    result = cw.count(cnf, method="exact")
    assert result.value == (pytest.approx(float(sum(ends)), 1e-9) if isinstance(weight, float) else sum(ends))
    rows = cw.sample(cnf, 200, method="exact", rng=0).rows[:, 1:]
    density = (1 - (1 + 4 * true / false) ** -0.5) / 2
    assert not (rows[:, 1:] & rows[:, :-1]).any() and rows.mean() == pytest.approx(density, abs=0.005)  # 7 deviations
    with pytest.raises(cw.InputError, match="no model"):
        cw.sample(cw.CNF([*clauses, [2, 3], [2, -3], [-2, 3]]), method="exact")
