"""The process that carries out some tunings for `processes`, and reports progress in lines."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import closing
from typing import TextIO

from irace_bridge.startup import prepare_process
lazy from irace_bridge.errors import RunError, UserError
lazy from irace_bridge.execution.executor import Executor
lazy from irace_bridge.execution.progress import Progress
lazy from irace_bridge.execution.shipping import unpack
lazy from irace_bridge.execution.workers import Workers
lazy from irace_bridge.store.database import Store
lazy from irace_bridge.tuners.search import carry_out


def _interrupt_when_parent_leaves() -> None:
    os.read(0, 1)  # returns at end-of-file, even after a kill -9 of the parent
    os.kill(os.getpid(), signal.SIGINT)


class _Reporter:
    def __init__(self, channel: TextIO) -> None:
        self._channel, self._unreported, self._due = channel, 0.0, 0.0

    def __call__(self, spent: float) -> None:
        self._unreported += spent
        if time.monotonic() > self._due:
            print(self._unreported, file=self._channel, flush=True)
            self._unreported, self._due = 0, time.monotonic() + 0.3


def main() -> None:
    prepare_process()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    channel = os.fdopen(os.dup(1), "w", closefd=False)
    os.dup2(2, 1)
    folder, jobs, packed = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_interrupt_when_parent_leaves, daemon=True).start()
    with closing(Store(folder, check=False)) as store, closing(Workers(jobs)) as workers:
        executor = Executor(workers, Progress(counter=_Reporter(channel)), store)
        for tuning in unpack(packed, install=True):
            try:
                carry_out(tuning, executor)
            except Exception as error:
                if not isinstance(error, UserError | RunError):
                    traceback.print_exc()
                tuning.records(store).save_failure(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt, BrokenPipeError:
        os._exit(130)
    os._exit(0)  # before the parent's leaving can be taken for an interruption
