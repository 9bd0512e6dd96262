"""Putting off Ctrl-C for a moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)  # the command line treats a request to terminate as Ctrl-C


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Run Python's handler of a signal only after the block. A second signal gets through, should the block stall."""
    on_main_thread = threading.current_thread() is threading.main_thread()  # no other is ever interrupted
    handlers: dict[int, Any] = {
        number: handler for number in SIGNALS if on_main_thread and callable(handler := signal.getsignal(number))
    }
    put_off: list[tuple[int, Any]] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def note(number: int, frame: Any) -> None:
        put_off.append((number, frame))
        restore()

    try:
        for number in handlers:
            signal.signal(number, note)
        yield
    finally:
        restore()
    for number, frame in put_off:
        handlers[number](number, frame)
