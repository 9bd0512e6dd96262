"""Problems given by a neighbour function. An interval or a test of fit here fails by chance with probability 1e-3."""

import itertools
import math
from fractions import Fraction

import numba
import numpy as np
import pytest
from scipy import stats

import countwalk as cw
from countwalk.custom import Metropolis, NestedSets, WeightedSet
from countwalk.custom.coordinates import Coordinates
from countwalk.methods.textbook import checked_steps
from countwalk.runtime.job import Job

ALARM = 1e-3


def holds(result, ln):
    return result.ln_low <= ln <= result.ln_high


def steps(n):
    return [n - 1, n + 1]


def divisions(n):
    """A graph on 1 to 12 whose degrees vary."""
    return (m for m in range(1, 13) if m != n and (m % n == 0 or n % m == 0))


def flips(bits):
    def neighbours(x):
        return [x ^ 1 << bit for bit in range(bits)]

    return neighbours


def no_pair_below(x, level):
    return x & x >> 1 & (1 << level) - 1 == 0


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("countwalk.methods.forgetting.MAX_LAG", 16)
    monkeypatch.setattr("countwalk.methods.forgetting.ALWAYS_LAG", 16)
    monkeypatch.setattr("countwalk.methods.textbook.AFFORDABLE_WORK", 1e6)


def test_the_chain_corrects_for_degrees():
    chain = Metropolis(1, divisions, lambda n: n).chain()
    assert chain.stationary() == pytest.approx(np.array(chain.states) / 78)
    assert chain.is_reversible and chain.is_lazy


@pytest.mark.parametrize(("method", "guarantee"), [("auto", "exact"), ("textbook", "proven")])
def test_a_small_space_has_exact_or_proven_samples(method, guarantee):
    problem = Metropolis(1, divisions, lambda n: n)
    samples = cw.sample(problem, 2000, method=method, tv=1e-3, rng=0)
    seen = np.bincount(samples)[1:]
    assert samples.guarantee == guarantee and stats.chisquare(seen, np.arange(1, 13) / 78 * 2000).pvalue > ALARM
    assert stats.chisquare(seen).pvalue < ALARM
    assert cw.count(problem).value == pytest.approx(78) and cw.count(Metropolis(1, divisions)).value == 12


@pytest.mark.parametrize("compiled", [False, True])
def test_an_infinite_space_has_empirical_samples(compiled):
    def poisson(n):
        return n * math.log(3) - math.lgamma(n + 1) if n >= 0 else -math.inf

    wrap = numba.njit if compiled else lambda function: function
    samples = cw.sample(Metropolis(0, wrap(steps), log_weight=wrap(poisson)), 1000, rng=0)
    due = np.diff(stats.poisson.cdf([-1, 0, 1, 2, 3, 4, 5, 6, np.inf], 3)) * 1000
    assert samples.guarantee == "empirical" and stats.chisquare(np.bincount(np.minimum(samples, 7)), due).pvalue > ALARM


def test_a_second_mode_that_the_walk_never_reaches_is_found(impatient):
    def two_peaks(n):
        return -min(n**2, (n - 200) ** 2) / 2

    with pytest.raises(cw.TargetNotReached, match="do not mix"):
        cw.sample(Metropolis(0, steps, log_weight=two_peaks), method="textbook", rng=0)
    assert cw.sample(Metropolis(0, steps, log_weight=lambda n: -n * n / 2), method="textbook", rng=0).reached


def test_a_cold_magnet_in_the_low_bits_of_an_integer_is_seen(impatient):
    def magnet(x):
        return 0.3 * (2 * (x & 4095).bit_count() - 12) ** 2

    walk = Metropolis(0, flips(24), log_weight=magnet).textbook_walk()
    with pytest.raises(cw.TargetNotReached, match="do not mix"):
        checked_steps(walk, Job())


