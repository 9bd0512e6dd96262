"""Runs foreign code in a process of its own, where it can be stopped, and where a crash cannot reach the caller."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from countwalk.runtime.job import Job

LOG_TAIL = 2000  # bytes, enough for the last words of a crash
_SCRIPT = str(Path(__file__).with_name("child_main.py"))


class ChildFailed(Exception):
    """The child ended before its work did. `log` is the end of what it printed."""

    def __init__(self, status: int, log: str) -> None:
        last = log.strip().rpartition("\n")[2]
        super().__init__((f"signal {-status}" if status < 0 else f"exit status {status}") + (last and f": {last}"))
        self.log = log


def in_child(function: Callable[..., Any], arguments: tuple[Any, ...], job: Job) -> Any:
    """What a function returns in a child. Its file is loaded on its own, apart from the package.

    The child is killed at a deadline or on Ctrl-C. If this process dies first, a second child kills it: C code that
    holds the GIL cannot watch for that itself.
    """
    request = sys.path, function.__code__.co_filename, function.__name__, arguments
    with ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile())
        worker = stack.enter_context(_process(["-P", _SCRIPT], subprocess.PIPE, log))
        # The request is sent only once the guard stands, and without one the worker ends by itself.
        guard = stack.enter_context(_process(["-I", "-S", _SCRIPT, str(worker.pid)], subprocess.DEVNULL, log))
        talker = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(worker.kill)
        reply = job.wait(talker.submit(_talk, worker, request))
        guard.kill()  # before the worker's number is given up
        if (status := worker.wait()) or not reply:
            log.seek(max(0, log.seek(0, 2) - LOG_TAIL))
            raise ChildFailed(status, log.read().decode(errors="replace"))
        return pickle.loads(reply)


@contextmanager
def _process(options: list[str], output: int, log: IO[bytes]) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, *options], stdin=subprocess.PIPE, stdout=output, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def _talk(worker: Any, request: Any) -> bytes:
    """A broken pipe means that the worker has ended, and its status says how."""
    with suppress(OSError), worker.stdin:
        pickle.dump(request, worker.stdin)
    return worker.stdout.read()
