import itertools
import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import countwalk as cw
from countwalk.methods import bounded
from countwalk.problems.knapsack.solution import Rooms, table_count
from countwalk.runtime.job import Job

QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)
SURE = {"delta": 1e-6, "rng": 0, "workers": 1}  # the chance that a proven interval fails a test
HUGE = 2**200


def solutions(rows, capacities):
    points = np.array(list(itertools.product((0, 1), repeat=len(rows[0]))), object)
    return [tuple(x) for x in points[(points @ np.array(rows, object).T <= np.array(capacities, object)).all(axis=1)]]


def covers(result, count):
    return result.reached and result.ln_low <= math.log(count) <= result.ln_high


def uniformity(rows, members):
    seen = dict.fromkeys(members, 0)
    for row in rows.tolist():
        seen[tuple(row)] += 1
    return chisquare(list(seen.values())).pvalue


@st.composite
def knapsacks(draw):
    small = st.integers(draw(st.sampled_from([0, -9])), 9)
    near_ties = st.builds(lambda high, low: high * HUGE + low, small, st.integers(0, 2))
    number = draw(st.sampled_from([small, near_ties, small.map(lambda k: Fraction(k, 7)), small | near_ties]))
    size = draw(st.integers(1, 8))
    rows = draw(st.lists(st.lists(number, min_size=size, max_size=size), min_size=1, max_size=3))
    return rows, [sum(weight for weight in row if draw(st.booleans())) - draw(st.integers(0, 1)) for row in rows]


@QUICK
@given(knapsacks())
def test_every_route_agrees_with_enumeration(instance):
    problem, members = cw.Knapsack(*instance), solutions(*instance)
    assert cw.count(problem).value == len(members)
    if not members:
        with pytest.raises(cw.InputError, match="nothing to sample"):
            cw.sample(problem)
        return
    assert covers(cw.count(problem, method="bounded", eps=0.1, **SURE), len(members))
    for method in ("exact", "bounded"):
        assert set(map(tuple, cw.sample(problem, 50, method=method, rng=0).rows.tolist())) <= set(members)


CASES = {
    "signs": ([[3, -2, 0, 5, 4, -1, 9]], [4]),
    "ties": ([[HUGE + k for k in (0, 1, 2, 3, 4, 5, 6)]], [3 * HUGE + 8]),
    "mixed": ([[3, -2, 1, 5, 4, -1], [-4, 3, 2, -1, 2, 2]], [4, 1]),
    "two": ([[3, 2, 0, 5, 4, 1], [HUGE, 1, HUGE - 1, 2, HUGE, 0]], [8, 2 * HUGE]),
}


@pytest.mark.parametrize(("case", "method"), [*itertools.product(CASES, ["exact", "bounded"]), ("two", "anneal")])
def test_samples_are_uniform(case, method):
    samples = cw.sample(cw.Knapsack(*CASES[case]), 5000, method=method, rng=0)
    assert samples.guarantee == ("empirical" if method == "anneal" else "exact")
    assert uniformity(samples.rows, solutions(*CASES[case])) > 1e-4


def test_without_rejection_they_are_not():
    draw = cw.Knapsack(*CASES["ties"]).trials(Job()).draw(np.random.default_rng(0))
    assert uniformity(draw.rows(np.flatnonzero(draw.weights)), solutions(*CASES["ties"])) < 1e-4


def test_comparisons_are_exact():
    assert cw.count(cw.Knapsack([0.1, 0.2], 0.3)).value == 3
    assert cw.count(cw.Knapsack([Decimal("0.1"), Decimal("0.2")], Decimal("0.3"))).value == 4
    assert cw.count(cw.Knapsack([1e300, 1e-300], 1e300)).value == 3
    assert cw.count(cw.Knapsack(np.array([2**63, 2**63, 1], np.uint64), 2**64)).value == 7
    assert cw.count(cw.Knapsack([], 0)).value == 1
    assert cw.count(cw.Knapsack([], -1), method="bounded").value == 0


def test_a_data_frame_keeps_its_long_integers():
    frame = pytest.importorskip("pandas").DataFrame({"long": [2**60 + 1], "real": [0.5]})
    assert cw.count(cw.Knapsack(frame, 2**60)).value == 2


def test_long_counts_by_table_and_by_diagram():
    packing = cw.Knapsack([2] * 150 + [3] * 150, 300)._packing
    count = sum(math.comb(150, a) * math.comb(150, b) for a in range(151) for b in range(151) if 2 * a + 3 * b <= 300)
    assert table_count(packing, 1e9, Job()) == Rooms(packing, 1e9, Job()).count() == count


