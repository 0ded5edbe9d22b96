"""Tunings in processes of their own: R allows one to a process, and a crash then costs only one."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import cloudpickle

from irace_bridge.session import Session
from irace_bridge.tuning import Tuning


class Children:
    def __init__(self) -> None:
        self._running: list[subprocess.Popen[bytes]] = []
        self._stopped = False
        self._lock = threading.Lock()

    def carry_out(
        self,
        tunings: Sequence[Tuning],
        folder: Path,
        engine: str,
        jobs: int,
        on_progress: Callable[[int], object],
    ) -> int:
        """Returns the exit status. The results are in the folder's store."""
        request = pickle.dumps(sys.path) + cloudpickle.dumps((folder, engine, jobs, tunings))
        with self._lock:
            if self._stopped:
                return 130
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "irace_bridge.comparison.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C reaches it once, through `stop`
            )
            assert child.stdin is not None and child.stdout is not None
            self._running.append(child)
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(request)
                child.stdin.flush()
        with contextlib.suppress(BrokenPipeError), child:
            for line in child.stdout:
                on_progress(int(line))
        return child.returncode

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for child in self._running:
                assert child.stdin is not None
                with contextlib.suppress(BrokenPipeError):
                    child.stdin.close()


def _tasks(tunings: Sequence[Tuning]) -> list[list[Tuning]]:
    """The sequential methods go together, so that the second finds the first's enumeration."""
    tasks: dict[object, list[Tuning]] = {}
    for tuning in tunings:
        together = (
            (id(tuning.problem), tuning.seed) if "sequential" in tuning.tuner else tuning.name
        )
        tasks.setdefault(together, []).append(tuning)
    return list(tasks.values())


def carry_out_all(tunings: Sequence[Tuning], session: Session) -> None:
    """Finish what is unfinished, trying again what failed before. Failures are saved, not raised."""
    unfinished = [tuning for tuning in tunings if not tuning.record(session)]
    for tuning in unfinished:
        tuning.save_failure(session, None)
    tasks, children = _tasks(unfinished), Children()
    if not tasks:
        return
    jobs = max(1, session.workers // len(tasks))
    total = sum(tuning.budget.amount for tuning in unfinished)
    with (
        session.bar(f"{len(unfinished)} tunings", total, unfinished[0].budget.unit) as bar,
        ThreadPoolExecutor(session.workers) as threads,
    ):
        arguments = (session.saved.folder, session.engine, jobs, bar.update)
        try:
            futures = {threads.submit(children.carry_out, task, *arguments): task for task in tasks}
            for future in as_completed(futures):
                status = future.result()
                for tuning in futures[future]:
                    if not tuning.record(session) and not tuning.failure(session):
                        tuning.save_failure(session, f"its process ended with status {status}")
        finally:
            children.stop()
