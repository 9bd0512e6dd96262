"""The table and the plot of docs/calibration.md."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from calibration.criteria import FALSE_ALARM, FARTHEST, Outcome
from calibration.family import Count

RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end -->)", re.DOTALL)  # the part of the page that is written
COLUMNS = "Family", "Kind", "Method", "Guarantee", "Asked for", "delta", "Refused", "Missed", "Allowed", "Worst"
HEADER = f"| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}"
DPI, COLOURS = 90, 64  # keep the file small
ROW_INCHES = 0.135


def row(outcome: Outcome, families: int) -> str:
    family, question = outcome.family, outcome.family.question
    cells = (
        family.name,
        "hostile" if family.hostile else "benign",
        question.method + (f": {family.chosen}" if family.chosen else ""),
        family.guarantee,
        f"eps {question.eps:g}" if isinstance(question, Count) else f"{question.n:,} samples",
        f"{family.delta:g}",
        outcome.refusals,
        outcome.misses,
        outcome.allowed_misses(FALSE_ALARM / families),
        f"{abs(outcome.worst.offset):.2f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def summary(outcomes: Sequence[Outcome], failed: Sequence[str]) -> str:
    lines = [f"{len(outcomes)} families, {len(outcomes[0].runs)} seeds each.", ""]
    for kind, hostile in (("Benign", False), ("Hostile", True)):
        if some := [outcome for outcome in outcomes if outcome.family.hostile == hostile]:
            lines.append(
                f"- {kind}: {sum(len(each.runs) for each in some):,} runs, "
                f"{sum(each.refusals for each in some):,} refused, {sum(each.misses for each in some):,} missed where "
                f"delta would allow about {sum(len(each.runs) * each.family.delta for each in some):,.0f}. "
                f"The worst was {max(abs(each.worst.offset) for each in some):.2f} half-widths out."
            )
    return "\n".join([*lines, *([f"- **Failed.** {failure}" for failure in failed] or ["- Every criterion is met."])])


def write(outcomes: Sequence[Outcome], failed: Sequence[str], docs: Path) -> None:
    """Replace the results on the page, and its picture."""
    rows = "\n".join(row(outcome, len(outcomes)) for outcome in outcomes)
    picture = "![The share of misses and the error of each run, by family](pictures/coverage.png)"
    results, page = f"{summary(outcomes, failed)}\n\n{picture}\n\n{HEADER}\n{rows}\n\n", docs / "calibration.md"
    page.write_text(RESULTS.sub(lambda _: results, page.read_text(encoding="utf-8")), encoding="utf-8")
    _draw(outcomes, docs / "pictures" / "coverage.png")


def _draw(outcomes: Sequence[Outcome], path: Path) -> None:
    from matplotlib.figure import Figure
    from PIL import Image

    from countwalk.plots.canvas import BLUE, GREY, INK, RED

    figure = Figure((9, 1.2 + ROW_INCHES * len(outcomes)), layout="constrained")
    shares, offsets = figure.subplots(1, 2, sharey=True)
    heights, colours = np.arange(len(outcomes)), [RED if each.family.hostile else BLUE for each in outcomes]
    covered = [1 - each.misses / len(each.runs) for each in outcomes]
    least = [1 - each.allowed_misses(FALSE_ALARM / len(outcomes)) / len(each.runs) for each in outcomes]
    promised = [1 - each.family.delta for each in outcomes]
    shares.hlines(heights, least, 1, "0.88", linewidth=6, label="passes")
    shares.scatter(promised, heights, 50, INK, marker="|", label="1 - delta", zorder=3)
    shares.scatter(covered, heights, 14, colours, zorder=4)
    shares.set_yticks(heights, [each.family.name for each in outcomes], fontsize=7.5)
    shares.set(ylim=(len(outcomes), -1), title="Share of intervals that hold")
    shares.legend(loc="lower left", frameon=False)

    offsets.axvspan(-1, 1, color="0.92")
    offsets.vlines([-FARTHEST, FARTHEST], -1, len(outcomes), GREY, "dashed")
    for height, outcome, colour in zip(heights, outcomes, colours, strict=True):
        errors = np.clip([run.offset for run in outcome.answered], -FARTHEST - 0.3, FARTHEST + 0.3)
        offsets.scatter(errors, np.full(len(errors), height), 22, colour, marker="|", linewidths=0.5, alpha=0.5)
    offsets.set(title="Error of each answer, in half-widths")
    figure.supxlabel("Benign families are blue, and hostile ones orange", fontsize=9)

    png = BytesIO()
    figure.savefig(png, dpi=DPI)
    Image.open(png).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
