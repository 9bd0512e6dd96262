import json
import math
import subprocess
import sys
from fractions import Fraction
from importlib.util import find_spec

import numpy as np
import pytest
from problems.cnf.cnf_oracles import fits, grid_clauses, models, random_clauses, satisfy, shifted

import countwalk as cw
from countwalk.methods import routes
from countwalk.methods.solver import method

ganak, approxmc, unigen = (
    pytest.mark.skipif(find_spec(f"py{name}") is None, reason=f"no {name}") for name in ("ganak", "approxmc", "unigen")
)
COUNTERS = pytest.mark.parametrize(
    "name", [pytest.param("ganak", marks=ganak), pytest.param("approxmc", marks=approxmc)]
)
UNSATISFIABLE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]
HOPELESS = cw.CNF(random_clauses(400, 1200))


@pytest.fixture
def no_search(monkeypatch):
    """Leaves the exact method with forced and free variables alone."""
    monkeypatch.setattr(routes, "CHEAP_EXACT", 0)
    monkeypatch.setattr(routes, "LAST_RESORT_EXACT", 0)


def without(monkeypatch, *names):
    monkeypatch.setattr(method, "find_spec", lambda name: None if name in names else find_spec(name))


def test_without_the_extra_the_message_gives_the_command(no_search, monkeypatch):
    without(monkeypatch, "pyganak", "pyapproxmc", "pyunigen")
    for run, name in (cw.count, "auto"), (cw.sample, "auto"), (cw.count, "approxmc"):
        with pytest.raises(cw.TargetNotReached, match=r"run: pip install py(ganak|unigen|approxmc)"):
            run(HOPELESS, method=name)


@COUNTERS
@pytest.mark.parametrize(
    ("formula", "count"),
    [
        (([[1, 2, 3], [3, 20]], 21), 2 * 720_896),
        (([[1, 2], [-1, -2], [3], [3, 4]], 4), 4),  # variables that become free only in the solver
        (([[1, 2]], 15_000), 3 << 14_998),  # past Python's limit on digits
        (([[1, 2], [3, 4]], 5, None, [1, 2, 5]), 6),
        (([[1, 2]], 2, None, []), 1),
        (([[1, 2], []], 2), 0),
        ((UNSATISFIABLE, 3), 0),
        (([], 0), 1),
    ],
    ids=range(8),
)
def test_small_counts(name, formula, count):
    result = cw.count(cw.CNF(*formula), method=name, proven=True, rng=0)
    assert (result.value, result.method, result.reached) == (count, name, True)
    assert result.guarantee == {"ganak": "proven", "approxmc": "exact"}[name]


@ganak
def test_auto_gives_ganak_the_rest(no_search):
    result = cw.count(cw.CNF([[1], [1, 2], *shifted(grid_clauses(5, 5), 2)], weights={1: Fraction(1, 3)}), rng=0)
    assert (result.value, result.method, result.guarantee) == (Fraction(2 * 55_447, 3), "ganak", "proven")
    assert result.eps < 1e-9


@ganak
def test_ganak_refuses_a_delta_below_its_chance_of_collision():
    with pytest.raises(cw.TargetNotReached, match="raise delta"):
        cw.count(cw.CNF([[1, 2]]), method="ganak", delta=1e-30)


@ganak
@pytest.mark.parametrize(
    ("true", "false"),
    [(Fraction(3, 10), 2), (10**250, 1), (1, 10**290), (Fraction(1, 10**280),) * 2, (3, 0)],
    ids=range(5),
)
def test_weighted_counts_neither_overflow_nor_vanish(true, false):
    clauses = [*grid_clauses(3, 4), *([v, v + 1] for v in range(13, 25)), [-13, -14], [-20, -22]]
    weights = {sign * v: weight for v in (*range(15, 21), 23, 25, 26) for sign, weight in ((1, true), (-1, false))}
    weights |= {sign * v: weight or 1 for v in range(1, 13) for sign, weight in ((1, true), (-1, false))}
    cnf = cw.CNF(clauses, 26, weights, projection=set(range(1, 27)) - {24})
    result, truth = cw.count(cnf, method="ganak", rng=0), cw.count(cnf, method="exact").ln
    assert result.ln_low <= truth <= result.ln_high < result.ln_low + 1e-6


@ganak
def test_a_weighted_count_of_zero():
    result = cw.count(cw.CNF(UNSATISFIABLE, 4, dict.fromkeys((1, 2, 3, 4), 1e-200)), method="ganak")
    assert (result.value, result.ln) == (0, -math.inf)


