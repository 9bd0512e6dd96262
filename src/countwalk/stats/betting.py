"""A lower confidence bound on the mean of a non-negative variable, with no assumption about its tail.

Take independent pairs (v, b) with v >= 0, 0 <= b <= 1 and E v = mu E b. For a candidate m, a gambler multiplies
their wealth by 1 + stake (v / m - b) at each pair. At m = mu that wealth is a non-negative martingale, so by Ville's
inequality it never reaches 1 / alpha, but with probability alpha. Wealth falls as m rises. So every m at which it
has reached 1 / alpha lies below mu, at all times at once: the caller may stop when it likes. A pair's law and stake
may depend on earlier pairs, never on the pair itself.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from countwalk.stats.histogram import Histogram

MAX_STAKE = 0.9  # below 1, so that one zero cannot ruin the gambler
# The wealth is shared between gamblers. The second wins if the tail is heavy, the bolder ones if the run is cut short.
STAKE_FACTORS = np.array([[1], [1 / 8], [4], [16], [128], [1024]])
LN_PURSES = np.log([0.85, 0.05, 0.07, 0.01, 0.01, 0.01])
MAX_USEFUL_VARIANCE = 8  # beyond it the variance comes from weights too rare to be seen


def tuned_stake(count: int, spread: float, alpha: float) -> float:
    """About the best stake for `count` values whose logarithms have variance `spread`. It is capped on use."""
    variance = math.expm1(min(spread, math.log1p(MAX_USEFUL_VARIANCE)))
    return math.sqrt(2 * math.log(1 / alpha) / max(count * variance, 1e-300))


class Bets(NamedTuple):
    """Pairs with one stake and one b. A histogram understates the wealth, whose logarithm is concave in each v."""

    values: Histogram
    stake: float
    baseline: float = 1.0


def ln_lower_bound(bets: Sequence[Bets], alpha: float) -> float:
    """ln of the largest m at which the wealth is seen to have reached 1 / alpha."""
    logs, counts = (np.concatenate([[], *(bet.values[column] for bet in bets)]) for column in (0, 1))
    if not len(logs):
        return -math.inf
    top, cells = float(logs.max()), [len(bet.values.logs) for bet in bets]
    shares = np.minimum(MAX_STAKE, STAKE_FACTORS * [bet.stake for bet in bets])
    ln_kept = np.log1p(-shares * [bet.baseline for bet in bets])
    ln_purses = LN_PURSES + ln_kept @ [bet.values.size - bet.values.alive for bet in bets]  # after the zeros
    ln_kept, ln_staked = ln_kept.repeat(cells, axis=1), np.log(shares).repeat(cells, axis=1) + (logs - top)

    def evidence(ln_m: float) -> tuple[float, float]:
        """ln(alpha x wealth), and minus its slope."""
        ln_factors = np.logaddexp(ln_kept, ln_staked - ln_m)
        ln_wealths = ln_purses + (ln_factors * counts).sum(axis=1)
        ln_wealth = np.logaddexp.reduce(ln_wealths)
        slopes = (np.exp(ln_staked - ln_m - ln_factors) * counts).sum(axis=1)
        return float(ln_wealth + math.log(alpha)), float(np.exp(ln_wealths - ln_wealth) @ slopes)

    # The evidence is convex in ln m, so Newton's method stays on the side where it is positive. It aims a little
    # above zero to allow for rounding, and only a point that has been checked is returned.
    margin, bound = 1e-6, -math.inf
    ln_m = math.log((counts * np.exp(logs - top)).sum() / sum(bet.values.size for bet in bets))
    for _ in range(100):
        surplus, slope = evidence(ln_m)
        if surplus >= margin / 2:
            bound = max(bound, top + ln_m)
            if surplus < 1e-2:
                break
        ln_m += (surplus - margin) / slope
    return bound
