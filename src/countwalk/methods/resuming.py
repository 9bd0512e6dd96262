"""Ties a checkpoint to one problem and one request, and says which targets a resumed count passes through."""

import os
from contextlib import closing
from dataclasses import replace
from typing import Any

from countwalk.errors import InputError
from countwalk.methods.request import Request
from countwalk.runtime import plain
from countwalk.runtime.checkpoint import Checkpoint
from countwalk.runtime.job import Job


def resume(job: Job, path: Any, problem: Any, settings: dict[str, Any]) -> None:
    """Give the job a checkpoint. A new file takes the problem, settings and seed, and an old one must have them."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"checkpoint must be the name of a file, not {path!r}")
    if not hasattr(problem, "definition"):
        raise InputError(
            f"a checkpoint could not tell one {type(problem).__name__} from another; "
            "give the problem a method definition() that returns what determines it"
        )
    identity = plain.digest((type(problem).__name__, problem.definition()))
    checkpoint = job.checkpoint = job.resources.enter_context(closing(Checkpoint(path)))
    if checkpoint.setting("problem", identity) != identity:
        raise InputError(f"{checkpoint.path}: this checkpoint is of a different problem; choose another name")
    for name, value in settings.items():
        if (stored := checkpoint.setting(name, value)) != value:
            raise InputError(
                f"{checkpoint.path}: this checkpoint was made with {name} {stored}, not {value}; "
                "ask for the same, or choose another name"
            )
    job.reseed(checkpoint.setting("seed", job.seed))
    checkpoint.save()


def ladder(request: Request, checkpoint: Checkpoint) -> list[Request]:
    """The requests that were made of this checkpoint, in their order, and this one last if it is new."""
    targets = checkpoint.setting("eps", [])
    if request.eps not in targets:
        checkpoint.change("eps", targets := [*targets, float(request.eps)])
    return [replace(request, eps=eps) for eps in targets]
