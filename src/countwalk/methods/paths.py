"""ln Z and the mean size at the end of each segment, from the weights that forward anneals had there."""

import numpy as np

from countwalk.methods.runs import Run, Schedule
from countwalk.methods.walks import Sized, Walk
from countwalk.results.count import Path

IN_LOGS = 3  # the first rows of the sums are logarithms
MOST_LANES = 2048  # of a run; the sums over all of a GPU's would take longer than the run


def path_sums(run: Run, schedule: Schedule) -> np.ndarray | None:
    """A few sums over the lanes, for each segment. A lane's say is the length of its schedule, as in the count."""
    if run.sizes is None:
        return None
    logs, say = np.cumsum(run.steps[:, :MOST_LANES], axis=0), float(schedule.sweeps)
    sizes = run.sizes[:, :MOST_LANES]
    top, says = logs.max(axis=1), np.full(len(logs), say * logs.shape[1])
    weights = say * np.exp(logs - top[:, None])
    with np.errstate(divide="ignore"):  # every size may be 0
        moments = np.log([terms.sum(axis=1) for terms in (weights, weights * weights, weights * sizes)])
    log_normal = logs.mean(axis=1) + logs.var(axis=1) / 2
    return np.vstack(
        [moments + np.outer([1, 2, 1], top), says * sizes.var(axis=1), says * log_normal, says, say * says]
    )


def joined_sums(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    if first is None or second is None:
        return second if first is None else first
    return np.vstack([np.logaddexp(first[:IN_LOGS], second[:IN_LOGS]), first[IN_LOGS:] + second[IN_LOGS:]])


def path_of(walk: Walk, schedule: Schedule, sums: np.ndarray | None) -> Path | None:
    if sums is None or not isinstance(walk, Sized):
        return None
    ln_total, ln_squares, ln_sizes, size_variances, log_normal, says, squared_says = sums
    ln, inverse_ess = ln_total - np.log(says), np.exp(ln_squares - 2 * ln_total)
    variance = np.maximum(0, inverse_ess - squared_says / says**2)
    # Weights too spread to average fall short of ln Z by about as much as they do of a log-normal's mean.
    shortfall = np.maximum(0, log_normal / says - ln)
    columns = (
        walk.fugacities(schedule.levels[schedule.marks]),
        walk.ln_start + np.r_[0, ln],
        np.r_[0, np.sqrt(variance + shortfall**2)],
        np.r_[0, np.exp(ln_sizes - ln_total)],
        np.r_[0, np.sqrt(size_variances / says * inverse_ess)],
    )
    return Path(*(tuple(column.tolist()) for column in columns))
