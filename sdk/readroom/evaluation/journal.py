"""Keeps a run's outcomes on disk as they come, so that a killed run goes on where it stopped."""

import hashlib
import json
import sqlite3
from pathlib import Path

from readroom.core.errors import InputError
from readroom.evaluation.work import EvaluationJob, Outcome

FORMAT_VERSION = 1


class Journal:
    """Stores outcomes in SQLite, each under a key made from its job."""

    def __init__(self, path: Path, version: str) -> None:
        """Opens or makes the file. Only outcomes of the same `version` are used again; others are left as they are."""
        self._path, self._version = path, version
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._store = sqlite3.connect(path, timeout=60, isolation_level=None)
            if self._store.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer readroom. Upgrade, or give another --out.")
            self._store.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version = {FORMAT_VERSION};"
                "CREATE TABLE IF NOT EXISTS outcomes (job TEXT PRIMARY KEY, outcome TEXT)"
            )
        except (OSError, sqlite3.Error) as error:
            raise self._error(error) from None

    def name(self, job: EvaluationJob) -> str:
        """Returns a job's key. A file counts by its size and time, so that resuming does not read every clip again."""
        media = [
            hashlib.sha256(each).hexdigest()
            if isinstance(each, bytes)
            else (each.absolute(), each.stat().st_size, each.stat().st_mtime_ns)
            for each in job.media
        ]
        return hashlib.sha256(ascii((self._version, job.ask, job.condition, media)).encode()).hexdigest()[:32]

    def get(self, name: str) -> Outcome | None:
        found = self._store.execute("SELECT outcome FROM outcomes WHERE job = ?", (name,)).fetchone()
        return Outcome(**json.loads(found[0])) if found else None

    def put(self, name: str, outcome: Outcome) -> None:
        try:
            self._store.execute("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", (name, json.dumps(vars(outcome))))
        except sqlite3.Error as error:
            raise self._error(error) from None

    def close(self) -> None:
        self._store.close()

    def _error(self, error: Exception) -> InputError:
        return InputError(f"{self._path}: can't keep the run there ({error}); give another --out")
