"""Standard output, whose reader may leave and whose disk may fill."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from countwalk.errors import InputError


class ReaderLeft(Exception):
    """The pipe was closed, as `head` closes it when it has enough."""


@contextmanager
def guarded() -> Iterator[None]:
    """For a block that does nothing but print."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail again
        if isinstance(error, BrokenPipeError):
            raise ReaderLeft from None
        raise InputError(f"standard output cannot be written: {error.strerror}") from None


def emit(data: bytes) -> None:
    with guarded():
        left = memoryview(data)
        while left:  # under `python -u`, one call may take only a part
            left = left[sys.stdout.buffer.write(left) :]
