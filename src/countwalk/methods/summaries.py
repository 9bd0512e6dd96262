"""What a batch of forward anneals hands back: a few kilobytes, however many anneals it made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from countwalk.methods.paths import joined_sums, path_sums
from countwalk.methods.runs import Schedule, run_forward
from countwalk.methods.walks import Walk
from countwalk.runtime.job import Job
from countwalk.stats.histogram import Histogram


class Summary(NamedTuple):
    weights: Histogram  # without the walk's `ln_start`
    sums: np.ndarray | None  # for the path


def forward_summary(walk: Walk, schedule: Schedule, runs: int, job: Job, random: np.random.Generator) -> Summary:
    sums = None

    def log_weights() -> Iterator[np.ndarray]:
        nonlocal sums
        for _ in range(runs):
            run = run_forward(walk, schedule, job, random)
            sums = joined_sums(sums, path_sums(run, schedule))
            yield run.log_weights

    return Summary(Histogram.gathered(log_weights()), sums)
