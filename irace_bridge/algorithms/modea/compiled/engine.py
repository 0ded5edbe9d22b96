"""The kernel as an engine for one problem."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from irace_bridge.algorithms.modea.compiled.quasi import normal_points, rows_needed
from irace_bridge.algorithms.modea.compiled.state import HALTON, SOBOL, State, Worker
from irace_bridge.algorithms.modea.compiled.worker import work_through
from irace_bridge.algorithms.native.curves import measure_code
from irace_bridge.algorithms.native.pointers import LANES
from irace_bridge.algorithms.native.threads import Fail, ThreadedEngine, Workspace
from irace_bridge.algorithms.native.vectors import least_dimension, padded
from irace_bridge.problems.base import Problem

_C_PREPARE = ctypes.CFUNCTYPE(
    None, ctypes.c_ssize_t, ctypes.POINTER(ctypes.c_double), ctypes.c_void_p
)


def _prepare(problem: Problem, fail: Fail, count: int, rows: Any, _: object) -> None:
    assert problem.prepare
    try:
        points = np.ctypeslib.as_array(rows, (count, padded(problem.dimension)))
        problem.prepare(points[:, : problem.dimension])
    except BaseException as error:
        fail(error)


class LaneWorkspace(Workspace):
    def __init__(self, problem: Problem, control: np.ndarray, fail: Fail) -> None:
        super().__init__(problem, control, fail)
        self._table_shape = problem.dimension, rows_needed(problem.dimension, problem.run_budget)
        self.worker = Worker.allocate(problem.dimension)
        self.states = [State.allocate(problem.dimension) for _ in range(LANES)]
        self.worker.states = [state.address for state in self.states]
        self.worker.eigen["n"] = problem.dimension
        self.worker.control = control.ctypes.data
        self._prepare = _C_PREPARE(partial(_prepare, problem, fail))
        for state in self.states:
            state.budget, state.normal_start = problem.run_budget, problem.normal_start
            state.measure = measure_code(problem.measure)
            state.table_rows, state.control = self._table_shape[1], control.ctypes.data
            state.has_walls = problem.has_walls
            if problem.start:
                state.has_start, state.start[: state.n] = True, problem.start
            if problem.prepare:
                state.prepare = ctypes.cast(self._prepare, ctypes.c_void_p).value
            if problem.bounds:
                state.has_bounds = True
                state.lower[: state.n], state.upper[: state.n] = problem.bounds
        self.tracer = self.states[0]
        self.best_point = self.tracer.best_point[: problem.dimension]
        self._tables: dict[int, np.ndarray] = {}

    def load_tables(self, samplers: set[float | None]) -> None:
        for sampler, field in (SOBOL, "sobol_points"), (HALTON, "halton_points"):
            if sampler in samplers and sampler not in self._tables:
                self._tables[sampler] = normal_points(sampler, *self._table_shape)
                for state in self.states:
                    setattr(state, field, self._tables[sampler].ctypes.data)


class CompiledEngine(ThreadedEngine[LaneWorkspace]):
    workspace = LaneWorkspace
    _kernel: Callable[..., None] | None = None

    def shares(
        self,
        workspaces: list[LaneWorkspace],
        candidates: Sequence[Any],
        rows: np.ndarray,
        runs: np.ndarray,
    ) -> list[Callable[[], None]]:
        settings = rows.ctypes.data + rows.strides[0] * np.arange(len(rows))
        samplers = {
            each.settings.get(name) for each in candidates for name in ("sampler", "then_sampler")
        }
        for workspace in workspaces:
            workspace.load_tables(samplers)
            workspace.worker.threads = len(workspaces)
        arguments = [(each.worker, settings, each.instances, runs) for each in workspaces]
        if self._kernel is None:
            width = padded(self.problem.dimension)
            what = f"the engine for {least_dimension(width)} to {width} dimensions"
            self._kernel = work_through.ready(what, *arguments[0])
        return [partial(self._kernel, *each) for each in arguments]
