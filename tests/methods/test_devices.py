"""The choice of a device, where no card is needed. tests/runtime/cuda has the rest."""

import math
import os
import pickle
import subprocess
import sys
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import cloudpickle
import networkx as nx
import numpy as np
import pytest

import countwalk as cw
from countwalk.methods import devices, self_check
from countwalk.methods.anneal import plan_anneal
from countwalk.methods.request import Request
from countwalk.methods.walked_samples import WalkedSamples
from countwalk.problems.hard_core import tally
from countwalk.problems.hard_core.edges import EdgeWalk
from countwalk.problems.hard_core.vertices import VertexWalk
from countwalk.problems.linear_extensions.walk import WindowWalk
from countwalk.problems.polytope.walk import HitAndRun
from countwalk.runtime import cuda
from countwalk.runtime.cuda.team import FULL_THREADS, CudaTeam
from countwalk.runtime.job import SECOND, Job
from countwalk.runtime.teams import CPU

START = "import sys, countwalk as cw, numpy as np\nproblem = cw.IndependentSets(1 - np.eye(3))\n"


def run(program):
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": "", "NUMBA_ENABLE_CUDASIM": "0"}
    return subprocess.run(
        [sys.executable, "-c", START + program], env=variables, capture_output=True, text=True, timeout=300
    )


def test_a_small_job_never_imports_cuda():
    done = run("cw.count(problem, method='sandwich', device='auto')\nprint('numba.cuda' in sys.modules)")
    assert done.stdout == "False\n"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(cuda, "find_spec", lambda name: None)
    with pytest.raises(cw.InputError, match=r"pip install 'countwalk\[gpu\]'"):
        cw.count(cw.IndependentSets(nx.path_graph(3)), device="cuda")


def test_a_missing_card_is_named():
    pytest.importorskip("numba_cuda")
    assert "InputError: the device cuda cannot be used: no NVIDIA GPU" in run("cw.count(problem, device='cuda')").stderr


def test_auto_stays_on_the_cpu_without_a_card(monkeypatch):
    monkeypatch.setattr(cuda, "obstacle", lambda: "there is none")
    walk = VertexWalk.specimen()
    assert devices.place(walk, Job(device="auto"), lambda each: SECOND * (1000 if each is walk else 1)) is walk


@pytest.mark.parametrize(("side", "roughness", "eps"), [(32, 130, 5e-4), (250, 8000, 0.05)])
def test_a_long_count_fills_the_card_in_bounded_memory_and_is_planned_without_one(side, roughness, eps):
    job = Job(device="cuda")
    job.remote = "an executor"
    planner = partial(plan_anneal, delta=0.05, roughness=roughness, gap=math.log1p(eps))
    walk = devices.place(cw.IndependentSets(nx.grid_2d_graph(side, side)).walk(), job, lambda walk: planner(walk).work)
    assert FULL_THREADS / 2 <= walk.team._wanted * walk.team.words <= FULL_THREADS
    assert walk.team.copies * walk.footprint <= devices.MAX_BATCH_BYTES
    assert devices.scout(walk).lanes == 512 and pickle.loads(cloudpickle.dumps(walk)).lanes == walk.lanes


@pytest.mark.parametrize(("kind", "words"), [(VertexWalk, 4096), (WindowWalk, 4096), (HitAndRun, 65536)])
def test_a_kernel_with_barriers_is_never_too_wide_for_the_smallest_card(kind, words):
    job = Job(device="cuda")
    job.remote = "an executor"
    assert devices.place(kind.specimen(), job, lambda walk: 1 / walk.lanes).team.words == words


@pytest.mark.parametrize(
    ("capability", "processors", "complaint"),
    [
        ((9, 0), 132, None),
        ((7, 0), 80, "compute capability 7.5"),
        ((8, 7), 4, "8 multiprocessors"),
        (None, None, "compiler was not found"),
    ],
)
def test_a_card_that_will_not_do_is_named(monkeypatch, capability, processors, complaint):
    pytest.importorskip("numba_cuda")
    card = SimpleNamespace(compute_capability=capability, MULTIPROCESSOR_COUNT=processors)
    monkeypatch.setattr("numba.cuda.is_available", lambda: capability is not None)
    monkeypatch.setattr("numba.cuda.gpus", [nullcontext()])
    monkeypatch.setattr("numba.cuda.cuda_error", lambda: None)
    monkeypatch.setattr("numba.cuda.get_current_device", lambda: card)
    reason = cuda.obstacle()
    assert reason is None if complaint is None else complaint in reason


