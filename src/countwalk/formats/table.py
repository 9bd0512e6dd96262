"""Ragged rows of fields. `numpy.loadtxt` takes neither those nor mixed fields, and its errors count rows, not lines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.fields import Fields
from countwalk.formats.source import Source, shown

_BLOCK = 2**18  # bytes searched at a time, so that the temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class Table:
    """The lines of a file that are not blank: row i is the `widths[i]` fields from `fields[first[i]]` on."""

    fields: Fields
    first: np.ndarray
    widths: np.ndarray
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: Any) -> "Table":
        return replace(self, first=self.first[rows], widths=self.widths[rows], lines=self.lines[rows])

    @property
    def source(self) -> Source:
        return self.fields.source

    @property
    def separator(self) -> str | None:
        return self.fields.separator

    def rows(self) -> Iterator[list[str]]:
        texts = iter(self.flat())
        return (list(islice(texts, width)) for width in self.widths.tolist())

    def row(self, index: int) -> list[str]:
        return list(self.fields[self.first[index] : self.first[index] + self.widths[index]])

    def filled_widths(self) -> np.ndarray:
        """How many fields of each row are not empty."""
        if len(self) == 0:
            return self.widths
        low, high = self.first.min(), (self.first + self.widths).max()
        before = np.r_[np.int32(0), np.cumsum(self.fields[low:high].filled, dtype=np.int32)]
        return before[self.first + self.widths - low] - before[self.first - low]

    def columns(self, *columns: int) -> Fields:
        """The fields of these columns, row by row. One that a short row lacks is empty."""
        present = np.array(columns) < self.widths[:, None]
        fields = self.fields[(self.first[:, None] + present * np.array(columns)).ravel()]
        return replace(fields, stop=np.where(present.ravel(), fields.stop, fields.start))

    def flat(self, skip: int = 0) -> Fields:
        """All fields but the first `skip` of each row, row by row."""
        if len(self) and not skip and np.array_equal(self.first[1:], self.first[:-1] + self.widths[:-1]):
            return self.fields[self.first[0] : self.first[-1] + self.widths[-1]]
        counts = np.maximum(self.widths - skip, 0)
        before = np.cumsum(counts) - counts
        return self.fields[np.repeat(self.first + skip - before, counts) + np.arange(counts.sum())]

    def error(self, row: int, message: str) -> InputError:
        return self.source.error(int(self.lines[row]), message)

    def refuse(self, bad: np.ndarray, message: str) -> None:
        """Raise for the first bad row, if there is one. It stands for `{}` in the message."""
        if bad.any():
            row = int(bad.argmax())
            raise self.error(row, message.replace("{}", shown((self.separator or " ").join(self.row(row)))))


def split_words(source: Source, text: str | None = None) -> Table:
    """Split the source, or a `text` with the same lines, at white space."""
    buffer = (source.text if text is None else text).encode() + b"\n"
    blank = np.frombuffer(buffer, np.uint8) <= ord(" ")
    bounds = offsets(np.diff(blank, prepend=True))
    return _by_line(Fields(source, buffer, bounds[0::2], bounds[1::2]))


def split_marked(source: Source, text: str, separator: str | None) -> Table:
    """Split a `text` with the same lines as the source, in which a zero byte ends each field."""
    buffer = text.encode() + b"\n"
    characters = np.frombuffer(buffer, np.uint8)
    marks = offsets((characters == 0) | (characters == ord("\n")))
    ends_field = characters[marks] == 0
    starts = np.concatenate([np.zeros(1, np.int32), marks[:-1] + 1])
    return _by_line(Fields(source, buffer, starts[ends_field], marks[ends_field], separator))


def offsets(wanted: np.ndarray) -> np.ndarray:
    """The places of the wanted bytes, in half the memory where they fit."""
    places = np.empty(np.count_nonzero(wanted), np.int32 if len(wanted) <= np.iinfo(np.int32).max else np.int64)
    done = 0
    for low in range(0, len(wanted), _BLOCK):
        found = np.flatnonzero(wanted[low : low + _BLOCK])
        places[done : done + len(found)] = found + low
        done += len(found)
    return places


def _by_line(fields: Fields) -> Table:
    line_ends = offsets(np.frombuffer(fields.buffer, np.uint8) == ord("\n"))
    after = np.searchsorted(fields.start, line_ends)
    widths = np.diff(after, prepend=0)
    used = np.flatnonzero(widths)
    return Table(fields, after[used] - widths[used], widths[used], used + 1)
