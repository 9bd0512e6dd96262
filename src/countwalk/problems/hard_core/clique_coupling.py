"""A coupling that resamples a whole clique of sites at once, and reaches graphs that single sites cannot.

The cliques must hold every site and every conflict. To resample one, empty it and then go through a list of random
proposals, each being a site, with a chance in proportion to its fugacity, or "none", in proportion to 1. The first
that is not blocked is taken. That is rejection sampling from the exact conditional law, and all chains share the list.

The bounds are a row for each site, *possible* if any chain may hold it, and then a row for each clique, *sure* if
every chain holds one of its sites. Knowing that a clique is taken without knowing by which site is what stops
doubt from spreading: for matchings it doubles the degree that can be reached.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from countwalk.problems.hard_core import tally
from countwalk.runtime import teams
from countwalk.runtime.compiler import helper, kernel
from countwalk.runtime.job import Job
from countwalk.runtime.stages import Stages, coloured
from countwalk.runtime.streams import coins, fair_bits, open_stream
from countwalk.runtime.vectors import any_set, load, spread, store

LAST_LANE = 7  # the slowest of 512 lanes needs about this many times the mean number of proposals
# Rows of the scratch space, for each site of the clique in hand.
PROPOSED, SURELY_BLOCKED, MAYBE_BLOCKED, MAYBE_TAKEN, FIRST, SCRATCH_ROWS = range(6)


class Cover(NamedTuple):
    """Clique c has `members[start[c]:start[c + 1]]`, and site s is in `homes[home_start[s]:home_start[s + 1]]`.

    A proposal names each member with chance 2^-digits, and "none" otherwise. It is then void with the chance, over
    2^64, in `void_member` or `void_none`, which brings the chances into the right proportion.
    """

    start: np.ndarray
    members: np.ndarray
    home_start: np.ndarray
    homes: np.ndarray
    digits: np.ndarray
    void_member: np.ndarray
    void_none: np.ndarray


@helper
def _span(start: np.ndarray, number: int) -> range:
    """The entries of one list. They are unsigned, so that no index is checked for being negative."""
    return range(uint64(start[uint64(number)]), uint64(start[uint64(number + 1)]))


@helper
def _any_possible(cover: Cover, bounds: np.ndarray, clique: int) -> Any:
    possible = spread(uint64(0))
    for entry in _span(cover.start, clique):
        possible |= load(bounds, cover.members[entry])
    return possible


@helper
def _empty(cover: Cover, bounds: np.ndarray, sites: int, members: np.ndarray, scratch: np.ndarray) -> None:
    """Take the members out of every chain, and note which of them are then blocked."""
    zero = spread(uint64(0))
    for site in members:
        for entry in _span(cover.home_start, site):
            flag = sites + cover.homes[entry]
            store(bounds, flag, load(bounds, flag) & ~load(bounds, site))
        store(bounds, site, zero)
    for option in range(len(members)):
        site, row, surely, maybe = members[option], SCRATCH_ROWS * option, zero, zero
        for entry in _span(cover.home_start, site):
            surely |= load(bounds, sites + cover.homes[entry])
            maybe |= _any_possible(cover, bounds, cover.homes[entry])
        store(scratch, row + SURELY_BLOCKED, surely)
        store(scratch, row + MAYBE_BLOCKED, maybe)
        store(scratch, row + MAYBE_TAKEN, zero)
        store(scratch, row + FIRST, zero)


@helper
def _propose(digits: int, options: int, scratch: np.ndarray, stream: Any) -> Any:
    """Each lane reads a number of `digits` bits, and names the option of that number, if there is one."""
    store(scratch, PROPOSED, ~spread(uint64(0)))
    named = 1
    for _ in range(digits):
        bit, stream = fair_bits(stream)
        for option in range(named):
            lanes_so_far = load(scratch, SCRATCH_ROWS * option + PROPOSED)
            store(scratch, SCRATCH_ROWS * option + PROPOSED, lanes_so_far & ~bit)
            if named + option < options:
                store(scratch, SCRATCH_ROWS * (named + option) + PROPOSED, lanes_so_far & bit)
        named = min(2 * named, options)
    return stream


@helper
def _choose(cover: Cover, clique: int, options: int, scratch: np.ndarray, stream: Any) -> Any:
    """Go through the proposals until every chain has taken one. Returns the lanes in which all took a site."""
    zero = spread(uint64(0))
    some_waiting, all_waiting, all_took = ~zero, ~zero, zero
    while any_set(some_waiting):
        stream = _propose(cover.digits[clique], options, scratch, stream)
        named, open_to_some, open_to_all = zero, zero, zero
        for option in range(options):
            row = SCRATCH_ROWS * option
            proposed = load(scratch, row + PROPOSED)
            named |= proposed
            void, stream = coins(stream, cover.void_member[cover.start[clique] + option])
            proposed &= ~(void | load(scratch, row + SURELY_BLOCKED))
            store(scratch, row + MAYBE_TAKEN, load(scratch, row + MAYBE_TAKEN) | (proposed & some_waiting))
            store(scratch, row + FIRST, load(scratch, row + FIRST) | (proposed & all_waiting))
            open_to_some |= proposed
            open_to_all |= proposed & ~load(scratch, row + MAYBE_BLOCKED)
        void, stream = coins(stream, cover.void_none[clique])
        none = ~(named | void)
        all_took |= open_to_all & some_waiting
        some_waiting &= ~(open_to_all | none)
        all_waiting &= ~(open_to_some | none)
    return all_took


@helper
def _fill(cover: Cover, bounds: np.ndarray, sites: int, members: np.ndarray, scratch: np.ndarray) -> None:
    """Every chain takes the first proposal that is open to some, unless it is blocked there.

    So if only one clique could block that site, or none could, the clique is now surely taken, one way or the other.
    """
    for option in range(len(members)):
        site, once, twice = members[option], spread(uint64(0)), spread(uint64(0))
        for entry in _span(cover.home_start, site):
            blocks = _any_possible(cover, bounds, cover.homes[entry])
            once, twice = once | blocks, twice | (once & blocks)
        first = load(scratch, SCRATCH_ROWS * option + FIRST) & ~twice
        for entry in _span(cover.home_start, site):
            flag, blocks = sites + cover.homes[entry], _any_possible(cover, bounds, cover.homes[entry])
            store(bounds, flag, load(bounds, flag) | (first & (blocks | ~once)))
    for option in range(len(members)):
        store(bounds, members[option], load(scratch, SCRATCH_ROWS * option + MAYBE_TAKEN))


@kernel
def _resample(
    cover: Cover, stages: Any, bounds: np.ndarray, first: int, stop: int, scratches: np.ndarray, seeds: np.ndarray
) -> None:
    """Resample the cliques of stages `first` to `stop`, counting round and round."""
    stream, sites, scratch = open_stream(seeds), len(cover.home_start) - 1, scratches[teams.member()]
    for turn in range(first, stop):
        stage = turn % teams.stage_count(stages)
        for place in teams.own_places(stages, stage):
            clique: Any = np.int64(teams.site_at(stages, stage, place))
            members = cover.members[cover.start[clique] : cover.start[clique + 1]]
            # How far the list is read depends on the bounds. It has a stream of its own, so that later lists do not.
            a, stream = fair_bits(stream)
            b, stream = fair_bits(stream)
            c, stream = fair_bits(stream)
            d, stream = fair_bits(stream)
            if len(members):
                _empty(cover, bounds, sites, members, scratch)
                all_took = _choose(cover, clique, len(members), scratch, (a, b, c, d))
                _fill(cover, bounds, sites, members, scratch)
                store(bounds, sites + clique, all_took)
        teams.barrier()


@kernel
def _doubts(cover: Cover, bounds: np.ndarray, doubts: np.ndarray) -> None:
    """A clique is settled if it is surely taken and one site is possible, or if none is."""
    for clique in range(teams.member(), len(doubts), teams.members()):
        once, twice = spread(uint64(0)), spread(uint64(0))
        for entry in _span(cover.start, clique):
            possible = load(bounds, cover.members[entry])
            once, twice = once | possible, twice | (once & possible)
        store(doubts, clique, twice | (once ^ load(bounds, len(cover.home_start) - 1 + clique)))


class CliqueCoupling:
    """Implements `methods.walks.Coupling`. The first `state_rows` rows of met bounds are the walk's state."""

    def __init__(
        self,
        cliques: np.ndarray,
        sites: np.ndarray,
        count: int,
        fugacity: np.ndarray,
        state_rows: int,
        team: teams.Team = teams.CPU,
    ) -> None:
        """Site `sites[i]` is in clique `cliques[i]`, of `count`. Sites of fugacity 0 are left out."""
        cliques, sites = cliques[fugacity[sites] > 0], sites[fugacity[sites] > 0]
        sizes, memberships = np.bincount(cliques, minlength=count), np.bincount(sites, minlength=len(fugacity))
        by_clique, top = np.argsort(cliques, kind="stable"), np.where(sizes > 0, 0.0, 1.0)
        np.maximum.at(top, cliques, fugacity[sites])
        digits = np.ceil(np.log2(sizes + 1 / top))
        void_member = _void(fugacity[sites] / top[cliques])[by_clique]
        self._cover = Cover(
            np.r_[0, np.cumsum(sizes)],
            sites[by_clique].astype(np.int64),
            np.r_[0, np.cumsum(memberships)],
            cliques[np.argsort(sites, kind="stable")].astype(np.int64),
            digits.astype(np.int64),
            void_member,
            _void(1 / top / np.maximum(2**digits - sizes, 1 / top)),
        )
        self._held, self._state_rows = memberships > 0, state_rows
        self._scratch_rows = SCRATCH_ROWS * int(sizes.max(initial=1))
        self._team = team.staged(count, self._stages, self._scratch_rows)
        self._tables = self._team.keep(self._cover)
        proposals = LAST_LANE * 2**digits * top * (sizes > 0)
        proposal_work = 2 * digits + 2 * sizes + 12 + 25 * np.bincount(cliques[by_clique], void_member > 0, count)
        works = proposals * proposal_work + 1.5 * sizes * np.bincount(cliques, memberships[sites], count)
        self.coupled_work = self._team.work(float(works.sum() + 1000), works)

    def _stages(self) -> Stages:
        """A move touches only its members' homes, and their members. So two clash only if they share a home."""
        cover = self._cover
        counts = np.diff(cover.home_start)[cover.members]
        ends = np.r_[0, np.cumsum(counts)]
        entries = np.arange(ends[-1]) + (cover.home_start[cover.members] - ends[:-1]).repeat(counts)
        homes = ends[cover.start], cover.homes[entries]
        return coloured(homes, homes, len(cover.digits))

    def enclose(self) -> np.ndarray:
        rows = np.r_[self._held, np.zeros(len(self._cover.digits), bool)]
        return self._team.filled(rows, ~np.uint64(0), self._team.words)

    def couple(self, bounds: np.ndarray, sweeps: int, random: np.random.Generator, job: Job) -> None:
        team = self._team
        scratches = team.zeros((team.size, self._scratch_rows, team.words), np.uint64)
        for first, stop in job.slices(sweeps * team.stage_count, self.coupled_work / max(1, team.stage_count)):
            team.run(_resample, self._tables, team.stages, bounds, first, stop, scratches, team.seeds(random))

    def gaps(self, bounds: np.ndarray) -> np.ndarray:
        doubts = self._team.zeros((len(self._cover.digits), self._team.words), np.uint64)
        self._team.run(_doubts, self._tables, bounds, doubts)
        return tally.count_by_lane(doubts, self._team)

    def meeting(self, bounds: np.ndarray) -> np.ndarray:
        return self._team.pick(bounds, np.arange(self._state_rows))


def _void(kept: np.ndarray) -> np.ndarray:
    """The threshold of a coin that fails with chance `kept`. It is 0, which costs nothing, where `kept` is 1."""
    return np.where(kept < 1, -np.ldexp(np.clip(kept, 2.0**-64, 1 - 2.0**-53), 64).astype(np.uint64), np.uint64(0))