def test_a_card_that_is_taken_is_passed_over_and_asked_again(monkeypatch):
    pytest.importorskip("numba_cuda")
    from numba.cuda.cudadrv.driver import CudaAPIError

    opening = Mock(side_effect=CudaAPIError(46, "CUDA_ERROR_DEVICE_UNAVAILABLE"))
    monkeypatch.setattr("numba.cuda.is_available", lambda: True)
    monkeypatch.setattr("numba.cuda.gpus", [nullcontext()])
    monkeypatch.setattr("numba.cuda.get_current_device", opening)
    walk = VertexWalk.specimen()
    assert devices.place(walk, Job(device="auto"), lambda each: SECOND * (1000 if each is walk else 1)) is walk
    with pytest.raises(cw.InputError, match="DEVICE_UNAVAILABLE"):
        cuda.require()
    opening.side_effect = [SimpleNamespace(compute_capability=(9, 0), MULTIPROCESSOR_COUNT=132)]
    assert cuda.obstacle() is None


@pytest.mark.parametrize(("processors", "taken"), [(132, True), (14, False)])
def test_auto_prices_the_card_that_is_there(monkeypatch, processors, taken):
    card = SimpleNamespace(resident_threads=lambda: 512 * processors, HELD_WORDS=1)
    monkeypatch.setattr("countwalk.runtime.cuda.team._card", lambda: card)
    monkeypatch.setattr(cuda, "obstacle", lambda: None)
    monkeypatch.setattr(devices, "verify", lambda kind: None)
    walk = cw.IndependentSets(nx.grid_2d_graph(32, 32)).walk()
    placed = devices.place(walk, Job(device="auto"), lambda walk: plan_anneal(walk, 0.05, 130, 1e-4).work)
    assert devices.is_on_gpu(placed) == taken


@pytest.mark.parametrize(
    "part",
    [
        lambda graph, team: cw.IndependentSets(graph).walk().placed(team).sweep_work,
        lambda graph, team: next(cw.Matchings(graph).walk().placed(team).couplings()).coupled_work,
        lambda graph, team: cw.LinearExtensions(list(graph.edges)).walk().placed(team).sweep_work,
    ],
    ids=["sets", "cliques", "orders"],
)
def test_a_hub_is_priced_as_the_work_of_one_thread(part):
    """A team cannot share out one site, so a star is slower on the card than on one core. Lone edges are faster."""
    star, edges = nx.star_graph(4000), nx.Graph((2 * i, 2 * i + 1) for i in range(4000))
    assert part(star, CudaTeam()) > part(star, CPU)
    assert part(edges, CudaTeam()) < part(edges, CPU)


def test_a_batch_of_samples_unpacks_into_little_memory():
    job = Job(device="cuda")
    job.remote = "an executor"
    problem = cw.IndependentSets(nx.grid_2d_graph(64, 64))
    walk = WalkedSamples(problem, Request(), job)._sampling_walk(10**9, 64)
    assert devices.is_on_gpu(walk) and 2**24 < walk.lanes * len(problem.labels) <= 2**26


def test_a_graph_is_coloured_once_for_all_widths(monkeypatch):
    walk, job = VertexWalk.specimen(), Job(device="cuda")
    job.remote = "an executor"
    monkeypatch.setattr(walk, "colour_classes", Mock(wraps=walk.colour_classes))
    devices.scout(devices.place(walk, job, lambda walk: 1 / walk.lanes))
    assert walk.colour_classes.call_count == 1


@pytest.mark.parametrize("kind", [VertexWalk, EdgeWalk, WindowWalk, HitAndRun], ids=lambda kind: kind.__name__)
def test_walks_and_couplings_pickle_without_their_kernels(kind):
    walk = kind.specimen()
    pickled = cloudpickle.dumps((walk, list(walk.couplings()) if hasattr(walk, "couplings") else []))
    assert b"numba" not in pickled
    for (_, ours), (_, theirs) in zip(
        self_check.trial(walk, CPU), self_check.trial(pickle.loads(pickled)[0], CPU), strict=True
    ):
        assert np.array_equal(ours, theirs)


def test_a_kernel_pickles_by_name():
    assert b"tally:_count" in cloudpickle.dumps(tally._count)
    assert pickle.loads(cloudpickle.dumps(tally._count)) is tally._count
