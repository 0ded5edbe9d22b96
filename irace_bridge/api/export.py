import tempfile
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from irace_bridge.analysis.exports import csv
from irace_bridge.analysis.log_results import locate, open_log
from irace_bridge.analysis.results import open_results
from irace_bridge.api.options import Subject, log_options, own_subject
from irace_bridge.errors import UserError, one_of
from irace_bridge.execution.executor import Executor
from irace_bridge.stock.log import IraceLog, read_log
from irace_bridge.stock.logged import may_run
from irace_bridge.stock.server import runs_folder
from irace_bridge.store.database import FILE_NAME, Store
from irace_bridge.store.folder import folder_path, make_folder, readable_store
from irace_bridge.store.history import count_runs_for

FORMATS = ("csv", "ioh", "coco")


def _stores_of(log: IraceLog, stack: ExitStack) -> list[Store]:
    """None, unless they hold the whole tuning. A recovered one may have begun at another log."""
    if not log.uses_batch_runner:
        return []
    logs = [*filter(None, log.scenario.get("recoveryFile", [])), str(log.path)]
    folders = dict.fromkeys(runs_folder(Path(each)).resolve() for each in logs)
    saved = (folder for folder in folders if (folder / FILE_NAME).exists())
    stores = [stack.enter_context(readable_store(folder)) for folder in saved]
    runs = sum(count_runs_for(store, "stock irace") for store in stores)
    return stores if runs >= len(log.experiments) else []


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def export(
    results: str | Path,
    format: str = "csv",
    *,
    out: str | Path | None = None,
    function: Subject = None,
    verify: bool = False,
    **options: Any,
) -> Path:
    """Write saved runs in a form that other tools read, and return their folder.

    >>> import irace_bridge
    >>> _ = irace_bridge.run(1, runs=10, out="sphere")
    >>> [file.name for file in export("sphere", "csv").iterdir()]
    ['runs.csv']

    Parameters
    ----------
    results
        A results folder, or a log of irace.
    format
        "csv" has every run. "ioh" and "coco" have the verification runs of each pick and the
        default, made again.
    out
        By default `export-FORMAT` in the results folder. Nothing is overwritten.
    function, verify, options
        For "ioh" and "coco", as for `report`.
    """
    one_of("format", format, FORMATS)
    path = locate(results)
    asked, log = log_options(path, function, options), read_log(path) if path.is_file() else None
    home = runs_folder(path) if log else path
    folder = home / f"export-{format}" if out is None else folder_path(out).absolute()
    with ExitStack() as stack:
        source: Any = log
        if format == "csv":
            stores = _stores_of(log, stack) if log else [stack.enter_context(readable_store(path))]
            source, write = (stores, csv.write_stores) if stores else (log, csv.write_log)
        else:
            if log and not may_run(log, asked, verify):
                raise UserError(
                    f"{format} needs runs of what the log names; allow them with --verify"
                )
            executor = stack.enter_context(Executor.started())
            given = own_subject(function, options)
            opened = open_log(log, executor, asked) if log else open_results(path, executor, given)
            source = stack.enter_context(opened)
            write = import_module(f"irace_bridge.analysis.exports.{format}").write
        if not folder.exists():
            stack.callback(_remove_if_empty, folder)
        make_folder(folder)
        # Written aside and then moved, so that a stopped export leaves nothing that looks whole.
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as aside:
            write(source, Path(aside))
            parts = list(Path(aside).iterdir())
            for part in parts:
                if (folder / part.name).exists():
                    raise UserError(
                        f"{folder / part.name} exists; remove it, or choose another --out"
                    )
            for part in parts:
                part.rename(folder / part.name)
    return folder
