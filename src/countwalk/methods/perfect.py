"""Perfect samples, by coupling from the past (Propp and Wilson).

Fix a sequence of independent random maps that keep the target, reaching back into the past. If the maps from some
time on send every point to the same one, that point is the one at which a chain started in equilibrium infinitely
long ago now stands, so it has exactly the target distribution.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from countwalk.methods.devices import is_on_gpu
from countwalk.methods.walks import Coupled, Coupling, Walk
from countwalk.runtime.job import SLICE_WORK, Job

FIRST_SWEEPS = 4
GROWTH = 1.25  # of the sweeps from one look at the bounds to the next
PATIENCE = 16  # sweeps before a slow start is held against a coupling
LN_CLOSED = -7.0  # about the mean gap at which the last lane of a batch meets
MARGIN = 1.15  # over the pilot's meeting time, since starting too late triples the cost of a batch


@dataclass(frozen=True)
class PerfectSampler:
    coupling: Coupling
    sweeps: int  # a guess at the meeting time, which affects only the cost

    @property
    def work(self) -> float:
        return self.sweeps * self.coupling.coupled_work

    def draw(self, job: Job, random: np.random.Generator) -> np.ndarray:
        """A state with an exact sample in every lane.

        There is no cap, and no lane is dropped: either would favour the samples that meet quickly.
        """
        coupling, seeds = self.coupling, []
        while True:
            seeds.append(random.bit_generator.random_raw(4))
            bounds = coupling.enclose()
            for age in reversed(range(len(seeds))):
                coupling.couple(bounds, self.sweeps << max(0, age - 1), np.random.default_rng(seeds[age]), job)
            if not coupling.gaps(bounds).any():
                return coupling.meeting(bounds)


def find_sampler(walk: Walk, work: float, job: Job) -> PerfectSampler | None:
    """A sampler whose batches cost at most about `work`, if the walk has one."""
    job.phase("coupling")
    couplings = iter(walk.couplings() if isinstance(walk, Coupled) else ())
    # Building a coupling takes the time of some hundred sweeps on the CPU, and has no job.
    call = job.caller(walk.sweep_work > SLICE_WORK / 10 or is_on_gpu(walk))
    while (coupling := call(next, couplings, None)) is not None:
        (sweeps,) = job.share("meeting time", partial(_meeting_time, coupling), [work / coupling.coupled_work], work)
        if sweeps is not None:
            return PerfectSampler(coupling, math.ceil(MARGIN * sweeps))
    return None


def _meeting_time(coupling: Coupling, most: float, job: Job, random: np.random.Generator) -> int | None:
    """The sweeps in which the bounds of one pilot batch all met, or None if they would not within `most`."""
    bounds, sweeps, looks = coupling.enclose(), 0, []
    while (more := max(FIRST_SWEEPS - sweeps, math.ceil(sweeps * (GROWTH - 1)))) <= most - sweeps:
        coupling.couple(bounds, more, random, job)
        sweeps += more
        gap = float(coupling.gaps(bounds).mean())
        if gap == 0:
            return sweeps
        looks.append((sweeps, math.log(gap)))
        if sweeps >= PATIENCE and gap > 1:  # give up when the rate over the latter half could not close the gap in time
            then, ln_then = max(look for look in looks if look[0] <= sweeps / 2)
            rate = (ln_then - math.log(gap)) / (sweeps - then)
            if math.log(gap) - LN_CLOSED > 4 * most * rate:
                return None
    return None
