"""Dask workers and checkpoints. Each suite yields the rows of a table."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import networkx as nx

import countwalk as cw
from benchmarks.timing import seconds, timed

PROBLEM = cw.IndependentSets(nx.grid_2d_graph(32, 32))
LONG = {"method": "sandwich", "eps": 0.0013, "rng": 1, "progress": False}  # about 30 s of one thread


def dask(options):
    """The 32x32 grid, proven, on one thread and on two worker processes. The scheduler shares the caller's process."""
    from distributed import Client, LocalCluster

    from countwalk.runtime.cluster import Cluster

    class Metered(Cluster):
        tasks = sent = returned = 0

        def submit(self, parcel, task, unfinished):
            Metered.tasks, Metered.sent = Metered.tasks + 1, Metered.sent + len(task.calls)
            return super().submit(parcel, task, unfinished)

        def first_outcome(self, *waiting):
            outcome = super().first_outcome(*waiting)
            Metered.returned += len(outcome)
            return outcome

    cw.count(PROBLEM, rng=0)
    alone, expected = timed(lambda _: cw.count(PROBLEM, workers=1, **LONG), 1)
    layout = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**layout) as local, Client(local) as client:
        cw.count(PROBLEM, eps=0.01, rng=0, executor=client)
        with patch("countwalk.runtime.cluster.Cluster", Metered):
            began = time.process_time()
            shared, result = timed(lambda _: cw.count(PROBLEM, executor=client, **LONG), 1)
            busy = time.process_time() - began
        began = time.process_time()
        time.sleep(5)
        busy -= (time.process_time() - began) / 5 * shared  # what an idle cluster costs
    yield (
        "One thread",
        "Two workers",
        "Ratio",
        "Same answer",
        "Tasks",
        "Out, each",
        "Back, each",
        "Caller and scheduler, each",
    )
    figures = (f"{size / Metered.tasks / 1000:.1f} kB" for size in (Metered.sent, Metered.returned))
    same = "yes" if result == expected else "no"
    yield (
        seconds(alone),
        seconds(shared),
        f"{alone / shared:.2f}x",
        same,
        str(Metered.tasks),
        *figures,
        seconds(busy / Metered.tasks),
    )


def checkpoint(options):
    """The 32x32 grid, proven, on one thread."""
    cw.count(PROBLEM, rng=0)
    yield "Run", "eps", "Time", "File"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run"
        runs = [("no checkpoint", 0.005, None), ("with one", 0.005, path), ("the same again", 0.005, path)]
        for name, eps, file in [*runs, ("refined", 0.004, path), ("no checkpoint", 0.004, None)]:
            spent = cw.count(PROBLEM, workers=1, checkpoint=file, **LONG | {"eps": eps}).seconds
            yield name, f"{eps:g}", seconds(spent), f"{path.stat().st_size / 1e6:.1f} MB" if file else ""


SUITES = {"dask": dask, "checkpoint": checkpoint}
