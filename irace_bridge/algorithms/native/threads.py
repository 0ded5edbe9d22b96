"""Hands batches of runs to a compiled kernel, on threads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from irace_bridge.algorithms.minimizer import Trace
from irace_bridge.core.algorithm import Checkpoint
from irace_bridge.core.runs import ended, new_runs
from irace_bridge.problems.base import Problem

STOP = 1  # in `control`, after the place of the next run to take

_CHECKPOINT_SECONDS = 0.2
_INSTANCE = np.dtype([("objective", "i8"), ("context", "i8"), ("optimum", "f8"), ("target", "f8")])

Fail = Callable[[BaseException], None]


class Workspace:
    """What one thread works with. COCO's problems hold scratch space, so each has its own."""

    tracer: Any  # the struct that keeps a trace
    best_point: np.ndarray  # where it keeps the traced run's

    def __init__(self, problem: Problem, control: np.ndarray, fail: Fail) -> None:
        self._objectives = [instance.native(fail) for instance in problem.instances]
        self.instances = np.array(
            [
                (native.address, native.context, instance.optimum, instance.target)
                for native, instance in zip(self._objectives, problem.instances, strict=True)
            ],
            _INSTANCE,
        )


class ThreadedEngine[Own: Workspace](ABC):
    workspace: type[Own]

    def __init__(self, problem: Problem, jobs: int) -> None:
        self.problem = problem
        # A Python objective holds the GIL, and may keep state.
        self._jobs = jobs if all(instance.thread_safe for instance in problem.instances) else 1
        self._control = np.zeros(2, np.int64)
        self._errors: list[BaseException] = []
        self._workspaces: list[Own] = []
        self._threads = ThreadPoolExecutor(jobs, "irace-bridge")

    @abstractmethod
    def shares(
        self, workspaces: list[Own], candidates: Sequence[Any], rows: np.ndarray, runs: np.ndarray
    ) -> list[Callable[[], None]]:
        """A call of the kernel for each workspace. `rows` holds each candidate's `row`."""

    def execute(self, candidates: Sequence[Any], runs: np.ndarray, checkpoint: Checkpoint) -> None:
        rows = np.array([candidate.row for candidate in candidates])
        workspaces = self.ready_workspaces(min(self._jobs, len(runs)))
        calls = self.shares(workspaces, candidates, rows, runs)
        self._control[:] = 0
        self._errors.clear()
        shares, handed_over = [], ended(runs)

        def hand_over() -> None:
            (places,) = np.nonzero(ended(runs) & ~handed_over)
            handed_over[places] = True
            checkpoint(places)

        try:
            # This thread only waits, so that it is free to save runs and to notice Ctrl-C.
            for call in calls:
                shares.append(self._threads.submit(call))
            while wait(shares, _CHECKPOINT_SECONDS).not_done:
                hand_over()
        except BaseException:
            self._control[STOP] = 1
            self._threads.shutdown()  # the kernel reads `rows`, which must outlive it
            self._threads = ThreadPoolExecutor(self._jobs, "irace-bridge")
            raise
        finally:
            hand_over()
        for share in shares:
            share.result()
        if self._errors:
            raise self._errors[0]

    def close(self) -> None:
        self._threads.shutdown()

    def trace(self, candidate: Any, instance: int, seed: int) -> Trace:
        [workspace] = self.ready_workspaces(1)
        tracer, improvements = workspace.tracer, np.empty((self.problem.run_budget, 2))
        tracer.trace, tracer.tracing = improvements.ctypes.data, True
        workspace.best_point[:] = np.nan
        runs = new_runs(0, instance, seed, len(improvements))
        try:
            self.execute([candidate], runs, lambda places: None)
        finally:
            tracer.tracing = False
        kept = improvements[: tracer.trace_length].copy()
        return Trace(kept, workspace.best_point.copy(), runs[0])

    def ready_workspaces(self, count: int) -> list[Own]:
        while len(self._workspaces) < count:
            self._workspaces.append(self.workspace(self.problem, self._control, self._fail))
        return self._workspaces[:count]

    def _fail(self, error: BaseException) -> None:
        self._errors.append(error)
        self._control[STOP] = 1
