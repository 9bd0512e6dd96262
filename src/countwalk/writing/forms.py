"""The forms that a stream of samples can take. Each is made from the first piece of the samples."""

import codecs
import io
from collections.abc import Callable
from typing import Protocol

import numpy as np

from countwalk.errors import InputError
from countwalk.results.choices import Choices
from countwalk.results.samples import Samples
from countwalk.runtime.job import Job
from countwalk.writing.lines import member_lines, spelled, table_lines
from countwalk.writing.words import cells, words


class Form(Protocol):
    def opening(self, count: int) -> bytes:
        """What comes before so many samples. Its length does not depend on their number, so it can be rewritten."""

    def body(self, piece: Samples) -> bytes: ...


NewForm = Callable[[Samples, Job], Form]


class Text:
    """A line of labels for each sample."""

    def __init__(self, first: Samples, job: Job) -> None:
        self._lines = member_lines(first, words, b" ", job)

    def opening(self, count: int) -> bytes:
        return b""

    def body(self, piece: Samples) -> bytes:
        return self._lines(piece)


class Csv:
    """A header, and a row for each sample. Excel takes a file for UTF-8 only if it begins with a byte-order mark."""

    def __init__(self, first: Samples, job: Job) -> None:
        self._lines = table_lines(first, job)
        header = b",".join(spelled(first.table()[0], cells, job)) + b"\n"
        plain = header.isascii() and self._lines(first).isascii()
        if isinstance(first, Choices):
            plain = plain and "".join(map(str, first.choices)).isascii()
        self._header = header if plain else codecs.BOM_UTF8 + header

    def opening(self, count: int) -> bytes:
        return self._header

    def body(self, piece: Samples) -> bytes:
        return self._lines(piece)


class Npy:
    """`np.asarray(samples)`. NumPy pads the header so that the number of rows can grow in place."""

    def __init__(self, first: Samples, job: Job) -> None:
        array = _numbers(first)
        self._dtype, self._shape = array.dtype, array.shape[1:]

    def opening(self, count: int) -> bytes:
        header, fields = io.BytesIO(), {"descr": self._dtype.str, "fortran_order": False}
        np.lib.format.write_array_header_1_0(header, fields | {"shape": (count, *self._shape)})
        return header.getvalue()

    def body(self, piece: Samples) -> bytes:
        array = _numbers(piece)
        cast = array.astype(self._dtype, copy=False)
        if array.shape[1:] != self._shape or not (cast is array or np.array_equal(cast, array)):
            raise InputError(_NO_ARRAY)
        return cast.tobytes()


FORMS: dict[str, NewForm] = {".csv": Csv, ".npy": Npy, ".txt": Text}
_NO_ARRAY = "a .npy file takes samples that are numbers of one type and shape; write these to .csv or .txt"


def _numbers(piece: Samples) -> np.ndarray:
    try:
        array = np.asarray(piece)
    except ValueError:  # users' states of several lengths
        raise InputError(_NO_ARRAY) from None
    if array.dtype.kind not in "biufc":
        raise InputError(_NO_ARRAY)
    return array
