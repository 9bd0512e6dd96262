"""Rows of samples as lines of text, by array operations: a loop over the words would cost more than drawing them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from countwalk.results.choices import Choices
from countwalk.results.models import Models
from countwalk.results.points import Points
from countwalk.results.samples import Samples
from countwalk.runtime.job import Job
from countwalk.writing.words import Speller, cells

Lines = Callable[[Samples], bytes]

NEWLINE = ord("\n")
LABEL_WORK = 1000  # of spelling one
MAX_PADDED = 48  # bytes; longer words are joined one by one, which then costs less than to strip their padding


def spelled(labels: Sequence[Any], spell: Speller, job: Job) -> list[bytes]:
    """No spelling holds a newline or a null."""
    words: list[bytes] = []
    for first, stop in job.slices(len(labels), LABEL_WORK):
        words += "\n".join(spell(labels[first:stop])).encode().split(b"\n")
    return words


class Lexicon:
    """Words by number, each spelled once. The number -1 is an empty word."""

    def __init__(self, labels: Sequence[Any], spell: Speller, separator: bytes, job: Job) -> None:
        words, self._separator = [*spelled(labels, spell, job), b""], separator
        width = max(map(len, words)) + 1
        if width > MAX_PADDED:
            self._table = np.array(words, object)
        else:  # each word is padded with nulls, and its separator is the last byte
            self._table = np.array(words, f"S{width}")
            self._table.view(np.uint8)[width - 1 :: width] = ord(separator)

    def lines(self, numbers: np.ndarray, ends: np.ndarray) -> bytes:
        """The words of these numbers, with a line ending before each of the positions `ends`. No line is wordless."""
        picked = self._table.take(numbers)
        if picked.dtype == object:
            return b"".join(self._separator.join(line.tolist()) + b"\n" for line in np.split(picked, ends[:-1]))
        picked.view(np.uint8)[ends * picked.itemsize - 1] = NEWLINE
        return picked.tobytes().translate(None, b"\0")

    def rows(self, numbers: np.ndarray) -> bytes:
        count, length = numbers.shape
        return self.lines(numbers.ravel(), length * np.arange(1, count + 1))

    def subsets(self, rows: np.ndarray) -> bytes:
        count, sites = rows.shape
        places = np.flatnonzero(rows != 0)
        ends = np.searchsorted(places, sites * np.arange(1, count + 1))
        numbers, empty = places - places // sites * sites, np.diff(ends, prepend=0) == 0
        if empty.any():
            numbers, ends = np.insert(numbers, ends[empty], -1), ends + np.cumsum(empty)
        return self.lines(numbers, ends)


def member_lines(first: Samples, spell: Speller, separator: bytes, job: Job) -> Lines:
    """What writes `listed()` of any piece of the samples that begin with `first`."""
    labels, lexicon = first.problem.labels, partial(Lexicon, spell=spell, separator=separator, job=job)
    if len(labels) == 0:
        return lambda piece: b"\n" * len(piece)
    if isinstance(first, Points):
        return lambda piece: number_lines(piece.rows, separator)
    if isinstance(first, Choices):
        choices = lexicon(first.choices)
        return lambda piece: choices.rows(piece.rows)
    if isinstance(first, Models):
        variables = np.array(labels, np.int64)
        literals, offsets = lexicon(np.c_[-variables, variables].ravel().tolist()), 2 * np.arange(len(labels))
        return lambda piece: literals.rows(offsets + piece.rows)
    if first.rows.dtype != object and isinstance(first[0], set):
        members = lexicon(labels)
        return lambda piece: members.subsets(piece.rows)
    return lambda piece: _one_by_one(piece.listed(), spell, separator)


def table_lines(first: Samples, job: Job) -> Lines:
    """What writes the rows of `table()` as CSV."""
    if isinstance(first, Choices) or len(first.problem.labels) == 0:
        return member_lines(first, cells, b",", job)
    if first.rows.dtype.kind in "iuf":
        return lambda piece: number_lines(piece.rows, b",")
    return lambda piece: _one_by_one(piece.table()[1], cells, b",")


def number_lines(rows: np.ndarray, separator: bytes) -> bytes:
    """A float has the fewest digits that read back as the same float."""
    if rows.dtype == np.uint8 and rows.max() < 10:
        pairs = np.add(rows, np.uint16(ord(separator) << 8 | ord("0")), order="C").astype("<u2", copy=False)
        pairs.view(np.uint8)[:, -1] = NEWLINE
        return pairs.tobytes()
    text = np.frombuffer(bytearray(msgspec.json.encode(rows.ravel().tolist())), np.uint8)[1:]
    text[-1] = ord(",")  # in place of the closing bracket
    commas = np.flatnonzero(text == ord(","))
    text[commas] = ord(separator)
    text[commas[rows.shape[1] - 1 :: rows.shape[1]]] = NEWLINE
    return text.tobytes()


def _one_by_one(members: Any, spell: Speller, separator: bytes) -> bytes:
    return "".join(separator.decode().join(spell(list(member))) + "\n" for member in members).encode()
