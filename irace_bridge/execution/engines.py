"""Runs an algorithm in worker processes, one run to a call."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm, Checkpoint, Engine, TakeOrder
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import Order, Outcome, ended, fill_in, orders_for
from irace_bridge.errors import UserError
from irace_bridge.execution.pool import Pool, Reply, Task
from irace_bridge.notices import say

_WARM_UP_SECONDS = 10
_WORTH_WORKERS = 3.0  # seconds of runs, against the second or so that workers take to start
_SLOW_RUN_SECONDS, _LEAST_RUN_SECONDS = 1.0, 0.001
_RUNS_HERE = 16


class CallEngine:
    def __init__(self, algorithm: BaseAlgorithm, jobs: int) -> None:
        self._algorithm, self._job = algorithm, algorithm.job()
        self._pool: Pool | None = None
        self.last_error: BaseException | None = None  # of the latest run that failed
        self.traces: dict[int, Any] = {}
        if jobs > 1 or algorithm.needs_own_process:
            seconds = min(algorithm.run_limit, _WARM_UP_SECONDS)
            warm_up = Task((algorithm.default, 0, 1, seconds), _WARM_UP_SECONDS)
            self._pool = Pool(
                self._job, jobs, algorithm.name, warm_up=warm_up if algorithm.warms_up else None
            )

    def _replies(self, take: TakeOrder) -> Generator[tuple[Order, Reply]]:
        def next_task() -> tuple[Order, Task] | None:
            order = take()
            return order and (order, Task(order[1:], self._algorithm.seconds_allowed(order.cap)))

        if self._pool:
            yield from self._pool.serve(next_task)
        else:
            for order in iter(take, None):
                yield order, Reply(self._job(*order[1:]), 0.0, None, False)

    def outcomes(self, take: TakeOrder) -> Generator[tuple[Order, Outcome]]:
        with closing(self._replies(take)) as replies:
            for order, reply in replies:
                outcome = self._algorithm.outcome(reply, order.cap)
                self.last_error = outcome.error or self.last_error
                yield order, outcome

    def execute(
        self, candidates: Sequence[BaseCandidate], runs: np.ndarray, checkpoint: Checkpoint
    ) -> None:
        orders = orders_for(candidates, runs)
        with closing(self.outcomes(lambda: next(orders, None))) as outcomes:
            for order, outcome in outcomes:
                fill_in(runs[order.place], outcome)
                if outcome.trace:
                    self.traces[order.place] = outcome.trace
                checkpoint(np.array([order.place]))

    def close(self) -> None:
        if self._pool:
            self._pool.close()


class SpreadingEngine:
    """For Python code, which holds the GIL: in this process, until workers would pay."""

    def __init__(self, algorithm: BaseAlgorithm, jobs: int, here: Engine, seconds: float) -> None:
        """`seconds` is the time of one unit of effort."""
        self._algorithm, self._jobs, self._here = algorithm, jobs, here
        self._spread: Engine | None = None
        self._longest = seconds * algorithm.run_limit
        self._runs, self._seconds = 0, 0.0

    def _is_time_to_spread(self, pending: int) -> bool:
        if not self._runs:
            return self._longest > _SLOW_RUN_SECONDS and pending > 1
        each = self._seconds / self._runs
        return each > _LEAST_RUN_SECONDS and self._seconds + pending * each > _WORTH_WORKERS

    def execute(
        self, candidates: Sequence[BaseCandidate], runs: np.ndarray, checkpoint: Checkpoint
    ) -> None:
        for first in range(0, len(runs), _RUNS_HERE):
            if not self._spread and self._is_time_to_spread(int((~ended(runs[first:])).sum())):
                self._spread = self._workers()
            if self._spread:
                return self._spread.execute(candidates, runs, checkpoint)
            part = runs[first : first + _RUNS_HERE]
            (pending,) = np.nonzero(~ended(part))
            self._here.execute(candidates, part, lambda places, at=first: checkpoint(at + places))  # type: ignore[misc]
            self._runs += len(pending)
            self._seconds += (
                self._longest * part["effort"][pending].sum() / self._algorithm.run_limit
            )
        return None

    def _workers(self) -> Engine:
        try:
            return CallEngine(self._algorithm, self._jobs)
        except UserError as error:
            say(f"Going on with one core: {error}")
            return self._here

    def close(self) -> None:
        for engine in filter(None, (self._here, self._spread)):
            engine.close()


def take_traces(engine: Engine) -> dict[int, Any]:
    """Those that came with the runs that ended since the last call, by the run's place."""
    kept: dict[int, Any] = getattr(engine, "traces", {})
    return {place: kept.pop(place) for place in list(kept)}


def local_engine(algorithm: BaseAlgorithm, jobs: int) -> Engine:
    own = algorithm.own_engine(jobs)
    if own and jobs > 1 and (seconds := algorithm.seconds_per_effort):
        return SpreadingEngine(algorithm, jobs, own, seconds)
    return own or CallEngine(algorithm, jobs)
