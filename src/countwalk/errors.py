"""What countwalk raises and warns."""

from typing import Any


class InputError(ValueError):
    """The input cannot be used. The message names the cause and, for a file, the line."""


class InputNote(UserWarning):
    """The input was usable, but part of it was dropped or merged, or it will take long."""


class TargetNotReached(RuntimeError):
    """No answer of the requested quality was found within the cap on work.

    `partial` is a result whose bounds still hold, or None when there is nothing to keep.
    """

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the work. `partial` is the result so far, or None."""

    def __init__(self, partial: Any = None) -> None:
        super().__init__()
        self.partial = partial
