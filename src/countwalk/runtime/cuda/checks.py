"""The means to test a card: teams that must agree with one another, and a relay among a full team."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from countwalk.runtime.compiler import kernel
from countwalk.runtime.cuda.team import MAX_WAITING_COPIES, CudaTeam, card_threads
from countwalk.runtime.lanes import WORDS
from countwalk.runtime.stages import Stages, by_rank
from countwalk.runtime.streams import open_stream
from countwalk.runtime.teams import Team, barrier, member, own_places, site_at, stage_count
from countwalk.runtime.vectors import load, store

RELAY_ROUNDS = 3


class AlikeTeam(Team):
    """Its words all have one stream. A loop that runs until every lane is done then draws as much on either device."""

    def seeds(self, random: np.random.Generator) -> np.ndarray:
        return random.bit_generator.random_raw(4).repeat(self.words)


class AlikeCudaTeam(CudaTeam):
    """One member, which visits the sites in the CPU's order and draws what an `AlikeTeam` does."""

    seeds = AlikeTeam.seeds

    def staged(self, sites: int, stages: Callable[[], Stages], scratch: int = 0) -> Team:
        return AlikeCudaTeam(self.copies, stages=by_rank(np.arange(sites)))


class PairTeam(CudaTeam):
    """Two members wherever there are stages, each with one stream for all its words, so that copies must agree.

    One copy fits in a warp, and adds up on the host. Many put the members in different blocks, where they can race.
    """

    @classmethod
    def widest(cls) -> Self:
        return cls(min(MAX_WAITING_COPIES, card_threads() // (2 * WORDS)))

    @property
    def size(self) -> int:  # type: ignore[override]
        return min(2, self.stage_count)

    def seeds(self, random: np.random.Generator) -> np.ndarray:
        return random.bit_generator.random_raw(4 * self.size).repeat(self.words)

    def total(self, array: Any) -> np.ndarray:
        return self.fetch(array).sum(axis=0) if self.copies == 1 else super().total(array)


@kernel
def _relay(stages: Any, partners: np.ndarray, values: np.ndarray, seeds: np.ndarray, echoes: np.ndarray) -> None:
    stream = open_stream(seeds)
    for part in range(len(stream)):
        store(echoes, len(stream) * member() + part, stream[part])
    for _ in range(RELAY_ROUNDS):
        for stage in range(stage_count(stages)):
            for place in own_places(stages, stage):
                site = site_at(stages, stage, place)
                store(values, site, 3 * load(values, site) + load(values, partners[site]))
            barrier()


def relay_agrees() -> bool:
    """Whether, in the largest team, each thread has its own stream, sees the others' stores, and counts in a sum."""
    random, half = np.random.default_rng(0), 2 * card_threads() // WORDS
    team = CudaTeam(stages=by_rank(np.arange(2 * half) // half))
    partners = np.r_[half + random.permutation(half), random.permutation(half)]
    values, seeds = random.bit_generator.random_raw((2 * half, WORDS)), team.seeds(random)
    wanted, echoes = values.copy(), team.zeros((team.size, 4, WORDS), np.uint64)
    for sites in (slice(half), slice(half, None)) * RELAY_ROUNDS:
        wanted[sites] = 3 * wanted[sites] + wanted[partners[sites]]
    with team.holding(values) as held:
        team.run(_relay, team.stages, partners, held, seeds, echoes)
    seeds = seeds.reshape(-1, 4, WORDS)
    return all(
        map(np.array_equal, (values, team.fetch(echoes), team.total(echoes)), (wanted, seeds, seeds.sum(axis=0)))
    )
