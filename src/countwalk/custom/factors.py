"""A model whose weight is a product of small factors. They are tabulated, so plain Python runs at compiled speed."""

import itertools
import math
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.custom.samples import Assignments
from countwalk.errors import InputError
from countwalk.methods.exact import Reduction
from countwalk.problems.buckets import TABLE_WORK, real_sum, whole_sum
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.problems.programme.circuit import EXACT_FLOATS
from countwalk.problems.reductions import count_alone, empty, unsolved
from countwalk.results.text import counted
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.custom.factor_walk import FactorWalk

MAX_VALUES = 256  # a site takes one byte
MAX_ENTRIES = 10**7  # of all the tables together
MAX_LOG_WEIGHT = 1e6  # so that sums of them keep their small terms


class FactorModel:
    """The ways to give each of `sites` one of `values`, each weighing the product of the factors.

    A factor is a pair `(scope, function)`: the sites that it reads, and a function of their values that returns a
    weight of at least 0. True and False are 1 and 0. With `log=True` the functions return logarithms.

    >>> import operator, countwalk as cw, networkx as nx
    >>> graph = nx.petersen_graph()
    >>> colourings = cw.FactorModel(graph, "RGB", [(edge, operator.ne) for edge in graph.edges])
    >>> cw.count(colourings).value
    120
    """

    samples_type = Assignments
    _walk: "FactorWalk | None" = None

    def __init__(
        self,
        sites: Iterable[Hashable],
        values: Iterable[Any],
        factors: Iterable[tuple[Sequence[Hashable], Callable[..., float]]],
        *,
        log: bool = False,
    ) -> None:
        self.labels, self.values = list(sites), list(values)
        numbers = {site: number for number, site in enumerate(self.labels)}
        if not self.labels or len(numbers) != len(self.labels):
            raise InputError("there must be at least one site, and no site may be named twice")
        if not 1 <= len(self.values) <= MAX_VALUES:
            raise InputError(f"there must be from 1 to {MAX_VALUES} values, not {len(self.values):,}")
        self._scopes: list[list[int]] = []
        self._offsets: list[int] = []  # where each factor's table begins
        known: dict[tuple[Any, int], int] = {}  # factors with the same function share a table
        tables, entries, self._whole = [np.zeros(0)], 0, not log
        for factor in factors:
            scope, function = _parts(factor, numbers)
            if (function, len(scope)) not in known:
                known[function, len(scope)] = entries
                entries += len(self.values) ** len(scope)
                if entries > MAX_ENTRIES:
                    raise InputError(
                        f"the factors' tables are past the limit of {MAX_ENTRIES:,} entries; "
                        "use smaller scopes or a WeightedSet, and give factors of one form the same function"
                    )
                table, whole = _table(function, self.values, len(scope), log)
                tables.append(table)
                self._whole &= whole
            self._scopes.append(scope)
            self._offsets.append(known[function, len(scope)])
        self._entries, self._log = np.concatenate(tables), bool(log)

    def definition(self) -> tuple:
        tables = self._offsets, self._entries, self._log, self._whole
        return "factor model", len(self.labels), len(self.values), self._scopes, *tables

    def member(self, row: np.ndarray) -> dict[Hashable, Any]:
        return {site: self.values[place] for site, place in zip(self.labels, row.tolist(), strict=True)}

    def reduce(self, work: float, job: Job, sampling: bool) -> Reduction:
        if TABLE_WORK * len(self._scopes) > work:
            return unsolved(self)
        entries, shape, budget = self._entries, (len(self.labels), len(self.values), self._scopes), Budget(work, job)
        try:
            if sampling or not self._whole:
                ln, draw = real_sum(*shape, self._tables(_logarithms(entries, self._log)), budget, sampling)
                if ln > -math.inf:
                    return Reduction(ln, None, None, lambda n, _, random: draw(n, random))
            elif count := whole_sum(*shape, self._tables(entries.astype(np.int64)), budget):
                return count_alone(count)
        except TooCostly:
            return unsolved(self)
        return empty("no state has a positive weight")

    def _tables(self, entries: np.ndarray) -> list[np.ndarray]:
        pairs = zip(self._offsets, self._scopes, strict=True)
        return [entries[offset : offset + len(self.values) ** len(scope)] for offset, scope in pairs]

    def prepare(self, job: Job) -> "FactorWalk":
        from countwalk.custom.factor_walk import FactorWalk  # imports Numba

        job.tick()
        if self._walk is None:
            job.phase("searching")
            tables = _logarithms(self._entries, self._log)
            self._walk = FactorWalk(len(self.labels), len(self.values), self._scopes, self._offsets, tables, job)
        return self._walk.within(job)

    def walk(self) -> "FactorWalk":
        return self.prepare(Job())

    def __repr__(self) -> str:
        sizes = {"site": self.labels, "value": self.values, "factor": self._scopes}
        return f"<FactorModel of {', '.join(counted(len(things), noun) for noun, things in sizes.items())}>"


def _parts(factor: Any, numbers: dict[Hashable, int]) -> tuple[list[int], Callable[..., float]]:
    if not (
        isinstance(factor, Sequence) and len(factor) == 2 and isinstance(factor[0], Iterable) and callable(factor[1])
    ):
        raise InputError(f"a factor is a pair of a sequence of sites and a function of their values, not {factor!r}")
    scope = list(factor[0])
    for site in scope:
        if site not in numbers:
            raise InputError(f"the scope {factor[0]!r} names {site!r}, which is not a site; a lone site is [site]")
    if len(set(scope)) != len(scope):
        raise InputError(f"the scope {factor[0]!r} names a site twice")
    return [numbers[site] for site in scope], factor[1]


def _table(function: Callable[..., float], values: list[Any], arity: int, log: bool) -> tuple[np.ndarray, bool]:
    """The function's values, with the last site's changing fastest, and whether they are weights that an int holds."""
    given = np.fromiter((function(*point) for point in itertools.product(values, repeat=arity)), object)
    if any(issubclass(kind, np.complexfloating) for kind in set(map(type, given))):  # NumPy would drop a part
        raise InputError("a factor must give real numbers, not complex ones")
    try:
        table = given.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"a factor must give real numbers that a float can hold ({error}); see log=True") from None
    logs, rounded = _logarithms(table, log), given != table
    bad = ~((np.abs(logs) <= MAX_LOG_WEIGHT) | (logs == -np.inf))
    if not log:
        bad |= rounded & (table < sys.float_info.min)  # such as a tiny fraction, which would pass for 0
    if bad.any():
        point = tuple(values[place] for place in np.unravel_index(bad.argmax(), (len(values),) * arity))
        allowed = f"minus infinity or at most {MAX_LOG_WEIGHT:g} in size" if log else "0 or a positive, finite float"
        shown = table[bad.argmax()] or "a number that rounds to 0"
        raise InputError(f"a factor gives {shown} for {point!r}; it must be {allowed}")
    return table, not (log or rounded.any() or (table % 1).any() or (table >= EXACT_FLOATS).any())


def _logarithms(entries: np.ndarray, log: bool) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return entries if log else np.log(entries)
