"""The methods naive, product and textbook. An interval or a test of fit here fails by chance with probability 1e-3."""

import dataclasses
import json
import math
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import countwalk as cw
from countwalk import textbook
from countwalk.methods import product, stages
from countwalk.methods import textbook as method
from countwalk.methods.naive import Naive
from countwalk.runtime.job import SECOND, Job
from countwalk.textbook.offers import equipped

ALARM = 1e-3
KITE = nx.Graph(["ab", "ac", "bd", "cd", "ce"])
DISCRETE = {
    "independent sets": lambda: cw.IndependentSets(KITE, [1, 3, 0.5, 0, 2]),
    "matchings": lambda: cw.Matchings(KITE, [1, 3, 0.5, 0, 2]),
    "knapsack": lambda: cw.Knapsack([[3, -4, 5, 0.1, 2], [1, 0, 2, 2**70, 3]], [4, 2**70 + 3]),
    "linear extensions": lambda: cw.LinearExtensions([("e", "c"), ("d", "c"), ("d", "b"), ("b", "a")]),
}
NESTED = DISCRETE | {"polytope": lambda: cw.Polytope([[1, 0, 0, 0]], [2], [[1, 2, 1, 3]], [3], bounds=(0, None))}
ENCLOSED = NESTED | {
    "perfect matchings": lambda: cw.PerfectMatchings(nx.ladder_graph(3)),
    "permanent": lambda: cw.Permanent([[1, 2, 0], [0.5, 4, 1], [3, 1, 1]]),
    "cnf": lambda: cw.CNF([[1, 2], [-1, 3], [4, -2, 5]], 6, weights={1: 0.3, 2: 2, -2: 5}),
    "dnf": lambda: cw.DNF([[1, 2], [-3, 4]], 5),
}


def holds(result, ln):
    return result.ln_low <= ln <= result.ln_high


def cube(d):
    return cw.ConvexBody(lambda x: (abs(x) <= 1).all(axis=1), np.zeros(d), 0.5, d**0.5, vectorized=True)


@pytest.mark.parametrize(("how", "name"), [*(("product", n) for n in NESTED), *(("naive", n) for n in ENCLOSED)])
def test_counts_are_proven_and_right(how, name):
    problem = ENCLOSED[name]()
    result = cw.count(problem, method=how, eps=0.04, delta=ALARM, proven=True, rng=0)
    assert (result.guarantee, result.method, result.reached) == ("proven", how, True)
    assert holds(result, cw.count(problem, method="exact").ln)
    assert json.loads(json.dumps([dataclasses.asdict(stage) for stage in result.stages]))[0]["share"] > 0


@pytest.mark.parametrize("how", ["product", "naive"])
def test_the_volume_of_a_body(how):
    assert holds(cw.volume(cube(3), method=how, delta=ALARM, rng=0), math.log(8))


def test_the_stages_multiply_to_the_estimate():
    result = cw.count(cw.IndependentSets(KITE), method="product", eps=0.01, rng=0)
    assert [stage.name for stage in result.stages] == ["edge a--b", "edge a--c", "edge b--d", "edge c--d", "edge c--e"]
    assert [stage.share for stage in result.stages] == pytest.approx(
        [24 / 32, 20 / 24, 16 / 20, 14 / 16, 12 / 14], 0.01
    )
    assert 32 * math.prod(stage.hits / stage.samples for stage in result.stages) == pytest.approx(result.value)


def test_the_interval_of_a_product_covers_and_is_not_slack():
    shares, random = np.array([0.02, 0.5, 0.9, 0.99, 1]), np.random.default_rng(0)
    truth, misses, near = np.log(shares).sum(), np.zeros(2), 0
    for _ in range(1000):
        evidence, ends = product.Evidence(0.05), []
        for hits in (8, 40, 200):
            evidence.add(hits, hits + random.negative_binomial(hits, shares), hits / 8)
            ends.append(evidence.interval())
        lows, highs = np.transpose(ends)
        misses += lows.max() > truth, highs.min() < truth
        near += lows[-1] > truth - 0.1
    assert misses.max() <= stats.binom.isf(ALARM, 1000, 0.05) and misses.min() > 0
    assert near > 100


def test_a_product_of_no_stages_and_an_empty_set():
    assert cw.count(cw.IndependentSets(nx.empty_graph(3)), method="product").value == pytest.approx(8)
    assert cw.count(cw.Knapsack([1], -1), method="product").value == 0


def test_a_product_is_empirical_where_its_samples_are(monkeypatch):
    monkeypatch.setattr("countwalk.methods.bounded.Bounded.applies", staticmethod(lambda problem, sampling: False))
    result = cw.volume(cube(2), method="product", eps=0.1, delta=ALARM, rng=0)
    assert result.guarantee == "empirical" and holds(result, math.log(4))
    assert {stage.sampler for stage in result.stages} == {"textbook"} and len(result.checks) == 4
    with pytest.raises(cw.TargetNotReached, match=r"stage radius .* no proof"):
        cw.volume(cube(2), method="product", proven=True)


