"""The code that numba-cuda generates for an H100: its PTX, and its results when `emulated_card` runs it."""

import math
import pickle
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import permutations
from unittest.mock import MagicMock, Mock

import cloudpickle
import networkx as nx
import numpy as np
import pytest
from enumeration import FALSE_ALARM, covers, p_value, small_problems
from scipy import stats

import countwalk as cw
from countwalk.errors import InputNote
from countwalk.methods import devices, self_check, walked_counts, walking
from countwalk.methods.perfect import PerfectSampler
from countwalk.problems.hard_core.edges import EdgeWalk
from countwalk.problems.hard_core.vertices import VertexWalk
from countwalk.problems.linear_extensions.walk import WindowWalk
from countwalk.problems.polytope.walk import HitAndRun
from countwalk.runtime.cuda import CardFailed, checks
from countwalk.runtime.cuda.team import CudaTeam
from countwalk.runtime.job import SECOND, Job

pytest.importorskip("numba_cuda")

KINDS = VertexWalk, EdgeWalk, WindowWalk, HitAndRun
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
FENCE = [(0, 4), (1, 4), (1, 5), (2, 5), (2, 6), (3, 6), (3, 7)]
TRIANGLE = cw.Polytope([[1, 1]], [1], bounds=(0, None))


@pytest.fixture(scope="module")
def module_card():
    from emulated_card import Card

    with pytest.MonkeyPatch.context() as patch:
        yield Card(patch, threads=32)
    self_check._pass.cache_clear()


@pytest.fixture
def card(module_card):
    module_card.launches.clear()
    return module_card


@each_kind
def test_the_self_check_passes(card, kind):
    assert not list(self_check._faults(kind.specimen()))
    assert ("_relay", 8, 4) in card.launches
    assert (("cool", 16, 1) if kind is HitAndRun else ("_sum", 16, 2)) in card.launches


@pytest.mark.parametrize("kind", [VertexWalk, EdgeWalk])
def test_the_specimen_makes_a_tally_carry(kind):
    walk, log_weights = kind.specimen(), np.zeros(512)
    levels = walk.levels(np.array([0, 0.4]))
    walk.sweep(walk.start(), levels, False, log_weights, np.random.default_rng(0))
    assert log_weights.max() > 16 * np.log1p(walk.fugacities(levels)[1])


@each_kind
def test_every_copy_of_a_wide_walk_agrees_with_the_cpu(card, kind):
    """With one stream for all words, a wide row holds each of the CPU's lanes four times, in some order."""
    narrow = dict(self_check.trial(kind.specimen(), checks.AlikeTeam()))
    for name, wide in self_check.trial(kind.specimen(), checks.AlikeCudaTeam(4)):
        axis = 1 if name == "points" else -1
        assert self_check.agree(np.sort(wide, axis), np.sort(narrow[name], axis).repeat(4, axis)), name


@pytest.mark.filterwarnings("ignore:Not adding .*cudadevrt")
def test_every_kernel_compiles_to_ptx_with_correct_rounding_and_links(card):
    for kind in KINDS:
        dict(self_check.trial(kind.specimen(), checks.AlikeCudaTeam()))
    names = Counter(kernel.__name__ for kernel, _ in card.compiled)
    assert names["sweep"] == 2 and names["scatter"] == 2
    assert names.keys() >= {"_sweeps", "_resample", "_doubts", "_count", "anneal", "couple", "apart", "cool", "roam"}
    for (kernel, _), compiled in card.compiled.items():
        ptx = compiled.kernel.library.get_lto_ptx()  # what a card gets has been optimised again, at link time
        assert ".target sm_90" in ptx and ".minnctapersm 4" in ptx
        assert not re.search(r"(approx|full|ftz)\.f32|\.local", ptx)
        assert ".nc." not in ptx  # such a load may miss another member's store, barrier or no barrier
        assert compiled.kernel.library.get_cubin().code
        if kernel.__name__ in ("_sweeps", "_resample", "couple"):  # no rounding, fused or not, can upset their order
            assert not re.search(r"\.f(32|64)", ptx)


