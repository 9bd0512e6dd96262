"""What the study must show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from calibration.family import Family
from calibration.runs import Run

FALSE_ALARM = 0.01  # the chance that families which miss exactly as often as delta fail the test, shared among them
FARTHEST = 3  # half-widths from the middle of the interval
REFUSED_SHARE = 0.01  # of all the runs on benign families
LEAST_RANGE = 0.01  # in half-widths; errors that vary less than this with the seed do not come from the method's draws
FEWEST_TO_VARY = 10  # answers; fewer may all be equal by chance, where a method rounds to a few values


@dataclass(frozen=True)
class Outcome:
    family: Family
    runs: Sequence[Run]

    @property
    def answered(self) -> list[Run]:
        return [run for run in self.runs if run.answer.reached]

    @property
    def refusals(self) -> int:
        return len(self.runs) - len(self.answered)

    @property
    def misses(self) -> int:
        return sum(abs(run.offset) > 1 for run in self.runs)

    @property
    def worst(self) -> Run:
        return max(self.runs, key=lambda run: abs(run.offset))

    def allowed_misses(self, false_alarm: float) -> int:
        """The one-sided binomial test. More than this many have a chance of at most `false_alarm`."""
        return int(binom.isf(false_alarm, len(self.runs), self.family.delta))


def failures(outcomes: Sequence[Outcome]) -> list[str]:
    """A line for each criterion that is not met. Bonferroni's correction shares the false alarms among the families."""
    found = [
        f"{outcome.family.name}: {fault}"
        for outcome in outcomes
        for fault in (*_wrong_answers(outcome, FALSE_ALARM / len(outcomes)), *_idle_runs(outcome))
    ]
    benign = [outcome for outcome in outcomes if not outcome.family.hostile]
    refusals, runs = sum(each.refusals for each in benign), sum(len(each.runs) for each in benign)
    if refusals > REFUSED_SHARE * runs:
        names = ", ".join(each.family.name for each in benign if each.refusals)
        found.append(f"{refusals} of {runs} runs on benign families were refused, in {names}")
    return found


def _wrong_answers(outcome: Outcome, false_alarm: float) -> Iterator[str]:
    if outcome.misses > (allowed := outcome.allowed_misses(false_alarm)):
        yield f"{outcome.misses} of {len(outcome.runs)} intervals missed, and delta allows {allowed}"
    if abs((worst := outcome.worst).offset) > FARTHEST:
        yield f"seed {worst.seed} missed by {abs(worst.offset):.3g} half-widths"


def _idle_runs(outcome: Outcome) -> Iterator[str]:
    """Runs that did not put the family's method to the test."""
    family, answers = outcome.family, [run.answer for run in outcome.answered]
    for method, guarantee in sorted({(each.method, each.guarantee) for each in answers}):
        if (method, guarantee) != (family.method, family.guarantee):
            yield f"an answer was {guarantee} by {method}, not {family.guarantee} by {family.method}"
    offsets = [run.offset for run in outcome.answered]
    if not family.is_redrawn and len(offsets) >= FEWEST_TO_VARY and np.ptp(offsets) < LEAST_RANGE:
        yield "every seed gave the same error, so the instance is trivial for its method"