def test_a_computed_mixing_time_proves_a_product_and_widens_it(monkeypatch):
    def count(tv_share):
        monkeypatch.setattr(product, "TV_SHARE", tv_share)
        return cw.count(cw.Matchings(KITE), method="product", eps=0.1, delta=ALARM, rng=0)

    request, sampling = product.Request, stages.Sampling
    monkeypatch.setattr(stages, "Sampling", lambda problem, *rest: sampling(equipped(problem, "textbook"), *rest))
    monkeypatch.setattr(product, "Request", lambda _, *rest, **options: request("textbook", *rest, **options))
    tight, loose = count(1e-5), count(0.1)
    assert tight.guarantee == "proven" and {stage.guarantee for stage in tight.stages} == {"proven"}
    assert holds(tight, math.log(10)) and holds(loose, math.log(10))
    assert loose.stages[0].hits > 1.2 * tight.stages[0].hits


def test_threads_do_not_change_a_product():
    problem = cw.Matchings(nx.petersen_graph())
    assert cw.count(problem, method="product", rng=1, workers=1) == cw.count(
        problem, method="product", rng=1, workers=3
    )


@pytest.mark.parametrize(("how", "cause"), [("product", "cap on work"), ("naive", "too small a share")])
def test_a_hopeless_count_is_refused_with_bounds(how, cause):
    with pytest.raises(cw.TargetNotReached, match=cause) as refusal:
        cw.count(cw.IndependentSets(nx.grid_2d_graph(32, 32)), method=how, rng=0)
    assert refusal.value.partial.ln_high == pytest.approx(1024 * math.log(2))


def test_a_deadline_gives_the_interval_so_far():
    result = cw.count(cw.IndependentSets(KITE), method="product", eps=1e-5, delta=ALARM, max_time=0.5, rng=0)
    assert not result.reached and holds(result, math.log(12))


@pytest.mark.parametrize("how", ["textbook", "naive"])
@pytest.mark.parametrize("name", [*DISCRETE, "perfect matchings"])
def test_samples_follow_the_target(how, name):
    problem = ENCLOSED[name]()
    samples = cw.sample(problem, 4000, method=how, tv=1e-4, proven=True, rng=0)
    assert samples.guarantee == {"textbook": "proven", "naive": "exact"}[how]
    seen, due = (Counter(map(str, s.rows.tolist())) for s in (samples, cw.sample(problem, 8000, method="exact", rng=1)))
    assert stats.chi2_contingency([[counts[row] for row in seen | due] for counts in (seen, due)]).pvalue > ALARM


@pytest.mark.parametrize("tv", [0.3, 1e-2, 1e-6])
def test_the_proven_length_is_the_mixing_time_from_the_start(tv):
    walk = textbook.walk(cw.Matchings(KITE, 2))
    assert method.proven_steps(walk.listing(SECOND, Job()), tv, SECOND, Job()) == walk.chain().mixing_time(tv, ())


def test_samples_are_as_far_from_the_target_as_tv_allows_and_no_further():
    single = cw.IndependentSets(nx.empty_graph(4), 1)
    rows = cw.sample(single, 20_000, method="textbook", tv=0.2, rng=0).rows
    assert 0.12 < np.abs(np.bincount(rows @ [1, 2, 4, 8]) / len(rows) - 1 / 16).sum() / 2 < 0.21


def test_a_distance_below_rounding_is_not_proven():
    with pytest.raises(cw.TargetNotReached, match="not proven to mix"):
        cw.sample(cw.Matchings(KITE), method="textbook", tv=1e-20)


def test_samples_past_listing_are_empirical_and_right():
    problem = cw.Matchings(nx.cycle_graph(200))
    samples = cw.sample(problem, 500, method="textbook", rng=0)
    assert samples.guarantee == "empirical" and all(check.passed for check in samples.checks)
    assert samples.rows.mean() == pytest.approx((1 - 5**-0.5) / 2, abs=0.003)
    with pytest.raises(cw.TargetNotReached, match="cannot be listed"):
        cw.sample(cw.Matchings(nx.cycle_graph(2000)), method="textbook", proven=True)


def test_walks_that_stay_on_one_side_of_a_bipartite_graph_are_refused(monkeypatch):
    monkeypatch.setattr("countwalk.methods.forgetting.MAX_LAG", 256)
    monkeypatch.setattr("countwalk.methods.forgetting.ALWAYS_LAG", 32)
    monkeypatch.setattr(method, "AFFORDABLE_WORK", 1e6)
    with pytest.raises(cw.TargetNotReached, match="do not mix"):
        cw.sample(cw.IndependentSets(nx.complete_bipartite_graph(16, 16)), method="textbook", rng=0)


