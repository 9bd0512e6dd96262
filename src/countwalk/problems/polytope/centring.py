"""The analytic centre, which shows that the body is bounded and gives it coordinates of a fair scale."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import dtrsv

from countwalk.errors import InputError
from countwalk.problems.polytope.algebra import factored, lengths, triangle
from countwalk.problems.polytope.body import Body, ln_unit_ball
from countwalk.problems.polytope.lines import FEW_CELLS, Lines
from countwalk.problems.polytope.programs import Unresolved, opening
from countwalk.problems.polytope.scaling import NOISE
from countwalk.runtime.job import Job

DECREMENT = 0.1  # Newton's; any below 1 proves that the body is bounded
MAX_STEPS, DOUBT_STEPS = 400, 60  # after the second without a centre, a linear program looks for a way of escape
DOUBT_GROWTH = 1e30  # or once a slack has grown by this factor
QUICK_ERROR = 0.01  # relative, in the square of the decrement
LINE_STEPS = 60
SHOWN_ENTRIES = 12


class Unbounded(InputError):
    """The polytope contains a ray. `direction` is one along which it does, in the user's coordinates."""

    def __init__(self, body: Body, ray: np.ndarray, labels: Sequence[Hashable]) -> None:
        # Each variable has its own unit, so an entry far below the others need not be rounding.
        direction, noise = body.basis @ ray, NOISE * np.abs(body.basis).max(axis=1) * np.abs(ray).max()
        self.direction = direction = np.where(np.abs(direction) > noise, direction, 0.0) / np.abs(direction).max()
        moving = np.flatnonzero(self.direction).tolist()
        names = [f"x[{i}]" if isinstance(labels, range) else repr(labels[i]) for i in moving]
        terms = [f"{name}: {direction[i]:+.6g}" for name, i in zip(names[:SHOWN_ENTRIES], moving, strict=False)]
        more = f" and {len(moving) - SHOWN_ENTRIES:,} more" if len(moving) > SHOWN_ENTRIES else ""
        super().__init__(
            f"the polytope is unbounded: one can go on for ever in the direction ({', '.join(terms)}{more}); "
            "add a constraint or a bound that stops it"
        )

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


def centred(body: Body, labels: Sequence[Hashable], job: Job) -> Body:
    """The body about its analytic centre, where the poles have orthonormal columns. Raises `Unbounded`."""
    _refuse_lines(body, lengths(body.A.T), labels, job)
    # Rounding may leave the first point a hair outside a row, which is then moved out until the point is clear of it.
    allowance = np.where(body.b > 0, 0, -2 * body.b + NOISE * np.abs(body.b).min(where=body.b != 0, initial=1))
    z, first = np.zeros(body.dimension), body.b + allowance
    slacks, doubted, lines = first, False, Lines.of(body.A) if body.A.size > FEW_CELLS else None
    for step in range(MAX_STEPS):
        job.tick()
        if (slacks > 2 * allowance).all():
            slacks, allowance = slacks - allowance, 0 * allowance
        direction = None if lines is None else _quick_direction(body.A, lines, slacks, job)
        if direction is None:
            factor = triangle(body.A, 1 / slacks, job, with_ones=True)
            root, gradient = factor[:-1, :-1], factor[:-1, -1]
            if not root.diagonal().all():
                break
            if gradient @ gradient < DECREMENT**2:
                if allowance.any():
                    break
                return body.shifted(z)._replace(b=slacks).whitened(root, job)
            direction = -dtrsv(root, gradient)
        rates = body.A @ direction / slacks
        if not rates @ rates <= 2 * len(rates):  # the projection of a vector of ones, unless rounding has taken over
            break
        if rates.max() <= 0:
            raise Unbounded(body, direction, labels)
        if not doubted and (step == DOUBT_STEPS or rates.max() < NOISE or (slacks / first).max() > DOUBT_GROWTH):
            refuse_escape(body, labels, job)
            doubted = True
        length = _best_length(rates)
        z, slacks = z + length * direction, slacks * (1 - length * rates)
    raise Unresolved("no point was found well inside it")


def outer_radius(body: Body) -> float:
    """Of a ball that holds a centred body.

    For u = poles @ z <= 1, |z| = |u| <= 2 sum(u+) - sum(u) <= 2 m + e |z|, where e is the Newton decrement.
    """
    return 2 * len(body.b) / (1 - 2 * DECREMENT)  # with room for rounding


def ln_volume_bounds(body: Body) -> tuple[float, float]:
    """Those of the largest ball about the centre of a centred body, and of one that holds it."""
    ln_ball, radius = body.ln_unit + ln_unit_ball(body.dimension), 1 / (lengths(body.A) / body.b).max()
    return ln_ball + body.dimension * math.log(radius), ln_ball + body.dimension * math.log(outer_radius(body))


def _quick_direction(A: np.ndarray, lines: Lines, slacks: np.ndarray, job: Job) -> np.ndarray | None:
    """Newton's, from the normal equations. None if those have lost it, or if it is time to prove the centre by QR."""
    if (root := lines.root(slacks**-2, job)) is None:
        return None
    half = solve_triangular(root, (1 / slacks) @ A, trans="T", check_finite=False)
    direction = -solve_triangular(root, half, check_finite=False)
    rates, square = A @ direction / slacks, half @ half
    return direction if square > DECREMENT**2 and abs(rates @ rates - square) < QUICK_ERROR * square else None


def _best_length(rates: np.ndarray) -> float:
    """Near the t that maximises sum ln(1 - t rates), by bisection of its logarithm."""
    low, high = 1 / (1 + np.linalg.norm(rates)), 0.99 / rates.max()
    for _ in range(LINE_STEPS):
        if high < 1.02 * low:
            break
        middle = math.sqrt(low * high)
        low, high = (middle, high) if (rates / (1 - middle * rates)).sum() < 0 else (low, middle)
    return low


def _refuse_lines(body: Body, sizes: np.ndarray, labels: Sequence[Hashable], job: Job) -> None:
    """Each column is measured against its size."""
    sizes = np.where(sizes > 0, sizes, 1)
    root = triangle(body.A, np.ones(len(body.b)), job) / sizes
    if np.abs(root.diagonal()).min() < math.sqrt(NOISE):
        _, singular, directions = factored(job, np.linalg.svd, root)
        if singular[-1] <= NOISE / 10 * max(singular[0], 1):
            raise Unbounded(body, directions[-1] / sizes, labels)


def refuse_escape(body: Body, labels: Sequence[Hashable], job: Job) -> None:
    """Raise `Unbounded` if the body, not yet centred, holds a line or a ray to within rounding."""
    _refuse_lines(body, np.ones(body.dimension), labels, job)
    sizes = np.linalg.norm(body.A, axis=1)
    rows, root = factored(job, np.linalg.qr, body.A[sizes > NOISE] / sizes[sizes > NOISE, None])
    direction, opens, _ = opening(rows, len(rows), True, job)
    if opens.any():
        raise Unbounded(body, solve_triangular(root, direction), labels)
