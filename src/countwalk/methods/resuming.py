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
    identity = _identity(problem)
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
    job.first_budget = float(checkpoint.setting("budget", str(job.budget)))  # JSON has no infinity
    checkpoint.save()


def _identity(problem: Any) -> str:
    """A user's subclass may change what is counted, which the definition that it inherits would not show."""
    kind = type(problem)
    ours = kind.__module__.partition(".")[0] == "countwalk"
    inherited = "definition" not in vars(kind) and "definition" not in getattr(problem, "__dict__", ())
    if not hasattr(problem, "definition") or (inherited and not ours):
        raise InputError(
            f"a checkpoint could not tell one {kind.__name__} from another; "
            "give it a method definition() of its own that returns what determines it"
        )
    definition = problem.definition()
    try:
        return plain.digest((kind.__name__, definition))
    except TypeError as error:
        raise InputError(f"{kind.__name__}.definition(): {error}; use numbers, text, arrays and tuples") from None


def ladder(request: Request, checkpoint: Checkpoint) -> list[Request]:
    """The requests that were made of this checkpoint, in their order, and this one last if it is new.

    It joins at once. Whether a run gets as far as it depends on the weights, which must have no say in who answers.
    """
    targets = checkpoint.setting("eps", [])
    if request.eps not in targets:
        checkpoint.change("eps", targets := [*targets, float(request.eps)])
    return [replace(request, eps=eps) for eps in targets]
