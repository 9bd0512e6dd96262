import json
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import shared_work
from distributed import Client, LocalCluster
from enumeration import covers
from shared_work import CASES, outcome
from typer.testing import CliRunner

import countwalk as cw
from countwalk.cli.commands import app
from countwalk.methods.opening import open_job
from countwalk.runtime import cluster, parcels
from countwalk.runtime.job import SECOND, Job, Stopped

GRID = Path(__file__).parents[2] / "examples" / "grid32.txt"
CYCLE, LN_CYCLE = cw.IndependentSets(nx.cycle_graph(2000)), 2000 * np.log((1 + 5**0.5) / 2)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, Client(local) as connected:
        yield connected


def new_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def processes():
    with new_pool() as pool:
        yield pool


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


class Metered(Executor):
    """Notes the bytes of each task and of each outcome."""

    _max_workers = 2

    def __init__(self, executor):
        self.executor, self.sent, self.returned = executor, [], []

    def submit(self, *call):
        self.sent.append(len(pickle.dumps(call)))
        future = self.executor.submit(*call)
        future.add_done_callback(lambda done: done.cancelled() or self.returned.append(len(done.result())))
        return future


@pytest.mark.parametrize("executor", ["client", "processes", "threads"])
@pytest.mark.parametrize(("name", "method"), CASES)
def test_a_seed_gives_the_answer_of_one_thread(name, method, executor, request):
    assert outcome(name, method, executor=request.getfixturevalue(executor)) == outcome(name, method, workers=1)


def test_an_array_goes_to_each_process_about_once_and_not_with_each_batch(processes):
    array, metered = np.ones(10**6), Metered(processes)
    with open_job(0, None, None, False, executor=metered) as job:
        for copy in array, array.copy(), array:
            assert list(job.share("sums", partial(shared_work.total, copy), range(60), SECOND)) == [
                1e6 + item for item in range(60)
            ]
    assert len(metered.sent) >= 180 and sum(metered.sent) < 15 * array.nbytes


def test_an_array_goes_to_the_scheduler_once(client, monkeypatch):
    sent, send = [], cluster.Cluster._send
    monkeypatch.setattr(cluster.Cluster, "_send", lambda self, part: sent.append(len(part)) or send(self, part))
    array = np.ones(10**6)
    with open_job(0, None, None, False, executor=client) as job:
        for batch in partial(shared_work.total, array), partial(shared_work.total, array.copy()):
            assert len(set(job.share("sums", batch, range(20), SECOND))) == 20
        assert len(set(job.share("naps", partial(shared_work.nap, 0.05), range(8), SECOND))) == 2  # both take part
    assert array.nbytes < sum(sent) < 1.01 * array.nbytes


def test_batches_return_summaries(processes):
    metered = Metered(processes)
    assert cw.count(CYCLE, method="sandwich", eps=0.02, rng=0, executor=metered).reached
    assert max(metered.returned) < 100_000 and np.median(metered.returned) < 20_000


def test_a_worker_killed_in_mid_run_changes_nothing(client):
    options, victims = {"method": "sandwich", "eps": 0.012, "rng": 2}, []

    def kill_a_busy_worker():
        def busy(dask_worker):
            return os.getpid() if dask_worker.state.executing else None

        seen = 0
        while seen < 3 and not over.is_set():
            pids = [pid for pid in client.run(busy).values() if pid]
            seen += len(pids) == 2
        if seen == 3:
            os.kill(pids[0], signal.SIGKILL)
            victims.append(pids[0])

    over, killer = threading.Event(), threading.Thread(target=kill_a_busy_worker)
    killer.start()
    try:
        result = cw.count(CYCLE, executor=client, **options)
    finally:
        over.set()
        killer.join()
    assert victims and result == cw.count(CYCLE, **options)
    client.wait_for_workers(2)


