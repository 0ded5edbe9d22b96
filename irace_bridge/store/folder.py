"""The results folder: its default name, and sole use of it."""

import hashlib
import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from irace_bridge.errors import UserError
from irace_bridge.store.database import FILE_NAME, Store

# What commands write beside the store, and so would overwrite.
_OUR_NAMES = (
    "irace", "irace.Rdata", "comparison.json", "summary.csv", "by_function.csv", "pairs.csv",
    "tunings.csv", "report.html", "figures", "tables",
)  # fmt: skip


def fingerprint(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def default_folder(title: str, settings: Mapping[str, Any]) -> Path:
    """The same settings get the same folder, and so resume; other settings get another."""
    words = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-")
    return Path("results") / f"{words}-{fingerprint(settings)}"


def folder_path(given: object) -> Path:
    """An unset shell variable gives an empty name, which `Path` would take for this folder."""
    if not isinstance(given, str | Path) or given == "":
        raise UserError(f"a folder is a path, such as results/first, not {reprlib.repr(given)}")
    return Path(given).expanduser()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"cannot make the folder {folder}: {error.strerror}; choose another --out"
        ) from error


@contextmanager
def claimed_store(folder: Path, settings: Mapping[str, Any]) -> Iterator[Store]:
    folder = folder.absolute()
    make_folder(folder)
    if not (folder / FILE_NAME).exists():
        for name in _OUR_NAMES:
            if (folder / name).exists():
                raise UserError(f"{folder / name} would be overwritten; choose another --out")
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"another process is working in {folder}; wait for it, or choose another --out"
        ) from None
    try:
        with closing(Store(folder)) as store:
            store.claim(settings)
            yield store
    finally:
        lock.release()
