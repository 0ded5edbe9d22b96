"""The store's file: its format, its records, and what goes wrong with it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from irace_bridge.core.versions import package_versions
from irace_bridge.errors import RunError, UserError
from irace_bridge.store.schema import FORMAT, canonical, create_tables

FILE_NAME = "store.sqlite"
_PACKAGES = (
    "irace-bridge", "modea", "coco-experiment", "mipego", "numba", "numpy", "scipy", "scikit-learn",
)  # fmt: skip

_ABSORB = (
    "INSERT OR IGNORE INTO ledgers SELECT * FROM other.ledgers ORDER BY rowid",
    "INSERT OR IGNORE INTO candidates SELECT * FROM other.candidates",
    "INSERT OR REPLACE INTO runs SELECT * FROM other.runs",
    "INSERT OR REPLACE INTO records SELECT * FROM other.records",
)


class Store:
    def __init__(self, folder: Path, *, check: bool = True) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        with self._explained():
            self._connection = sqlite3.connect(self.path, timeout=60)
        try:
            self._file = self._file_now()
            self._prepare(check)
        except BaseException:
            self.close()
            raise

    @classmethod
    def existing(cls, folder: Path) -> Store:
        if not (folder / FILE_NAME).is_file():
            raise UserError(f"{folder} holds no {FILE_NAME}; give the --out folder of a command")
        return cls(folder)

    def _format(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def _prepare(self, check: bool) -> None:
        with self.transaction() as sql:
            if self._format() > FORMAT:
                raise UserError(
                    f"{self.path} has format {self._format()} and this irace-bridge reads up to "
                    f"{FORMAT}; upgrade irace-bridge"
                )
            if check and sql.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("database disk image is malformed")
            # A killed process loses nothing committed; a power cut may lose the last commits.
            sql.execute("PRAGMA synchronous = NORMAL")
            if self._format() == FORMAT:
                return
            sql.execute("PRAGMA journal_mode = WAL")
            sql.execute("BEGIN IMMEDIATE")  # so a store has its old format or the new one, whole
            if self._format() == 0:
                create_tables(sql)
            elif self._format() == 1:
                from irace_bridge.store.format1 import migrate

                migrate(sql)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise RunError(
                f"cannot use {self.path}: {error}; saved runs are kept, so mend that and run again"
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise UserError(
                f"{self.path} is damaged ({error}); restore it, or start again with another --out"
            ) from error

    def _file_now(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError, NotADirectoryError:
            return None

    def check_in_place(self) -> None:
        """SQLite goes on writing to a deleted file without a word."""
        if self._file_now() != self._file:
            raise RunError(f"{self.path} was deleted or moved while in use; run again")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.check_in_place()
        with self._explained(), self._connection:
            yield self._connection

    def record(self, kind: str, key: object = None) -> Any:
        """What was saved under this kind and key, or None."""
        with self.transaction() as sql:
            query = "SELECT json FROM records WHERE kind = ? AND key = ?"
            row = sql.execute(query, [kind, canonical(key)]).fetchone()
        return None if row is None else json.loads(row[0])

    def records(self, kind: str) -> list[Any]:
        """Oldest first."""
        with self.transaction() as sql:
            query = "SELECT json FROM records WHERE kind = ? ORDER BY rowid"
            return [json.loads(text) for (text,) in sql.execute(query, [kind])]

    def save_record(self, kind: str, key: object, value: object) -> None:
        with self.transaction() as sql:
            sql.execute(
                "INSERT INTO records VALUES (?, ?, ?) "
                "ON CONFLICT (kind, key) DO UPDATE SET json = excluded.json",
                [kind, canonical(key), json.dumps(value)],
            )

    def change_kind(self, kind: str, other: str, key: object, value: object) -> None:
        """Give a kind's records another kind, and save this one in their place: all or nothing."""
        with self.transaction() as sql:
            sql.execute("UPDATE OR REPLACE records SET kind = ? WHERE kind = ?", [other, kind])
            sql.execute(
                "INSERT INTO records VALUES (?, ?, ?)", [kind, canonical(key), json.dumps(value)]
            )

    def claim(self, settings: Mapping[str, Any]) -> None:
        """Tie a new store to these settings, or check that an old one has them."""
        wanted, saved = json.loads(json.dumps(settings)), self.record("settings")
        if saved is None:
            self.save_record("versions", None, package_versions(*_PACKAGES))
            self.save_record("settings", None, wanted)
        elif differences := _differences(saved, wanted):
            raise UserError(
                f"{self.folder} holds results for other settings ({'; '.join(differences)}); "
                "repeat those, or choose another --out"
            )

    def run_count(self) -> int:
        with self.transaction() as sql:
            return int(sql.execute("SELECT count(*) FROM runs").fetchone()[0])

    def absorb(self, other: Path) -> None:
        """Take in another store's runs and records, all or none."""
        with self.transaction() as sql:
            sql.execute("ATTACH ? AS other", [str(other)])
        try:
            with self.transaction() as sql:
                for statement in _ABSORB:
                    sql.execute(statement)
        finally:
            self._connection.execute("DETACH other")

    def close(self) -> None:
        self._connection.close()


def _differences(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    if saved.get("command") != wanted.get("command"):
        return [f"command: saved {saved.get('command')}, now {wanted.get('command')}"]
    differences = []
    for name in {**saved, **wanted}:
        old, new = saved.get(name), wanted.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            differences += _differences(old, new)
        elif old != new:
            old, new = ("unset" if value is None else value for value in (old, new))
            differences.append(f"{name}: saved {old}, now {new}")
    return differences
