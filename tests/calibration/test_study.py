"""A slice of the calibration study, and methods that must fail it.

A true method fails the slice with a chance below 1%. The seeds are fixed, so it does so always or never.
"""

import math
import shutil
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest

import countwalk as cw
from calibration import __main__ as command
from calibration import report
from calibration.criteria import Outcome, failures
from calibration.families import FAMILIES
from calibration.family import NO_ANSWER, Answer, Count, Known
from calibration.runs import Run, offset, run
from countwalk.methods.request import METHODS

SEEDS = 30
SLICE = [
    "sets-large-delta",
    "sets-large-eps",
    "sets-cubic-proven",
    "sets-hidden-tenth",
    "sets-near-bound",
    "sets-marginal-walked",
    "matchings-grid",
    "permanent-auto",
    "permanent-heavy-tails",
    "perfect-cubic-proven",
    "knapsack-exact",
    "knapsack-long-numbers",
    "knapsack-heavy-tails",
    "orders-product",
    "orders-random",
    "cnf-naive",
    "dnf-overlapping",
    "polytope-skinny",
    "polytope-mean-few",
    "body-ball",
    "factors-spin-glass",
    "nested-birthdays",
]
ONLY_SAMPLE = {"hit-and-run", "ball", "unigen", "textbook"}


def outcome(family, seeds=SEEDS):
    return Outcome(family, run(family, range(seeds)))


def made_up(offsets, refusals=0, **changes):
    family = replace(FAMILIES["sets-grid"], **changes)
    answers = [(Answer(0, 1, "anneal", "empirical", True), each) for each in offsets] + [(NO_ANSWER, 0)] * refusals
    return Outcome(family, [Run(seed, *pair) for seed, pair in enumerate(answers)])


def test_the_slice_meets_the_criteria():
    assert failures([outcome(FAMILIES[name]) for name in SLICE]) == []


def test_every_method_has_a_family():
    counted = {family.question.method for family in FAMILIES.values() if isinstance(family.question, Count)}
    assert counted == set(METHODS) - ONLY_SAMPLE


class Overconfident(Count):
    """The method, with an error bar a quarter as wide."""

    def __call__(self, problem, seed):
        answer = super().__call__(problem, seed)
        cut = 3 / 8 * (answer.high - answer.low)
        return answer._replace(low=answer.low + cut, high=answer.high - cut)


def test_an_overconfident_method_fails():
    family = replace(FAMILIES["matchings-grid"], question=Overconfident("anneal"))
    assert "intervals missed" in failures([outcome(family)])[0]


@pytest.mark.parametrize(
    ("misses", "families", "passes"), [(18, 1, True), (19, 1, False), (23, 90, True), (24, 90, False)]
)
def test_the_binomial_test_is_corrected_for_the_number_of_families(misses, families, passes):
    others = [made_up([0, 0.5])] * (families - 1)
    assert (failures([made_up([1.1] * misses + [0.9] * (200 - misses)), *others]) == []) == passes


def test_one_far_miss_fails():
    assert failures([made_up([0] * 199 + [2.9])]) == []
    assert failures([made_up([0] * 199 + [-3.1])]) == ["sets-grid: seed 199 missed by 3.1 half-widths"]


def test_only_hostile_families_may_be_refused_often():
    assert failures([made_up([0, 0.5] * 99, refusals=2)]) == []
    assert failures([made_up([], refusals=200, hostile=True)]) == []
    assert "3 of 201 runs" in failures([made_up([0, 0.5] * 99, refusals=3)])[0]


def test_a_family_that_does_not_test_its_method_fails():
    easy = replace(FAMILIES["sets-auto"], instance=lambda _: Known(cw.IndependentSets(nx.path_graph(3)), math.log(5)))
    wrong_method, trivial = failures([outcome(easy)])
    assert "exact by exact, not proven by sandwich" in wrong_method and "trivial" in trivial


@pytest.mark.parametrize(
    ("low", "high", "truth", "expected"),
    [
        (1, 3, 1.5, 0.5),
        (1, 3, 6, -4),
        (7, 7, 7, 0),
        (-math.inf, -math.inf, -math.inf, 0),
        (-math.inf, -math.inf, 0, math.inf),
        (0, 1, -math.inf, math.inf),
        (2, math.inf, 1, math.inf),
        (math.nan, 1, 0, math.inf),
    ],
)
def test_offsets(low, high, truth, expected):
    assert offset(Answer(low, high, "", "", True), truth) == pytest.approx(expected)


def test_the_command_runs_chosen_families_in_processes(capsys):
    assert command.main(["dnf-r*", "--seeds", "12", "--processes", "1"]) == 0
    printed = capsys.readouterr().out
    assert report.row(outcome(FAMILIES["dnf-random"], 12), 2) in printed and "2 families, 12 seeds" in printed
    with pytest.raises(SystemExit):
        command.main(["no-such-family"])


def test_a_whole_study_is_written_to_the_manual_even_if_it_fails(monkeypatch, tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "pictures").mkdir()
    page = Path(shutil.copy(command.DOCS / "calibration.md", tmp_path))
    monkeypatch.setattr(command, "DOCS", tmp_path)
    monkeypatch.setattr(command, "run_all", lambda names, *_: [made_up([0, 4]).runs for _ in names])
    assert command.main([]) == 1
    text = page.read_text()
    assert text.count("| sets-grid |") == 1 and "seed 1 missed by 4" in text and text.startswith("# Calibration")
    assert (tmp_path / "pictures" / "coverage.png").read_bytes().startswith(b"\x89PNG")
