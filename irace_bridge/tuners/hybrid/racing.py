"""Races by successive halving: after each heat, the better half of the field goes on."""

import math
from collections.abc import Iterator

import numpy as np

from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import RUN, ended, new_runs
from irace_bridge.execution.evaluator import Evaluator
from irace_bridge.tuners.context import TuningContext
from irace_bridge.tuners.hybrid.additive import AdditiveEvidence
from irace_bridge.tuners.hybrid.evidence import LAST_PLACE, Estimates, Evidence

FIRST_HEAT_RUNS = 3  # at most: enough to tell the hopeless
LAST_RACE_HEATS = 4
_RUNS_FOR_THREE_HEATS = 150


class Races:
    """Runs candidates, known by their place in `candidates`, and adds the runs to `evidence`."""

    def __init__(self, context: TuningContext, evaluator: Evaluator) -> None:
        self._context, self._evaluator, self._algorithm = context, evaluator, context.algorithm
        self._instances_drawn = 0
        self.candidates: list[BaseCandidate] = []
        is_additive = context.algorithm.measure.additive(np.empty(0, RUN)) is not None
        self.evidence = (AdditiveEvidence if is_additive else Evidence)(context.algorithm)
        self._shares_runs = is_additive or not context.algorithm.runs_are_cheap

    @property
    def left(self) -> float:
        return self._evaluator.left

    def _runs_in(self, allowance: float) -> float:
        if self._evaluator.budget.in_runs:
            return allowance
        runs = self.evidence.runs
        typical = runs["effort"].mean() if self._shares_runs and len(runs) else self._typical_time
        return float(allowance / min(1.2 * typical, self._context.run_effort))

    @property
    def _typical_time(self) -> float:
        return self.evidence.reference if self._algorithm.measure.caps else math.inf

    def race(self, field: np.ndarray, prior: Estimates, allowance: float) -> None:
        """Caps start at what a slow run of the best candidate takes, and double with each heat."""
        start, until = len(self.evidence.runs), self.left - allowance
        heats = 2 if self._runs_in(allowance) < _RUNS_FOR_THREE_HEATS else 3
        alive, first_heat = np.arange(len(field)), max(FIRST_HEAT_RUNS, self._algorithm.block)
        for heat in range(heats):
            runs = self._runs_in((self.left - until) / (heats - heat)) / len(alive)
            cap = self._typical_time * (1 + 1.2 * self.evidence.spread) * 2**heat
            self._heat(field[alive], runs if heat else min(runs, first_heat), cap)
            known = prior.updated(self.evidence.estimates(start)[field])
            alive = _better_half(alive, known.log_cost - np.sqrt(known.variance))

    def last_race(self, field: np.ndarray, prior: Estimates) -> Iterator[int]:
        """Uncapped and judged by the plain measure. Yields the leader after each heat."""
        start, alive = len(self.evidence.runs), np.arange(len(field))
        for heat in range(LAST_RACE_HEATS):
            runs = self._runs_in(self.left / (LAST_RACE_HEATS - heat)) / len(alive)
            self._heat(field[alive], runs, math.inf)
            fresh = self.evidence.estimates(start, guided=False)[field]
            handicaps = LAST_PLACE * self.evidence.unreliable(field)
            alive = _better_half(alive, prior.updated(fresh).log_cost + handicaps)
            yield int(field[alive[0]])

    def _instances_and_seeds(self, field: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A column for each candidate, or one for all.

        With cheap, capped runs, each takes the instances in turn, with seeds of its own. Where runs
        are too few to even out unlike instances, the whole field gets the same ones.
        """
        order = self._context.instance_order
        if not self._shares_runs:
            runs = self.evidence.runs
            done = np.bincount(runs["candidate"], minlength=len(self.candidates))[field]
            instances = (field + done + np.arange(count)[:, None]) % len(order)
            return instances, self._context.new_seeds(count, len(field))
        self._instances_drawn += count
        places = np.arange(self._instances_drawn - count, self._instances_drawn) % len(order)
        return order[places, None], self._context.new_seeds(count, 1)

    def _heat(self, field: np.ndarray, runs_each: float, cap: float) -> None:
        evidence = self.evidence
        instances, seeds = self._instances_and_seeds(field, max(1, round(runs_each)))
        caps = cap * evidence.hardness[instances]
        runs = new_runs(np.arange(len(field)), instances, seeds, caps)
        try:
            self._evaluator.run([self.candidates[place] for place in field], runs)
        finally:
            runs["candidate"] = field[runs["candidate"]]
            evidence.add(runs[ended(runs)])


def _better_half(alive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return alive.take(np.argsort(scores[alive], kind="stable")[: max(1, len(alive) // 2)])
