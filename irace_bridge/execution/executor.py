"""Where a command's runs are made and saved."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.execution.evaluator import Evaluator
from irace_bridge.execution.progress import Progress
from irace_bridge.execution.workers import Workers
from irace_bridge.store.database import Store
from irace_bridge.store.ledger import Ledger


@dataclass(frozen=True)
class Executor:
    """Hands out evaluators that share its workers, its store and its progress display."""

    workers: Workers = field(default_factory=Workers)
    progress: Progress = field(default_factory=Progress)
    store: Store | None = None

    @classmethod
    @contextmanager
    def started(
        cls, jobs: int | None = None, scheduler: Any = None, progress: bool = False
    ) -> Iterator[Executor]:
        with closing(Workers(jobs, scheduler)) as workers:
            yield cls(workers, Progress(progress))

    def require_store(self) -> Store:
        if self.store is None:
            raise TypeError("this needs an executor with a store")
        return self.store

    @contextmanager
    def evaluator(
        self, algorithm: BaseAlgorithm, key: Mapping[str, Any], budget: Budget
    ) -> Iterator[Evaluator]:
        """Whoever gives the same key for the same algorithm shares its runs."""
        ledger = Ledger(self.store, algorithm.settings, key) if self.store else None
        label = f"{algorithm.name} {key.get('tuner', key['purpose'])}"
        with self.progress.counting(label, budget.amount, budget.unit) as count:
            yield Evaluator(algorithm, self.workers, budget, ledger, count)
