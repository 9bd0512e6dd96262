"""Runs the search within a limit on work, and keeps the components that it solved."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from countwalk.problems.cnf import search as interpreted
from countwalk.problems.cnf.circuit import Circuit
from countwalk.problems.cnf.factors import NoModel, Progress, occurring
from countwalk.problems.cnf.ordering import priorities, split
from countwalk.problems.cnf.search import (
    BRANCH_STEPS,
    COLUMNS,
    NODES,
    PAUSED,
    REFUTED,
    REGISTERS,
    ROOTS,
    SATISFIED,
    STEPS,
    TRAIL,
    UNITS,
    UNSET,
    Search,
)
from countwalk.problems.literals import Literals, LiteralWeights
from countwalk.problems.programme.budget import Budget, TooCostly
from countwalk.runtime.job import SLICE_WORK, Job

STEP_WORK = 3  # of the compiled search
INTERPRETED_STEPS = 100_000  # these take Python a fraction of the time that loading Numba would
INTERPRETED_LITERALS = 5_000  # one branch on a longer formula may take most of those steps
# Together about 750 MB, of which only the pages in use are resident.
MAX_KEYS, MAX_ITEMS, MAX_NODES, MAX_BUCKETS = 10**8, 2 * 10**7, 4 * 10**6, 2**22
KERNELS = "countwalk.problems.cnf.kernels"


def simplify(clauses: Literals, shown: np.ndarray, weights: LiteralWeights | None, job: Job) -> Progress:
    """Settle the variables that unit clauses force, and those that are then in no clause."""
    search, n = _new_search(clauses, shown, 0), len(shown)
    job.tick()
    if not _call("propagate", search):
        raise NoModel
    job.tick()
    clauses = clauses.kept(search.slack < SATISFIED, search.truth[np.abs(clauses.flat) - 1] == UNSET)
    counted, forced = shown & ~occurring(clauses, n), search.trail[: search.tops[TRAIL]]
    items = np.concatenate([forced[shown[forced >> 1]], 2 * n + np.flatnonzero(counted & (search.truth == UNSET))])
    return Progress((Circuit(search, items, counted, weights, job).factor(0),), clauses)


def branch(progress: Progress, shown: np.ndarray, weights: LiteralWeights | None, budget: Budget) -> Progress:
    """Solve components, smallest first, until the work or the memory runs out."""
    work = budget.work
    with suppress(TooCostly):
        components, chosen = split(progress.clauses, len(shown), budget)
        priority = priorities(components, chosen, shown, budget)
        search = _new_search(progress.clauses, shown, work)._replace(
            priority=priority,
            seeds=components.first_vertex[chosen].astype(np.uint32),
            roots=np.zeros(len(chosen), np.int64),
        )
        budget.job.tick()
        if _run(search, budget) == REFUTED:
            raise NoModel
        if done := search.tops[ROOTS]:
            if done < len(chosen) and search.roots[done]:
                search.tops[NODES] = search.roots[done] - 1  # later nodes belong to the unfinished component
            solved = np.isin(components.of_vertex, chosen[:done])
            circuit = Circuit(search, 3 * len(shown) + search.roots[:done], shown & solved, weights, budget.job)
            return progress.after(circuit.factor(work), solved)
    return progress


def _run(search: Search, budget: Budget) -> int:
    """The slices are the same whether Python or the kernel runs them, so the outcome is too."""
    outcome, steps = PAUSED, INTERPRETED_STEPS
    with suppress(TooCostly):
        while outcome == PAUSED:
            before = int(search.tops[STEPS])
            outcome = _call("advance", search, before + min(steps, 1 + int(budget.work / STEP_WORK)))
            budget.spend(STEP_WORK * (search.tops[STEPS] - before))
            steps = SLICE_WORK // STEP_WORK
    return outcome


def _call(name: str, search: Search, *arguments: int) -> Any:
    """Python reads a memoryview several times faster than an array."""
    if KERNELS in sys.modules or search.tops[STEPS] >= INTERPRETED_STEPS or len(search.literals) > INTERPRETED_LITERALS:
        return getattr(import_module(KERNELS), name)(search, *arguments)
    return getattr(interpreted, name)(Search(*(array.data for array in search)), *arguments)


def _new_search(clauses: Literals, shown: np.ndarray, work: float) -> Search:
    n, m, slack = len(shown), len(clauses), clauses.lengths
    literals = 2 * np.abs(clauses.flat) - 2 + (clauses.flat > 0)
    # Every entry costs at least a step, and a component is fixed by a partial assignment.
    entries = int(min(work / STEP_WORK, 3 ** min(n, 30) * (n + m + BRANCH_STEPS)))
    search = Search(
        literals=literals.astype(np.uint32),
        starts=clauses.starts.astype(np.uint32),
        occurrences=np.sort(literals << 32 | clauses.owners).astype(np.uint32),
        occurrence_starts=np.bincount(literals + 1, minlength=2 * n + 1).cumsum().astype(np.uint32),
        shown=shown,
        priority=np.zeros(n, np.int64),
        truth=np.full(n, UNSET, np.uint8),
        slack=slack,
        trail=np.empty(n, np.uint32),
        units=np.empty(2 * m, np.uint32),
        seen=np.zeros(n + m, np.int64),
        salt=np.random.default_rng(0).integers(2**31, size=n + m, dtype=np.int32),
        seeds=np.empty(0, np.uint32),
        roots=np.empty(0, np.int64),
        nodes=np.zeros((min(MAX_NODES, entries // BRANCH_STEPS) + n + 2, COLUMNS), np.int32),
        keys=np.empty(min(MAX_KEYS, entries) + n + m, np.uint32),
        items=np.empty(min(MAX_ITEMS, entries) + n, np.int32),
        buckets=np.zeros(min(MAX_BUCKETS, 1 << (entries >> 8).bit_length()), np.int32),
        tops=np.zeros(REGISTERS, np.int64),
    )
    units = np.flatnonzero(slack <= 1)
    search.units[: len(units)], search.tops[UNITS] = units, len(units)
    return search
