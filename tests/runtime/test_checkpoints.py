import json
import math
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from enumeration import FALSE_ALARM, covers
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from shared_work import CASES, outcome, problem
from toy_walk import Shrinking

import countwalk as cw
from countwalk.errors import InputNote
from countwalk.methods.bounded import Draw
from countwalk.methods.exact import Reduction
from countwalk.methods.resuming import resume
from countwalk.runtime import plain
from countwalk.runtime.checkpoint import Checkpoint
from countwalk.runtime.job import Job, WorkersLost

GRID = Path(__file__).parents[2] / "examples" / "grid32.txt"
REFINED = [("sets", "sandwich"), ("sets", "anneal"), ("knapsack", "bounded"), ("permanent", "importance")]


@pytest.fixture
def drawn(monkeypatch):
    """A list that gains an entry for each batch that is run. Past its attribute `most`, Ctrl-C is pressed."""

    class Batches(list):
        most, work = math.inf, 0

    batches, call, tick = Batches(), Job.call, Job.tick

    def counted(job, batch, item, seed, workers=1):
        if len(batches) >= batches.most:
            raise KeyboardInterrupt
        batches.append(seed.spawn_key)
        return call(job, batch, item, seed, workers)

    def metered(job, work=0):
        batches.work += work * (job.checkpoint is None)  # a batch's own job has none
        tick(job, work)

    monkeypatch.setattr(Job, "call", counted)
    monkeypatch.setattr(Job, "tick", metered)
    return batches