def test_meeting_in_the_middle():
    source = random.Random(0)
    weights = [2 * source.getrandbits(40) for _ in range(31)] + [1]
    result = cw.count(cw.Knapsack(weights, sum(weights) // 2))  # the total is odd, so a set or its complement fits
    assert (result.value, result.guarantee) == (2**31, "exact")


@pytest.mark.parametrize("most", [1, 30, 2500, 5000, 9000])
def test_ten_thousand_long_weights(most):
    source = random.Random(most)
    problem = cw.Knapsack([2**63 + source.getrandbits(40) for _ in range(10_000)], most * 2**63 + 2**62)
    terms = itertools.accumulate(range(most), lambda term, k: term * (10_000 - k) // (k + 1), initial=1)
    assert covers(cw.count(problem, method="bounded", eps=0.1, **SURE), sum(terms))


def test_rare_items_beside_common_ones():
    problem = cw.Knapsack([1] * 6 + [1000] * 400, 2002)  # with two heavy items, at most two light ones fit
    count = 2**6 * (1 + 400) + (1 + 6 + 15) * math.comb(400, 2)
    assert covers(cw.count(problem, method="bounded", eps=0.01, **SURE), count)
    rows = cw.sample(problem, 5000, method="bounded", rng=0).rows
    assert (rows @ problem.weights[0] <= 2002).all()
    assert chisquare(rows[:, 6:].sum(axis=0)).pvalue > 1e-4


def separate_knapsacks(number, scale=1):
    """Each has 12 items of its own, so the count is a power."""
    row = [scale * weight + 1 for weight in (9, 13, 21, 8, 17, 30, 11, 5, 26, 14, 19, 7)]
    problem = cw.Knapsack(np.kron(np.eye(number, dtype=object), np.array(row, object)), [40 * scale + 3] * number)
    return problem, len(solutions([row], [40 * scale + 3])) ** number


def test_a_few_constraints_are_proven():
    problem, count = separate_knapsacks(3)
    assert covers(cw.count(problem, method="bounded", **SURE), count)


@pytest.mark.parametrize("scale", [10**9, 2**62 - 1])
def test_many_constraints_go_to_the_walk(scale):
    problem, count = separate_knapsacks(16, scale)
    estimates = cw.count(problem, eps=0.2, method="anneal", **SURE)
    assert estimates.guarantee == "empirical" and covers(estimates, count)


def test_auto_turns_to_the_walk_and_a_proof_is_refused(monkeypatch):
    source = np.random.default_rng(0)
    weights = source.integers(1000, size=(40, 200)) * (source.random((40, 200)) < 0.2)
    problem = cw.Knapsack(weights, weights.sum(axis=1) // 8)
    assert cw.count(problem, eps=0.2, rng=0).guarantee == "empirical"
    monkeypatch.setattr(bounded, "REQUESTED_WORK", 1e9)
    with pytest.raises(cw.TargetNotReached, match="proof"):
        cw.count(problem, eps=0.2, proven=True, rng=0)


def test_mixed_signs_are_counted_or_refused(monkeypatch):
    source = random.Random(0)
    row = np.array([source.getrandbits(50) for _ in range(100)], object)
    assert cw.count(cw.Knapsack([row, -row], [row.sum() // 3, -row.sum() // 2])).value == 0
    monkeypatch.setattr(bounded, "REQUESTED_WORK", 1e9)
    with pytest.raises(cw.TargetNotReached, match="mean weight of 0"):
        cw.count(cw.Knapsack([row, -row], [row.sum() // 2, -(row.sum() // 2)]), rng=0)


def test_a_long_chain_of_forced_items():
    rows = np.eye(15, dtype=int) - np.eye(15, k=-1, dtype=int)  # an item needs the one before, and the first is barred
    for size in range(2, 16):
        assert cw.count(cw.Knapsack(5 * rows[:size, :size], [1] * size)).value == 1


@pytest.mark.parametrize("backward", [False, True])
def test_a_sweep_has_the_law_of_its_transition_matrix(backward):
    members, walk = solutions(*CASES["two"]), cw.Knapsack(*CASES["two"]).walk()
    matrix = np.eye(len(members))
    for item in range(6)[:: -1 if backward else 1]:
        step = np.zeros_like(matrix)
        for at, x in enumerate(members):
            off, on = ((*x[:item], value, *x[item + 1 :]) for value in (0, 1))
            step[at, members.index(off)] += 0.7
            step[at, members.index(on if on in members else off)] += 0.3
        matrix = matrix @ step
    stationary = (3 / 7) ** np.sum(members, axis=1)
    assert np.allclose(stationary @ matrix, stationary)
    source, seen = np.random.default_rng(0), np.zeros(len(members))
    for _ in range(200):
        levels = np.array([0.3, 0.5] if backward else [0.1, 0.3])
        walk.sweep(state := walk.start(source), levels, backward, np.zeros(walk.lanes), source)
        np.add.at(seen, [members.index(tuple(row)) for row in walk.rows(state, walk.lanes).tolist()], 1)
    assert chisquare(seen, seen.sum() * matrix[0]).pvalue > 1e-4
    assert chisquare(seen, seen.sum() * stationary / stationary.sum()).pvalue < 1e-4


def test_names_and_checked_attributes():
    problem = cw.Knapsack({"tent": (4, 0.5), "rope": (np.int8(1), 2)}, [3, 2.0])
    assert (problem.weights, problem.capacities) == ([[4, 1], [Fraction(1, 2), 2]], [3, 2])
    assert {frozenset(member) for member in cw.sample(problem, 50, rng=0)} == {frozenset(), frozenset({"rope"})}


@pytest.mark.parametrize(
    ("weights", "capacity", "cause"),
    [
        ([1, math.nan], 1, "index 1 must be a finite"),
        ([1, 2], math.inf, "capacity at index 0"),
        (np.ma.array([1, 2], mask=[0, 1]), 1, "index 1 must be a finite"),
        ([1, 2j], 1, "finite real"),
        (["1"], 1, "finite real"),
        ("items.csv", 1, "must be a list"),
        ([[1, 2], [3]], [1, 1], "differ in length"),
        ([[1, 2], [3, 4]], 1, "one capacity for each row"),
        ([Decimal("1e999999999")], 1, "exponent"),
        ([1] * (10**6 + 1), 1, "limit"),
        ([Fraction(1, 2**10**5)] + [1] * 10**5, 1, "common denominator"),
    ],
)
def test_bad_input_names_its_cause(weights, capacity, cause):
    with pytest.raises(cw.InputError, match=cause):
        cw.Knapsack(weights, capacity)