@approxmc
def test_approxmc_covers_the_count_where_ganak_is_missing(no_search, monkeypatch):
    """The false-alarm rate is delta."""
    without(monkeypatch, "pyganak")
    cnf = cw.CNF([*grid_clauses(5, 5), [26, 27], [-26, -27], [28, 29], [28, -29]])
    result = cw.count(cnf, eps=0.5, delta=1e-3, rng=0)
    assert (result.method, result.guarantee, result.reached) == ("approxmc", "proven", True)
    assert result.ln_low <= math.log(4 * 55_447) <= result.ln_high
    assert result.ln_low > math.log(55_447)  # the solver's own answer, which lacks two free variables


@approxmc
def test_an_approxmc_that_behaves_otherwise_is_refused(tmp_path, monkeypatch):
    (tmp_path / "pyapproxmc.py").write_text(
        "class Counter:\n"
        "    def __init__(self, **options): pass\n"
        "    def add_clauses(self, clauses): pass\n"
        "    def count(self, shown): return 3, 0\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(cw.TargetNotReached, match="miscounts a known formula"):
        cw.count(cw.CNF([[1, 2]]), method="approxmc")


@pytest.mark.parametrize(
    ("run", "options", "error", "message"),
    [
        (cw.count, {"method": "approxmc"}, cw.TargetNotReached, "no weights"),
        (cw.sample, {"method": "unigen"}, cw.TargetNotReached, "no weights"),
        (cw.count, {"method": "unigen"}, cw.InputError, "only samples"),
        (cw.sample, {"method": "ganak"}, cw.InputError, "only counts"),
    ],
)
def test_what_a_solver_cannot_do_is_refused(run, options, error, message):
    with pytest.raises(error, match=message):
        run(cw.CNF([[1, 2]], weights={1: 0.3}), **options)


def test_approxmc_refuses_a_tiny_eps():
    with pytest.raises(cw.TargetNotReached, match="eps below"):
        cw.count(cw.CNF([[1, 2]]), method="approxmc", eps=1e-5)


@unigen
def test_unigen_is_exact_when_it_lists_every_model():
    formula = random_clauses(6, 8), 7, None, [1, 2, 4, 5, 7]
    samples = cw.sample(cw.CNF(*formula), 5000, method="unigen", proven=True, rng=0)
    assert (samples.guarantee, samples.tolerance) == ("exact", 0)
    assert fits(samples, models(*formula))
    assert not fits(samples, {member: 2 if 7 in member else 1 for member in models(*formula)})


@unigen
def test_unigen_states_its_tolerance(no_search):
    clauses = [[-1], *shifted(grid_clauses(4, 4), 2)]
    samples, again = (cw.sample(cw.CNF(clauses), 60, rng=0) for _ in range(2))
    assert (len(samples), samples.method, samples.guarantee, samples.tolerance) == (60, "unigen", "empirical", 16)
    assert samples.checks[0].statistic == 16 / 17
    assert satisfy(samples, clauses)
    assert len(np.unique(samples.rows, axis=0)) > 40  # no block repeats another
    assert (samples.rows == again.rows).all()


@unigen
@pytest.mark.parametrize("options", [{"proven": True}, {"tv": 0.001}, {"tv": 0.5}])
def test_unigen_refuses_what_it_cannot_promise(options):
    with pytest.raises(cw.TargetNotReached, match="factor of 17") as refusal:
        cw.sample(cw.CNF(grid_clauses(4, 4)), method="unigen", **options)
    assert len(refusal.value.partial) == 0


@unigen
@pytest.mark.parametrize("clauses", [UNSATISFIABLE, [[1, 2], []]])
def test_unigen_survives_a_formula_with_no_model(clauses):
    with pytest.raises(cw.InputError, match="no model"):
        cw.sample(cw.CNF(clauses), method="unigen")


@COUNTERS
def test_the_deadline_leaves_bounds_that_hold(name):
    result = cw.count(HOPELESS, method=name, max_time=0.3)
    assert (result.reached, result.guarantee, result.ln_low) == (False, "none", -math.inf)
    assert result.ln_high == pytest.approx(400 * math.log(2))
    assert result.seconds < 3


@ganak
def test_the_solver_prints_nothing_on_the_command_line():
    command = [sys.executable, "-m", "countwalk", "count", "cnf", "-", "--method", "ganak", "--json"]
    run = subprocess.run(command, input="p cnf 3 1\n1 2 0\n", capture_output=True, text=True, check=True)
    assert (json.loads(run.stdout)["value"], run.stderr) == ("6", "")
