"""A minimiser whose runs a compiled engine makes."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from irace_bridge.algorithms.dimensions import EachDimension
from irace_bridge.algorithms.minimizer import Minimizer, Trace
from irace_bridge.core.algorithm import Engine
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import Outcome, new_runs
from irace_bridge.problems.base import Problem
lazy from irace_bridge.algorithms.native.threads import ThreadedEngine


class CompiledMinimizer(Minimizer):
    def __init__(
        self, problems: Problem | Sequence[Problem], tested: Sequence[Problem] | None = None
    ) -> None:
        super().__init__(problems, tested)
        self._single: dict[int, ThreadedEngine[Any]] = {}  # by problem, for one run at a time

    @abstractmethod
    def engine_type(self) -> type[ThreadedEngine[Any]]:
        """Imported only now, as numba takes a while to load."""

    def _engine(self, problem: Problem, jobs: int) -> ThreadedEngine[Any]:
        problem.check_arrival()
        return self.engine_type()(problem, jobs)

    def __getstate__(self) -> dict[str, Any]:
        _ = self.signature  # so that the values which `check_arrival` compares with go along
        return {**vars(self), "_single": {}}

    def own_engine(self, jobs: int) -> Engine | None:
        engines = [self._engine(problem, jobs) for problem in self.problems]
        return engines[0] if len(engines) == 1 else EachDimension(engines, self.located)

    def job(self) -> Callable[..., Any]:
        return self._run_once

    def _run_once(self, candidate: BaseCandidate, instance: int, seed: int, cap: float) -> Outcome:
        part, place = self.located[instance]
        runs = new_runs(0, place, seed, cap)
        self._one_at_a_time(part).execute([candidate], runs, lambda places: None)
        return Outcome(*runs[["status", "cost", "effort"]][0].tolist())

    def _one_at_a_time(self, part: int) -> ThreadedEngine[Any]:
        if part not in self._single:
            self._single[part] = self._engine(self.problems[part], jobs=1)
        return self._single[part]

    def trace(self, candidate: BaseCandidate, instance: int, seed: int) -> Trace:
        part, place = self.located[instance]
        return self._one_at_a_time(part).trace(candidate, place, seed)