def test_a_disordered_phase_is_among_the_far_states():
    """Every climb ends at the state of all ones, which no walk leaves, and which holds under 3% of the weight."""

    def funnel(x):
        return 38 * (x.bit_count() / 60) ** 30

    def draw(random):
        return int(random.integers(2**60))

    job, random = Job(), np.random.default_rng(0)
    walked = Metropolis(2**60 - 1, flips(60), log_weight=funnel).textbook_walk().far_states(128, job, random)
    annealed = WeightedSet(2**60, draw, flips(60), log_weight=funnel).walk().heavy_states(random, job)
    for states in (walked, annealed):
        sizes = np.array([state.bit_count() for state in states])
        assert (sizes < 45).sum() > 16 and (sizes == 60).sum() > 16


def test_the_last_of_many_starts_is_checked(impatient):
    def two_peaks(n):
        return -min(abs(n), abs(n - 10**5))

    starts = [*range(-100, 100), 10**5]
    walked = Metropolis(0, steps, log_weight=two_peaks, starts=starts).textbook_walk()
    assert 10**5 in walked.far_states(walked.lanes, Job(), np.random.default_rng(0))
    annealed = WeightedSet(9, lambda random: 0, steps, log_weight=two_peaks, starts=starts).walk()
    assert 10**5 in annealed.heavy_states(np.random.default_rng(0), Job())


@pytest.mark.parametrize("compiled", [False, True])
def test_a_one_way_move_that_only_heavy_states_have_is_refused(compiled):
    def neighbours(x):
        return [x ^ 1 << bit for bit in range(16)] + [0] * int(x == 2**16 - 1)

    def log_weight(x):
        return 50.0 * (x == 0) + sum([x >> bit & 1 for bit in range(16)])

    wrap = numba.njit if compiled else lambda function: function
    problem = WeightedSet(2**16, lambda r: int(r.integers(2**16)), wrap(neighbours), log_weight=wrap(log_weight))
    with pytest.raises(cw.InputError, match="mutual"):
        cw.count(problem, eps=0.5, rng=0)


def test_starts_that_the_moves_do_not_connect_are_refused():
    assert cw.count(Metropolis(0, steps, lambda n: n in (0, 1, 5), starts=[5])).value == 3
    with pytest.raises(cw.TargetNotReached, match="do not connect"):
        cw.sample(Metropolis(0, steps, lambda n: n in (0, 1, 5), starts=[5]), method="textbook")


def test_states_may_be_any_hashable_values():
    states = [
        frozenset(),
        frozenset("ab"),
        frozenset("bc"),
        ("x", (1, 2.5)),
        ("y", (1, 2.5)),
        "word",
        None,
        (0, 0, 0, 10**400),
    ]
    table = Coordinates(states, lambda state: 0.0, Job())(np.fromiter(states, object))
    assert len(np.unique(table, axis=0)) == len(states) and 0 <= table.min() <= table.max() <= 1
    subsets = Metropolis(frozenset(), lambda s: [s ^ {item} for item in "abc"])
    assert len(cw.sample(subsets, 200, method="textbook", rng=0).marginals().labels) == 8


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Metropolis([0], steps), "hashable"),
        (lambda: Metropolis(0, [1]), "must be a function"),
        (lambda: Metropolis(0, steps, abs), "positive weight"),
        (lambda: Metropolis(0, steps, abs, log_weight=abs), "not both"),
        (lambda: Metropolis(1, steps, lambda n: n - 0.5), "at least 0"),
        (lambda: Metropolis(1, steps, lambda n: Fraction(1, 10**400)), "give log_weight"),
        (lambda: Metropolis(0, steps, log_weight=lambda n: math.nan), "must be finite"),
        (lambda: Metropolis(0, lambda n: [(n + 1) % 3]), "mutual"),
        (lambda: Metropolis(0, lambda n: [n + 1, n - 2]), "mutual"),
        (lambda: NestedSets(8, 2, no_pair_below), "give either"),
        (lambda: NestedSets(9, 2, no_pair_below, start=0, neighbours=flips(3)), "reach 8 states"),
        (lambda: NestedSets(8, 2, no_pair_below, start=0, neighbours=steps), "more states"),
        (lambda: Metropolis(0, steps, np.ones(3)), "must be a function"),
        (lambda: NestedSets(8, 2, lambda x, level: x < 2 * level, start=0, neighbours=flips(3)), "not nested"),
    ],
)
def test_bad_problems(make, cause):
    with pytest.raises(cw.InputError, match=cause):
        cw.sample(make(), rng=0)


