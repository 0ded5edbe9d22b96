"""What one candidate's verification runs add up to."""

import copy
import math
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from irace_bridge.core.estimates import TAIL, Estimate
from irace_bridge.core.measures import Measure, geometric_mean, penalized_times
from irace_bridge.core.runs import finished
lazy from irace_bridge.core.formats import score_text

_BLOCKS, _LEAST_BLOCKS = 4_096, 8  # in all, and for an instance
_MOST_HITS_UNSEEN = -math.log(TAIL)  # that could be expected where none came


@dataclass(frozen=True, kw_only=True)
class Score:
    """A candidate's result on fresh seeds, with 95% intervals.

    `cost` is the value of the measure in use. The fields from `evaluations` on are a minimiser's.
    """

    cost: float
    cost_interval: tuple[float, float]
    runs: int
    successes: int  # runs that reached the target, or returned within the limit
    failures: int | None = None
    seconds: float | None = None
    evaluations: int | None = None
    ert: float | None = None
    ert_interval: tuple[float, float] | None = None
    penalized_aht: float | None = None
    best_value: float | None = None
    best_value_interval: tuple[float, float] | None = None

    def to_dict(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(Score)}
        return {name: value for name, value in values.items() if value is not None}

    def __str__(self) -> str:
        return score_text(self)

    def __repr__(self) -> str:
        return f"<Score {self}>"


