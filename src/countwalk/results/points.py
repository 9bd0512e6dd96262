"""Random points of a body."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from countwalk.errors import InputError
from countwalk.results.samples import Marginals, Samples, check_delta, steps
from countwalk.results.tallies import Moments


@dataclass(frozen=True, eq=False, repr=False)
class Points(Samples):
    """Points in the user's coordinates. Row i comes from chain i % `chains`; exact samples count as one chain."""

    chains: int = 1
    efficiency: np.ndarray | None = None  # each coordinate's effective samples per point; None for independent points
    rhats: np.ndarray | None = None

    @property
    def ess_by_coordinate(self) -> np.ndarray:
        return len(self) * (np.ones(self.held.shape[1]) if self.efficiency is None else self.efficiency)

    @property
    def rhat_by_coordinate(self) -> np.ndarray:
        """Split R-hat, which is near 1 when the chains agree."""
        return np.ones(self.held.shape[1]) if self.rhats is None else self.rhats

    @property
    def ess(self) -> float:
        """The smallest effective sample size of any coordinate."""
        return float(self.ess_by_coordinate.min(initial=len(self)))

    @property
    def rhat(self) -> float:
        """The largest split R-hat of any coordinate."""
        return float(self.rhat_by_coordinate.max(initial=1))

    def marginals(self, delta: float = 0.05) -> Marginals:
        """The mean of each coordinate, with Student's interval for its effective sample size."""
        from scipy.special import stdtrit

        check_delta(delta)
        if len(self) < 2:
            raise InputError("an error bar needs at least two samples")
        moments, effective = self.tally(), self.ess_by_coordinate
        mean, error = moments.mean, np.sqrt(moments.squares / (len(self) - 1) / effective)
        # Each end gets delta / 4. The other half of delta is a margin for skew, and for error in the effective size.
        reach = -stdtrit(np.maximum(effective - 1, 1), delta / 4) * error
        return Marginals(self.problem.labels, mean, error, mean - reach, mean + reach, delta)

    def new_tally(self) -> Moments:
        return Moments(self.held.shape[1])

    def __iter__(self) -> Iterator[list[float]]:
        for rows in steps(self.rows):
            yield from rows.tolist()

    def columns(self) -> dict[Any, np.ndarray]:
        """Each coordinate's values under its name, as `pandas.DataFrame` takes them."""
        return dict(zip(self.problem.labels, self.rows.T, strict=True))

    def to_arviz(self) -> Any:
        """ArviZ data with the variable `x` (chain, draw, coordinate), less a last draw that only some chains have."""
        import arviz_base

        chains = self.chains if len(self) >= self.chains else 1
        draws = self.rows[: len(self) - len(self) % chains].reshape(-1, chains, self.rows.shape[1]).swapaxes(0, 1)
        names = {"coordinate": [str(label) for label in self.problem.labels]}
        return arviz_base.from_dict({"posterior": {"x": draws}}, coords=names, dims={"x": ["coordinate"]})
