"""The problems that users give by functions, on a ring of states with random weights and names."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties.agreement import agrees, counted, examples, randoms

import countwalk as cw

SAMPLES = 20
sizes = st.integers(1, 6)


def ring(n, random):
    """States with arbitrary names, and each one's neighbours."""
    states = random.choice(1000, n, replace=False).tolist()
    return states, {state: [states[k - 1], states[(k + 1) % n]] for k, state in enumerate(states)}.__getitem__


def check(problem, counters, samplers, weights, random):
    for method in counters:
        assert agrees(counted(problem, method, random), math.log(sum(weights.values())))
    for method in samplers:
        samples = cw.sample(problem, SAMPLES, method=method, rng=random)
        assert len(samples) == SAMPLES and all(weights.get(state) for state in samples)


@examples(15)
@given(sizes, randoms)
def test_metropolis(n, random):
    states, neighbours = ring(n, random)
    weights = dict(zip(states, random.lognormal(size=n), strict=True))
    weights[states[-1]] *= n == 1 or random.random() < 0.5  # a ring with one gap is still connected
    check(cw.Metropolis(states[0], neighbours, weights.get), ["exact"], ["exact", "textbook"], weights, random)


@examples(2)
@given(sizes, randoms)
def test_a_weighted_set(n, random):
    states, neighbours = ring(n, random)
    weights = dict(zip(states, random.lognormal(size=n), strict=True))
    problem = cw.WeightedSet(n, lambda random: states[random.integers(n)], neighbours, weights.get)
    check(problem, ["anneal"], ["anneal"], weights, random)


@pytest.mark.parametrize("walked", [False, True])
@examples(10)
@given(sizes, st.integers(1, 3), randoms)
def test_nested_sets(walked, n, levels, random):
    """Sets may repeat, which is a redundant constraint."""
    states, neighbours = ring(n, random)
    sets = [states[:end] for end in (n, *sorted(random.integers(1, n + 1, levels), reverse=True))]
    moves = {"start": states[0], "neighbours": neighbours}
    given = moves if walked else {"draw": lambda level, random: sets[level][random.integers(len(sets[level]))]}
    problem = cw.NestedSets(n, levels, lambda state, level: state in sets[level], **given)
    check(problem, ["auto", "product"], ["exact"] * walked, dict.fromkeys(sets[-1], 1), random)
