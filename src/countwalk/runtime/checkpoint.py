"""The outcomes of a run's batches, in an SQLite file. docs/scaling.md gives the format.

A seed fixes every decision, so a resumed run asks for the same batches in the same order. Those that are stored are
handed back, and the rest are drawn from the streams that they would have had. No batch is dropped for having been
slow, and the answer is that of a run that was never stopped.
"""

import json
import os
import sqlite3
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import BadZipFile

from countwalk.errors import InputError, InputNote
from countwalk.runtime import plain

APPLICATION = int.from_bytes(b"cwlk")
FORMAT = 1
SAVE_SECONDS = 0.5  # a save waits for the disk
TABLES = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE outcomes (key TEXT PRIMARY KEY, data BLOB NOT NULL)",
)


class Checkpoint:
    """Holds the file's lock until it is closed. Each save is one transaction, so a kill leaves the last one whole."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = os.fspath(path)
        self.replaying = True  # until a batch has to be drawn
        self._trail, self._saved, self._failed = "", time.monotonic(), False
        if os.path.isfile(path) and os.path.getsize(path) == 1:  # SQLite would take it for empty, and overwrite it
            raise InputError(f"{self.path}: {_CAUSES['SQLITE_NOTADB']}")
        with self._reported():
            self._database = sqlite3.connect(os.path.abspath(self.path), timeout=0, check_same_thread=False)
        try:
            self._open()
        except BaseException:
            self._database.close()
            raise

    def _open(self) -> None:
        self._execute("PRAGMA locking_mode = EXCLUSIVE")
        self._execute("BEGIN EXCLUSIVE")
        application, version = (self._execute(f"PRAGMA {name}")[0] for name in ("application_id", "user_version"))
        if application == 0 and self._execute("SELECT 1 FROM sqlite_master") is None:
            for statement in (f"PRAGMA application_id = {APPLICATION}", f"PRAGMA user_version = {FORMAT}", *TABLES):
                self._execute(statement)
            self._execute("COMMIT")
        elif application != APPLICATION:
            raise InputError(f"{self.path}: {_CAUSES['SQLITE_NOTADB']}")
        elif version != FORMAT:
            raise InputError(f"{self.path}: has format {version}, and this countwalk reads {FORMAT}; upgrade countwalk")

    def setting(self, name: str, default: Any) -> Any:
        """The stored value. If there is none, `default` becomes it."""
        self._execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", name, json.dumps(default))
        with self._reported():
            return json.loads(self._execute("SELECT value FROM settings WHERE name = ?", name)[0])

    def change(self, name: str, value: Any) -> None:
        with self._writing():
            self._database.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def key(self, *description: Any) -> str:
        """Of the run's next batch. It covers all the batches before it, so a run that takes another turn finds none."""
        with _plainly():
            return plain.digest((self._trail, description))[:32]

    def turn(self, *description: Any) -> None:
        """Make all later keys depend on this too."""
        self._trail = self.key(*description)

    def replay(self, key: str) -> Any:
        self._trail = key
        return self.read(key)

    def record(self, key: str, outcome: Any) -> Any:
        self._trail = key
        return self.write(key, outcome)

    def keep(self, name: str, make: Callable[[], Any]) -> Any:
        if self.holds(name):
            return self.read(name)
        made = self.write(name, make())
        self.save()
        return made

    def holds(self, key: str) -> bool:
        return self._execute("SELECT 1 FROM outcomes WHERE key = ?", key) is not None

    def read(self, key: str) -> Any:
        (data,) = self._execute("SELECT data FROM outcomes WHERE key = ?", key)
        with self._reported():
            return plain.loads(data)

    def write(self, key: str, outcome: Any) -> Any:
        self.replaying = False
        if not self._failed:
            with _plainly():
                data = plain.dumps(outcome)
            with self._writing():
                self._database.execute("REPLACE INTO outcomes VALUES (?, ?)", (key, data))
            self.save_if_due()
        return outcome

    def save_if_due(self) -> None:
        if time.monotonic() > self._saved + SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._database.in_transaction:
            with self._writing():
                self._database.commit()
            self._saved = time.monotonic()

    def close(self) -> None:
        try:
            self.save()
        finally:
            self._database.close()

    def _execute(self, statement: str, *values: Any) -> Any:
        with self._reported():
            return self._database.execute(statement, values).fetchone()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A full disk should not cost the run its answer. The file stays as it was last saved."""
        with self._reported():
            try:
                yield
            except (sqlite3.OperationalError, sqlite3.DataError) as error:
                self._database.rollback()
                if not self._failed:
                    self._failed = True
                    warnings.warn(f"{self.path}: {error}; the run goes on, but no more of it is kept", InputNote, 1)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, BadZipFile, ValueError, KeyError, EOFError) as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorname", "SQLITE_CORRUPT"), f"cannot be used: {error}")
            raise InputError(f"{self.path}: {cause}") from None


_CAUSES = {
    "SQLITE_BUSY": "another run is using this checkpoint; wait for it, or choose another name",
    "SQLITE_NOTADB": "not a countwalk checkpoint; choose another name",
    "SQLITE_CANTOPEN": "cannot be opened; name a file in a folder that exists and is writable",
    "SQLITE_CORRUPT": "the checkpoint is damaged; use a copy, or start a new one",
}


@contextmanager
def _plainly() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise InputError(f"a checkpoint cannot hold this problem's states: {error}; use arrays of numbers") from None
