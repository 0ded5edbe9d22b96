"""The kernel as an engine for one problem."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from irace_bridge.algorithms.adaptive.parameters import SCALE_OF_WIDTH, USUAL_BATCH
from irace_bridge.algorithms.adaptive.state import Search, sizes
from irace_bridge.algorithms.adaptive.worker import Worker, work_through
from irace_bridge.algorithms.native.curves import measure_code
from irace_bridge.algorithms.native.sized import Sized
from irace_bridge.algorithms.native.threads import Fail, ThreadedEngine, Workspace
from irace_bridge.problems.base import BOX, Problem


def new_search(lower: np.ndarray, upper: np.ndarray, scale: np.ndarray) -> Sized:
    own = sizes(len(lower))
    search = Sized(Search, own)
    search.struct.n, search.struct.most_offspring = own["n"], own["offspring"]
    search.struct.least_batch = USUAL_BATCH
    search.arrays["lower"][:], search.arrays["upper"][:] = lower, upper
    for name in "scale", "narrow_scale", "wide_scale":
        search.arrays[name][:] = scale
    return search


class SearchWorkspace(Workspace):
    def __init__(self, problem: Problem, control: np.ndarray, fail: Fail) -> None:
        super().__init__(problem, control, fail)
        n = problem.dimension
        lower, upper = np.array(problem.bounds or ([-BOX] * n, [BOX] * n))
        self.search = new_search(lower, upper, SCALE_OF_WIDTH * (upper - lower))
        self.search.arrays["is_boxed"][:] = True
        self._worker = Sized(Worker, {"n": n})
        self.tracer = self.worker = self._worker.struct
        self.best_point = self._worker.arrays["best_point"]
        self.worker.n, self.worker.control = n, control.ctypes.data
        self.worker.budget, self.worker.measure = problem.run_budget, measure_code(problem.measure)


class AdaptiveEngine(ThreadedEngine[SearchWorkspace]):
    workspace = SearchWorkspace

    def shares(
        self,
        workspaces: list[SearchWorkspace],
        candidates: Sequence[Any],
        rows: np.ndarray,
        runs: np.ndarray,
    ) -> list[Callable[[], None]]:
        arguments = [(e.worker, e.search.struct, rows, e.instances, runs) for e in workspaces]
        kernel = work_through.ready("the adaptive CMA-ES", *arguments[0])
        return [partial(kernel, *each) for each in arguments]
