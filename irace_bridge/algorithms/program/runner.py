"""One run of a target runner. Worker processes import this, so it needs neither R nor numpy."""

import errno
import itertools
import math
import os
import random
import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

lazy import psutil

from irace_bridge.algorithms.program.command import Command, Instance, r_text
from irace_bridge.algorithms.program.output import AttemptError, Printed, parse_output
from irace_bridge.errors import RunError

_SHOWN_OUTPUT = 4_000  # characters, from its end


@dataclass(frozen=True)
class Runner:
    command: Command
    instances: tuple[Instance, ...]
    exec_dir: str
    bound_max: float  # infinite if runs get no bound
    retries: int
    timeout: float | None  # for each attempt
    least_time: float
    needs_time: bool

    def __call__(self, candidate: Mapping[str, Any], place: int, seed: int, cap: float) -> Printed:
        bound = self.bound(cap)
        bound_text = r_text(bound) if bound < math.inf else ""
        run_id = next(_run_ids(os.getpid()))
        argv = self.command.argv(candidate, run_id, self.instances[place], seed, bound_text)
        for _ in range(self.retries):
            with suppress(RunError):
                return self._attempt(argv, bound)
        return self._attempt(argv, bound)

    def bound(self, cap: float) -> float:
        """The number that the runner reads."""
        return float(f"{min(cap, self.bound_max):.15g}") if self.bound_max < math.inf else math.inf

    def _attempt(self, argv: list[str], bound: float) -> Printed:
        output = ""
        try:
            with self._start(argv) as process:
                try:
                    output = _decoded(process.communicate(timeout=self.timeout)[0])
                except subprocess.TimeoutExpired as late:
                    _kill_tree(process.pid)
                    output = _decoded(late.output or b"")
                    cause = f"ran past targetRunnerTimeout ({self.timeout:g} s)"
                    raise AttemptError(cause) from None
            if (status := process.returncode) < 0:
                raise AttemptError(f"was ended by signal {-status} ({signal.strsignal(-status)})")
            if status:
                raise AttemptError(f"exited with status {status}")
            return parse_output(output, bound, self.least_time, self.needs_time)
        except AttemptError as error:
            shown = output if len(output) <= _SHOWN_OUTPUT else "..." + output[-_SHOWN_OUTPUT:]
            raise RunError(
                f"the target runner {error}\ncommand: {shlex.join(argv)}\n"
                f"folder: {self.exec_dir}\noutput:\n{shown.rstrip() or '(none)'}"
            ) from None

    def _start(self, argv: list[str]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                argv,
                cwd=self.exec_dir,
                env=os.environ | {"PWD": self.exec_dir},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            if error.errno == errno.ENOEXEC:  # a script with no #! line, which a shell reads itself
                return self._start(["/bin/sh", *argv])
            cause = f"could not start ({error})"
            if error.errno == errno.ENOENT and os.access(error.filename, os.F_OK):
                cause += "; its #! line names a missing program, or has a Windows line end"
            raise AttemptError(cause) from None


@cache
def _run_ids(process: int) -> Iterator[int]:
    """A new configurationID for each run, because runners name temporary files by it.

    Each process counts from a random place, low enough for the IDs to fit in 31 bits.
    """
    return itertools.count(random.SystemRandom().randrange(1, 2_000_000_000))


def _decoded(output: bytes) -> str:
    return output.decode(errors="replace")


def _kill_tree(pid: int) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        process.suspend()  # or it could start a child that the list misses
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.Error):
                each.kill()
