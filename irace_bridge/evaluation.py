"""The one door to the engines. Whatever passes it is counted, saved and shown as progress."""

from collections.abc import Callable, Sequence

import numpy as np

from irace_bridge.engines import Engine
from irace_bridge.problems.base import Problem
from irace_bridge.runs import new_runs
from irace_bridge.space.candidate import Candidate
from irace_bridge.store.ledger import Ledger

CHUNK = 32_768  # runs handed to an engine at once


class BudgetSpent(Exception):
    """The next run could take the evaluator past its limit of evaluations."""


class Evaluator:
    def __init__(
        self,
        problem: Problem,
        engine: Engine,
        ledger: Ledger | None = None,
        on_progress: Callable[[np.ndarray], object] = lambda finished: None,
        evaluation_limit: int | None = None,
    ) -> None:
        self.problem = problem
        self.runs_spent = self.evaluations_spent = 0
        self._engine, self._ledger = engine, ledger
        self._on_progress, self._limit = on_progress, evaluation_limit

    def run(self, candidates: Sequence[Candidate], runs: np.ndarray) -> np.ndarray:
        """Fill in `runs`, made by `new_runs`. After `BudgetSpent`, the first ones are filled in."""
        np.minimum(runs["cap"], self.problem.run_budget, out=runs["cap"])
        done = 0
        while done < len(runs):
            chunk = self._affordable(runs[done : done + CHUNK])
            self._run_chunk(candidates, chunk)
            self.runs_spent += len(chunk)
            self.evaluations_spent += int(chunk["evaluations"].sum())
            done += len(chunk)
        return runs

    def grid(self, candidates: Sequence[Candidate], seeds: np.ndarray, first: int = 0) -> np.ndarray:
        """Unfinished runs, a row a candidate: one for each seed, on the instances in turn."""
        instances = (first + np.arange(seeds.shape[-1])) % len(self.problem.instances)
        places = np.arange(len(candidates))[:, None]
        runs = new_runs(places, instances, seeds, self.problem.run_budget)
        return runs.reshape(len(candidates), -1)

    def run_grid(
        self, candidates: Sequence[Candidate], seeds: np.ndarray, first: int = 0
    ) -> np.ndarray:
        runs = self.grid(candidates, seeds, first)
        self.run(candidates, runs.reshape(-1))
        return runs

    def _affordable(self, runs: np.ndarray) -> np.ndarray:
        """The first runs that fit in the limit even if each goes on to its cap."""
        if self._limit is None:
            return runs
        count = np.searchsorted(runs["cap"].cumsum(), self._limit - self.evaluations_spent, "right")
        if count == 0:
            raise BudgetSpent
        return runs[:count]

    def _run_chunk(self, candidates: Sequence[Candidate], runs: np.ndarray) -> None:
        if self._ledger:
            self._ledger.replay(self.runs_spent, candidates, runs)
        unsaved = runs["evaluations"] == 0
        if not unsaved.all():
            self._on_progress(runs[~unsaved])

        def checkpoint() -> None:
            (finished,) = np.nonzero(unsaved & (runs["evaluations"] != 0))
            if len(finished):
                if self._ledger:
                    self._ledger.save(self.runs_spent + finished, candidates, runs[finished])
                unsaved[finished] = False
                self._on_progress(runs[finished])

        if unsaved.any():
            try:
                self._engine.execute(candidates, runs, checkpoint)
            finally:
                checkpoint()
