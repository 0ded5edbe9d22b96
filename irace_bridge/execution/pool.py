"""Call a function in worker processes, with time limits, whatever the function does."""

import os
import resource
import select
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from irace_bridge.errors import RunError, UserError, whole_number
from irace_bridge.execution import process_tree
from irace_bridge.execution.messages import (
    Kind,
    Reply,
    Task,
    decode_reply,
    encode_task,
    receive,
    send,
)
from irace_bridge.execution.shipping import pack

__all__ = ["Pool", "Reply", "Task"]

MAX_JOBS = 1024
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SPARE_DESCRIPTORS = 1024  # what the caller may open beside our sockets
_LEAVING_SECONDS = 5.0  # for keepers to clean up, before they are killed
# Unlike `-m`, this finds the caller's own irace_bridge without changing the user's PYTHONPATH.
_START_KEEPER = (
    "import sys; sys.path.insert(0, sys.argv.pop()); import irace_bridge; del sys.path[0]; "
    "from irace_bridge.execution.keeper import main; main(*map(int, sys.argv[1:]))"
)


class Pool:
    """Up to `jobs` processes that call `function`, as it was when the pool was made.

    `what` names the function in errors. Each fresh worker first runs `warm_up`, so that imports
    and compilation are not timed.
    """

    def __init__(
        self, function: Callable[..., Any], jobs: int, what: str, warm_up: Task | None = None
    ) -> None:
        self.jobs = whole_number("jobs", jobs, 1, MAX_JOBS)
        self.what = what
        data = pack((function, warm_up and self._encode(warm_up)), what)
        # A nameless file: keepers read it side by side, and a killed caller leaves nothing.
        self._package = tempfile.TemporaryFile()  # noqa: SIM115
        self._folder = Path.cwd()
        self._environment = _ONE_THREAD | dict(os.environ)
        self._slots: set[_Slot] = set()
        self._idle: list[_Slot] = []
        self._finalizer = weakref.finalize(self, _close, self._slots, self._package, os.getpid())
        self._package.write(data)
        self._package.flush()

    def close(self) -> None:
        """End all processes of the pool, for good."""
        self._finalizer()

    def run(self, tasks: Iterable[Task]) -> Generator[tuple[int, Reply]]:
        """Yield each task's place and reply as it finishes. Closing this ends the running ones."""
        waiting = enumerate(tasks)
        return self.serve(lambda: next(waiting, None))

    def serve[Key](
        self, take: Callable[[], tuple[Key, Task] | None]
    ) -> Generator[tuple[Key, Reply]]:
        """Like `run`, for tasks that go on arriving. It ends when none runs and none waits."""
        running: dict[int, tuple[Key, _Slot]] = {}  # by descriptor
        poller = select.poll()

        def start_tasks() -> None:
            while len(running) < self.jobs and (entry := take()):
                key, message = entry[0], self._encode(entry[1])
                slot = self._free_slot()
                running[slot.channel.fileno()] = key, slot
                poller.register(slot.channel, select.POLLIN)
                slot.start(message)

        try:
            start_tasks()
            while running:
                for descriptor, _ in poller.poll():
                    key, slot = running[descriptor]
                    if reply := self._hear_from(slot):
                        poller.unregister(descriptor)
                        del running[descriptor]
                        self._idle.append(slot)
                        start_tasks()  # first, so that the slot works while the consumer does
                        yield key, reply
                        start_tasks()  # the consumer may have added some
        finally:
            self._discard([slot for _, slot in running.values()])

    def _encode(self, task: Task) -> bytes:
        try:
            return encode_task(task)
        except Exception as error:
            raise UserError(
                f"an argument of {self.what} cannot be sent to a worker process ({error}); "
                "pass plain data, and create that object inside the function"
            ) from error

    def _free_slot(self) -> _Slot:
        self._require_open()
        with suppress(IndexError):
            while (slot := self._idle.pop()).keeper.poll() is not None:
                self._discard([slot])
            return slot
        _allow_descriptors(len(self._slots) + _SPARE_DESCRIPTORS)
        try:
            slot = _Slot(self._package.fileno(), self._folder, self._environment)
        except OSError as error:
            raise RunError(f"cannot start a worker process for {self.what}: {error}") from error
        self._slots.add(slot)
        return slot

    def _hear_from(self, slot: _Slot) -> Reply | None:
        self._require_open()
        kind, body = receive(slot.channel)
        if kind is Kind.READY:
            slot.ready = True
            return None
        if kind is Kind.REPLY:
            return decode_reply(body)
        if kind is Kind.BROKEN:
            raise decode_reply(body).error or AssertionError
        self._require_open()
        self._discard([slot])
        death = f"the worker process {process_tree.describe_exit(slot.keeper.returncode)}"
        if not slot.ready:
            raise RunError(f"{death} while loading {self.what}")
        return Reply(None, time.monotonic() - slot.started, RunError(death))

    def _require_open(self) -> None:
        if not self._finalizer.alive:
            raise RunError(f"the worker processes for {self.what} have been closed")

    def _discard(self, slots: list[_Slot]) -> None:
        _end(slots)
        self._slots.difference_update(slots)


class _Slot:
    """The caller's side of one keeper."""

    def __init__(self, package: int, folder: Path, environment: dict[str, str]) -> None:
        self.ready = False
        self.started = 0.0
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.channel.setblocking(True)  # whatever socket.setdefaulttimeout says
            theirs.setblocking(True)
            arguments = theirs.fileno(), package, os.getpid(), Path(__file__).parents[2]
            self.keeper = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START_KEEPER, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # the caller's stdout may be JSON
                pass_fds=(theirs.fileno(), package),
                cwd=folder,
                env=environment,
                start_new_session=True,  # Ctrl-C reaches only the caller, which decides
            )

    def start(self, task: bytes) -> None:
        self.started = time.monotonic()
        send(self.channel, Kind.TASK, task)


def _end(slots: list[_Slot]) -> None:
    slots = [slot for slot in slots if slot.channel.fileno() >= 0]
    for slot in slots:
        with suppress(OSError):
            slot.channel.shutdown(socket.SHUT_RDWR)  # unlike close, felt even if a fork holds it
    deadline = time.monotonic() + _LEAVING_SECONDS
    for slot in slots:
        with suppress(subprocess.TimeoutExpired):
            slot.keeper.wait(max(deadline - time.monotonic(), 0))
        if slot.keeper.returncode != 0:
            process_tree.kill_session(slot.keeper.pid)
            slot.keeper.wait()
        slot.channel.close()


def _close(slots: set[_Slot], package: IO[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a fork of the caller runs finalizers too
        _end(list(slots))
        package.close()


def _allow_descriptors(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
