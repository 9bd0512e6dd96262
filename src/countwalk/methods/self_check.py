"""Before a card is trusted with a kind of walk, its kernels are tried on a tiny one."""

import threading
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from countwalk.methods.walks import Coupled, Portable
from countwalk.runtime.cuda import CardFailed
from countwalk.runtime.job import Job

TOLERANCE = 1e-3  # for floats: the card fuses a product and a sum, and a few sweeps magnify that

_checking = threading.Lock()


def verify(kind: type[Portable]) -> None:
    """Raises `CardFailed` unless the card passes. Only a pass is remembered, since a card may be busy for a while."""
    with _checking:
        _pass(kind)


@cache
def _pass(kind: type[Portable]) -> None:
    if (fault := next(_faults(kind.specimen()), None)) is not None:
        raise CardFailed(f"the GPU failed its self-check: {fault}")


def _faults(specimen: Portable) -> Iterator[str]:
    from countwalk.runtime.cuda import checks

    expected = dict(trial(specimen, checks.AlikeTeam()))
    for name, found in trial(specimen, checks.AlikeCudaTeam()):
        if not agree(found, expected[name]):
            yield f"its {name} differ from the CPU's"
    if not checks.relay_agrees():
        yield "its threads do not work together"
    expected, wide = dict(trial(specimen, checks.PairTeam())), checks.PairTeam.widest()
    for name, found in trial(specimen, wide):  # sorted, since each kind of walk lays out its lanes in its own way
        if not agree(np.sort(found, axis=None), np.sort(expected[name], axis=None).repeat(wide.copies)):
            yield f"its {name} differ between a narrow team and a wide one"


def trial(specimen: Any, team: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Named outcomes of every kernel of a walk."""
    walk, random, job = specimen.placed(team), np.random.default_rng(0), Job()
    levels, heavy = walk.levels(np.array([0, 0.4, 1])), specimen.heavy_states(random, job)
    heavy = heavy.view(np.uint64).repeat(team.copies, axis=-1).view(heavy.dtype)  # each thread's word, copied
    for backward, state in ((False, walk.start(random)), (True, heavy.copy())):
        direction, log_weights = "backward" if backward else "forward", np.zeros(walk.lanes)
        walk.sweep(state, levels, backward, log_weights, random)
        yield f"{direction} states", walk.team.fetch(state)
        yield f"{direction} weights", log_weights
    for number, coupling in enumerate(walk.couplings() if isinstance(walk, Coupled) else (), 1):
        coupling.couple(bounds := coupling.enclose(), 1, random, job)
        yield f"bounds of coupling {number}", walk.team.fetch(bounds)
        yield f"gaps of coupling {number}", coupling.gaps(bounds)
        yield f"samples of coupling {number}", walk.team.fetch(coupling.meeting(bounds))
    if hasattr(walk, "draw"):
        yield "points", walk.draw(heavy, 2, 1, random, job)


def agree(found: np.ndarray, expected: np.ndarray) -> bool:
    if expected.dtype.kind == "f":
        return np.allclose(found, expected, TOLERANCE, TOLERANCE)
    return np.array_equal(found, expected)
