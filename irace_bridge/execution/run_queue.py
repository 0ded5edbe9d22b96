"""Runs that are asked for ahead, so that workers stay busy while one of them is slow."""

from collections import deque
from collections.abc import Generator, Sequence
from typing import cast

import numpy as np

from irace_bridge.core.algorithm import StreamingEngine
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import FAILED, PENDING, RUN, Order, Outcome, fill_in, orders_for
from irace_bridge.execution.evaluator import BudgetSpent, Evaluator
from irace_bridge.execution.failures import SEEDS

_NO_PLACE = -1  # of a run that only tries the default where another has failed


class RunQueue:
    """Runs end in any order, but show in the order asked, whatever the number of workers.

    It needs an evaluator to itself, and a list of candidates that only grows.
    """

    def __init__(self, evaluator: Evaluator, candidates: Sequence[BaseCandidate]) -> None:
        self._evaluator, self._candidates = evaluator, candidates
        self.asked = np.empty(0, RUN)
        self._shown, self._effort_shown = 0, 0.0
        self._waiting: deque[Order] = deque()
        self._outcomes: Generator[tuple[Order, Outcome]] | None = None
        self._failures: dict[int, int] = {}  # a run's place, by instance, until it is looked into
        self._is_draining = False

    @property
    def shown(self) -> np.ndarray:
        return self.asked[: self._shown]

    def add(self, runs: np.ndarray) -> None:
        """Under a budget in runs, those past it are left out."""
        evaluator, first = self._evaluator, len(self.asked)
        if evaluator.budget.in_runs:
            runs = runs[: evaluator.budget.amount - first]
        evaluator.algorithm.fit(runs)
        evaluator.count(runs[evaluator.replay(self._candidates, runs)])
        evaluator.positions_used += len(runs)
        self.asked = np.concatenate([self.asked, runs])
        self._waiting.extend(orders_for(self._candidates, runs, first))

    def wait(self, ahead: int = 0) -> None:
        """Until all have ended but the last `ahead`, or else `BudgetSpent`."""
        budget = self._evaluator.budget
        while self._shown < len(self.asked) - ahead:
            if not budget.in_runs and self._effort_shown >= budget.amount:
                raise BudgetSpent
            run = self.asked[self._shown]
            while run["status"] == PENDING:
                self._take_an_outcome()
            self._shown, self._effort_shown = self._shown + 1, self._effort_shown + run["effort"]
        while self._failures and not ahead:
            self._take_an_outcome()

    def close(self) -> None:
        """End the runs that are under way."""
        if self._outcomes:
            self._outcomes.close()

    def _next_order(self) -> Order | None:
        return self._waiting.popleft() if self._waiting and not self._is_draining else None

    def _take_an_outcome(self) -> None:
        self._evaluator.check_deadline()
        engine = cast(StreamingEngine, self._evaluator.engine)
        self._outcomes = self._outcomes or engine.outcomes(self._next_order)
        order, outcome = next(self._outcomes, (None, None))
        if order is None or outcome is None:
            self._outcomes, self._is_draining = None, False
            self._look_into(list(self._failures))
        elif order.place != _NO_PLACE:
            self._record(order, outcome)
        elif outcome.status == FAILED:
            self._is_draining = True  # the full check needs a worker to itself
        else:
            self._evaluator.default_works_on.add(order.instance)
            self._look_into([order.instance])

    def _look_into(self, instances: list[int]) -> None:
        places = [self._failures.pop(each) for each in instances if each in self._failures]
        self._evaluator.look_into(self.asked[places])

    def _record(self, order: Order, outcome: Outcome) -> None:
        evaluator, algorithm = self._evaluator, self._evaluator.algorithm
        fill_in(self.asked[order.place], outcome)
        run = self.asked[order.place : order.place + 1]
        evaluator.save(np.array([order.place]), self._candidates, run)
        evaluator.count(run)
        if outcome.status != FAILED or order.instance in self._failures:
            return
        if order.instance in evaluator.default_works_on or not algorithm.default_must_work:
            evaluator.look_into(run)
        else:
            self._failures[order.instance] = order.place
            self._waiting.appendleft(
                Order(_NO_PLACE, algorithm.default, order.instance, SEEDS[0], algorithm.run_limit)
            )
