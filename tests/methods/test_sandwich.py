import math

import networkx as nx
import pytest
from enumeration import FALSE_ALARM, covers
from scipy import stats
from toy_walk import Shrinking

import countwalk as cw
from countwalk.methods.perfect import PerfectSampler, find_sampler
from countwalk.methods.sandwich import Evidence, backward_summary
from countwalk.methods.summaries import forward_summary
from countwalk.methods.tuning import Tuner
from countwalk.runtime.job import SECOND, Job

LN_GOLDEN = math.log((1 + 5**0.5) / 2)


def test_a_far_too_short_anneal_makes_the_interval_wide_and_never_wrong():
    walk, job, ln = cw.IndependentSets(nx.cycle_graph(8000)).walk(), Job(), 8000 * LN_GOLDEN
    sampler, schedule = find_sampler(walk, SECOND, job), Tuner(walk, job).schedule(16)
    for _ in range(10):
        evidence, random = Evidence(0.0, (0.0, math.inf), FALSE_ALARM), job.random()
        evidence.begin(1.0)
        forward = forward_summary(walk, schedule, 1, job, random).weights
        evidence.add(forward, *backward_summary(walk, sampler, schedule, 1, job, random))
        low, high = evidence.interval(0.05)
        assert low < ln - 3 and ln + 3 < high < ln + 100


def test_the_chance_of_survival_cancels():
    """Every backward weight of this walk is 1, so the whole of the upper end comes from the forward deaths."""
    results = [cw.count(Shrinking(), proven=True, delta=0.2, eps=0.1, rng=seed) for seed in range(100)]
    assert all(result.guarantee == "proven" and result.reached for result in results)
    misses = sum(not covers(result, Shrinking().ln) for result in results)
    assert stats.binomtest(misses, 100, 0.2, alternative="greater").pvalue > FALSE_ALARM


def test_a_weight_against_the_contract_is_not_used():
    class Broken(Shrinking):
        def sweep(self, state, levels, backward, log_weights, random):
            log_weights[0] = -math.inf if backward else math.nan

    walk, job = Broken(), Job()
    schedule = Tuner(walk, job).schedule(16)
    with pytest.raises(FloatingPointError):
        backward_summary(walk, PerfectSampler(walk, 1), schedule, 1, job, job.random())
    with pytest.raises(FloatingPointError):
        forward_summary(walk, schedule, 1, job, job.random())


@pytest.mark.parametrize(
    "problem",
    [
        cw.IndependentSets(nx.random_regular_graph(5, 300, seed=0)),
        cw.IndependentSets(nx.triangular_lattice_graph(24, 48)),
        cw.Matchings(nx.random_regular_graph(3, 300, seed=0)),
        cw.Matchings(nx.grid_graph((6, 6, 6))),
    ],
    ids=str,
)
def test_auto_proves_what_it_can_afford(problem):
    proven, empirical = (
        cw.count(problem, method=method, delta=FALSE_ALARM, eps=0.1, rng=0) for method in ("auto", "anneal")
    )
    assert (proven.guarantee, proven.method) == ("proven", "sandwich")
    assert proven.ln_low < empirical.ln_high and empirical.ln_low < proven.ln_high
    assert cw.sample(problem, 10, rng=0).guarantee == "exact"


def test_past_the_range_a_proof_is_refused_with_a_rigorous_lower_bound():
    problem = cw.IndependentSets(nx.random_regular_graph(8, 400, seed=0))
    empirical = cw.count(problem, rng=0)
    with pytest.raises(cw.TargetNotReached, match="do not meet") as caught:
        cw.count(problem, proven=True, delta=FALSE_ALARM, rng=0)
    partial = caught.value.partial
    assert empirical.guarantee == "empirical" and partial.guarantee == "none"
    assert empirical.ln - 2 < partial.ln_low < empirical.ln_high < partial.ln_high
    with pytest.raises(cw.TargetNotReached, match="do not meet"):
        cw.sample(problem, 5, proven=True)
