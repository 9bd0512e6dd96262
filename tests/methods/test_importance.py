"""The importance method on made-up weights, so that each check can be seen to fire."""

import math

import numpy as np
import pytest

import countwalk as cw
from countwalk.methods import importance
from countwalk.methods.populations import resample


class Made:
    """A problem of one step, whose log weights come from `draw(lanes, random)`. A led lane weighs `ln_led`."""

    steps, size, lane_work, ln_start = 1, 1, 10, 0.0

    def __init__(self, draw, ln_led=0.0, ln_bounds=(-100, 100)):
        self.draw, self.ln_led, self.ln_bounds = draw, ln_led, ln_bounds

    def construction(self, job):
        return self

    def start(self, lanes):
        return np.zeros((1, lanes))

    def extend(self, state, steps, log_weights, guides, choices, job, random):
        log_weights += self.draw(len(log_weights), random)
        if guides is not None:
            log_weights[:: len(log_weights) // guides.shape[1]] = self.ln_led

    def take(self, state, step, chosen):
        pass

    def witness(self, *arguments):
        return np.zeros(1, np.int32)


def calm(lanes, random):
    return random.normal(-0.02, 0.2, lanes)


def in_turn(*draws):
    """The first draw for the pilot, and so on; the last for all that is left."""
    waiting = list(draws)
    return lambda lanes, random: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(lanes, random)


def pareto_tail(lanes, random):
    """Exact quantiles, cut off so that the variance stays small."""
    return np.minimum(2, np.maximum(0, -np.log((np.arange(lanes) + 0.5) / lanes * 8))) * 1.5


def test_calm_weights_are_covered():
    result = cw.count(Made(calm), eps=0.005, delta=1e-4, rng=0)
    assert result.reached and result.guarantee == "empirical" and result.ln_low < 0 < result.ln_high


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Made(calm, ln_led=10), "witnesses"),
        (Made(calm, ln_bounds=(1, 2)), "bounds"),
        (Made(in_turn(calm, lambda lanes, random: random.normal(0, 4, lanes))), "spread"),
        (Made(in_turn(calm, calm, calm, lambda lanes, random: calm(lanes, random) + 0.2)), "two sizes"),
        (Made(in_turn(calm, calm, calm, lambda lanes, random: np.repeat(pareto_tail(lanes // 2, random), 2))), "tail"),
        (Made(lambda lanes, random: np.full(lanes, -np.inf)), "dead end"),
    ],
)
def test_each_check_fires(problem, message, monkeypatch):
    monkeypatch.setattr(importance, "ATTEMPTS", 1)
    with pytest.raises(cw.TargetNotReached, match=message):
        cw.count(problem, rng=0, workers=1)


def test_an_interval_that_will_not_narrow_is_refused(monkeypatch):
    monkeypatch.setattr(importance, "ATTEMPTS", 1)
    monkeypatch.setattr(importance, "AMPLE_WEIGHTS", 1000)
    monkeypatch.setattr("countwalk.methods.tuning.MIN_CAP", 0)
    with pytest.raises(cw.TargetNotReached, match="too slowly"):
        cw.count(Made(in_turn(lambda lanes, random: np.zeros(lanes), calm)), eps=0.001, rng=0, workers=1)


def test_an_eps_past_the_cap_is_refused():
    with pytest.raises(cw.TargetNotReached, match="larger eps"):
        cw.count(Made(lambda lanes, random: random.normal(0, 1, lanes)), eps=1e-7, rng=0)


def test_resampling_gives_each_lane_its_share():
    weights, rows = np.array([0.3, 0, 2.5, 1.2]), 20000
    with np.errstate(divide="ignore"):
        log_weights = np.tile(np.log(weights), (rows, 1))
    ln_means, parents = resample(log_weights, False, np.random.default_rng(0))
    assert ln_means == pytest.approx(0) and (parents // 4 == np.arange(4 * rows) // 4).all()
    assert np.bincount(parents % 4) / rows == pytest.approx(weights, abs=5 * 0.5 / math.sqrt(rows))  # 1e-6 each
    assert (resample(log_weights, True, np.random.default_rng(0))[1][::4] % 4 == 0).all()