@pytest.mark.parametrize(("name", "method"), CASES)
def test_a_run_in_many_sittings_draws_each_batch_once_and_ends_as_one_without_a_break(name, method, tmp_path, drawn):
    whole, batches = outcome(name, method, workers=1), sorted(drawn)
    drawn.clear()
    for drawn.most in range(1, len(batches), 1 + len(batches) // 5):
        with pytest.raises(cw.Interrupted):
            outcome(name, method, workers=1, folder=tmp_path)
    drawn.most = math.inf
    for _ in range(2):
        assert outcome(name, method, workers=1, folder=tmp_path) == whole
        assert sorted(drawn) == batches


@pytest.mark.parametrize(("name", "method"), REFINED)
def test_a_smaller_eps_goes_on_from_the_work_done(name, method, tmp_path, drawn):
    options = {"method": method, "rng": 0, "workers": 1, "delta": FALSE_ALARM}
    fresh, fresh_work = cw.count(problem(name), eps=0.008, **options), drawn.work
    first = cw.count(problem(name), eps=0.01, checkpoint=tmp_path / "run", **options)
    drawn.work = 0
    refined = cw.count(problem(name), eps=0.008, checkpoint=tmp_path / "run", **options)
    assert refined.reached and refined.guarantee == fresh.guarantee and 0 < drawn.work < 0.7 * fresh_work
    assert refined.ln_low < fresh.ln_high and fresh.ln_low < refined.ln_high
    drawn.clear()
    for eps, result in {0.01: first, 0.008: refined, 0.5: first}.items():
        assert cw.count(problem(name), eps=eps, checkpoint=tmp_path / "run", **options) == result
    assert not drawn


def test_refined_intervals_hold(tmp_path):
    class Known(Shrinking):
        def definition(self):
            return (self.n,)

    misses = 0
    for seed in range(60):
        for eps in 0.3, 0.08:
            result = cw.count(Known(), proven=True, delta=0.2, eps=eps, rng=seed, checkpoint=tmp_path / str(seed))
        misses += not covers(result, Known().ln)
    assert result.eps <= 0.08 and stats.binomtest(misses, 60, 0.2, alternative="greater").pvalue > FALSE_ALARM


def test_a_looser_request_does_not_finish_a_tighter_one_nor_inherit_its_refusal(tmp_path, drawn):
    options = {"method": "sandwich", "rng": 0, "workers": 1, "checkpoint": tmp_path / "run"}
    with pytest.raises(cw.TargetNotReached):
        cw.count(problem("sets"), eps=1e-7, **options)
    drawn.most = len(drawn) + 8
    with pytest.raises(cw.Interrupted):
        cw.count(problem("sets"), eps=1e-3, **options)
    drawn.most += 8
    assert cw.count(problem("sets"), eps=0.05, **options).reached


@pytest.mark.parametrize(("name", "method"), REFINED)
def test_a_refused_refinement_does_not_bind_later_ones(name, method, tmp_path):
    options = {"method": method, "rng": 0, "workers": 1, "checkpoint": tmp_path / "run"}
    cw.count(problem(name), eps=0.1, **options)
    with pytest.raises(cw.TargetNotReached):
        cw.count(problem(name), eps=1e-7, **options)
    assert cw.count(problem(name), eps=0.02, **options).reached


def test_the_pilot_of_bounded_trials_is_not_bet_on(drawn):
    """It chooses the method. Its several draws would otherwise give an upper end below the bound."""

    class Rare:
        labels, ln_bound, ln_floor, rival_work = ("x",), 0.0, -math.inf, math.inf

        def trials(self, job):
            return self

        def draw(self, random):
            return Draw(1.0 * (random.random(100) < 0.01), None, 1e5)

    drawn.most = 1
    with pytest.raises(cw.Interrupted) as stop:
        cw.count(Rare(), eps=0.5, rng=0, workers=1)
    assert stop.value.partial.ln_high >= 0


def test_lost_workers_end_the_run_at_whichever_request_it_is(tmp_path, monkeypatch):
    def lose(*_, workers):
        losses.append(1)
        raise WorkersLost("the executor failed")

    losses = []
    monkeypatch.setattr(Job, "call", lose)
    for eps in 0.1, 0.01:
        with pytest.raises(cw.TargetNotReached, match="executor failed"):
            cw.count(problem("sets"), eps=eps, workers=1, checkpoint=tmp_path / "run")
    assert len(losses) == 2


def test_a_stored_batch_serves_only_its_own_item_after_the_same_batches(tmp_path, drawn):
    def sitting(*lists, max_time=None):
        drawn.clear()
        with Job(max_time=max_time) as job:
            resume(job, tmp_path / "run", problem("path"), {})
            assert [list(job.share("echo", lambda item, *_: item, items, 1)) for items in lists] == list(lists)
            assert job.first_budget == 1000 * 10**9
        return len(drawn)

    assert sitting([1, 2], [3], max_time=1000) == 3
    assert [sitting([1, 5], [3]), sitting([1], [3]), sitting([1, 2], [3])] == [2, 1, 0]


def test_batches_of_one_unsolved_rest_do_not_serve_another(tmp_path, monkeypatch):
    """Both rests have eight sites and seven edges, so their batches take the same work."""
    for graph in nx.path_graph(8), nx.star_graph(7):
        rest = cw.IndependentSets(graph)
        size = cw.count(rest).ln
        with monkeypatch.context() as patch:
            patch.setattr(cw.IndependentSets, "reduce", lambda *_, rest=rest: Reduction(0.0, 1, rest, None))
            result = cw.count(problem("sets"), rng=0, delta=FALSE_ALARM, checkpoint=tmp_path / "run")
        assert covers(result, size)


def test_a_full_disk_costs_the_checkpoint_its_news_and_the_run_nothing(tmp_path, monkeypatch):
    options, opened = {"method": "sandwich", "rng": 0, "eps": 0.02, "checkpoint": tmp_path / "run"}, Checkpoint._open
    with monkeypatch.context() as patch, pytest.warns(InputNote, match="disk is full") as notes:
        patch.setattr(Checkpoint, "_open", lambda self: opened(self) or self._execute("PRAGMA max_page_count = 12"))
        first = cw.count(problem("sets"), **options)
    assert len(notes) == 1 and first.reached and first == cw.count(problem("sets"), **options)


def test_a_sitting_that_adds_nothing_says_so(tmp_path):
    with pytest.warns(InputNote, match="added nothing"):
        cw.count(problem("sets"), max_time=1e-6, checkpoint=tmp_path / "run")


def test_what_is_not_plain_is_refused(tmp_path):
    class Loose(Shrinking):
        def definition(self):
            return {"n": self.n}

    with pytest.raises(cw.InputError, match="a dict is not plain"):
        cw.count(Loose(), checkpoint=tmp_path / "other")
    with closing(Checkpoint(tmp_path / "other")) as checkpoint, pytest.raises(cw.InputError, match="arrays of numbers"):
        checkpoint.write("states", np.array([{}]))


def test_a_killed_command_resumes_with_the_seed_that_it_chose(tmp_path):
    path = tmp_path / "run"
    command = [sys.executable, "-m", "countwalk", "count", "independent-sets", GRID, "--eps", "0.005", "--json"]
    with subprocess.Popen([*command, "--checkpoint", path, "--workers", "1"], stdout=subprocess.DEVNULL) as process:
        sizes = set()
        while process.poll() is None and len(sizes) < 3:  # the file grows at each save, so by then one has ended
            time.sleep(0.2)
            sizes |= {path.stat().st_size} - {0} if path.exists() else set()
        process.kill()
    assert process.returncode == -9
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM outcomes").fetchone()[0] > 0
    resumed = json.loads(subprocess.run([*command, "--checkpoint", path], capture_output=True, check=True).stdout)
    whole = cw.count(cw.read("independent-sets", GRID), eps=0.005, rng=resumed["seed"])
    assert (resumed["ln_low"], resumed["ln_high"]) == (whole.ln_low, whole.ln_high)
    assert [each.name for each in tmp_path.iterdir()] == ["run"]


def test_an_exact_count_is_kept_to_the_last_digit(tmp_path, monkeypatch):
    path = cw.IndependentSets(nx.path_graph(30_000), Fraction(1, 3))
    first = cw.count(path, method="exact", checkpoint=tmp_path / "run")
    monkeypatch.setattr(cw.IndependentSets, "reduce", pytest.fail)
    assert cw.count(path, method="exact", checkpoint=tmp_path / "run") == first


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problem": cw.IndependentSets(nx.cycle_graph(8))}, "different problem"),
        ({"problem": cw.IndependentSets(nx.path_graph(8), 2)}, "different problem"),
        ({"problem": cw.Matchings(nx.path_graph(8))}, "different problem"),
        ({"problem": Shrinking()}, "definition"),
        ({"problem": type("IndependentSets", (cw.IndependentSets,), {})(nx.path_graph(8))}, "of its own"),
        ({"delta": 0.01}, "delta 0.05, not 0.01"),
        ({"rng": 2}, "seed 1, not 2"),
        ({"method": "anneal"}, "method naive, not anneal"),
        ({"proven": True}, "proven False"),
    ],
    ids=range(9),
)
def test_a_checkpoint_is_refused_for_other_work_and_left_as_it_was(change, message, tmp_path):
    options = {"problem": problem("path"), "method": "naive", "rng": 1, "checkpoint": tmp_path / "run"}
    cw.count(**options)
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(cw.InputError, match=message):
        cw.count(**options | change)
    with pytest.raises(cw.InputError, match="command count, not sample"):
        cw.sample(**options)
    assert (tmp_path / "run").read_bytes() == before


