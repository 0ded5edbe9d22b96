"""How a budget divides into rounds. It follows the runs shown, and never the number of workers."""

import math

from irace_bridge.core.budget import Budget
from irace_bridge.execution.run_queue import RunQueue

ROUNDS = 25
AHEAD = 0.08  # of the budget: more would keep more workers busy, and leave the model further behind
MOST_AHEAD = 128  # runs, unless one round has more


class Pace:
    def __init__(self, budget: Budget, queue: RunQueue) -> None:
        self._budget, self._queue = budget, queue
        self.is_known = budget.in_runs  # otherwise only runs tell how many it pays for

    @property
    def runs_in_all(self) -> float:
        if self.is_known:
            return self._budget.amount
        efforts = self._queue.shown["effort"]
        if not len(efforts):
            return 1
        typical = max(efforts[len(efforts) // 2 :].mean(), 1e-6)
        return max(1, float(len(efforts) + (self._budget.amount - efforts.sum()) / typical))

    @property
    def progress(self) -> float:
        return len(self._queue.asked) / self.runs_in_all

    def runs_until(self, progress: float) -> int:
        return math.ceil(progress * self.runs_in_all) - len(self._queue.asked)

    def _trusted(self, runs: float) -> int:
        """The length of a few runs says little of that of many."""
        return round(runs if self.is_known else min(runs, len(self._queue.shown)))

    @property
    def round_size(self) -> int:
        return max(2, self._trusted(self.runs_in_all / ROUNDS))

    @property
    def ahead(self) -> int:
        """The runs that may still be under way when a round is planned."""
        return max(self.round_size, self._trusted(min(AHEAD * self.runs_in_all, MOST_AHEAD)))
