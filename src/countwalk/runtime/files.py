"""Writing a file so that a failure leaves an existing one as it was."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from countwalk.errors import InputError


def check_writable(path: Path, suffixes: tuple[str, ...], inputs: Iterable[str | os.PathLike | None]) -> None:
    """Refuse, before any work is done, an output that could not be written or that would replace an input."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name of the output must end in one of {', '.join(suffixes)}")
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be written; name a file in a folder that exists and is writable")
    if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
        raise InputError(f"{path}: cannot be replaced, as it is read-only or not a plain file; choose another name")
    if any(name and _same(path, name) for name in inputs):
        raise InputError(f"{path}: the output would replace an input or the checkpoint; choose another name")


def _same(first: Path, second: str | os.PathLike) -> bool:
    """A checkpoint may not exist yet."""
    if os.path.exists(first) and os.path.exists(second):
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


class Draft:
    """A hidden file beside a target, which can take the target's place in one step."""

    def __init__(self, name: Path) -> None:
        self._name, self.target = name, Path(os.path.realpath(name))
        self.path = self.target.with_name(f".countwalk-{os.urandom(8).hex()}.part")

    def create(self) -> None:
        """With the target's permissions from the start, so that a private file is never open to others."""
        self.path.touch(exist_ok=False)
        if self.target.exists():
            shutil.copymode(self.target, self.path)

    @contextmanager
    def named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self._name}: cannot be written: {error.strerror}") from None


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to. That file becomes `path` if the block succeeds, and is removed if not."""
    draft = Draft(path)
    try:
        with draft.named_errors():
            draft.create()
            yield draft.path
            draft.path.replace(draft.target)
    finally:
        draft.path.unlink(missing_ok=True)
