"""What the user asked for, checked. The command line imports this module for its help, so it imports nothing heavy."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from countwalk.errors import InputError


class Entry(NamedTuple):
    names: tuple[str, ...]
    module: str  # of `countwalk.methods`, imported when it is needed
    type: str  # its subclass of `Method`
    automatic: bool = True


# In the order that `auto` tries them, after the exact method.
INEXACT_METHODS = (
    Entry(("bounded",), "bounded", "Bounded"),
    Entry(("determinant",), "determinant", "Determinant"),
    Entry(("hit-and-run", "ball"), "chain_samples", "ChainSamples"),
    Entry(("importance",), "importance", "Importance"),
    Entry(("sandwich", "anneal"), "walked_counts", "WalkedCounts"),
    Entry(("sandwich", "anneal"), "walked_samples", "WalkedSamples"),
    Entry(("ganak", "approxmc", "unigen"), "solver", "Solver"),
    Entry(("product",), "product", "Product"),
    Entry(("naive",), "naive", "Naive", automatic=False),
    Entry(("textbook",), "textbook", "Textbook"),
)
METHODS = ("auto", "exact", *dict.fromkeys(name for entry in INEXACT_METHODS for name in entry.names))
DEVICES = ("auto", "cpu", "cuda")
MIN_EPS = 1e-7  # well above the rounding of sums of logarithms, and far below what any walk can afford
MIN_CHANCE = 1e-100


@dataclass(frozen=True)
class Request:
    method: str = "auto"
    proven: bool = False
    eps: float = 0.05
    delta: float = 0.05
    tv: float = 0.01

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        if self.proven and self.method == "anneal":
            raise InputError("the anneal method is empirical; for a proven answer use the method auto or sandwich")
        check_number("eps", self.eps, MIN_EPS, math.inf)
        check_number("delta", self.delta, MIN_CHANCE, 1)
        check_number("tv", self.tv, MIN_CHANCE, 1)

    @property
    def gap(self) -> float:
        """ln(1 + eps), with a hair to spare so that rounding cannot take eps past its target."""
        return math.log1p(self.eps) * (1 - 1e-4)


def check_number(name: str, number: Any, least: float, beyond: float) -> None:
    if isinstance(number, bool) or not isinstance(number, Real) or not least <= float(number) < beyond:
        below = "finite" if beyond == math.inf else f"below {beyond:g}"
        raise InputError(f"{name} must be a number that is at least {least:g} and {below}, not {number!r}")


def check_integer(name: str, number: Any, least: int, most: float) -> None:
    if isinstance(number, bool) or not isinstance(number, Integral) or not least <= int(number) <= most:
        limit = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number, {limit}, not {number!r}")
