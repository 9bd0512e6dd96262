import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from countwalk.methods.rejection import Rejection
from countwalk.stats import betting
from countwalk.stats.diagnostics import tail_index
from countwalk.stats.histogram import WIDEST_STEP, Histogram
from countwalk.stats.means import log_spread, pooled_mean, spread

LOGS = st.lists(st.floats(-30, 30) | st.floats(1e6, 1e6 + 1e-6) | st.just(-math.inf), min_size=1, max_size=30)
quick = settings(derandomize=True, database=None, deadline=None)


def unsplit(logs):
    points, counts = np.unique(logs[logs > -math.inf], return_counts=True)
    return Histogram(points, counts.astype(float), len(logs))


@quick
@given(st.lists(LOGS, min_size=1, max_size=5), st.floats(1e-3, 0.9))
def test_splitting_and_joining_keep_the_mean_and_never_raise_the_wealth(parts, stake):
    whole, logs = Histogram.joined(Histogram.of(np.array(part)) for part in parts), np.concatenate(parts)
    assert (whole.size, whole.alive) == (len(logs), np.isfinite(logs).sum())
    assert whole.ln_mean == pytest.approx(np.logaddexp.reduce(logs) - math.log(len(logs)), abs=1e-9)
    bound = betting.ln_lower_bound([betting.Bets(whole, stake)], 0.05)
    if whole.alive:
        shares = np.minimum(betting.MAX_STAKE, betting.STAKE_FACTORS * stake)
        factors = np.logaddexp(np.log1p(-shares), np.log(shares) + logs - bound)
        assert np.logaddexp.reduce(betting.LN_PURSES + factors.sum(axis=1)) >= -math.log(0.05)


def test_the_least_float_is_a_weight_of_zero():
    weights = Histogram.of(np.nan_to_num([-math.inf, 0.0]))
    assert (weights.alive, weights.ln_mean) == (1, math.log(0.5))


@pytest.mark.parametrize("index", [0.3, 0.7, 1.5])
def test_the_checks_see_a_heavy_tail_as_they_would_in_the_weights(index):
    for logs in np.random.default_rng(0).exponential(index, (20, 2048)):
        weights = Histogram.joined(map(Histogram.of, logs.reshape(4, -1)))
        assert tail_index(weights) == pytest.approx(tail_index(unsplit(logs)), abs=WIDEST_STEP)
        ratios = np.exp(logs - Rejection.of(weights, -math.inf, 0.04).ln_ceiling)
        assert np.maximum(0, ratios - 1).sum() <= 0.01 * ratios.sum()


@pytest.mark.parametrize("deviation", [1e-5, 0.01, 0.5, 2])
def test_a_histogram_is_small_and_says_what_the_weights_say(deviation):
    runs = np.random.default_rng(0).normal(400, deviation, (400, 512))
    small, whole = Histogram.gathered(runs), unsplit(runs.ravel())
    assert len(small.logs) < 700
    assert 1 <= pooled_mean([(1, small)]).error / pooled_mean([(1, whole)]).error < 1.01
    assert spread(small) == pytest.approx(log_spread(runs.ravel()), rel=0.02)
    assert tail_index(small) == pytest.approx(tail_index(whole), abs=0.02)
    stake = betting.tuned_stake(runs.size, deviation**2, 0.05)
    lost, kept = (whole.ln_mean - betting.ln_lower_bound([betting.Bets(each, stake)], 0.05) for each in (small, whole))
    assert lost == pytest.approx(kept, rel=0.02)
