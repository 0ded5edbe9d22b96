"""Single runs as numbers that compare across instances."""

import numpy as np
from scipy import special

_EVEN_SHARE = 0.15  # of the stakes, whatever the spreads
_LEAST_SECONDS = 1e-6
_LEAST_RUNS = 3  # on an instance, to tell how its costs spread
_FENCE = 8  # in spreads: no ordinary run lies beyond
DISASTER = 4  # a failure's hazard, and the most that any run has


def normal_scores(costs: np.ndarray, instances: np.ndarray) -> np.ndarray:
    """Each cost's rank on its instance, as a normal quantile. No offset or scale changes that."""
    counts = np.bincount(instances)
    order = np.unique(costs, return_inverse=True)[1] + instances * len(costs)
    _, places, ties = np.unique(order, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[places] - (counts.cumsum() - counts)[instances]
    return np.asarray(special.ndtri((ranks - 3 / 8) / (counts[instances] + 1 / 4)))


def log_times(seconds: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(np.maximum(seconds, _LEAST_SECONDS)))


def mean_above(bound: np.ndarray, mean: np.ndarray, deviation: float) -> np.ndarray:
    """Of a normal variable that is known to lie above the bound."""
    hazard = np.sqrt(2 / np.pi) / special.erfcx((bound - mean) / deviation / np.sqrt(2))
    return np.asarray(mean + deviation * hazard)


def stakes_and_hazards(
    costs: np.ndarray, instances: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """What ranks leave out: each instance's say in a mean, and how far out each run lies.

    An instance has a say by the spread of its costs, which one wild run in five does not change.
    """
    spreads, hazards = np.full(count, np.nan), np.where(np.isfinite(costs), 0.0, DISASTER)
    (finite,) = np.nonzero(np.isfinite(costs))
    finite = finite[np.argsort(instances[finite], kind="stable")]
    for own in np.split(finite, np.flatnonzero(np.diff(instances[finite])) + 1):
        if len(own) >= _LEAST_RUNS:
            quarters = costs[own] / 4  # so that differences do not overflow
            low, high = np.quantile(quarters, (0.1, 0.6), method="nearest")
            if high == low and quarters.max() > low:
                high = quarters[quarters > low].min()
            if high > low:
                spreads[instances[own[0]]] = high - low
                with np.errstate(over="ignore"):
                    excess = (quarters - high) / (high - low) - _FENCE
                hazards[own] = np.minimum(np.log1p(np.maximum(excess, 0)), DISASTER)
    known = ~np.isnan(spreads)
    if not known.any():
        return np.ones(count), hazards
    spreads = np.where(known, spreads, np.median(spreads[known])) / spreads[known].max()
    return (1 - _EVEN_SHARE) * spreads / spreads[known].mean() + _EVEN_SHARE, hazards