@pytest.mark.parametrize("problem", small_problems().values(), ids=small_problems())
def test_perfect_samples_from_a_team_match_enumeration(card, monkeypatch, problem):
    monkeypatch.setattr("countwalk.runtime.cuda.team.LEAST_VISITS", 1)
    walk, random = problem.walk().placed(CudaTeam(2)), np.random.default_rng(0)
    for coupling in walk.couplings():
        rows = np.vstack([walk.rows(PerfectSampler(coupling, 8).draw(Job(), random), walk.lanes) for _ in range(6)])
        assert p_value(problem, rows) > FALSE_ALARM
        assert p_value(problem, np.sort(rows, axis=0)) < FALSE_ALARM
    assert ("_pick", 16, 2) in card.launches


def test_perfect_orders_from_a_team_are_uniform(card):
    problem = cw.LinearExtensions(FENCE)
    orders = [order for order in permutations(range(8)) if all(order.index(u) < order.index(v) for u, v in FENCE)]
    seen = Counter(map(tuple, cw.sample(problem, 8000, method="sandwich", device="cuda", rng=0)))
    assert seen.keys() <= set(orders)
    assert stats.chisquare([seen[order] for order in orders]).pvalue > FALSE_ALARM
    walk = problem.walk().placed(CudaTeam(2))
    rows = walk.rows(PerfectSampler(next(walk.couplings()), 8).draw(Job(), np.random.default_rng(0)), walk.lanes)
    assert set(map(tuple, rows.tolist())) <= set(orders) and ("couple", 16, 2) in card.launches


