"""The search for a phase that forward anneals never enter, by annealing backward from heavy states.

Backward from a typical point, the log weight is a little above ln Z. Backward from a phase of mass M that a forward
anneal enters with chance p, it is about ln(M / p): the weight that a forward anneal would have had on entering.
Each start is judged on its own, because in an average the light starts would hide a heavy one.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from countwalk.methods.rows import watched
from countwalk.methods.runs import Schedule, dwell, run_backward
from countwalk.methods.walks import Walk
from countwalk.runtime.job import Job

SUSPECTS = 8  # the starts that are run again, each in an eighth of the lanes
SETTLING_SHARE = 1 / 8  # of an anneal's sweeps, spent at the target so that a greedy set becomes typical of its phase


class Heaviest(NamedTuple):
    ln: float  # the mean log weight of the anneals back from the heaviest start
    error: float


def find_heaviest(walk: Walk, schedule: Schedule, job: Job, random: np.random.Generator) -> Heaviest:
    """Anneal back once from each of many heavy states, and then many times from each of the heaviest.

    Those are fresh anneals, since the luck that made a start a suspect would count against it.
    """
    starts = walk.heavy_states(random, job)
    dwell(walk, starts, math.ceil(SETTLING_SHARE * schedule.sweeps), job, random)
    take = partial(watched, job, starts.size, walk.take, starts)
    log_weights = run_backward(walk, schedule, take(np.arange(walk.lanes)), job, random)
    suspects = take(np.argsort(-log_weights)[np.arange(walk.lanes) % SUSPECTS])
    log_weights = run_backward(walk, schedule, suspects, job, random)
    worst = max((log_weights[start::SUSPECTS] for start in range(SUSPECTS)), key=np.mean)
    return Heaviest(float(worst.mean()), float(worst.std(ddof=1) / math.sqrt(len(worst))))
