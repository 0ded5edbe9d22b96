"""The measures of a minimiser."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from irace_bridge.core.measures import MeanCost, Measure, geometric_mean, penalized_times
from irace_bridge.core.runs import finished
from irace_bridge.problems.curves import FINAL_TARGET

_LOGS_PER_SHORTFALL = 0.05  # so that a miss by ten decades costs about three times a near one
_LOGS_PER_AOCC = 5  # candidates then differ about as much as they do in log anytime cost


@dataclass(frozen=True)
class Ert(Measure):
    """Expected running time: evaluations spent over runs that hit. The thesis's definition 2.1."""

    run_budgets: tuple[int, ...]  # for each instance
    targets: tuple[float, ...]  # the cost at which a run hits, likewise
    from_optimum: bool = True  # costs are distances to it, and not plain values

    name, label, column, of_one_run = "ert", "ERT", "ert", "hitting time"
    is_ratio = is_pooled = of_effort = True

    def terms(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return runs["effort"], finished(runs)

    def penalized(self, runs: np.ndarray) -> np.ndarray:
        return penalized_times(runs, np.array(self.run_budgets)[runs["instance"]])

    def best_first(self, rows: np.ndarray) -> np.ndarray:
        """Those with no hit go by the precision that they reached."""
        if self.groups:
            return np.lexsort((self.shortfalls(rows).mean(axis=1), self.for_a_model(rows)))
        with np.errstate(divide="ignore"):
            erts = rows["effort"].sum(axis=1) / finished(rows).sum(axis=1)
        return np.lexsort((rows["cost"].mean(axis=1), erts))

    def for_a_model(self, rows: np.ndarray) -> np.ndarray:
        """As the thesis gives it to a model: no hit counts as one.

        Over several functions, each has so few runs that a miss must count for more than that.
        """
        efforts, hits = self._by_group(rows)
        return geometric_mean(efforts / np.maximum(hits, 0.25 if self.groups else 1))

    def additive(self, runs: np.ndarray) -> np.ndarray | None:
        if not self.groups:
            return None
        return np.asarray(
            np.log(self.penalized(runs)) + _LOGS_PER_SHORTFALL * self.shortfalls(runs)
        )

    def known_costs(self, runs: np.ndarray) -> np.ndarray:
        return np.where(finished(runs), runs["effort"], np.nan)

    def shortfalls(self, runs: np.ndarray) -> np.ndarray:
        """Neither the objective's offset nor its scale changes them."""
        targets = np.array(self.targets)[runs["instance"]]
        with np.errstate(over="ignore"):
            if self.from_optimum and min(self.targets) > 0:
                return np.asarray(np.log(np.clip(runs["cost"] / targets, 1, 1e30)))
            gaps = runs["cost"] / 2 - targets / 2
            misses = gaps[(gaps > 0) & (gaps < math.inf)]
            near = np.quantile(misses, 0.05) if len(misses) else 1.0
            return np.asarray(np.log1p(np.clip(gaps / near, 0, 1e30)))

    def score_fields(self, value: float, interval: tuple[float, float]) -> dict[str, Any]:
        return {"ert": value, "ert_interval": interval}


class Anytime(Measure):
    """The geometric mean of the runs' anytime costs; see `problems.curves`."""

    name, label, of_one_run = "anytime", "Anytime cost", "anytime cost"
    is_ratio, races_by_ranks = True, False

    def terms(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.penalized(runs), np.ones(runs.shape)

    def penalized(self, runs: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(runs["cost"]))

    def additive(self, runs: np.ndarray) -> np.ndarray:
        return self.penalized(runs)


class Aocc(Measure):
    """The mean area over the convergence curve; see `problems.curves`. More is better."""

    name, label, of_one_run = "aocc", "AOCC", "AOCC"
    sign, limits, races_by_ranks = -1, (0, 1), False

    def terms(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.penalized(runs), np.ones(runs.shape)

    def penalized(self, runs: np.ndarray) -> np.ndarray:
        return np.asarray(-runs["cost"])

    def additive(self, runs: np.ndarray) -> np.ndarray:
        return np.asarray(_LOGS_PER_AOCC * self.penalized(runs))


class BestDistance(Anytime):
    """With a known optimum: the geometric mean of how near to it the runs come."""

    name, label, of_one_run = "best-value", "Distance to the optimum", "final distance"

    def penalized(self, runs: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(self.per_run(runs)))

    def per_run(self, runs: np.ndarray) -> np.ndarray:
        return np.asarray(np.clip(runs["cost"], FINAL_TARGET, 1e300))

    def additive(self, runs: np.ndarray) -> np.ndarray:
        """Distances span some five times the decades that times do."""
        return np.asarray(self.penalized(runs) / 5)


@dataclass(frozen=True)
class BestValue(MeanCost):
    """The mean of the lowest values that the runs reach, where the optimum is unknown."""

    instances: int = 1

    name, label, of_one_run = "best-value", "Mean best value", "best value"

    @property
    def by_ranks(self) -> bool:
        return self.instances > 1

    def best_first(self, rows: np.ndarray) -> np.ndarray:
        if not self.by_ranks:
            return super().best_first(rows)
        losses = self.additive(rows.ravel())
        assert losses is not None
        return np.argsort(losses.reshape(rows.shape).mean(axis=1), kind="stable")

    def additive(self, runs: np.ndarray) -> np.ndarray | None:
        """The logarithm of each run's rank on its instance, which tells the best runs apart."""
        if not self.by_ranks:
            return None
        ranks = pd.Series(runs["cost"]).groupby(runs["instance"]).rank(pct=True)
        return np.asarray(np.log(ranks.to_numpy() + 0.01))

    def score_fields(self, value: float, interval: tuple[float, float]) -> dict[str, Any]:
        no_hit = {"ert": math.inf, "ert_interval": (math.inf, math.inf)}
        return no_hit | {"best_value": value, "best_value_interval": interval}
