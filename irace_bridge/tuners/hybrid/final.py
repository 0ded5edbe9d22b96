"""The last race on costly runs: in each heat, all finalists share an instance and a seed."""

import numpy as np

from irace_bridge.core.measures import Measure
from irace_bridge.tuners.hybrid.evidence import LAST_PLACE, Estimates, unreliable
from irace_bridge.tuners.hybrid.scores import log_times


class Final:
    """`prior` is what the search believed, in units of one run's noise."""

    def __init__(self, measure: Measure, field: np.ndarray, prior: Estimates) -> None:
        # With one variance for all, a finalist that wins every heat cannot fall behind by it.
        self._prior = Estimates(prior.log_cost, np.full(len(field), prior.variance.mean()))
        self._measure, self.field = measure, field

    def keep_best(self, count: int, runs: np.ndarray, is_exact: bool = False) -> None:
        """Judge by the heats that all have run. If they tell all, the prior has no say."""
        table = self._heats(runs)
        scores, losses = self._prior.log_cost, self._losses(table)
        if is_exact and losses.size:
            scores = losses.mean(axis=1)
        elif min(losses.shape) > 1:
            scores = self._prior.updated(self._estimates(losses)).log_cost
        rates = self._measure.failed(table).sum(axis=1) / max(table.shape[1], 1)
        ranks = scores.argsort(kind="stable").argsort() + LAST_PLACE * unreliable(rates)
        kept = ranks.argsort()[:count]
        self.field, self._prior = self.field[kept], self._prior[kept]

    def _heats(self, runs: np.ndarray) -> np.ndarray:
        rows = [runs[runs["candidate"] == each] for each in self.field]
        return np.array([row[: min(map(len, rows))] for row in rows])

    def _losses(self, table: np.ndarray) -> np.ndarray:
        """Each less its heat's mean, and at most 1 in size. A failure ties with the worst."""
        losses = self._measure.penalized(table)
        if self._measure.of_effort:
            losses = log_times(losses)
        known = np.isfinite(losses)
        worst = np.where(known, losses, -np.inf).max(axis=0)
        losses = np.clip(losses, -1e308, worst)[:, known.any(axis=0)]
        losses = losses / (np.abs(losses).max(initial=0) or 1)
        return np.asarray(losses - losses.mean(axis=0))

    def _estimates(self, losses: np.ndarray) -> Estimates:
        (size, heats), means = losses.shape, losses.mean(axis=1)
        squares = np.sum((losses - means[:, None]) ** 2)
        deviation = np.sqrt(squares / (size - 1) / (heats - 1)) + 1e-12
        level = self._prior.log_cost.mean()
        return Estimates(level + means / deviation, np.full(size, 1 / heats))
