import os
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

import countwalk as cw
from countwalk.methods.exact import Reduction
from countwalk.methods.method import Block
from countwalk.methods.walked_samples import WalkedSamples
from countwalk.runtime.interrupts import uninterrupted
from countwalk.runtime.job import Stopped
from countwalk.writing.forms import Text
from countwalk.writing.streams import File, Pipe

PATH = cw.IndependentSets(nx.path_graph(3))


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def scripted(monkeypatch, ending, guarantee="exact"):
    """Makes the walking method yield seven samples, then raise."""

    def blocks(self, n):
        yield Block(np.tile(np.uint8([1, 0, 1]), (7, 1)), guarantee)
        raise ending

    monkeypatch.setattr(WalkedSamples, "blocks", blocks)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_cut_keeps_its_samples_but_never_replaces_a_file(tmp_path, monkeypatch):
    scripted(monkeypatch, Stopped)
    records = [cw.sample(PATH, 10**12, method="sandwich", output=tmp_path / "a.npy") for _ in range(3)]
    assert [record.path.name for record in records] == ["a.npy", "a.partial.npy", "a.partial-2.npy"]
    assert all((len(record), record.reached, record.guarantee) == (7, False, "none") for record in records)
    assert all(np.load(record.path).shape == (7, 3) for record in records) and len(names(tmp_path)) == 3


@pytest.mark.parametrize("ending", [MemoryError, cw.InputError, OSError])
def test_a_failed_run_leaves_the_old_file_and_no_draft(ending, tmp_path, monkeypatch):
    scripted(monkeypatch, ending)
    (tmp_path / "a.csv").write_text("kept")
    with pytest.raises(ending):
        cw.sample(PATH, 99, method="sandwich", output=tmp_path / "a.csv")
    assert names(tmp_path) == ["a.csv"] and (tmp_path / "a.csv").read_text() == "kept"


def test_samples_outlive_a_file_that_cannot_be_replaced(tmp_path):
    stream = File(tmp_path / "a.npy")
    (tmp_path / "a.npy").mkdir()
    with pytest.raises(cw.InputError, match=r"the 99 samples are in .*a\.new\.npy"):
        cw.sample(PATH, 99, rng=0, output=stream)
    assert names(tmp_path) == ["a.new.npy", "a.npy"]
    assert np.array_equal(np.load(tmp_path / "a.new.npy"), cw.sample(PATH, 99, rng=0))


def test_a_late_refusal_takes_the_guarantee_from_earlier_samples(monkeypatch):
    scripted(monkeypatch, cw.TargetNotReached("no mixing"), "empirical")
    with pytest.raises(cw.TargetNotReached) as refusal:
        cw.sample(PATH, 99, method="anneal")
    assert (len(refusal.value.partial), refusal.value.partial.guarantee) == (7, "none")


class SolvedLate(cw.IndependentSets):
    def reduce(self, work, job, sampling):
        if work < 10**9:
            return Reduction(0.0, 1, self, lambda n, rows, random: rows)
        return Reduction(0.0, 1, None, lambda n, rows, random: np.zeros((n, 3), np.uint8))


def test_withdrawn_samples_leave_no_trace_and_printed_ones_are_not_called_exact(tmp_path, monkeypatch):
    scripted(monkeypatch, cw.TargetNotReached("no mixing"), "empirical")
    problem, printed = SolvedLate(nx.path_graph(3)), []
    for output in (None, tmp_path / "a.npy"):
        record = cw.sample(problem, 9, output=output)
        assert (len(record), record.guarantee, record.marginals().mean.max()) == (9, "exact", 0)
    assert np.load(record.path).tolist() == [[0, 0, 0]] * 9 and names(tmp_path) == ["a.npy"]
    with pytest.raises(cw.TargetNotReached, match="cannot be taken back") as refusal:
        cw.sample(problem, 9, output=Pipe(printed.append, Text))
    assert refusal.value.partial.guarantee == "none" and printed == [b"0 2\n" * 7]


def test_ctrl_c_within_a_write_leaves_file_count_and_marginals_in_step(tmp_path, ctrl_c):
    class Interrupted(File):
        def _write(self, data):
            super()._write(data[:5])
            if self.count:
                ctrl_c()
            super()._write(data[5:])

    with pytest.raises(cw.Interrupted) as stop:
        cw.sample(PATH, 10**6, method="exact", output=Interrupted(tmp_path / "a.npy"), workers=1)
    record, rows = stop.value.partial, np.load(tmp_path / "a.npy")
    assert 0 < len(rows) == len(record) < 10**6 and np.array_equal(record.marginals(), rows.mean(axis=0))


def test_a_second_ctrl_c_is_not_put_off(ctrl_c):
    passed = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        for number in range(2):
            ctrl_c()
            passed.append(number)
    assert passed == [0] and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_file_is_replaced_through_its_link_with_its_mode_from_any_thread(tmp_path):
    (tmp_path / "real.txt").touch(0o600)
    (tmp_path / "link.txt").symlink_to("real.txt")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(cw.sample, PATH, 4, output=str(tmp_path / "link.txt")).result()
    assert (tmp_path / "real.txt").read_text().count("\n") == 4 and (tmp_path / "link.txt").is_symlink()
    assert (tmp_path / "real.txt").stat().st_mode & 0o777 == 0o600


def test_bad_outputs_are_refused(tmp_path):
    os.mkfifo(tmp_path / "fifo.csv")
    for output in (3, tmp_path / "a.xlsx", tmp_path / "no" / "a.csv", tmp_path / "fifo.csv"):
        with pytest.raises(cw.InputError):
            cw.sample(PATH, output=output)
    with pytest.raises(cw.InputError, match="checkpoint"):
        cw.sample(PATH, output=tmp_path / "a.npy", checkpoint=tmp_path / "a.npy")
    assert names(tmp_path) == ["fifo.csv"]


def test_rows_that_are_not_there_and_rows_that_would_not_fit_point_to_the_file(tmp_path):
    record = cw.sample(PATH, 5, output=tmp_path / "a.csv")
    for use in (list, np.asarray, lambda record: record[0]):
        with pytest.raises(cw.InputError, match=r"a\.csv and were not kept"):
            use(record)
    with pytest.raises(cw.InputError, match="output="):
        cw.sample(PATH, 10**10)


def test_memory_does_not_grow_with_the_number_of_samples(tmp_path, monkeypatch):
    monkeypatch.setattr("countwalk.methods.rows.PIECE_CELLS", 2**14)

    def peak(n, output):
        tracemalloc.start()
        cw.sample(PATH, n, method="exact", output=output, workers=1, rng=0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    few, many = (peak(n, tmp_path / "a.csv") for n in (100_000, 1_000_000))
    assert many < 1.2 * few and peak(1_000_000, None) > 2 * few


def test_a_checkpoint_and_an_executor_give_the_same_file(tmp_path):
    cube = cw.Polytope(np.r_[np.eye(9), -np.eye(9)], np.ones(18))
    for problem, method in ((PATH, "exact"), (PATH, "anneal"), (cube, "hit-and-run")):
        files, checkpoint = [], {"checkpoint": tmp_path / method}
        with ThreadPoolExecutor(2) as pool:
            for options in ({}, checkpoint, checkpoint, {"executor": pool}):
                record = cw.sample(problem, 3000, method=method, rng=0, output=tmp_path / "a.npy", **options)
                files.append(record.path.read_bytes())
        assert len(set(files)) == 1
