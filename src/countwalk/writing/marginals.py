"""Marginals as a CSV table."""

from collections.abc import Iterator

import numpy as np

from countwalk.results.samples import Marginals
from countwalk.runtime.job import Job
from countwalk.writing.lines import number_lines, spelled
from countwalk.writing.words import cells

STEP_LINES = 2**15


def marginals_csv(marginals: Marginals) -> Iterator[bytes]:
    """A row for each label. A label with a distribution has a row for each column of a matrix, or each rank from 1."""
    places, heading = [b""], b""
    if marginals.mean.ndim == 2:
        columns = getattr(marginals, "columns", None)
        names = range(1, marginals.mean.shape[1] + 1) if columns is None else columns
        places, heading = (
            [b"," + name for name in spelled(names, cells, Job())],
            b",rank" if columns is None else b",column",
        )
    yield b"label" + heading + b",mean,error,low,high\n"
    step = max(1, STEP_LINES // max(1, len(places)))
    for first in range(0, len(marginals.labels), step):
        some = slice(first, first + step)
        figures = [figure[some].ravel() for figure in (marginals.mean, marginals.error, marginals.low, marginals.high)]
        keys = [label + place for label in spelled(marginals.labels[some], cells, Job()) for place in places]
        lines = zip(keys, number_lines(np.column_stack(figures), b",").splitlines(), strict=True)
        yield b"\n".join(map(b",".join, lines)) + b"\n"
