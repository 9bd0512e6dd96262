"""Eigenvalues and spectral gaps.

They are computed from D^(1/2) P D^(-1/2), with the stationary masses in D, because the eigenvalues of P itself can be
so sensitive that no digit survives. For a reversible chain that matrix is sqrt(P(x, y) P(y, x)), and symmetric.
A gap too small to tell from 1 - lambda is found as the largest eigenvalue of (I - P)^-1, by state reduction.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import ArpackError

from countwalk.chains import arnoldi, lanczos
from countwalk.chains.elimination import Elimination
from countwalk.chains.matrices import Matrix, as_dense, as_sparse, is_crowded, row_indices, with_values
from countwalk.chains.scaling import evened
from countwalk.chains.stationary import Equilibrium
from countwalk.chains.structure import Transitions
from countwalk.chains.tridiagonal import Tridiagonal, as_tridiagonal
from countwalk.chains.work import remembered
from countwalk.errors import TargetNotReached

MAX_SYMMETRIC_STATES, MAX_GENERAL_STATES = 8000, 4096  # all the eigenvalues take about half a minute
DIRECT_SYMMETRIC_STATES, DIRECT_GENERAL_STATES = 400, 1000  # up to here they are the quick way to the gap too
ROUNDING = 2e-14  # the absolute error of an eigenvalue of a symmetric matrix of norm 1
GOAL = 1e-7  # the relative error of a gap at which no other method is tried
WORST = 1e-2  # a gap with a larger relative error is refused
KRYLOV_WORK = 15 * 10**9
_STEP_WORK = 30_000  # the overhead of a Krylov step
_THIN = 25  # with depth^2 above this many times the states, the graph is like a path: slow to mix, and cheap to reduce
_INVERSE_STEPS = 300
_INVERSE_ROUNDING = 1e-11  # the relative error of a gap from the inverse
_LEAST_LOG_MASS = -500  # square roots of smaller masses, and the flows between them, would underflow
_FEW = 4  # the eigenvalues in a small cluster
_NEAREST = 12  # the eigenvalues asked of the inverse
_POWER = 15  # sparse products that cost about as much as the rest of a step of ARPACK


@dataclass(frozen=True)
class Gap:
    value: float
    error: float
    vector: Callable[[], np.ndarray] | None = None  # an eigenvector of the symmetric matrix

    @property
    def is_sharp(self) -> bool:
        return self.error <= GOAL * self.value


class Spectrum:
    def __init__(self, equilibrium: Equilibrium) -> None:
        self._equilibrium = equilibrium
        self._transitions = equilibrium.transitions
        self._size = equilibrium.transitions.size

    @cached_property
    def _is_symmetric(self) -> bool:
        return self._equilibrium.balance is not None

    @cached_property
    def _similar(self) -> Matrix:
        """A sparse matrix with the eigenvalues of P, and as near to symmetric as scaling makes it."""
        inside = self._transitions.inside
        if self._equilibrium.balance is not None:
            return self._equilibrium.balance.symmetric
        if len(self._transitions.closed) > 1:
            return inside
        rows, columns = row_indices(inside), inside.indices
        return with_values(inside, inside.data * np.exp((self._log_scales[rows] - self._log_scales[columns]) / 2))

    @cached_property
    def _log_scales(self) -> np.ndarray:
        """The logarithms of the masses, with a floor for those that are transient or unresolved."""
        masses = self._equilibrium.masses
        return np.maximum(masses.logs, masses.logs[masses.mantissa > 0].min() if masses.resolved else _LEAST_LOG_MASS)

    @cached_property
    def _roots(self) -> np.ndarray:
        """The unit eigenvector of `_similar` for the eigenvalue 1, on either side."""
        return np.sqrt(self._equilibrium.masses.values)

    @cached_property
    def eigenvalues(self) -> np.ndarray:
        limit = MAX_SYMMETRIC_STATES if self._is_symmetric else MAX_GENERAL_STATES
        if self._size > limit:
            raise TargetNotReached(f"all eigenvalues are found for up to {limit:,} states; use spectral_gap()")
        values = np.linalg.eigvalsh(as_dense(self._similar)) if self._is_symmetric else np.linalg.eigvals(self._evened)
        return np.sort(values)[::-1]

    @cached_property
    def _evened(self) -> np.ndarray:
        return evened(self._similar)

    @cached_property
    def _nudged_eigenvalues(self) -> np.ndarray:
        return np.sort(arnoldi.nudged_eigenvalues(self._evened, arnoldi.NUDGES[1]))[::-1]

    @cached_property
    def sensitivity(self) -> float:
        """How far the nudge moves some eigenvalue, at the least."""
        if self._is_symmetric:
            return 0.0
        return float(max(np.abs(self.eigenvalues - value).min() for value in self._nudged_eigenvalues))

    @remembered
    def gap(self) -> Gap:
        """1 - lambda_2, by real part."""
        if self._size == 1 or len(self._transitions.closed) > 1:
            return Gap(float(self._size == 1), 0)
        if not self._is_symmetric:
            return self._general_gap(absolute=False)
        if self._size > DIRECT_SYMMETRIC_STATES and self._path is not None:
            return _first_sharp([self._by_bisection, self._by_inverse])
        routes = [self._by_symmetric_matrix, self._by_inverse]
        if self._size > DIRECT_SYMMETRIC_STATES and self._is_thin:
            routes.reverse()
        return _first_sharp(routes)

    @remembered
    def absolute_gap(self) -> Gap:
        """1 - the largest modulus of an eigenvalue other than the first."""
        transitions = self._transitions
        if self._size == 1 or len(transitions.closed) > 1:
            return self.gap
        if transitions.periods[transitions.closed[0]] > 1:
            return Gap(0.0, 0)
        if not self._is_symmetric:
            return self._general_gap(absolute=True)
        if 2 * transitions.matrix.diagonal().min() >= self.gap.value:  # Gershgorin: lambda_n >= 2 min P(x, x) - 1
            return self.gap
        if (least := self._least_eigenvalue()) is not None and (bottom := Gap(1 + least, ROUNDING)).is_sharp:
            return min(self.gap, bottom, key=lambda gap: gap.value)
        # The chain that also flips a bit at each step has the eigenvalues of P and of -P.
        cover = sparse.block_array([[None, transitions.edges], [transitions.edges, None]])
        return Spectrum(Equilibrium(Transitions(as_sparse(cover)))).gap

    def _least_eigenvalue(self) -> float | None:
        """Of a reversible chain, where that is quickly found."""
        if self._size <= DIRECT_SYMMETRIC_STATES:
            return float(self.eigenvalues[-1])
        return None if self._path is None else self._path.eigenvalue(0)

    @cached_property
    def _path(self) -> Tridiagonal | None:
        return as_tridiagonal(self._similar) if self._is_symmetric and self._transitions.is_irreducible else None

    def _by_bisection(self) -> Gap:
        assert self._path is not None
        return Gap(1 - self._path.eigenvalue(self._size - 2), ROUNDING)

    @cached_property
    def _is_thin(self) -> bool:
        # A tree of depth d has log2(d) + 1 jumps.
        return 4 ** (len(self._transitions.forest.jumps) - 1) > _THIN * self._size

    @cached_property
    def _operator(self) -> Matrix:
        is_dense = isinstance(self._transitions.operator, np.ndarray) and is_crowded(self._similar.nnz, self._size)
        return as_dense(self._similar) if is_dense else self._similar

    def _krylov_steps(self, vectors: int, products: int = 1) -> int:
        """How many steps the cap on work allows, if each has this many products and passes over vectors."""
        work = KRYLOV_WORK
        if not self._is_symmetric and self._size <= MAX_GENERAL_STATES:  # about the cost of all the eigenvalues
            work = min(work, self._size**3)
        return int(work / (products * self._similar.nnz + vectors * self._size + _STEP_WORK))

    def _by_symmetric_matrix(self) -> Gap | None:
        size = self._size
        if size <= DIRECT_SYMMETRIC_STATES:
            return Gap(1 - float(self.eigenvalues[1]), ROUNDING, self._second_eigenvector)
        steps = min(self._krylov_steps(2), 20 * size)
        ritz = lanczos.largest(self._operator.dot, self._roots, lambda top: GOAL / 2 * (1 - top) + ROUNDING / 4, steps)
        return None if ritz is None else Gap(1 - ritz.value, ritz.residual + ROUNDING, ritz.vector)

    def _second_eigenvector(self) -> np.ndarray:
        deflated = as_dense(self._similar) - 2 * np.outer(self._roots, self._roots)
        return linalg.eigh(deflated)[1][:, -1]

    @cached_property
    def _elimination(self) -> Elimination:
        return Elimination(self._transitions.operator, int(self._equilibrium.masses.values.argmax()))

    def _by_inverse(self) -> Gap | None:
        heavy, solve = self._equilibrium.masses.logs >= _LEAST_LOG_MASS, self._elimination.solve
        roots, divisors = self._roots * heavy, np.where(heavy, self._roots, np.inf)
        ritz = lanczos.largest(lambda v: solve(v * roots) / divisors, roots, lambda top: GOAL / 2 * top, _INVERSE_STEPS)
        if not heavy.all():  # a slow mode among the light states would be missed, so only the vector is kept
            gap = self._by_general_inverse(absolute=False)
            return gap if gap is None or ritz is None else replace(gap, vector=ritz.vector)
        if ritz is None:
            return None
        return Gap(1 / ritz.value, (ritz.residual / ritz.value + _INVERSE_ROUNDING) / ritz.value, ritz.vector)

    def _by_general_inverse(self, absolute: bool) -> Gap | None:
        """The least gap among the eigenvalues nearest to 1, if no other eigenvalue can have a smaller one."""
        pi, solve = self._equilibrium.masses.values, self._elimination.solve
        if not np.isfinite(scale := solve(np.ones(self._size)).sum()):
            return None

        random = np.random.default_rng(0)

        def inverse(sources: np.ndarray) -> np.ndarray:
            masses = solve(sources - np.multiply.outer(pi, sources.sum(axis=0))) / scale
            return masses - np.multiply.outer(pi, masses.sum(axis=0))

        def estimate(nudge: float) -> float:
            if self._size <= 2 * arnoldi.BASIS:
                values = arnoldi.nudged_eigenvalues(inverse(np.eye(self._size)), nudge)
            else:
                operator = arnoldi.nudged(inverse, self._size, nudge)
                values = arnoldi.extreme(operator, self._size, "LM", _NEAREST, _INVERSE_STEPS, random)[0]
            resolved = np.abs(values) > GOAL * np.abs(values).max()
            shifts = 1 / scale / values[resolved]  # 1 - lambda
            gap = float(_gaps(shifts, absolute).min())
            reach = np.abs(shifts).max() if resolved.all() else np.abs(shifts).min() / GOAL
            return gap if gap <= self._least_gap_beyond(reach, absolute) else math.nan

        return _from_two(map(estimate, arnoldi.NUDGES), self._size, _INVERSE_ROUNDING)

    def _least_gap_beyond(self, reach: float, absolute: bool) -> float:
        """A floor under the gap of any eigenvalue that is at least `reach` from 1."""
        if self._is_symmetric:
            return math.inf
        # The eigenvalues lie in the disc through 1 whose centre is the least P(x, x) (Gershgorin), and in the wedge
        # at 1 whose sides lean pi / n from the vertical (Dmitriev and Dynkin).
        centre = self._transitions.matrix.diagonal().min()
        floor = max(reach**2 / (2 * max(1 - centre, ROUNDING)), reach * math.sin(math.pi / self._size))
        floor *= centre if absolute else 1  # in that disc 1 - |lambda| >= centre * (1 - Re(lambda))
        if self._size <= DIRECT_GENERAL_STATES:  # all eigenvalues are known, to rounding
            shifts = 1 - self.eigenvalues
            floor = max(
                floor, _gaps(shifts[np.abs(shifts) >= max(reach, ROUNDING)], absolute).min(initial=2) - ROUNDING
            )
        return floor

    def _by_general_matrix(self, absolute: bool) -> Gap | None:
        runs = self.eigenvalues, self._nudged_eigenvalues
        return _from_two((float(_gaps(1 - values[1:], absolute).min()) for values in runs), self._size)

    def _deflated(self, first: float) -> list[lanczos.Operator]:
        """The operator of each run, with the eigenvalue 1 moved to `first`."""

        def deflated(vector: np.ndarray) -> np.ndarray:
            return self._operator @ vector + (first - 1) * (self._roots @ vector) * self._roots

        return [arnoldi.nudged(deflated, self._size, nudge) for nudge in arnoldi.NUDGES]

    @cached_property
    def _dominant(self) -> list[tuple[float, bool]]:
        power, random = _POWER if sparse.issparse(self._operator) else 1, np.random.default_rng(0)
        steps = self._krylov_steps(arnoldi.BASIS, power)
        with suppress(ArpackError):
            return [arnoldi.dominant(operator, self._size, power, steps, random) for operator in self._deflated(0)]
        return []

    def _by_arnoldi(self, absolute: bool) -> Gap | None:
        if self._dominant and (absolute or all(is_positive for _, is_positive in self._dominant)):
            return _from_two((1 - modulus for modulus, _ in self._dominant), self._size)
        if absolute:
            return None
        steps, random = self._krylov_steps(arnoldi.BASIS), np.random.default_rng(0)
        runs = (arnoldi.extreme(each, self._size, "LR", arnoldi.EXTREME, steps, random) for each in self._deflated(-1))
        return _from_two((1 - float(values.real.max()) for values, _ in runs), self._size)

    def _general_gap(self, absolute: bool) -> Gap:
        if self._size <= DIRECT_GENERAL_STATES or "_nudged_eigenvalues" in vars(self):
            routes = [self._by_general_matrix, self._by_general_inverse]
        elif self._is_thin:
            routes = [self._by_general_inverse, self._by_arnoldi, self._by_general_matrix]
        else:
            routes = [self._by_arnoldi, self._by_general_inverse, self._by_general_matrix]
        gap = _first_sharp([partial(route, absolute) for route in routes])
        # A repeated eigenvalue of a matrix that is not symmetric can lose most of its digits. Those are not shown.
        return gap if gap.is_sharp else Gap(round(gap.value, -math.ceil(math.log10(gap.error))), gap.error)


def _first_sharp(routes: list[Callable[[], Gap | None]]) -> Gap:
    found = []
    for route in routes:
        with suppress(TargetNotReached, ArpackError):
            if (gap := route()) is not None:
                if gap.is_sharp:
                    return gap
                found.append(gap)
    if not found:
        raise TargetNotReached("the spectral gap did not converge within the cap on work")
    best = min(found, key=lambda gap: gap.error)
    if best.error > WORST * best.value:
        raise TargetNotReached(
            f"rounding hides the spectral gap, which came out as {best.value:.2g} +- {best.error:.1g}; "
            "use mixing_time() or conductance()"
        )
    return best


def _gaps(shifts: np.ndarray, absolute: bool) -> np.ndarray:
    """1 - Re(lambda) or 1 - |lambda|, from 1 - lambda and without losing a small one."""
    return (2 * shifts.real - np.abs(shifts) ** 2) / (1 + np.abs(1 - shifts)) if absolute else shifts.real


def _from_two(runs: Iterable[float], size: int, relative: float = 0) -> Gap | None:
    """From a plain and a nudged run.

    A cluster of m eigenvalues spreads as the m-th root of the nudge, so two runs that are both far off can differ by
    only 1 / m of their error. Unless they agree to the goal, the cluster is taken to hold every eigenvalue.
    """
    one, other = runs
    error = _FEW * abs(one - other)
    error *= max(1, size / _FEW) if error > GOAL * abs(one) else 1
    error += relative * abs(one) or ROUNDING
    return Gap(one, error) if math.isfinite(error) else None
