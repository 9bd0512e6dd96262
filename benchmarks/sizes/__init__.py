"""The inputs of the suites `scale` and `tiny`. Each module here has two lists, `CASES` and `TINY`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import countwalk as cw

OPTIONS = {"rng": 0, "workers": 1, "progress": False}


class Case(NamedTuple):
    name: str
    build: Callable[[Any], Any]  # the input of a size; not timed
    run: Callable[[Any], Any]  # the feature, on one thread, from that input
    size: Any  # as in the other suites
    tenfold: Any
    predicted: float  # the ratio of the two times, by the cost that the manual states
    warm: Any = None  # a quicker size that loads the same kernels, if `size` is slow


class Tiny(NamedTuple):
    name: str
    make: Callable[[], Any]  # the problem; timed with each of the two calls below, which may be None
    count: Callable[[Any], Any] | None = partial(cw.count, rng=0)
    sample: Callable[[Any], Any] | None = partial(cw.sample, n=10, rng=0)
