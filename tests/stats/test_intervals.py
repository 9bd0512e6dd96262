import math

import numpy as np
import pytest
from enumeration import FALSE_ALARM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from countwalk.stats import betting
from countwalk.stats.diagnostics import tail_index
from countwalk.stats.histogram import Histogram
from countwalk.stats.means import ln_interval, pooled_mean
from countwalk.stats.shares import share_interval

LAWS = {  # logarithms of values with mean 1
    "narrow": lambda random, n: random.normal(-0.02, 0.2, n),
    "wide": lambda random, n: random.normal(-4.5, 3, n),
    "rare": lambda random, n: np.where(random.random(n) < 0.02, math.log(50), -np.inf),
}


def lower_bound(logs, stake, alpha):
    return betting.ln_lower_bound([betting.Bets(Histogram.of(np.array(logs)), stake)], alpha)


def too_many(misses, trials, allowed):
    return stats.binomtest(misses, trials, allowed, alternative="greater").pvalue < FALSE_ALARM


@pytest.mark.parametrize("law", LAWS)
def test_the_betting_bound_holds_even_for_one_who_stops_at_its_highest(law):
    random = np.random.default_rng(0)
    runs = [LAWS[law](random, 256) for _ in range(300)]
    bounds = [max(lower_bound(logs[:n], 0.4, 0.2) for n in (8, 32, 64, 128, 256)) for logs in runs]
    assert not too_many(sum(bound > 0 for bound in bounds), 300, 0.2)
    assert np.median(bounds) > (-0.2 if law == "narrow" else -8)


def test_a_normal_bound_fails_that_same_test():
    random, misses = np.random.default_rng(0), 0
    for _ in range(300):
        values = np.exp(LAWS["narrow"](random, 256))
        misses += any(values[:n].mean() - 0.84 * values[:n].std() / n**0.5 > 1 for n in (8, 32, 64, 128, 256))
    assert too_many(misses, 300, 0.2)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(-1e4, 1e4) | st.just(-math.inf), min_size=1, max_size=40), st.floats(1e-3, 0.9))
def test_the_bound_is_a_point_where_the_wealth_has_been_reached(logs, stake):
    bound = lower_bound(logs, stake, 0.05)
    shares = np.minimum(betting.MAX_STAKE, betting.STAKE_FACTORS * stake)
    if max(logs) == -math.inf:
        assert bound == -math.inf
    else:
        factors = np.logaddexp(np.log1p(-shares), np.log(shares) + np.array(logs) - bound)
        assert 0 <= np.logaddexp.reduce(betting.LN_PURSES + factors.sum(axis=1)) + math.log(0.05) < 0.02


def test_the_normal_interval_covers_log_normal_weights():
    random = np.random.default_rng(1)
    groups = [[(1, random.normal(-0.5, 1, 1024)), (2, random.normal(-0.25, 0.5**0.5, 1024))] for _ in range(1000)]
    intervals = [
        ln_interval(pooled_mean([(say, Histogram.of(logs)) for say, logs in pair]), 0.05, 0.0) for pair in groups
    ]
    assert sum(not low <= 0 <= high for low, high in intervals) <= 50
    assert np.median([high - low for low, high in intervals]) < 0.12


def test_the_tail_index_tells_pareto_from_log_normal():
    random = np.random.default_rng(2)
    assert (
        tail_index(Histogram.of(random.normal(size=2048)))
        < 0.6
        < tail_index(Histogram.of(random.exponential(size=2048)))
    )


def test_share_intervals_are_clopper_pearson():
    low, high = share_interval(np.array([0, 3, 20]), 20, 0.05)
    assert np.allclose(np.column_stack([low, high]), [stats.binomtest(k, 20).proportion_ci() for k in (0, 3, 20)])


@pytest.mark.parametrize("planned", [10**5, 10**7, 10**9])
def test_a_run_that_is_cut_short_is_not_much_wider_than_one_planned_so(planned):
    logs = LAWS["wide"](np.random.default_rng(3), 10**4) / 6
    cut, apt = (lower_bound(logs, betting.tuned_stake(count, 0.25, 0.025), 0.025) for count in (planned, len(logs)))
    mean = Histogram.of(logs).ln_mean
    assert 0 < mean - cut < 2.5 * (mean - apt)
