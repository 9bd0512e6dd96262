"""A count, with its error bar."""

import math
import sys
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from countwalk.results.checks import Check, Guarantee

MAX_FLOAT_LN = math.log(sys.float_info.max)
UNKNOWN = "unknown"  # a partial result may have bounds and no estimate
_WIDE = Context(prec=15, Emax=MAX_EMAX, Emin=MIN_EMIN)


@dataclass(frozen=True, repr=False)
class Path:
    """Estimates at points along the anneal. Each site's fugacity there is `fugacity`, or its own if that is less.

    The errors are standard errors, and carry no guarantee.
    """

    fugacity: tuple[float, ...]
    ln: tuple[float, ...]
    ln_error: tuple[float, ...]
    mean_size: tuple[float, ...]
    mean_size_error: tuple[float, ...]

    def __repr__(self) -> str:
        return f"<Path of {len(self.ln)} points, fugacity 0 to {self.fugacity[-1]:g}>"


class Look(NamedTuple):
    """The interval as it stood at one moment."""

    seconds: float
    ln: float
    ln_low: float
    ln_high: float


@dataclass(frozen=True, repr=False)
class Result:
    """The count lies between exp(ln_low) and exp(ln_high), as far as `guarantee` promises."""

    ln: float  # the natural logarithm of the estimate; NaN in a partial result that has only bounds
    ln_low: float  # that of the interval's lower end
    ln_high: float  # that of its upper end
    value: int | Fraction | float | Decimal  # `int` or `Fraction` where exact; `Decimal` where a float would overflow
    eps: float  # as achieved: `ln` is within ln(1 + eps) of both ends
    delta: float  # the chance that the interval misses
    guarantee: Guarantee  # "exact", "proven", "empirical", or "none" in a partial result
    method: str  # the one that gave the answer
    seed: int  # which gives this result again
    seconds: float = field(compare=False)  # on the clock
    reached: bool  # whether the eps that was asked for was achieved
    checks: tuple[Check, ...] = ()  # that an empirical answer passed
    path: Path | None = None  # of an anneal over fugacity: estimates along the way
    stages: tuple[Any, ...] | None = None  # of a product estimator: a record for each ratio
    dimension: int | None = None  # of the affine hull in which a volume is measured
    history: tuple[Look, ...] = field(default=(), compare=False)  # the interval as it narrowed

    def __repr__(self) -> str:
        if self.guarantee == "exact":
            return f"<Result {short(self.value)}: exact, ln {self.ln:.6f}>"
        return (
            f"<Result {short(self.value)}: {self.guarantee}, ln {self.ln_interval()}, eps {self.eps:.3g}, "
            f"delta {self.delta:g}, by {self.method}, seed {self.seed}{'' if self.reached else ', target not reached'}>"
        )

    def ln_interval(self) -> str:
        """The estimate and its ends, rounded outward, with digits enough to show the width."""
        width = self.ln_high - self.ln_low
        digits = min(12, max(2, 2 - math.floor(math.log10(width)))) if 0 < width < math.inf else 6
        low, high = self.ln_low - 0.5 * 10.0**-digits, self.ln_high + 0.5 * 10.0**-digits
        estimate = UNKNOWN if math.isnan(self.ln) else f"{self.ln:.{digits}f}"
        return f"{estimate} in [{low:.{digits}f}, {high:.{digits}f}]"


def exponential(ln: float) -> float | Decimal:
    return _WIDE.exp(Decimal(ln)) if MAX_FLOAT_LN <= abs(ln) < math.inf else math.exp(ln)


def short(value: int | Fraction | float | Decimal) -> str:
    """All the digits of a modest integer, and scientific notation for anything else."""
    if isinstance(value, int | Fraction) and value != 0:
        if value.denominator == 1 and value < 10**24:
            return str(value)
        value = exponential(math.log(value.numerator) - math.log(value.denominator))
    return UNKNOWN if value != value else f"{value:.6e}" if value else "0"
