"""How much better one candidate is than another on the same runs, and whether that is clear."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from irace_bridge.core.estimates import TAIL, Estimate, weighted_sum
from irace_bridge.core.tally import Tally

BETTER, UNCLEAR, WORSE = "better", "unclear", "worse"


@dataclass(frozen=True)
class Gain:
    """With its 95% interval. NaN if unknown."""

    value: float
    interval: tuple[float, float]
    # "share": of the old cost, saved. "difference": in cost. "wins": runs won less runs lost.
    kind: str
    verdict: str
    by_failures: bool = False  # whether failed runs overruled the interval, which leaves them out

    @property
    def label(self) -> str:
        wins = "Runs won less runs lost against the default"
        return wins if self.kind == "wins" else "Gain over the default"


def share_saved(new: ArrayLike, old: ArrayLike) -> np.ndarray:
    """1 - new / old: all of it if only `old` never hit, and unknown if neither did."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(1 - np.asarray(new, float) / np.asarray(old, float))


def paired_gain(new: Tally, old: Tally, *, as_sample: bool = False) -> Gain:
    """Both must come from the same instances and seeds."""
    measure = new.measure
    if measure.is_pooled and not measure.groups and not (new.counts.any() and old.counts.any()):
        low, high = _share_without_a_hit(new, old, as_sample)
        return Gain(
            float(share_saved(new.value, old.value)), (low, high), "share", _verdict(low, high)
        )
    if measure.by_ranks:
        wins = net_wins(new, old, as_sample=as_sample)
        low, high = np.clip(wins.interval(), -1, 1).tolist()
        return Gain(wins.value, (low, high), "wins", _verdict(low, high))
    # Among several functions, one that neither hits is left out, and no hit counts as one.
    neither, either = (
        join(new.without_a_number, old.without_a_number) for join in (np.logical_and, np.logical_or)
    )
    skipped = neither if measure.is_pooled else either
    estimate = partial(Tally.estimate, as_sample=as_sample, skipped=skipped, unseen=1)
    fall = weighted_sum([estimate(old), estimate(new)], [1, -1])
    value, low, high = fall.value, *fall.interval()
    if measure.is_pooled:
        # A few costly misses on one side mislead, unless errors are also taken as if of equals.
        if_equal = weighted_sum([estimate(old, like=new), estimate(new, like=old)], [1, -1])
        if _verdict(*if_equal.interval()) == UNCLEAR:
            low, high = min(low, 0), max(high, 0)
    if not measure.is_ratio:
        verdict = _minding_failures(by_cost := _verdict(low, high), new, old)
        return Gain(value, (low, high), "difference", verdict, by_failures=verdict != by_cost)
    with np.errstate(over="ignore"):
        value, low, high = share_saved(np.exp([-value, -low, -high]), 1).tolist()
    return Gain(value, (low, high), "share", _verdict(low, high))


def block_means(tally: Tally) -> np.ndarray:
    """Of the runs in each block, which up to 4,096 runs is a single one."""
    with np.errstate(invalid="ignore"):
        return np.where(tally.failures > 0, np.inf, tally.amounts / tally.counts)


def net_wins(new: Tally, old: Tally, *, as_sample: bool = False) -> Estimate:
    """No instance's offset or scale changes it."""
    ours, theirs, blocks = block_means(new), block_means(old), np.sign(new.sizes)
    pulls = ((ours < theirs).astype(float) - (ours > theirs)) / blocks.sum()
    estimate = new.with_errors(float(pulls.sum()), pulls, blocks, as_sample)
    # A few runs that all fall one way have no spread, yet that happens by chance.
    count = new.covered.sum() if as_sample else blocks.sum()
    return replace(estimate, spreads=((2 / (count + 2), math.inf),))


def _verdict(low: float, high: float) -> str:
    return BETTER if low > 0 else WORSE if high < 0 else UNCLEAR


def _share_without_a_hit(new: Tally, old: Tally, as_sample: bool) -> tuple[float, float]:
    hits = new.counts + old.counts  # all on one side, if any
    count = np.count_nonzero(hits.any(axis=1)) if as_sample else hits.sum()
    if not count:
        return -math.inf, 1.0
    # Clopper and Pearson's limit for the odds that a hit falls on the side that had none.
    odds, spent = TAIL ** (-1 / count) - 1, new.amounts.sum() / old.amounts.sum()
    if new.counts.any():
        return float(1 - spent * odds), 1.0
    return -math.inf, float(1 - spent / odds)


def _minding_failures(verdict: str, new: Tally, old: Tally) -> str:
    """A mean cost leaves failed runs out, so a candidate must not come out ahead by failing."""
    excess = new.failures - old.failures
    more, fewer = int(excess[excess > 0].sum()), int(-excess[excess < 0].sum())
    if new.without_a_number.any() and not old.without_a_number.any():
        return WORSE  # on some instance it never finished
    if more and special.bdtr(fewer, more + fewer, 0.5) < TAIL:
        return WORSE
    if fewer and special.bdtr(more, more + fewer, 0.5) < TAIL:
        return UNCLEAR if verdict == WORSE else BETTER
    return UNCLEAR if verdict == BETTER and more and not old.failures.any() else verdict
