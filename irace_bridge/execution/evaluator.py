"""The one door to the engines. Whatever passes it is counted, saved and shown as progress."""

import math
import time
from collections.abc import Sequence

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm, Engine
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import FAILED, ended, new_runs
from irace_bridge.execution.engines import take_traces
from irace_bridge.execution.failures import check_default, last_error
from irace_bridge.execution.progress import Counter
from irace_bridge.execution.workers import Workers
from irace_bridge.notices import say
from irace_bridge.store.ledger import Ledger

CHUNK = 32_768  # runs handed to an engine at once
_TIME_MARGIN = 4  # runs of unknown length are started as if each took this many typical ones


class BudgetSpent(Exception):
    """The next run could take the evaluator past its budget, or its deadline has passed."""


class Evaluator:
    def __init__(
        self,
        algorithm: BaseAlgorithm,
        workers: Workers,
        budget: Budget,
        ledger: Ledger | None = None,
        on_progress: Counter = lambda cost: None,
    ) -> None:
        self.algorithm, self.budget, self.ledger = algorithm, budget, ledger
        self.enforces_budget = True
        self.deadline = math.inf  # on `time.monotonic`; it ends the budget early
        self.runs_spent, self.effort_spent = 0, 0.0
        self.positions_used = 0  # of its ledger; past a deadline, not all of them hold a run
        self._workers, self._on_progress = workers, on_progress
        self.default_works_on: set[int] = set()

    @property
    def spent(self) -> float:
        """In the budget's unit."""
        return self.runs_spent if self.budget.in_runs else self.effort_spent

    @property
    def left(self) -> float:
        return self.budget.amount - self.spent

    def run(self, candidates: Sequence[BaseCandidate], runs: np.ndarray) -> np.ndarray:
        """Fill in `runs`, made by `new_runs`. After `BudgetSpent`, only some are."""
        self.algorithm.check_candidates(candidates)
        self.algorithm.fit(runs)
        done = 0
        while done < len(runs):
            chunk = self._affordable(runs[done : done + CHUNK])
            try:
                self._run_chunk(candidates, chunk)
            finally:
                self.positions_used += len(chunk)
                self.count(chunk[ended(chunk)])
            self.algorithm.check_runs(chunk)
            done += len(chunk)
        return runs

    def grid(
        self, count: int, seeds: np.ndarray, instances: np.ndarray | None = None
    ) -> np.ndarray:
        """Pending runs, a row a candidate: one for each seed, by default on instances in turn."""
        if instances is None:
            instances = np.arange(seeds.shape[-1]) % len(self.algorithm.labels)
        runs = new_runs(np.arange(count)[:, None], instances, seeds, self.algorithm.run_limit)
        return runs.reshape(count, -1)

    def run_grid(
        self,
        candidates: Sequence[BaseCandidate],
        seeds: np.ndarray,
        instances: np.ndarray | None = None,
    ) -> np.ndarray:
        runs = self.grid(len(candidates), seeds, instances)
        self.run(candidates, runs.reshape(-1))
        return runs

    def _affordable(self, runs: np.ndarray) -> np.ndarray:
        """The first runs that fit in the budget. Evaluations are never overspent; time may be."""
        self.check_deadline()
        if not self.enforces_budget:
            return runs
        count = int(self.left)
        if self.budget.unit == "evaluations":
            count = int(np.searchsorted(runs["cap"].cumsum(), self.left, "right"))
        elif self.budget.unit == "seconds" and self.left > 0:
            typical = self.effort_spent / self.runs_spent if self.effort_spent else self.left
            count = max(1, int(self.left / typical / _TIME_MARGIN))
        if count <= 0:
            raise BudgetSpent
        return runs[:count]

    def _run_chunk(self, candidates: Sequence[BaseCandidate], runs: np.ndarray) -> None:
        replayed = self.replay(candidates, runs)

        def checkpoint(places: np.ndarray) -> None:
            if len(places):
                traces = take_traces(self.engine)
                if self.ledger:
                    self.ledger.save_traces(runs, traces)
                self.save(self.positions_used + places, candidates, runs[places])
            self.check_deadline()

        if not replayed.all():
            self.engine.execute(candidates, runs, checkpoint)
            self.look_into(runs[~replayed & (runs["status"] == FAILED)])

    # The steps of `run`, which a `RunQueue` takes in its own order.

    @property
    def engine(self) -> Engine:
        return self._workers.engine(self.algorithm)

    def check_deadline(self) -> None:
        if time.monotonic() > self.deadline:
            raise BudgetSpent

    def replay(self, candidates: Sequence[BaseCandidate], runs: np.ndarray) -> np.ndarray:
        """Fill in the runs that the ledger holds at its next positions, and say which they are."""
        if self.ledger:
            self.ledger.replay(self.positions_used, candidates, runs)
        replayed = ended(runs)
        if replayed.any():
            self._on_progress(self.budget.cost_of(runs[replayed]))
        return replayed

    def save(
        self, positions: np.ndarray, candidates: Sequence[BaseCandidate], runs: np.ndarray
    ) -> None:
        if self.ledger:
            self.ledger.save(positions, candidates, runs)
        self._on_progress(self.budget.cost_of(runs))

    def count(self, runs: np.ndarray) -> None:
        self.runs_spent += len(runs)
        self.effort_spent += float(runs["effort"].sum())

    def look_into(self, failed: np.ndarray) -> None:
        """Stop if the default fails on these runs' instances too."""
        if not len(failed):
            return
        error = last_error(self.algorithm, self._workers)
        for instance in sorted(set(failed["instance"].tolist()) - self.default_works_on):
            try:
                check_default(self.algorithm, self._workers, instance)
            except BaseException:
                if self.ledger:  # they would outlive the mending of the bug
                    self.ledger.forget_failures()
                raise
            self.default_works_on.add(instance)
        if not self._workers.has_told_of_failures:
            self._workers.has_told_of_failures = True
            cause = f" One ended with {type(error).__name__}: {error}" if error else ""
            say(f"Some runs fail; they are recorded, and the work goes on.{cause}")
