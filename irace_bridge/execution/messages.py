"""What a pool, its keepers and their workers say to each other, over socket pairs."""

import math
import pickle
import socket
import struct
import traceback
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import cloudpickle

from irace_bridge.errors import RunError

_HEADER = struct.Struct("=BQ")  # the kind, and the length of the body


@dataclass(frozen=True)
class Task:
    arguments: tuple[Any, ...]
    seconds: float = math.inf


@dataclass(frozen=True)
class Reply:
    """How a call ended. One that timed out has neither a value nor an error."""

    value: Any
    seconds: float
    error: BaseException | None = None
    timed_out: bool = False


class Kind(IntEnum):
    TASK = 0
    READY = 1  # the keeper has unpacked the function
    BROKEN = 2  # it could not, and the body is a reply with the reason
    STARTED = 3  # the worker begins a call, and the body is its start and its deadline
    REPLY = 4
    LAST_REPLY = 5  # the worker is unfit for another task
    GONE = 6  # never sent: the other side has closed


class WorkerTraceback(Exception):
    """Holds a traceback as text, since its frames stay in the worker."""


def send(channel: socket.socket, kind: Kind, body: bytes = b"") -> None:
    with suppress(ConnectionError):  # the next `receive` reports it
        channel.sendall(_HEADER.pack(kind, len(body)) + body, socket.MSG_NOSIGNAL)


def receive(channel: socket.socket) -> tuple[Kind, bytes]:
    try:
        kind, length = _HEADER.unpack(_read(channel, _HEADER.size))
        return Kind(kind), _read(channel, length)
    except EOFError, ConnectionError:
        return Kind.GONE, b""


def _read(channel: socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        part = channel.recv(length - len(data), socket.MSG_WAITALL)
        if not part:
            raise EOFError
        data += part
    return data


def encode_task(task: Task) -> bytes:
    with suppress(Exception):
        data = pickle.dumps((task.arguments, task.seconds))
        if b"__main__" not in data:  # a worker has only part of the caller's __main__
            return data
    return bytes(cloudpickle.dumps((task.arguments, task.seconds)))


def encode_reply(reply: Reply) -> bytes:
    # The outcome is pickled apart, so that the rest arrives even if the outcome does not.
    summary, trace = "the returned value cannot leave the worker", ""
    if reply.error is not None:
        summary = "".join(traceback.format_exception_only(reply.error)).strip()
        if reply.error.__traceback__:
            trace = "".join(traceback.format_exception(reply.error)).rstrip()
    try:
        outcome = _dumps((reply.value, reply.error))
    except Exception as problem:
        outcome = _dumps((None, RunError(f"{summary} ({problem})")))
    return pickle.dumps((outcome, summary, trace, reply.seconds, reply.timed_out))


def decode_reply(body: bytes) -> Reply:
    outcome, summary, trace, seconds, timed_out = pickle.loads(body)
    try:
        value, error = pickle.loads(outcome)
    except Exception as problem:
        value, error = None, RunError(f"{summary} ({problem})")
    if trace:
        BaseException.__setattr__(
            error, "__cause__", WorkerTraceback(f"\n{trace}")
        )  # if frozen too
    return Reply(value, seconds, error, timed_out)


def _dumps(outcome: object) -> bytes:
    with suppress(Exception):
        return pickle.dumps(outcome)
    return bytes(cloudpickle.dumps(outcome))
