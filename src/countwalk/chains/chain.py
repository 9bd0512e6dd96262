"""A finite Markov chain, given by its transition matrix."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from countwalk.chains import arguments, bounds, cuts, mixing
from countwalk.chains import paths as routing
from countwalk.chains.matrices import Matrix, as_sparse, make_stochastic, square_matrix, with_values, without_diagonal
from countwalk.chains.records import Congestion, Cut, MixingBounds
from countwalk.chains.spectrum import Spectrum
from countwalk.chains.stationary import Equilibrium
from countwalk.chains.structure import Transitions
from countwalk.chains.work import MAX_WORK, Budget
from countwalk.errors import InputError, InputNote, TargetNotReached

Paths = Callable[[Any, Any], Iterable[Hashable]] | Mapping[tuple[Any, Any], Iterable[Hashable]]

ROUNDING = 1e-12  # how far a diagonal entry may be below 1/2, or a column's sum from 1
SENSITIVE = 1e-4  # eigenvalues that a nudge moves further than this come with a note
MAX_SIMULATED = 10**9  # states in all the walks of one call: 8 GB
_QUICK_CONGESTION_WORK = 10**9  # up to here the default paths are also used to raise the conductance's lower end


def total_variation(p: Any, q: Any) -> float:
    """The largest difference between two distributions on any event: half the sum of |p - q|."""
    p, q = arguments.distribution("p", p), arguments.distribution("q", q)
    if len(p) != len(q):
        raise InputError(f"p has {len(p):,} entries and q has {len(q):,}; list both over the same states")
    return float(np.abs(p - q).sum() / 2)


class Chain:
    """A Markov chain in which `P[i, j]` is the probability of a step from `states[i]` to `states[j]`.

    `P` is dense or sparse, and is copied. Arrays that are returned follow the order of `states`. A `start` is one of
    `states`, and None stands for the worst one. A question that has no answer for this chain raises `InputError`, and
    one that is past a cap raises `TargetNotReached`. A unit of `max_work` is about a nanosecond.

    >>> chain = Chain([[0.9, 0.1], [0.4, 0.6]], ["dry", "wet"])
    >>> chain.stationary().round(6).tolist(), round(chain.spectral_gap(), 6), chain.mixing_time(0.01)
    ([0.8, 0.2], 0.5, 7)
    """

    def __init__(self, P: Any, states: Iterable[Hashable] | None = None) -> None:
        self.matrix: Matrix = square_matrix(P)
        self.states: Sequence[Hashable] = arguments.state_labels(states, self.matrix.shape[0])
        make_stochastic(self.matrix, self.states)
        self._transitions = Transitions(self.matrix)
        self._equilibrium = Equilibrium(self._transitions)
        self._spectrum = Spectrum(self._equilibrium)

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        form = "sparse" if sparse.issparse(self.matrix) else "dense"
        return f"Chain({len(self):,} state{'s' * (len(self) > 1)}, {form})"

    def index(self, state: Hashable) -> int:
        """The position of a state in `states`."""
        try:
            return self._positions[state]
        except (KeyError, TypeError):
            raise InputError(f"{state!r} is not a state of the chain, whose first is {self.states[0]!r}") from None

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {state: position for position, state in enumerate(self.states)}

    def _named(self, positions: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(map(self.states.__getitem__, positions.tolist()))

    def _starts(self, start: Hashable) -> np.ndarray:
        return np.arange(len(self)) if start is None else np.array([self.index(start)])

    @cached_property
    def classes(self) -> tuple[tuple[Hashable, ...], ...]:
        """The largest sets of states that all reach each other, in the order of their first states."""
        return tuple(map(self._named, self._transitions.classes))

    @property
    def closed_classes(self) -> tuple[tuple[Hashable, ...], ...]:
        """The classes that are never left. All other states are transient."""
        return tuple(self.classes[number] for number in self._transitions.closed)

    @property
    def periods(self) -> tuple[int | None, ...]:
        """The gcd of the return times in each of `classes`, or None for a state that never returns."""
        return tuple(period or None for period in self._transitions.periods.tolist())

    @property
    def period(self) -> int | None:
        """The period of an irreducible chain, and None for any other."""
        return self.periods[0] if self.is_irreducible else None

    @property
    def is_irreducible(self) -> bool:
        """Whether every state reaches every other."""
        return self._transitions.is_irreducible

    @property
    def is_ergodic(self) -> bool:
        """Irreducible, with period 1."""
        return self.period == 1

    @property
    def is_lazy(self) -> bool:
        """Whether every P(x, x) is at least 1/2."""
        return bool(self.matrix.diagonal().min() >= 0.5 - ROUNDING)

    @property
    def is_doubly_stochastic(self) -> bool:
        """Whether the columns sum to 1 too."""
        return bool(np.abs(self.matrix.sum(axis=0) - 1).max() <= ROUNDING)

    @property
    def is_reversible(self) -> bool:
        """Whether some positive pi has pi(x) P(x, y) = pi(y) P(y, x) for all pairs, to a relative 1e-9."""
        transitions = self._transitions
        return transitions.inside.nnz == transitions.edges.nnz and self._equilibrium.balance is not None

    def stationary(self) -> np.ndarray:
        """The stationary distribution. It is refused unless it is unique, that is unless one class is closed."""
        return self._equilibrium.masses.values.copy()

    def stationary_distributions(self) -> list[dict[Hashable, float]]:
        """The stationary distribution on each of `closed_classes`. Every other one is a mixture of these."""
        laws = []
        for members in (self._transitions.classes[number] for number in self._transitions.closed):
            law = Equilibrium(self._transitions.restricted(members)).masses.values if len(members) > 1 else np.ones(1)
            laws.append(dict(zip(self._named(members), law.tolist(), strict=True)))
        return laws

    def lazy(self) -> "Chain":
        """The chain (I + P) / 2."""
        identity = sparse.eye_array(len(self)) if sparse.issparse(self.matrix) else np.eye(len(self))
        return Chain((self.matrix + identity) / 2, self.states)

    def time_reversal(self) -> "Chain":
        """The chain P*(x, y) = pi(y) P(y, x) / pi(x)."""
        if self.is_reversible:
            return self
        reverse = cuts.time_reversal(self._positive_equilibrium("the time reversal"))
        return Chain(reverse if sparse.issparse(self.matrix) else reverse.toarray(), self.states)

    def _positive_equilibrium(self, task: str) -> Equilibrium:
        if not self.is_irreducible:
            raise InputError(f"{task} needs an irreducible chain, and this has {len(self.classes):,} classes")
        return _resolved(self._equilibrium, task)

    def eigenvalues(self) -> np.ndarray:
        """All of them, by falling real part."""
        values = self._spectrum.eigenvalues
        if (moved := self._spectrum.sensitivity) > SENSITIVE:
            warnings.warn(
                f"some eigenvalues may be far off: a change near rounding moves them by {moved:.1g}; "
                "spectral_gap() checks its own digits",
                InputNote,
                stacklevel=2,
            )
        return values.copy()

    def spectral_gap(self, *, absolute: bool = False) -> float:
        """1 - lambda_2, by real part. With `absolute`, 1 - the largest modulus of an eigenvalue after the first."""
        return (self._spectrum.absolute_gap if absolute else self._spectrum.gap).value

    def distribution(self, steps: int, start: Hashable, *, max_work: float = MAX_WORK) -> np.ndarray:
        """The distribution after `steps` steps."""
        steps, budget = arguments.whole_number("steps", steps), arguments.budget("the distribution", max_work)
        return mixing.distribution(self._transitions.operator, steps, self.index(start), budget)

    def distance(self, steps: int, start: Hashable = None, *, max_work: float = MAX_WORK) -> float:
        """The total variation distance to stationarity after `steps` steps."""
        return float(self.distances([steps], start, max_work=max_work)[0])

    def distances(self, times: Iterable[int], start: Hashable = None, *, max_work: float = MAX_WORK) -> np.ndarray:
        """The distance to stationarity at each of these times, such as `range(50)`."""
        if not isinstance(times, Iterable):
            raise InputError(f"times must be several whole numbers, such as range(50), not {times!r}")
        times = [arguments.whole_number("a time", time) for time in times]
        pi, starts, rising = self.stationary(), self._starts(start), sorted({0, *times})
        budget = arguments.budget("the distance to stationarity", max_work)
        found = dict(zip(rising, mixing.distances(self._transitions.operator, pi, rising, starts, budget), strict=True))
        return np.array([found[time] for time in times])

    def mixing_time(self, eps: float = 0.25, start: Hashable = None, *, max_work: float = MAX_WORK) -> int:
        """The first time at which the distance to stationarity is at most eps."""
        eps, starts, transitions = arguments.tolerance(eps), self._starts(start), self._transitions
        if (period := transitions.periods[transitions.class_of[self._equilibrium.members[0]]]) > 1:
            raise InputError(f"the chain has period {period}, so it never converges; use the lazy chain")
        budget = arguments.budget(f"the mixing time from {'every' if start is None else 'this'} start", max_work)
        return mixing.mixing_time(transitions.operator, self.stationary(), eps, starts, budget)

    def conductance(self) -> Cut:
        """The least Q(A, not A) / pi(A) over 0 < pi(A) <= 1/2, or a bracket round it, with the best set found."""
        return self._conductance

    @cached_property
    def _conductance(self) -> Cut:
        if len(self._transitions.closed) > 1:  # nothing flows out of a closed class, whichever pi is taken
            return Cut(0.0, 0.0, min(self.closed_classes, key=len))
        members = self._equilibrium.members
        if len(members) == 1:
            raise InputError(f"all the stationary mass is on state {self.states[members[0]]!r}, so there is no cut")
        if not self.is_irreducible:
            return Chain(self._equilibrium.recurrent.transitions.matrix, self._named(members)).conductance()
        low, high, side = cuts.least_cut(_resolved(self._equilibrium, "the conductance"), self._spectrum)
        if low < high and routing.shortest_path_work(self._transitions.edges) <= _QUICK_CONGESTION_WORK:
            low = max(low, (1 - cuts.MARGIN) / (2 * self.congestion().value))
        return Cut(low, high, self._named(np.flatnonzero(side)))

    def edge_expansion(self) -> Cut:
        """The least number of edges out of A per state of A, over |A| <= n / 2, in the undirected transition graph."""
        if len(self) == 1:
            raise InputError("a chain with one state has no cut")
        moves = without_diagonal(self._transitions.edges)
        graph = as_sparse(moves + moves.T)
        graph = with_values(graph, np.ones(graph.nnz))
        # The walk that takes each edge with probability 1 / scale has a uniform pi, so its conductance is h / scale.
        degrees = graph.sum(axis=1)
        scale = 2.0 ** math.ceil(math.log2(degrees.max() + 1))
        cut = Chain((graph + sparse.diags_array(scale - degrees)) / scale, self.states).conductance()
        high = round(cut.high * scale * len(cut.states)) / len(cut.states)
        return Cut(high if cut.exact else cut.low * scale, high, cut.states)

    def congestion(self, paths: Paths | None = None, *, max_work: float = MAX_WORK) -> Congestion:
        """The largest ratio, over transitions, of the sum of pi(x) pi(y) over the paths through it to its flow.

        `paths(x, y)` or `paths[x, y]` lists the states from x to y, both included. By default it has the fewest steps.
        """
        if paths is None and "_shortest" in vars(self):
            return self._shortest
        logs, edges = self._positive_equilibrium("congestion").masses.logs, self._transitions.edges
        if len(self) == 1:
            raise InputError("a chain with one state has no paths")
        budget = arguments.budget("congestion", max_work)
        loads = routing.shortest_path_loads(edges, logs, budget) if paths is None else self._loads(paths, logs, budget)
        value, source, target = routing.most_congested(edges, logs, loads)
        found = Congestion(value, (self.states[source], self.states[target]))
        if paths is None:
            self._shortest: Congestion = found
        return found

    def _loads(self, paths: Paths, logs: np.ndarray, budget: Budget) -> np.ndarray:
        if not callable(paths) and not isinstance(paths, Mapping):
            raise InputError("paths must be a function of two states, or a dict by pair of states")

        def path(x: int, y: int) -> list[int]:
            ends = self.states[x], self.states[y]
            given = paths.get(ends) if isinstance(paths, Mapping) else paths(*ends)
            positions = [*map(self.index, given)] if isinstance(given, Iterable) else []
            if positions[:1] + positions[-1:] != [x, y]:
                raise InputError(f"the path from {ends[0]!r} to {ends[1]!r} is missing, or does not list both ends")
            return positions

        try:
            return routing.given_path_loads(self._transitions.edges, logs, path, budget)
        except routing.NoSuchStep as step:
            x, y, u, v = self._named(np.array(step.args))
            raise InputError(
                f"the path from {x!r} to {y!r} steps from {u!r} to {v!r}, which the chain cannot"
            ) from None

    def mixing_bounds(
        self, eps: float = 0.25, start: Hashable = None, *, paths: Paths | None = None, max_work: float = MAX_WORK
    ) -> MixingBounds:
        """The mixing time beside L / gap, 2 L / Phi^2 and 8 zeta^2 L, where L = ln(1 / pi(start)) + ln(1 / eps).

        All three need an ergodic, reversible chain. The last two need a lazy one; the first uses the absolute gap.
        """
        eps, starts, time, reason = arguments.tolerance(eps), self._starts(start), None, None
        arguments.budget("", max_work)
        try:
            time = self.mixing_time(eps, start, max_work=max_work)
        except (InputError, TargetNotReached) as failure:
            reason = str(failure)

        def log_mass() -> float:
            return float(_resolved(self._equilibrium, "the bound").masses.logs[starts].min())

        def gap_rate() -> float:
            return self._spectrum.absolute_gap.value - self._spectrum.absolute_gap.error

        def path_rate() -> float:
            return (1 / self.congestion(paths, max_work=max_work).value) ** 2 / 8

        unmet, unmet_if_lazy = self._unmet_condition(lazy=False), self._unmet_condition(lazy=True)
        return MixingBounds(
            eps,
            time,
            bounds.upper_bound("spectral", unmet, gap_rate, log_mass, eps),
            bounds.upper_bound("conductance", unmet_if_lazy, lambda: self.conductance().low ** 2 / 2, log_mass, eps),
            bounds.upper_bound("congestion", unmet_if_lazy, path_rate, log_mass, eps),
            reason,
            self._lower_bound(eps) if start is None and self.is_ergodic else None,
        )

    def _unmet_condition(self, lazy: bool) -> str | None:
        conditions = {
            "is not irreducible": self.is_irreducible,
            "is periodic": self.is_ergodic,
            "is not reversible": self.is_ergodic and self.is_reversible,
            "is not lazy": self.is_lazy or not lazy,
            "has one state": len(self) > 1 or not lazy,
        }
        return next((f"the chain {fault}" for fault, holds in conditions.items() if not holds), None)

    def _lower_bound(self, eps: float) -> int:
        lower = 0
        with suppress(InputError, TargetNotReached):
            lower = bounds.lower_bound_from_cut(self.conductance().high, eps)
        if self.is_reversible:
            with suppress(TargetNotReached):
                gap = self._spectrum.absolute_gap
                lower = max(lower, bounds.lower_bound_from_gap(gap.value + gap.error, eps))
        return lower

    def simulate(self, steps: int, start: Hashable, *, walks: int | None = None, rng: Any = None) -> np.ndarray:
        """The positions in `states` of a walk at the times 0 to `steps`, or a row of them for each of `walks`."""
        from countwalk.chains.simulation import simulate

        steps, count = (
            arguments.whole_number("steps", steps),
            arguments.whole_number("walks", 1 if walks is None else walks),
        )
        if count * (steps + 1) > MAX_SIMULATED:
            raise InputError(f"the walks would hold more than the limit of {MAX_SIMULATED:,} states; run them in parts")
        try:
            random = np.random.default_rng(rng)
        except (TypeError, ValueError):
            raise InputError(f"rng must be a whole number, at least 0, or a Generator, not {rng!r}") from None
        positions = simulate(self._transitions.edges, self.index(start), steps, count, random)
        return positions[0] if walks is None else positions


def _resolved(equilibrium: Equilibrium, task: str) -> Equilibrium:
    if not equilibrium.masses.resolved:
        raise TargetNotReached(f"{task} needs every stationary mass, and some are too small to resolve")
    return equilibrium
