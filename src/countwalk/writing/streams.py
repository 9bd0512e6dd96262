"""Sinks that let the samples go, and keep only what the marginals and a picture need."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from countwalk.errors import InputError, TargetNotReached
from countwalk.results.samples import Samples, Streamed
from countwalk.results.tallies import Tally
from countwalk.runtime.files import Draft, check_writable
from countwalk.runtime.interrupts import uninterrupted
from countwalk.runtime.job import Job
from countwalk.writing.forms import FORMS, Form, NewForm

HELD_ROWS, HELD_CELLS = 20_000, 2**22  # of the first samples, which are as many as a picture can show


class Stream:
    """Only tallies the samples. A stream is used once, as a context: `with stream.during(job)`."""

    def __init__(self) -> None:
        self.count, self._job = 0, Job()
        self._tally: Tally | None = None
        self._held: list[np.ndarray] = []

    @contextmanager
    def during(self, job: Job) -> Iterator[Self]:
        self._job = job
        try:
            yield self
        finally:
            self._discard()

    def add(self, piece: Samples) -> None:
        """Ctrl-C waits for the piece, so that the output, its count and its tally always agree."""
        data = self._encoded(piece)
        with uninterrupted():
            self._write(data)
            if self._tally is None:
                self._tally = piece.new_tally()
            self._tally.add(piece.rows)
            room = min(HELD_ROWS, 1 + HELD_CELLS // max(1, piece.rows.shape[1])) - self.count
            if room > 0:
                self._held.append(piece.rows[:room].copy())
            self.count += len(piece)

    def withdraw(self) -> None:
        with uninterrupted():
            self._discard()
            self.count, self._tally, self._held = 0, None, []

    def finish(self, record: Samples) -> Samples:
        if self.count == 0:
            return replace(record, streamed=Streamed(0, None, None))
        with uninterrupted():
            streamed = Streamed(self.count, self._tally, self._deliver(record.reached))
        return replace(record, held=np.concatenate(self._held), streamed=streamed)

    def _encoded(self, piece: Samples) -> bytes:
        return b""

    def _write(self, data: bytes) -> None:
        pass

    def _deliver(self, complete: bool) -> Path | None:
        """End the output, and say where it is."""
        return None

    def _discard(self) -> None:
        """Remove what has not been delivered."""


class _Written(Stream):
    _form: Form

    def __init__(self, new_form: NewForm) -> None:
        super().__init__()
        self._new_form = new_form

    def _encoded(self, piece: Samples) -> bytes:
        if self.count:
            return self._form.body(piece)
        self._form = self._new_form(piece, self._job)
        return self._form.opening(0) + self._form.body(piece)


class Pipe(_Written):
    """Writes where there is no going back, such as to standard output."""

    def __init__(self, write: Callable[[bytes], None], new_form: NewForm) -> None:
        super().__init__(new_form)
        self._send = write

    def withdraw(self) -> None:
        raise TargetNotReached(
            "the method gave up after some samples were printed, which cannot be taken back; "
            "write to a file, where another method can start again"
        )

    def _write(self, data: bytes) -> None:
        self._send(data)


class File(_Written):
    """Writes to a draft beside the file. Only a complete set of samples replaces a file that exists."""

    def __init__(self, path: str | os.PathLike, inputs: Sequence[str | os.PathLike | None] = ()) -> None:
        self._path = Path(path)
        check_writable(self._path, tuple(FORMS), inputs)
        super().__init__(FORMS[self._path.suffix.lower()])
        self._draft = Draft(self._path)
        self._file: BinaryIO | None = None

    def _write(self, data: bytes) -> None:
        with self._draft.named_errors():
            if self._file is None:
                self._draft.create()
                self._file = self._draft.path.open("wb")
            self._file.write(data)

    def _deliver(self, complete: bool) -> Path:
        assert self._file is not None
        draft, target = self._draft.path, self._draft.target
        with self._draft.named_errors():
            self._file.seek(0)
            self._file.write(self._form.opening(self.count))
            self._file.close()
            if not complete and target.exists():
                return draft.rename(self._spare("partial"))
            try:
                draft.replace(target)
            except OSError as error:  # as when Windows has it open in a spreadsheet
                spare = draft.rename(self._spare("new"))
                raise InputError(
                    f"{self._path}: cannot be replaced: {error.strerror}; the {self.count:,} samples are in {spare}"
                ) from None
        return self._path

    def _spare(self, mark: str) -> Path:
        """A free name beside the file."""
        target, marks = self._draft.target, (f"{mark}-{number}" if number > 1 else mark for number in count(1))
        names = (target.with_name(f"{target.stem}.{each}{self._path.suffix}") for each in marks)
        return next(name for name in names if not os.path.lexists(name))

    def _discard(self) -> None:
        with suppress(OSError):  # a full disk fails again here
            if self._file is not None:
                self._file.close()
        self._file = None
        self._draft.path.unlink(missing_ok=True)