class Tally:
    """Adds up rounds of runs, one on each instance, in constant memory.

    Its sums have a row for each instance and a column for each block of rounds. Its intervals are
    for these very instances: they show what other seeds would change.
    """

    def __init__(
        self,
        measure: Measure,
        instances: int,
        run_budgets: np.ndarray | None = None,
        exact: bool = False,
    ) -> None:
        """A minimiser's instances have `run_budgets`. `exact` says that seeds change nothing."""
        self.measure, self._run_budgets, self._exact = measure, run_budgets, exact
        self._groups = np.array(measure.groups or [0] * instances)
        self._keep(np.zeros((7, instances, max(_LEAST_BLOCKS, _BLOCKS // instances))))

    def _keep(self, sums: np.ndarray) -> None:
        self._sums = sums
        self.amounts, self.counts, self.sizes, self.failures = sums[:4]

    def add(self, runs: np.ndarray) -> Tally:
        instances, width = self.sizes.shape
        rounds = np.arange(self.runs, self.runs + len(runs)) // instances
        blocks = runs["instance"] * width + rounds % width
        budgets = 0 if self._run_budgets is None else self._run_budgets[runs["instance"]]
        terms = *self.measure.terms(runs), None, self.measure.failed(runs)
        spent = finished(runs), runs["effort"], penalized_times(runs, budgets)
        for total, weights in zip(self._sums, (*terms, *spent), strict=True):
            total += np.bincount(blocks, weights, total.size).reshape(total.shape)
        return self

    def part(self, group: int) -> Tally:
        """The runs on one function."""
        part, own = copy.copy(self), self._groups == group
        part.measure, part._groups = replace(self.measure, groups=()), np.zeros(own.sum(), int)
        part._keep(self._sums[:, own])
        return part

    @property
    def runs(self) -> int:
        return int(self.sizes.sum())

    @property
    def successes(self) -> int:
        return int(self._sums[4].sum())

    @property
    def covered(self) -> np.ndarray:
        return np.asarray(self.sizes.any(axis=1))

    def _of_groups(self, sums: np.ndarray) -> np.ndarray:
        return np.bincount(self._groups, sums.sum(axis=1))

    @property
    def without_a_number(self) -> np.ndarray:
        """For each instance, whether it was run and no run counted, there or in all its pool."""
        counts = (
            self._of_groups(self.counts)[self._groups]
            if self.measure.is_pooled
            else self.counts.sum(axis=1)
        )
        return np.asarray(self.covered & (counts == 0))

    @property
    def value(self) -> float:
        measure = self.measure
        if self.without_a_number.any():
            return measure.sign * math.inf
        if measure.is_pooled:
            amounts, counts = self._of_groups(self.amounts), self._of_groups(self.counts)
            return float(geometric_mean(amounts[counts > 0] / counts[counts > 0]))
        mean = self.estimate().value
        return math.exp(mean) if measure.is_ratio else measure.sign * mean

    @property
    def loss(self) -> float:
        """The value, or its negative where more is better."""
        return self.measure.sign * self.value

    def estimate(
        self,
        *,
        as_sample: bool = False,
        skipped: np.ndarray | None = None,
        unseen: float = 0,
        like: Tally | None = None,
    ) -> Estimate:
        """Of the loss, or of its logarithm if it is a ratio.

        With `as_sample`, the instances stand for others like them. `skipped` ones do not count.
        A pool with no success is given `unseen` of them. Pools take their errors as if they were
        no different from those of `like`.
        """
        sizes = self.sizes if skipped is None else np.where(skipped[:, None], 0, self.sizes)
        lacking = self.without_a_number & sizes.any(axis=1)
        if not sizes.any() or (lacking.any() and not unseen):
            return Estimate(math.inf)
        value, pulls = (
            self._pooled(sizes, unseen, like or self)
            if self.measure.is_pooled
            else self._mean(sizes)
        )
        if not math.isfinite(value):
            return Estimate(value)
        estimate = self.with_errors(value, pulls, sizes, as_sample)
        # A count that is only guessed is unsure by about a factor of e.
        guessed = math.sqrt(len(set(self._groups[lacking]))) / np.count_nonzero(
            self._of_groups(sizes)
        )
        return replace(estimate, spreads=((guessed, math.inf),)) if guessed else estimate

    def _totals(self, used: np.ndarray, unseen: float) -> np.ndarray:
        totals = np.where(
            used, [self._of_groups(self.amounts), self._of_groups(self.counts)], np.inf
        )
        return np.where(totals == 0, unseen, totals)

    def _pooled(self, sizes: np.ndarray, unseen: float, like: Tally) -> tuple[float, np.ndarray]:
        used = self._of_groups(sizes) > 0
        own = self._totals(used, unseen)
        amounts, counts = (own + like._totals(used, unseen))[:, self._groups, None] / 2
        pulls = self.amounts / amounts - self.counts / counts
        return float(np.log(own[0, used] / own[1, used]).mean()), pulls / used.sum()

    def _mean(self, sizes: np.ndarray) -> tuple[float, np.ndarray]:
        """An instance weighs the same however many of its runs failed."""
        counted = np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        means, shares = self.amounts.sum(axis=1, keepdims=True) / counted, sizes / sizes.sum()
        with np.errstate(invalid="ignore"):
            value = float(np.sum(means * shares, where=shares > 0))
            deviations = (self.amounts - means * self.counts) / counted
            return value, (means - value) * shares + deviations * shares.sum(axis=1, keepdims=True)

    def with_errors(
        self, value: float, pulls: np.ndarray, sizes: np.ndarray, as_sample: bool = False
    ) -> Estimate:
        """`pulls` has what each block of runs adds to the value."""
        blocks = np.count_nonzero(sizes, axis=1)
        if self._exact and self.covered.all() and not as_sample:
            return Estimate(value)
        if as_sample or blocks[blocks > 0].min() < 2:  # one run cannot show what a seed changes
            members = self._groups == np.arange(self._groups.max() + 1)[:, None]
            pulls, sizes = members * pulls.sum(axis=1), members * sizes.sum(axis=1)
            blocks = np.count_nonzero(sizes, axis=1)
        shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        centred = pulls - shares * pulls.sum(axis=1, keepdims=True)
        errors = centred / np.sqrt(np.where(shares < 1, 1 - shares, 1))
        return Estimate(value, errors, blocks[blocks > 0].min() - 1)

    def interval(self, as_sample: bool = False) -> tuple[float, float]:
        """A score interval: it allows for more variance on the side to which costs are skewed.

        Where hits or misses are rare, it is Wilson's interval for their number.
        """
        measure, value = self.measure, self.value
        if math.isinf(value) and measure.is_pooled:
            return math.exp(self.estimate(unseen=_MOST_HITS_UNSEEN).value), math.inf
        estimate = self.estimate(as_sample=as_sample)
        error, quantile = estimate.standard_error(), estimate.quantile()
        if math.isinf(quantile):
            return (0.0, math.inf) if measure.is_ratio else measure.limits
        if not error or math.isinf(value):
            return value, value
        errors = estimate.errors / error
        lean = quantile**2 * float(np.sum(errors**3)) / 2
        low, high = (error * (lean + side * math.hypot(quantile, lean)) for side in (-1, 1))
        if not measure.is_ratio:
            low, high = np.clip(value + measure.sign * np.array([low, high]), *measure.limits)
            return float(min(low, high)), float(max(low, high))
        if measure.groups or not measure.is_pooled:
            return value * math.exp(low), value * math.exp(min(high, 700))
        counts = self.with_errors(0, self.counts / self.counts.sum(), self.sizes, as_sample).errors
        slope = float(np.sum(counts * errors)) / error  # of the count, as the value moves
        low, high = (
            value * (1 + shift / (1 + slope * shift)) if slope * shift > -1 else shift * math.inf
            for shift in (low, high)
        )
        return max(low, 0.0), high

    def score(self, as_sample: bool = False) -> Score:
        value, interval, failures = self.value, self.interval(as_sample), int(self.failures.sum())
        effort, penalized = self._sums[5:].sum(axis=(1, 2)).tolist()
        own = self.measure.score_fields(value, interval)
        if self._run_budgets is None:
            own |= {"seconds": effort, "failures": failures}
        else:
            own |= {"evaluations": int(effort), "failures": failures or None}
            own |= {"penalized_aht": penalized / self.runs} if "ert" in own else {}
        return Score(
            cost=value, cost_interval=interval, runs=self.runs, successes=self.successes, **own
        )
