"""Checkpoints of every released format. The files in stored/ are never made again: a failure here needs a migration."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

import countwalk as cw
from countwalk.runtime.job import Job

STORED = Path(__file__).parent / "stored"
RING = np.roll(np.eye(24, dtype=int), 1, axis=0)
SETS = cw.IndependentSets(RING + RING.T)
WEIGHTS = [pow(7, power, 1_000_003) for power in range(10, 50)]
SLAB = cw.Polytope([[1, 2, 3, 4, 5, 6, 7, 8]], [9], bounds=(0, 1))
RUNS = {
    "exact": (cw.count, SETS, {}),
    "sandwich": (cw.count, SETS, {"method": "sandwich", "eps": 0.1}),
    "anneal": (cw.count, cw.LinearExtensions(np.triu(RING @ RING @ RING, 1)), {"method": "anneal", "eps": 0.2}),
    "bounded": (cw.count, cw.Knapsack(WEIGHTS, sum(WEIGHTS) // 4), {"method": "bounded", "eps": 0.1}),
    "importance": (cw.count, cw.Permanent(1 - RING), {"method": "importance", "eps": 0.1}),
    "volume": (cw.volume, SLAB, {"method": "anneal", "eps": 0.2}),
    "perfect-samples": (cw.sample, SETS, {"method": "sandwich", "n": 20}),
    "points": (cw.sample, SLAB, {"method": "hit-and-run", "n": 20}),
}


def figures(name, path):
    function, problem, options = RUNS[name]
    outcome = function(problem, checkpoint=path, device="cpu", **options)
    return np.asarray(outcome).sum(axis=0).tolist() if function is cw.sample else [outcome.ln_low, outcome.ln_high]


@pytest.mark.parametrize("name", RUNS)
def test_format_1_gives_its_answer_without_drawing_a_batch(name, tmp_path, monkeypatch):
    (tmp_path / name).write_bytes(lzma.decompress((STORED / f"1-{name}.xz").read_bytes()))
    monkeypatch.setattr(Job, "call", lambda *_, **__: pytest.fail("a stored batch was not found"))
    expected = json.loads((STORED / "1-answers.json").read_text())[name]
    assert figures(name, tmp_path / name) == pytest.approx(expected, rel=1e-7)
