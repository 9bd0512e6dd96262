"""How time, memory and the wait for a deadline grow with the input, and how soon a tiny problem is answered.

python -m benchmarks.scale [MODULE...] [--only TEXT] [--tiny]   runs some of the modules of benchmarks/sizes
"""

import argparse
import ctypes
import gc
import os
import pkgutil
import resource
import statistics
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from benchmarks import sizes
from benchmarks.timing import ratio, seconds
from countwalk.runtime.job import Job

MODULES = [module.name for module in pkgutil.iter_modules(sizes.__path__)]
TINY_RUNS = 21


class Measurement(NamedTuple):
    cpu: float
    memory: int  # bytes at the peak, above those of the warm process before it has the input
    input_bytes: int
    stretch: float
    place: str


class Stretches:
    """Finds the most CPU time that a job spends without a tick, from its start to its end."""

    def __init__(self):
        self.longest, self.place = 0.0, "no job"
        self._last, self._resources = 0.0, None  # a job shares its resources with the jobs of its batches
        for name in ("__init__", "tick", "close"):
            setattr(Job, name, self._watched(getattr(Job, name)))

    def _watched(self, method):
        def watched(job, *arguments, **keywords):
            method(job, *arguments, **keywords)
            now = time.process_time()
            if method.__name__ == "__init__" and self._resources is None:
                self._last, self._resources = now, job.resources
            elif job.resources is self._resources:  # the ticks of an unrelated job would stop nothing
                if now - self._last > self.longest:
                    self.longest, self.place = now - self._last, _caller()
                self._last = now
                if method.__name__ == "close":
                    self._resources = None

        return watched


def _caller():
    """The two innermost functions outside the machinery of ticks."""
    frames = [(Path(frame.f_code.co_filename).stem, line) for frame, line in traceback.walk_stack(None)]
    return " from ".join([f"{stem}:{line}" for stem, line in frames if stem not in ("job", "scale", "budget")][:2])


def _cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _memory(field):
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def _forget_peak():
    """Hand freed memory back to Linux, and start its record of the peak afresh."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")


def measure(module, number, size):
    case = import_module(f"benchmarks.sizes.{module}").CASES[number]
    case.run(case.build(case.size if case.warm is None else case.warm))
    _forget_peak()
    before, given = _memory("VmRSS"), case.build(size)
    _forget_peak()
    stretches, began = Stretches(), _cpu_seconds()
    case.run(given)
    cpu, memory = _cpu_seconds() - began, _memory("VmHWM") - before
    input_bytes = os.path.getsize(given) if isinstance(given, Path) else len(cloudpickle.dumps(given))
    return Measurement(cpu, memory, input_bytes, stretches.longest, stretches.place)


def _in_fresh_process(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def _entries(listing, modules, only):
    for module in modules:
        for number, entry in enumerate(getattr(import_module(f"benchmarks.sizes.{module}"), listing)):
            if only in entry.name:
                yield module, number, entry


def scale(options, modules=MODULES, only="", places=False):
    """Each problem at its benchmark size and at ten times that: CPU time on one thread, peak memory above start-up
    with the input included, and the longest stretch between two looks at the deadline."""
    yield "Case", "Sizes", "Times", "Ratio", "Predicted", "Memory", "Input grows", "Longest stretch"
    for module, number, case in _entries("CASES", modules, only):
        small, large = (_in_fresh_process(module, number, size) for size in (case.size, case.tenfold))
        worst = max(small, large, key=lambda measured: measured.stretch)
        yield (
            case.name,
            " and ".join(f"{size:,}" if isinstance(size, int) else str(size) for size in (case.size, case.tenfold)),
            f"{seconds(small.cpu)}, {seconds(large.cpu)}",
            ratio(large.cpu / small.cpu),
            ratio(case.predicted),
            f"{small.memory / 1e6:,.0f} MB, {large.memory / 1e6:,.0f} MB",
            ratio(large.input_bytes / small.input_bytes),
            (seconds(worst.stretch) if worst.stretch else "") + f" (until {worst.place})" * places,
        )


def tiny(options, modules=MODULES, only=""):
    """Tiny problems from warm Python, with default options and the making of the problem included. CPU time."""
    yield "Problem", "Count", "Ten samples"
    for _, _, entry in _entries("TINY", modules, only):
        yield (
            entry.name,
            *("" if call is None else _warm_time(entry.make, call) for call in (entry.count, entry.sample)),
        )


def _warm_time(make, call):
    times = []
    for _ in range(TINY_RUNS):
        began = _cpu_seconds()
        call(make())
        times.append(_cpu_seconds() - began)
    return seconds(statistics.median(times))


SUITES = {"scale": scale, "tiny": tiny}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.scale")
    parser.add_argument("modules", nargs="*", metavar="MODULE", default=MODULES, help=f"any of {', '.join(MODULES)}")
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose names hold this")
    parser.add_argument("--tiny", action="store_true", help="the suite `tiny`, in place of `scale`")
    given = parser.parse_args()
    rows = tiny(given, given.modules, given.only) if given.tiny else scale(given, given.modules, given.only, True)
    for row in rows:
        print(" | ".join(row), flush=True)