@pytest.mark.parametrize(
    "problem",
    [
        cw.IndependentSets(nx.grid_2d_graph(4, 5), np.linspace(0.2, 2, 20)),
        cw.Matchings(nx.petersen_graph()),
        cw.LinearExtensions(FENCE + [(u + 8, v + 8) for u, v in FENCE] + [(0, 15)]),
    ],
    ids=["independent sets", "matchings", "orders"],
)
def test_the_weights_of_a_team_are_unbiased_both_ways(card, problem):
    """Four standard errors: a false alarm in 16,000 for each mean."""
    walk, random, ln = problem.walk().placed(CudaTeam()), np.random.default_rng(0), cw.count(problem).ln
    levels, sampler = walk.levels(np.linspace(0, 1, 13)), PerfectSampler(next(walk.couplings()), 16)
    forward, backward = np.zeros((2, 1024 // walk.lanes, walk.lanes))
    for there, back in zip(forward, backward, strict=True):
        walk.sweep(walk.start(random), levels, False, there, random)
        walk.sweep(sampler.draw(Job(), random), levels, True, back, random)
    assert walk.team.size > 1
    for ratios in (np.exp(walk.ln_start + forward - ln), np.exp(ln - walk.ln_start - backward)):
        assert abs(ratios.mean() - 1) < 4 * ratios.std() / math.sqrt(ratios.size) < 0.25


@pytest.mark.parametrize("method", ["sandwich", "anneal"])
@pytest.mark.parametrize("kind", [cw.IndependentSets, cw.Matchings])
def test_counts_cover_and_do_not_depend_on_threads(card, kind, method):
    problem = kind(nx.cycle_graph(6))
    one, two = (cw.count(problem, method=method, delta=1e-4, device="cuda", rng=0, workers=n) for n in (1, 2))
    assert covers(one, math.log(18)) and one.reached and one.ln == two.ln
    assert Counter(name for name, _, _ in card.launches)["sweep"] >= 64


def test_a_volume_covers_and_points_are_uniform(card):
    assert covers(cw.volume(TRIANGLE, method="anneal", eps=0.02, delta=1e-4, device="cuda", rng=0), math.log(0.5))
    points = cw.sample(TRIANGLE, 8192, method="hit-and-run", device="cuda", rng=0)
    shares = np.asarray(points)[::3].sum(axis=1)  # every third draw of a chain is as good as independent
    assert stats.kstest(shares**2, "uniform").pvalue > FALSE_ALARM > stats.kstest(shares, "uniform").pvalue
    assert points.chains == 128 and ("roam", 32, 1) in card.launches
    assert max(words for name, words, _ in card.launches if name == "cool") > 8


def test_empirical_samples_match_enumeration(card):
    problem = cw.IndependentSets(nx.cycle_graph(7))
    assert p_value(problem, np.asarray(cw.sample(problem, 3000, method="anneal", device="cuda", rng=0))) > FALSE_ALARM
    assert max(words for name, words, _ in card.launches if name == "sweep") > 8


def test_a_walk_that_has_run_pickles_without_the_cards_memory_and_an_executor_changes_nothing(card):
    problem = cw.IndependentSets(nx.cycle_graph(6))
    walk = devices.place(problem.walk(), Job(device="cuda"), lambda walk: 1)
    rows = [
        each.rows(PerfectSampler(next(each.couplings()), 4).draw(Job(), np.random.default_rng(0)), 512)
        for each in (walk, pickle.loads(cloudpickle.dumps(walk)), walk)
    ]
    assert np.array_equal(*rows[:2]) and pickle.loads(cloudpickle.dumps(walk)).lanes == 512
    options = {"method": "sandwich", "device": "cuda", "rng": 0}
    with ThreadPoolExecutor(2) as pool:
        assert cw.count(problem, executor=pool, **options).ln == cw.count(problem, **options).ln


def dear(walk):
    return SECOND * (1 if devices.is_on_gpu(walk) else 1000)


def test_auto_takes_the_card_only_for_work_that_repays_it(card):
    walk = VertexWalk.specimen()
    assert devices.is_on_gpu(devices.place(walk, Job(device="auto"), dear))
    assert devices.place(walk, Job(device="auto"), lambda walk: 1000 * SECOND) is walk
    assert devices.place(walk, Job(device="auto", max_time=10), dear) is walk
    assert devices.place(walk, Job(device="cpu"), dear) is walk


def test_workers_are_limited_only_while_the_card_is_in_use(card):
    walk, job = VertexWalk.specimen(), Job(workers=16, device="auto")
    wide = devices.place(walk, job, dear)
    devices.limit_batches(walk, job)
    assert job.workers == 16
    with pytest.warns(InputNote), devices.cpu_in_reserve(job):
        devices.limit_batches(wide, job)
        assert job.workers == devices.FEEDING_WORKERS
        raise CardFailed("it fell off the bus")
    assert (job.workers, job.device) == (16, "cpu")


def test_the_first_card_is_used_whatever_the_thread_has_chosen(card, monkeypatch):
    first, current = MagicMock(), []
    first.__enter__.side_effect, first.__exit__.side_effect = lambda: current.append(0), lambda *_: current.pop()
    monkeypatch.setattr("numba.cuda.gpus", [first])
    monkeypatch.setattr("numba.cuda.to_device", lambda array: list(current))
    assert CudaTeam().keep(np.zeros(1)).uploaded == [0] and not current


def without_other_members(team, array):
    return team.fetch(array)[0]


def without_their_floats(team, array, total=CudaTeam.total):
    return total(team, array) if array.dtype == np.uint64 else team.fetch(array)[0]


@pytest.mark.parametrize(
    ("target", "spoilt", "complaint"),
    [
        ("team.CudaTeam.total", lambda team, array: team.fetch(array)[0] + 1, "forward weights differ from the CPU's"),
        ("team.CudaTeam.total", without_other_members, "do not work together"),
        ("team.CudaTeam.total", without_their_floats, "forward weights differ between a narrow team and a wide"),
        ("card._run", lambda *launch: 1 / 0, "ZeroDivisionError"),
    ],
    ids=["wrong weights", "a member left out", "a member's weights left out", "an error"],
)
def test_a_card_that_fails_the_self_check_is_not_used(card, monkeypatch, target, spoilt, complaint):
    self_check._pass.cache_clear()
    problem = cw.IndependentSets(nx.cycle_graph(6))
    with monkeypatch.context() as patch:
        patch.setattr(f"countwalk.runtime.cuda.{target}", spoilt)
        with pytest.warns(InputNote, match=complaint):
            assert not devices.is_on_gpu(devices.place(problem.walk(), Job(device="auto"), dear))
        with ThreadPoolExecutor(1) as pool:
            for executor in (None, pool):
                with pytest.raises(cw.TargetNotReached, match=complaint):
                    cw.count(problem, method="anneal", device="cuda", executor=executor)
    assert devices.is_on_gpu(devices.place(problem.walk(), Job(device="auto"), dear))


@pytest.fixture
def eager(card, monkeypatch):
    """`auto` takes the card for any job."""
    monkeypatch.setattr(devices, "SETUP_WORK", -1000 * SECOND)
    monkeypatch.setattr(devices, "MAX_BATCH_BYTES", 1)
    monkeypatch.setattr(devices, "MAX_SAMPLING_BYTES", 1)
    self_check.verify(VertexWalk)
    card.launches.clear()


def fill_memory_at(card, monkeypatch, call):
    """Make `call()`, and let the card's memory run out three quarters of the way through it next time."""
    from numba import cuda
    from numba.cuda.cudadrv.driver import CudaAPIError

    call()
    last = 3 * len(card.launches) // 4
    card.launches.clear()

    def allocate(shape, dtype, allocate=cuda.device_array):
        if len(card.launches) >= last:
            raise CudaAPIError(2, "CUDA_ERROR_OUT_OF_MEMORY")
        return allocate(shape, dtype)

    monkeypatch.setattr(cuda, "device_array", allocate)


@pytest.mark.parametrize(("method", "guarantee"), [("sandwich", "proven"), ("anneal", "empirical")])
def test_the_cpu_finishes_a_count_within_delta_when_the_card_fails(card, eager, monkeypatch, method, guarantee):
    count = partial(cw.count, cw.IndependentSets(nx.cycle_graph(6)), method=method, delta=1e-4, rng=0, workers=1)
    fill_memory_at(card, monkeypatch, count)
    monkeypatch.setattr(walked_counts, method.title(), route := Mock(wraps=getattr(walked_counts, method.title())))
    with pytest.warns(InputNote, match="OUT_OF_MEMORY.*the CPU takes over"):
        result = count()
    assert covers(result, math.log(18)) and result.reached and (result.guarantee, result.method) == (guarantee, method)
    on_gpu, on_cpu = (call.args[-1] for call in route.call_args_list)
    assert on_gpu + on_cpu == pytest.approx(1e-4)
    card.launches.clear()
    with pytest.raises(cw.TargetNotReached, match=r"the GPU failed.*OUT_OF_MEMORY") as refusal:
        count(device="cuda", eps=0.01)
    assert covers(refusal.value.partial, math.log(18))


@pytest.mark.parametrize("method", ["sandwich", "anneal", "auto"])
def test_the_cpu_draws_the_rest_of_the_samples_when_the_card_fails(card, eager, monkeypatch, method):
    """With `auto` the card finds no coupling and the CPU would, but empirical samples must not end up as exact."""
    problem, find = cw.IndependentSets(nx.cycle_graph(7)), walking.find_sampler
    if method == "auto":
        monkeypatch.setattr("countwalk.methods.routes.Route._solves", lambda *arguments: False)
        monkeypatch.setattr(
            walking, "find_sampler", lambda walk, *rest: None if devices.is_on_gpu(walk) else find(walk, *rest)
        )
    sample = partial(cw.sample, problem, 30_000, method=method, rng=0, workers=2)
    fill_memory_at(card, monkeypatch, sample)
    with pytest.warns(InputNote, match="the CPU takes over"):
        samples = sample()
    assert len(samples) == 30_000 and samples.guarantee == ("exact" if method == "sandwich" else "empirical")
    assert p_value(problem, np.asarray(samples)) > FALSE_ALARM


def test_a_proof_that_only_the_cpu_can_afford_is_still_given(card, eager, monkeypatch):
    monkeypatch.setattr("countwalk.runtime.cuda.team.SLOWDOWN", 1e8)
    monkeypatch.setattr(devices, "SETUP_WORK", -math.inf)
    monkeypatch.setattr(walking, "AFFORDABLE_MULTIPLE", 0)
    with pytest.warns(InputNote, match="out of reach on the GPU"):
        result = cw.count(cw.IndependentSets(nx.cycle_graph(6)), method="sandwich", delta=1e-4, rng=0)
    assert result.guarantee == "proven" and covers(result, math.log(18))
