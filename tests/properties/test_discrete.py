"""Every method against brute force, and every restatement of a problem against the problem itself."""

from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from numpy.random import default_rng
from properties.agreement import agrees, counted, examples, ln_of, randoms
from properties.small_cases import KINDS, pick

import countwalk as cw

SOLVERS = {"ganak", "approxmc", "unigen"}
SAMPLES = 20
sizes = st.integers(0, 99)  # taken modulo what a kind allows
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
RESTATEMENTS = {
    "relabelled": lambda case, random: case.relabelled(random),
    "padded": lambda case, random: case.padded(random),
}


def installed(methods):
    return [method for method in methods if method not in SOLVERS or find_spec(f"py{method}")]


def pairs(role):
    every = [(kind, method) for kind in KINDS for method in ["auto", *installed(getattr(kind, role))]]
    return pytest.mark.parametrize(("kind", "method"), every, ids=lambda each: getattr(each, "__name__", each))


def drawn(kind, size, most, random):
    case = kind.draw(size % (most + 1), random)
    note(repr(case))
    return case


@contextmanager
def refusable(case, method):
    """A named method may decline a degenerate instance, but only one that the case says it may."""
    try:
        yield
    except cw.TargetNotReached:
        if not case.is_beyond(method):
            raise


def check_count(case, method, count, random):
    if method == "naive" and not count:  # it never meets a member, and takes seconds to give up
        return
    with refusable(case, method):
        result = counted(case.problem(), method, random)
        assert agrees(result, ln_of(count))
        assert result.guarantee != "exact" or result.value == case.exactly(count)


@pairs("counters")
@examples(15)
@given(size=sizes, random=randoms)
def test_every_method_agrees_with_brute_force(kind, method, size, random):
    case = drawn(kind, size, kind.small, random)
    check_count(case, method, case.count(), random)


@pairs("samplers")
@examples(15)
@given(size=sizes, random=randoms)
def test_every_sample_is_valid(kind, method, size, random):
    case = drawn(kind, size, kind.small, random).relabelled(random)
    if case.count():
        with refusable(case, method):
            samples = cw.sample(case.problem(), SAMPLES, method=method, rng=random, workers=1)
            assert len(samples) == SAMPLES and all(map(case.allows, samples))
    elif method != "naive":
        with refusable(case, method), pytest.raises(cw.InputError):
            cw.sample(case.problem(), method=method, rng=random)


@each_kind
@pytest.mark.parametrize("restatement", RESTATEMENTS)
@examples(20)
@given(size=sizes, random=randoms)
def test_a_restatement_keeps_the_exact_count(kind, restatement, size, random):
    case = drawn(kind, size, kind.large, random)
    restated = RESTATEMENTS[restatement](case, random)
    before, after = (cw.count(each.problem(), method="exact").value for each in (case, restated))
    assert after == case.exactly(before)


@each_kind
@pytest.mark.parametrize("restatement", RESTATEMENTS)
@examples(10)
@given(size=sizes, random=randoms)
def test_a_restatement_keeps_the_estimate(kind, restatement, size, random):
    case = drawn(kind, size, kind.small - 1, random)
    method = pick(installed(kind.counters) or ["auto"], random)
    check_count(RESTATEMENTS[restatement](case, random), method, case.count(), random)


@each_kind
@examples(20)
@given(sizes=st.tuples(sizes, sizes), random=randoms)
def test_the_exact_count_of_a_disjoint_union_follows_from_its_parts(kind, sizes, random):
    first, second = (drawn(kind, size, kind.large, random) for size in sizes)
    union = first.beside(second).relabelled(random)
    *parts, whole = (cw.count(case.problem(), method="exact").value for case in (first, second, union))
    assert whole == union.exactly(first.count_beside(second, *parts))


@each_kind
@examples(10)
@given(sizes=st.tuples(sizes, sizes), random=randoms)
def test_the_estimate_of_a_disjoint_union_follows_from_its_parts(kind, sizes, random):
    first, second = (drawn(kind, size, kind.small - 1, random) for size in sizes)
    method = pick([method for method in installed(kind.counters) if method != "naive"] or ["auto"], random)
    count = first.count_beside(second, first.count(), second.count())
    check_count(first.beside(second).relabelled(random), method, count, random)


@each_kind
def test_a_count_that_is_off_by_a_factor_of_three_is_caught(kind):
    random = default_rng(0)
    case = next(case for case in iter(lambda: kind.draw(kind.small, random), None) if case.count() > 1)
    with pytest.raises(AssertionError):
        check_count(case, "auto", 3 * case.count(), random)