def test_nested_sets_that_can_be_listed_are_exact_or_proven():
    problem = NestedSets(2**10, 9, no_pair_below, start=2**10 - 1, neighbours=flips(10))
    result = cw.count(problem, method="product", delta=ALARM, rng=0)
    assert cw.count(problem).value == 144 and result.guarantee == "proven" and holds(result, math.log(144))


def test_nested_sets_by_walks_are_empirical(monkeypatch):
    monkeypatch.setattr("countwalk.custom.nested.LISTING_WORK", 0)
    problem = NestedSets(2**5, 4, numba.njit(no_pair_below), start=31, neighbours=numba.njit(flips(5)))
    result = cw.count(problem, method="product", eps=0.15, delta=ALARM, rng=0)
    assert result.guarantee == "empirical" and holds(result, math.log(13))
    with pytest.raises(cw.TargetNotReached, match="no proof"):
        cw.count(problem, method="product", proven=True)


def test_a_set_that_its_moves_do_not_connect_is_refused(impatient, monkeypatch):
    monkeypatch.setattr("countwalk.custom.nested.LISTING_WORK", 0)
    ends = NestedSets(8, 2, lambda x, level: x in (0, 7)[: 3 - level], start=0, neighbours=flips(3))
    with pytest.raises(cw.TargetNotReached, match=r"level 2 .* do not mix"):
        cw.count(ends, method="product", eps=0.5, rng=0)


def test_an_empty_level_and_a_wrong_sampler_are_reported(monkeypatch):
    monkeypatch.setattr("countwalk.methods.stages.BARREN_WORK", 1e8)
    with pytest.raises(cw.TargetNotReached, match="level 1 saw no hit"):
        cw.count(NestedSets(10, 1, lambda n, level: False, draw=lambda level, random: 0))
    with pytest.raises(cw.InputError, match="not inside level 1"):
        cw.count(NestedSets(4, 2, lambda n, level: n >= level, draw=lambda level, random: random.integers(4)))


def test_a_weighted_set_is_annealed():
    def swaps(order):
        return [(*order[:i], order[i + 1], order[i], *order[i + 2 :]) for i in range(3)]

    def weight(order):
        return (order[0] != 3) * 0.6 ** sum(a > b for a, b in itertools.combinations(order, 2))

    problem = WeightedSet(24, lambda random: tuple(random.permutation(4).tolist()), swaps, weight)
    result = cw.count(problem, method="anneal", eps=0.15, delta=ALARM, rng=0)
    assert result.guarantee == "empirical" and holds(
        result, math.log(sum(map(weight, itertools.permutations(range(4)))))
    )
    assert np.asarray(cw.sample(problem, 100, method="anneal", rng=0))[:, 0].max() == 2


def test_a_heavy_start_exposes_a_phase_that_anneals_miss(monkeypatch):
    monkeypatch.setattr("countwalk.methods.anneal.ATTEMPTS", 1)
    needle = numba.njit(lambda x: 35.0 * (x == 12345))
    problem = WeightedSet(
        2**40, lambda random: int(random.integers(2**40)), numba.njit(flips(40)), log_weight=needle, starts=[12345]
    )
    with pytest.raises(cw.TargetNotReached, match="heavy phase") as refusal:
        cw.count(problem, eps=0.3, rng=0)
    assert refusal.value.partial.ln_low > 34.9


def test_a_small_weighted_set_is_listed_whatever_its_moves():
    def problem(size):
        return WeightedSet(size, lambda random: int(random.integers(9)), lambda state: [], lambda state: state)

    result = cw.count(problem(9))
    assert result.guarantee == "exact" and result.value == pytest.approx(36)
    for size in 8, 10:
        with pytest.raises(cw.InputError, match="gave 9 states"):
            cw.count(problem(size))
