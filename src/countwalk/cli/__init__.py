"""The command line: arguments in, text out. Nothing heavy is imported until a command runs."""

import gc
import os
import signal
import sys
import threading

from countwalk.cli.commands import app


def main() -> None:
    # Imports make objects that live until the end, and looking among them for garbage is a fifth of a short command.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a batch system ends a job: keep what there is
    try:
        app(prog_name="countwalk")
    except SystemExit as leaving:
        if any(thread.name == "countwalk-aside" for thread in threading.enumerate()):
            # A foreign call was abandoned at a stop, and the interpreter would wait for it.
            sys.stdout.flush()
            os._exit(int(leaving.code or 0))
        raise
    finally:
        gc.freeze()
