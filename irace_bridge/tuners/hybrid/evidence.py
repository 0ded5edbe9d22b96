"""All runs so far, as an estimate of each candidate's cost."""

from dataclasses import dataclass

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.runs import RUN

PRIOR_RUNS = 5  # the weight of a prior guess, in runs
PRIOR_SPREAD = 0.5
LAST_PLACE = 1e3  # a handicap: no low cost makes up for failing
_FAR_MISS = 3.5  # in references, for a miss that is farther than nine in ten
_FAILURE = 3.0  # what a failed run counts as, in runs that are worse than 19 in 20


def unreliable(failure_rates: np.ndarray) -> np.ndarray:
    """Those that fail more than twice as often as is usual in their field."""
    return np.asarray(failure_rates > 2 * np.quantile(failure_rates, 0.25))


@dataclass(frozen=True)
class Estimates:
    log_cost: np.ndarray
    variance: np.ndarray

    def __getitem__(self, places: np.ndarray) -> Estimates:
        return Estimates(self.log_cost[places], self.variance[places])

    def updated(self, other: Estimates) -> Estimates:
        variance = 1 / (1 / self.variance + 1 / other.variance)
        return Estimates(
            variance * (self.log_cost / self.variance + other.log_cost / other.variance), variance
        )


class Evidence:
    """Under a measure of effort, a run of unknown cost counts its effort plus a remainder.

    That remainder is the `reference`, the best cost so far, which is what starting again would
    take. A candidate's mean cost is then below the reference just if its ERT is, whether its misses
    were capped or ran out of budget. Where costs are `guided`, the remainder grows with the
    distance left to the target, which leads the search from slow candidates to fast ones, and while
    nothing hits. Under other measures, a run costs its distance above the best on its instance.
    """

    def __init__(self, algorithm: BaseAlgorithm) -> None:
        self._measure, self._run_limit = algorithm.measure, algorithm.run_limit
        self._gap_unit = 0.0
        self.runs = np.empty(0, RUN)
        self.reference = float(algorithm.run_limit)
        self.spread = PRIOR_SPREAD  # of a good candidate's costs, relative to their mean
        self.hardness = np.ones(len(algorithm.labels))  # each instance's cost, relative to all

    def add(self, runs: np.ndarray) -> None:
        self.runs = np.concatenate([self.runs, runs])

    def _gaps(self) -> np.ndarray:
        """In a unit of their own, so that the costs' offset and scale change nothing."""
        runs, best = self.runs, np.full(len(self.hardness), np.inf)
        values, failed = np.maximum(runs["cost"], -1e308) / 2, self._measure.failed(runs)
        np.minimum.at(best, runs["instance"], values)
        gaps = np.where(failed, 0, values) - np.where(failed, 0, best[runs["instance"]])
        if not gaps.any():
            return np.where(failed, _FAILURE, 1.0)
        self._gap_unit = self._gap_unit or float(np.median(gaps[gaps > 0]))
        with np.errstate(over="ignore"):
            gaps = np.minimum(gaps / self._gap_unit, 1e100)
        gaps += max(np.quantile(gaps[gaps > 0], 0.05) if gaps.any() else 1, 1e-100)
        gaps[failed] = _FAILURE * np.quantile(gaps[~failed], 0.95)
        return np.asarray(gaps)

    def _costs(self, guided: bool = True) -> np.ndarray:
        if not self._measure.of_effort:
            return self._gaps()
        runs, known = self.runs, self._measure.known_costs(self.runs)
        unknown, known = np.isnan(known), np.clip(known, 1e-9, 100 * self._run_limit)
        if not guided and not unknown.all():
            return np.asarray(np.where(unknown, runs["effort"] + self.reference, known))
        distance = self._measure.shortfalls(runs)
        far = np.quantile(distance[unknown], 0.9) if unknown.any() else 0.0
        # A near miss needs about as much longer as runs vary.
        remainder = min(self.spread, 1) + _FAR_MISS * np.minimum(distance / max(far, 1e-9), 2)
        remainder *= self.reference
        return np.asarray(np.where(unknown, runs["effort"] + remainder, known))

    def estimates(self, since: int = 0, guided: bool = True) -> Estimates:
        """From the runs after the first `since`. A candidate with none has infinite variance."""
        runs, size = self.runs[since:], self.runs["candidate"].max() + 1
        counts = np.bincount(runs["candidate"], minlength=size)
        costs = np.bincount(runs["candidate"], self._costs(guided)[since:], size)
        expected = np.bincount(runs["candidate"], self.hardness[runs["instance"]], size)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = self.spread**2 / counts
            log_cost = np.log(costs / expected) + variance / 2  # the log of a mean runs low
        return Estimates(np.where(counts, log_cost, 0), variance)

    def unreliable(self, field: np.ndarray) -> np.ndarray:
        who, size = self.runs["candidate"], field.max() + 1
        failures = np.bincount(who, self._measure.failed(self.runs), size)[field]
        rates = failures / np.maximum(np.bincount(who, minlength=size)[field], 1)
        return unreliable(rates)

    def calibrate(self, elites: np.ndarray, best_log_cost: float) -> None:
        """Learn from the good candidates what a run costs, where, and how much that varies."""
        self.reference = float(np.exp(best_log_cost))
        # Cap the reference while no run has hit, or each miss would raise it further.
        if self._measure.of_effort:
            self.reference = min(self.reference, 10.0 * self._run_limit)
        chosen = np.isin(self.runs["candidate"], elites)
        runs = self.runs[chosen]
        _, who, counts = np.unique(runs["candidate"], return_inverse=True, return_counts=True)
        costs = self._costs()[chosen]
        relative = costs / (np.bincount(who, costs) / counts)[who]
        totals, visits = (
            np.bincount(runs["instance"], weights, len(self.hardness)) + 4 * PRIOR_RUNS
            for weights in (relative, None)
        )
        self.hardness = totals / visits / np.mean(totals / visits)
        squares = np.sum((relative - self.hardness[runs["instance"]]) ** 2)
        freedom = len(runs) - len(counts)
        self.spread = float(
            np.sqrt((squares + PRIOR_RUNS * PRIOR_SPREAD**2) / (freedom + PRIOR_RUNS))
        )
