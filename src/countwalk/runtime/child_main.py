"""The script of the processes that `child` starts. It imports nothing of the package, so that it starts at once."""

import os
import signal
import sys


def work() -> None:
    """Read a request, and write the reply. Whatever the foreign code prints goes to standard error."""
    import importlib.util
    import pickle

    reply = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.path[:], path, name, arguments = pickle.load(sys.stdin.buffer)
    spec = importlib.util.spec_from_file_location("task", path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    pickle.dump(getattr(module, name)(*arguments), reply)
    reply.flush()
    os._exit(0)  # freeing a solver's memory can take seconds


def guard(worker: int) -> None:
    """Nothing is ever written to this pipe, and it closes when the parent dies."""
    os.read(0, 1)
    os.kill(worker, getattr(signal, "SIGKILL", signal.SIGTERM))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends Ctrl-C to us all, and the parent decides
    if len(sys.argv) > 1:
        guard(int(sys.argv[1]))
    else:
        work()
