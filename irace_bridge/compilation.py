"""How this package calls numba, and where compiled code is kept."""

import copy
import hashlib
import os
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from filelock import FileLock
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from platformdirs import user_cache_path

_SHARED_SOURCES = (
    "algorithms/modea/parameters.py",
    "algorithms/native/*.py",
    "core/runs.py",
    "problems/curves.py",
    "problems/base.py",
    "compilation.py",
)


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into an entry point, and so is optimised and assembled there.

    numba would do both for each step, with all the steps below it, which takes three times as long.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _StepCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        codegen = copy.copy(self.state.targetctx.codegen())
        codegen.set_env = lambda *_: None  # it writes into assembled code
        self.state.library = _StepLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


class _Step(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
        """numba would compile a step again for each constant that it is called with."""
        return super().get_call_template(tuple(map(numba.types.unliteral, arguments)), keywords)


def _step[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    # Division by zero gives inf or NaN, as it does in modea's numpy.
    shared = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    options = {"nopython": True, **options}
    return cast(Function, _Step(function, {}, shared | options, _StepCompiler))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a step into its callers."""
    return _step(function, forceinline=True)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a step that is large or seldom taken, and so is better called than inlined."""
    return _step(function)


@cache
def cache_folder(package: Path) -> Path:
    """A folder for this version of a package's source: numba notices a change to one file only."""
    digest = hashlib.sha256()
    shared = [file for name in _SHARED_SOURCES for file in sorted(Path(__file__).parent.glob(name))]
    for source in sorted(package.glob("*.py")) + shared:
        digest.update(source.read_bytes())
    root = Path(os.environ.get("IRACE_BRIDGE_CACHE") or user_cache_path("irace-bridge"))
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        print(
            f"Cannot write to {root}; set IRACE_BRIDGE_CACHE to keep compiled code.",
            file=sys.stderr,
        )
        return Path(tempfile.mkdtemp(prefix="irace-bridge-"))
    return folder


def _checksums(folder: Path) -> Iterator[tuple[Path, Path, bytes]]:
    """Each of numba's index and data files, the file for its checksum, and its checksum now."""
    for file in list(folder.glob("*.nb[ic]")):
        yield file, file.with_name(f"{file.name}.crc32"), b"%08x" % zlib.crc32(file.read_bytes())


def _discard_damaged(folder: Path) -> None:
    """numba would run damaged machine code, but it compiles again when a file is missing."""
    for file, record, checksum in _checksums(folder):
        if not record.exists() or record.read_bytes() != checksum:
            file.unlink()


def _record_checksums(folder: Path) -> None:
    for _, record, checksum in _checksums(folder):
        record.write_bytes(checksum)


class _Announcement(event.Listener):  # type: ignore[misc]
    def __init__(self, what: str) -> None:
        self.what = what

    def on_start(self, _: object) -> None:
        if self.what:
            print(f"Compiling {self.what}, once; this takes some seconds.", file=sys.stderr)
        self.what = ""

    def on_end(self, _: object) -> None:
        pass


class EntryPoint:
    """A function that Python calls: free of the GIL, and compiled once for all processes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = cache_folder(Path(function.__code__.co_filename).parent)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
        try:
            self._dispatcher = numba.njit(
                nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True
            )(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        self._lock = threading.Lock()

    def ready(self, what: str, *arguments: object) -> Callable[..., Any]:
        """The function for arguments like these, loaded or else compiled."""
        signature = tuple(map(numba.typeof, arguments))
        with self._lock:
            if signature not in self._dispatcher.overloads:
                # numba's index is not safe from two writers, and one compilation serves all.
                with (
                    FileLock(self._folder / "lock"),
                    event.install_listener("numba:compile", _Announcement(what)),
                ):
                    files = Path(self._dispatcher.stats.cache_path)
                    _discard_damaged(files)
                    self._dispatcher.compile(signature)
                    if self._dispatcher.stats.cache_misses:
                        _record_checksums(files)
        return cast(Callable[..., Any], self._dispatcher)

    def call(self, what: str, *arguments: object) -> Any:
        return self.ready(what, *arguments)(*arguments)