def spoiled(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("0 1\n1 2\n"), "not a countwalk checkpoint"),
        (lambda path: path.write_text("0"), "not a countwalk checkpoint"),
        (lambda path: spoiled(path, "PRAGMA application_id = 0"), "not a countwalk checkpoint"),
        (lambda path: spoiled(path, "PRAGMA user_version = 2"), "upgrade countwalk"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b'"tuple"', b'"tupel"')), "damaged"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_sound_checkpoint_is_refused_and_left_as_it_was(spoil, message, tmp_path):
    path = tmp_path / "run"
    cw.count(problem("path"), method="naive", checkpoint=path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(cw.InputError, match=message):
        cw.count(problem("path"), method="naive", checkpoint=path)
    assert path.read_bytes() == before


def test_a_checkpoint_in_use_or_out_of_reach_is_refused(tmp_path):
    with closing(Checkpoint(tmp_path / "run")), pytest.raises(cw.InputError, match="another run"):
        cw.count(problem("path"), checkpoint=tmp_path / "run")
    for path in tmp_path, tmp_path / "no folder" / "run":
        with pytest.raises(cw.InputError, match="cannot be opened"):
            cw.count(problem("path"), checkpoint=path)


LEAVES = (
    st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(allow_nan=False) | st.text() | st.fractions()
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.lists(inner).map(tuple), max_leaves=10))
def test_plain_data_comes_back_as_it_went(data):
    array, restored = plain.loads(plain.dumps((np.eye(2, dtype=np.uint8), data)))
    assert repr(restored) == repr(data) and array.dtype == np.uint8 and (array == np.eye(2)).all()
    assert plain.digest(restored) == plain.digest(data) != plain.digest([data])


def test_nothing_is_pickled():
    for data in np.array([{}]), {1}:
        with pytest.raises(TypeError, match="not plain"):
            plain.dumps(data)
