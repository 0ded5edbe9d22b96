"""What a tuner is given, and what it gives back."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import ended
from irace_bridge.core.seeds import Purpose
from irace_bridge.core.space import Space
from irace_bridge.errors import RunError
from irace_bridge.execution.evaluator import BudgetSpent, Evaluator
from irace_bridge.execution.executor import Executor
from irace_bridge.tuners.records import TuningRecords

_THESIS_POINT, _LEAST_POINT = 25, 5  # runs of one candidate
_POINTS_WANTED = 20  # with costly runs, instances are left out to pay for this many candidates
_PILOT_RUNS = 4


def runs_per_point(algorithm: BaseAlgorithm, runs: int) -> int:
    """For tuners that give all candidates the same runs, out of so many in all."""
    instances, block = len(algorithm.labels), algorithm.block
    if algorithm.runs_are_cheap:
        return instances * max(1, round(_THESIS_POINT / instances))
    rounds = 1 if algorithm.deterministic else max(1, round(_LEAST_POINT / instances))
    affordable = -(-max(_LEAST_POINT, runs // _POINTS_WANTED) // block) * block
    return instances * rounds if instances <= affordable else affordable


@dataclass(frozen=True)
class Choice:
    candidate: BaseCandidate
    runs: np.ndarray  # those on which the tuner rests its own estimate


@dataclass
class TuningContext:
    algorithm: BaseAlgorithm
    space: Space
    budget: Budget
    seed: int
    executor: Executor
    records: TuningRecords | None = None
    folder: Path = Path()  # for files of the tuner's own
    stage: str = ""
    earlier: BaseCandidate | None = None  # a first stage's result, around which to search
    given_starts: list[dict[str, Any]] | None = None  # in place of the algorithm's
    deadline: float = math.inf
    evaluators: list[Evaluator] = field(default_factory=list)  # in order of use
    _seeds_taken: int = 0

    @contextmanager
    def evaluator(
        self, budget: Budget | None = None, stage: str = "", shared: Mapping[str, Any] | None = None
    ) -> Iterator[Evaluator]:
        """For one stage, by default with all that is left. A `shared` key shares its runs."""
        own = self.records.ledger_key if self.records else {"purpose": "tuning"}
        key = shared or {**own, "stage": f"{self.stage} {stage}".strip()}
        with self.executor.evaluator(self.algorithm, key, budget or self.left) as evaluator:
            self.evaluators.append(evaluator)
            evaluator.deadline = self.deadline
            if self.records and evaluator.ledger:
                self.records.add_ledger(evaluator.ledger.id)
            yield evaluator

    @property
    def left(self) -> Budget:
        return self.budget.less(sum(evaluator.spent for evaluator in self.evaluators))

    @cached_property
    def starts(self) -> list[dict[str, Any]]:
        """Values to try first."""
        return self.given_starts or self.algorithm.starts(self.space, self.earlier)

    @property
    def centre(self) -> dict[str, Any]:
        """The values around which good ones are expected."""
        if self.earlier:
            return self.starts[len(self.starts) // 2]
        return self.algorithm.values_in(self.space, self.algorithm.default)

    @cached_property
    def run_effort(self) -> float:
        """What to plan for a run. Under a budget in seconds, a few runs are made to find out."""
        if self.budget.unit != "seconds":
            return self.algorithm.run_limit
        candidates = self.space.sample(np.random.default_rng(self.seed), _PILOT_RUNS)
        with self.evaluator(stage="pilot") as evaluator, suppress(BudgetSpent):
            instances = np.resize(self.instance_order, (_PILOT_RUNS, 1))
            evaluator.run_grid(candidates, self.new_seeds(_PILOT_RUNS, 1), instances)
        return evaluator.effort_spent / evaluator.runs_spent

    def planned_evaluator(self) -> AbstractContextManager[Evaluator]:
        """With what is left once `run_effort` is known."""
        _ = self.run_effort
        return self.evaluator()

    def runs_in(self, budget: Budget) -> int:
        return budget.runs_at(self.run_effort)

    @cached_property
    def instance_order(self) -> np.ndarray:
        """Any start of it is a fair sample, whatever the order in which the user listed them."""
        blocks = np.arange(len(self.algorithm.labels)).reshape(-1, self.algorithm.block)
        generator = np.random.default_rng(self.seed)
        return generator.permuted(generator.permutation(blocks), axis=1).ravel()

    @cached_property
    def runs_per_point(self) -> int:
        return runs_per_point(self.algorithm, self.runs_in(self.budget))

    def run_points(self, evaluator: Evaluator, candidates: Sequence[BaseCandidate]) -> np.ndarray:
        """A row of `runs_per_point` runs for each candidate, as far as the budget allows."""
        width = self.runs_per_point
        instances = self.instance_order[:width] if width < len(self.algorithm.labels) else None
        rows = evaluator.grid(len(candidates), self.new_seeds(len(candidates), width), instances)
        with suppress(BudgetSpent):
            evaluator.run(candidates, rows.reshape(-1))
        whole = int(np.cumprod(ended(rows).all(axis=1)).sum())
        if not whole and evaluator.runs_spent == ended(rows).sum():
            raise RunError("the budget ran out before one candidate had its runs; give more")
        return rows[:whole]

    def announce(self, leader: BaseCandidate) -> None:
        """Save the best answer so far, for whoever stops the tuning or looks in on it."""
        if self.records:
            self.records.save_leader(leader)

    def new_seeds(self, *shape: int) -> np.ndarray:
        count = int(np.prod(shape))
        self._seeds_taken += count
        first = self._seeds_taken - count
        return self.algorithm.seeds(Purpose.TUNING, self.seed, first, count).reshape(shape)