def test_a_trap_too_large_to_test_at_length_is_refused_after_a_few_sweeps():
    trap = nx.full_join(nx.empty_graph(90), nx.caveman_graph(10, 100), rename=("free", "clique"))
    walk, sweeps = textbook.walk(cw.IndependentSets(trap)), []
    advance = walk.advance

    def counted(states, steps, job, random):
        sweeps.append(steps / walk.sweep)
        assert sum(sweeps) <= 16
        advance(states, steps, job, random)

    walk.advance = counted
    with pytest.raises(cw.TargetNotReached, match="do not mix"):
        method.checked_steps(walk, Job())


def test_a_walk_that_mixes_is_not_taken_for_trapped_however_dear(monkeypatch):
    monkeypatch.setattr(method, "STALLED_WORK", 0)
    assert not method._is_trapped(textbook.walk(cw.IndependentSets(nx.grid_2d_graph(12, 12))), Job())


def test_a_start_that_stays_apart_from_the_far_states_is_refused_early(monkeypatch):
    monkeypatch.setattr(method, "STALLED_WORK", 0)
    walk = textbook.walk(cw.IndependentSets(nx.complete_bipartite_graph(30, 30)))
    walk.far_states = lambda count, job, random: np.tile(np.arange(60) < 30, (count, 1)).astype(np.uint8)
    with pytest.raises(cw.TargetNotReached, match=r"after \d\d? sweeps, walks from the start"):
        method.checked_steps(walk, Job())


def test_a_product_finds_out_an_outer_ball_that_is_too_small():
    axis = np.array([1, -2, 3, -1, 2, 1]) / 20**0.5

    def spindle(x):
        return (x @ axis / 1.3) ** 2 + ((x * x).sum(axis=1) - (x @ axis) ** 2) / 0.4**2 <= 1

    body = cw.ConvexBody(spindle, np.zeros(6), 0.39, 1, vectorized=True)
    with pytest.raises(cw.InputError, match="not inside the outer ball"):
        cw.volume(body, method="product", eps=0.1, rng=0)


def test_no_stage_of_an_order_has_a_share_below_one_in_n():
    pairs = [(i, i + 1) for i in range(11) if i != 5] + [(5, 6)]
    stages = cw.count(cw.LinearExtensions(pairs), method="product", eps=0.5, rng=0).stages
    assert min(stage.share for stage in stages) > 0.7 / 12


def test_broders_walk_past_listing_gives_both_perfect_matchings_of_a_cycle(monkeypatch):
    monkeypatch.setattr(method, "AFFORDABLE_WORK", 0)
    samples = cw.sample(cw.PerfectMatchings(nx.cycle_graph(6)), 1000, method="textbook", rng=0)
    assert samples.guarantee == "empirical" and (samples.rows.sum(axis=1) == 3).all()
    assert stats.binomtest(int(samples.rows[:, 0].sum()), 1000).pvalue > ALARM


def test_the_check_of_the_start_fires():
    walk = textbook.walk(cw.IndependentSets(nx.cycle_graph(100)))
    assert not method._start_check(walk, walk.sweep, Job()).passed
    assert method._start_check(walk, 16 * walk.sweep, Job()).passed


def test_from_the_command_line(tmp_path):
    (tmp_path / "kite.txt").write_text("a b\na c\nb d\nc d\nc e\n")
    command = [sys.executable, "-m", "countwalk", "count", "independent-sets", tmp_path / "kite.txt"]
    run = subprocess.run([*command, "--method", "product", "--seed", "0"], capture_output=True, text=True, check=True)
    assert "proven" in run.stdout and "product" in run.stdout


def refined(problem, kind, *epsilons):
    """The last estimate of one method that is asked for each eps in turn."""
    method = kind(problem, product.Request(eps=epsilons[0]), Job(seed=1))
    for eps in epsilons:
        method.request = product.Request(eps=eps, delta=ALARM)
        estimates = list(method.estimates())
    return estimates


@pytest.mark.parametrize(("name", "kind"), [("product", product.Product), ("naive", Naive)])
def test_a_tighter_request_goes_on_from_the_evidence_so_far(name, kind):
    problem = equipped(cw.Matchings(KITE), name)
    first, *_, last = refined(problem, kind, 0.02, 0.01)
    assert first.gap < 0.03 < refined(problem, kind, 0.01)[0].gap
    assert last.gap <= math.log(1.01) and last.low < math.log(10) < last.high


def test_a_long_stage_is_cut_into_batches(monkeypatch):
    monkeypatch.setattr(product, "BATCH_WORK", 10**5)
    result = cw.count(cw.Matchings(KITE), method="product", delta=ALARM, rng=0)
    assert holds(result, math.log(10)) and len({stage.hits for stage in result.stages}) == 1


@pytest.mark.parametrize(("run", "how", "cause"), [(cw.count, "product", "stages"), (cw.sample, "textbook", "sites")])
def test_a_huge_problem_is_refused_before_it_fills_the_memory(run, how, cause):
    with pytest.raises(cw.TargetNotReached, match=cause):
        run(cw.Knapsack([1] * 40_000, 100), method=how)
