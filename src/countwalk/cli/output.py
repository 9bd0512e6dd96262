"""What the command `sample` prints. Samples go out as they are drawn, and the rest once they all have."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from countwalk.cli import report
from countwalk.cli.stdout import emit
from countwalk.errors import InputError
from countwalk.results.points import Points
from countwalk.results.samples import Samples, steps
from countwalk.runtime.job import Job
from countwalk.writing.forms import Text
from countwalk.writing.lines import member_lines, number_lines, spelled
from countwalk.writing.marginals import marginals_csv
from countwalk.writing.streams import File, Pipe, Stream
from countwalk.writing.words import json_values

SAMPLES_KEY = b'{"samples":['


def stream_for(output: Path | None, inputs: list[Any], marginals: bool, as_json: bool) -> Stream:
    if output is not None:
        return File(output, inputs)
    return Stream() if marginals else Pipe(emit, _JsonLists if as_json else Text)


def print_json(samples: Samples, with_members: bool) -> None:
    """One object. If it has the members, they have been printed already, as its first field."""
    opening = b"{" if not with_members else b"]," if len(samples) else SAMPLES_KEY + b"],"
    for part in chain([opening], _json_fields(samples), [b"}\n"]):
        emit(part)


def print_marginals(samples: Samples) -> None:
    for part in marginals_csv(samples.marginals()):
        emit(part)


def summary(samples: Samples) -> str:
    rhat = f"R-hat {samples.rhat:.3f}, " if isinstance(samples, Points) and samples.rhats is not None else ""
    return (
        f"{len(samples):,} sample{'s' * (len(samples) != 1)}{f' in {samples.path}' if samples.path else ''}, "
        f"effective sample size {samples.ess:,.0f}, {rhat}guarantee {samples.guarantee}, method {samples.method}, "
        f"seed {samples.seed}, {samples.seconds:.3g} s"
    )


class _JsonLists:
    """The start of the object, and a list for each sample."""

    def __init__(self, first: Samples, job: Job) -> None:
        self._lines, self._begun = member_lines(first, json_values, b",", job), False

    def opening(self, count: int) -> bytes:
        return SAMPLES_KEY

    def body(self, piece: Samples) -> bytes:
        comma, self._begun = b"," * self._begun, True
        return comma + _lists(self._lines(piece))


def _json_fields(samples: Samples) -> Iterator[bytes]:
    names = ("guarantee", "method", "seed", "ess", *["rhat"] * isinstance(samples, Points), "seconds", "reached")
    fields = {"n": len(samples), **{name: getattr(samples, name) for name in names}}
    fields |= {"path": samples.path and str(samples.path), "checks": samples.checks}
    yield report.json_object(fields)[1:-1].encode()
    yield b', "labels": [' + b",".join(spelled(samples.problem.labels, json_values, Job())) + b'], "marginals": '
    try:
        marginals = samples.marginals()
    except InputError:  # too few samples for an error bar, or too large a table: the rest still goes out
        yield b"null"
        return
    yield b'{"delta": ' + json.dumps(marginals.delta).encode()
    for name in ("mean", "error", "low", "high"):
        yield f', "{name}": ['.encode()
        yield from _json_items(getattr(marginals, name))
        yield b"]"
    yield b"}"


def _json_items(array: np.ndarray) -> Iterator[bytes]:
    for number, rows in enumerate(steps(array if array.ndim == 2 else array[:, None])):
        lines = number_lines(rows, b",")
        yield b"," * (number > 0) + (_lists(lines) if array.ndim == 2 else lines[:-1].replace(b"\n", b","))


def _lists(lines: bytes) -> bytes:
    return b"[" + lines[:-1].replace(b"\n", b"],[") + b"]"