def test_a_stop_frees_the_workers(client):
    with open_job(0, None, None, False, executor=client) as job, pytest.raises(Stopped):
        threading.Timer(2, job.stop).start()
        list(job.share("naps", partial(shared_work.nap, 120), range(4), SECOND))
    assert all(client.submit(time.time, pure=False, workers=[name]).result(60) for name in client.nthreads())


def test_a_deadline_leaves_a_valid_interval(processes):
    result = cw.count(CYCLE, method="sandwich", eps=1e-5, delta=1e-4, rng=0, max_time=3, executor=processes)
    assert not result.reached and covers(result, LN_CYCLE)


def test_a_deadline_covers_the_time_that_a_task_spent_in_a_queue():
    parcel = parcels.Parcel.of(partial(shared_work.nap, 0.01))
    task = parcels.Task.of("", parcel, [(0, np.random.SeedSequence(0))], Job(max_time=100))
    parts = list(parcel.parts), *map(bytes, parcel.parts.values())
    assert parcels.perform(task._replace(sent=("another machine", task.sent[1] - 200)), *parts)
    with pytest.raises(Stopped):
        parcels.perform(task._replace(sent=(task.sent[0], task.sent[1] - 200)), *parts)


def test_equal_arrays_stay_apart_on_a_worker(processes):
    with open_job(0, None, None, False, executor=processes) as job:
        batch = partial(shared_work.scratch, np.zeros(1000), np.zeros(1000))
        assert list(job.share("sums", batch, [0], SECOND)) == [0]


def test_a_slow_worker_does_not_hold_up_the_others():
    """One task lasts until forty others are done, which a short window of tasks in order would never allow."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=4, threads_per_worker=1, processes=False, protocol="tcp://", **options) as local,
        Client(local, set_as_default=False) as near,
    ):
        with open_job(0, None, 120, False, executor=near) as job:
            assert list(job.share("laggard", shared_work.laggard, range(60), SECOND)) == list(range(60))
        near.close()
        with pytest.raises(cw.TargetNotReached, match="client is closed"):
            cw.count(CYCLE, method="anneal", executor=near)


def test_the_command_line_takes_a_scheduler(client):
    def printed(*more):
        result = CliRunner().invoke(app, ["count", "independent-sets", str(GRID), "--seed", "0", "--json", *more])
        return json.loads(result.stdout)["ln"]

    done = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert printed("--scheduler", client.scheduler.address) == printed()
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > done


def test_an_address_with_no_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound and not listening, so that the port is nobody else's
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(cw.InputError, match="no Dask scheduler answers"):
            cw.count(CYCLE, executor=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_missing_extra_and_a_wrong_type_are_named(monkeypatch):
    with pytest.raises(cw.InputError, match="not int"):
        cw.count(CYCLE, executor=4)
    monkeypatch.setitem(sys.modules, "countwalk.runtime.cluster", None)
    with pytest.raises(cw.InputError, match="dask extra"):
        cw.count(CYCLE, executor="anywhere")


def test_a_broken_pool_is_a_refusal():
    with new_pool() as pool, open_job(0, None, None, False, executor=pool) as job:
        with pytest.raises(cw.TargetNotReached, match="executor failed"):
            list(job.share("deaths", shared_work.die, range(4), SECOND))
        with pytest.raises(cw.TargetNotReached) as refusal:
            cw.count(CYCLE, method="anneal", executor=pool)
    assert covers(refusal.value.partial, LN_CYCLE)


def test_what_cannot_be_pickled_is_bad_input(processes):
    with open_job(0, None, None, False, executor=processes) as job, pytest.raises(cw.InputError, match="be sent"):
        list(job.share("sums", partial(shared_work.total, threading.Lock()), [0], SECOND))


def test_a_worker_of_another_version_is_refused():
    with pytest.raises(cw.InputError, match=r"install 0\.0 there too"):
        parcels.perform(parcels.Task("", (), b"", "0.0", 1, 1, "cpu", ("", 0)), ())
