"""Notices that the optimum a user states is too high.

A run ends at its first value under the target, so the only sign is how far below the optimum that
value lies. The target's size, rounding and noise each explain some distance, and nothing else does.
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from irace_bridge.errors import UserError
from irace_bridge.problems.base import Bounds, Instance
from irace_bridge.problems.probes import fixed_points, value_at

_DOUBLE_ROUNDING = 64 * 2.0**-52  # relative, for a sum of many terms
_SINGLE_ROUNDING = 4 * 2.0**-23
_POINTS = 16  # noise is measured at the lowest of them, as it often grows with the value
_REPEATS = 200
_LEAST_CALLS = 8  # however slow they are
FRUGAL_CALLS = 2 * _LEAST_CALLS
_SECONDS = 1.0  # for further calls
_NOISE_RANGES = 3  # about 16 standard deviations of normal noise
_OUTLIER_SHARE = 0.05  # of the runs that end below the optimum: heavy tails pass any fixed limit


@dataclass
class _Allowance:
    """How far an instance's values may lie below its optimum, and how often runs went further."""

    distance: float
    is_noisy: bool
    runs_below: int = 0
    runs_beyond: int = 0


class OptimumCheck:
    def __init__(self, instances: Sequence[Instance], bounds: Bounds, frugal: bool = False) -> None:
        """If `frugal`, it makes at most `FRUGAL_CALLS` calls of an instance."""
        self._instances, self._bounds = instances, bounds
        self._calls = (_LEAST_CALLS, _LEAST_CALLS) if frugal else (_POINTS, _REPEATS)
        self._targets = np.array([instance.target for instance in instances])
        self._allowances: dict[int, _Allowance] = {}

    def add(self, places: np.ndarray, precisions: np.ndarray) -> None:
        is_below = precisions < -self._targets[places]
        if is_below.any():
            for place in np.unique(places[is_below]).tolist():
                self._judge(place, precisions[is_below & (places == place)])

    def _judge(self, place: int, precisions: np.ndarray) -> None:
        instance = self._instances[place]
        if place not in self._allowances:
            self._allowances[place] = _measure(instance, self._bounds, *self._calls)
        allowance = self._allowances[place]
        beyond = int(np.sum(precisions < -allowance.distance))
        allowance.runs_below += len(precisions)
        allowance.runs_beyond += beyond
        outliers = _OUTLIER_SHARE * allowance.runs_below if allowance.is_noisy else 0
        if beyond and allowance.runs_beyond > outliers:
            which = f" of instance {instance.label}" if len(self._instances) > 1 else ""
            raise UserError(
                f"the objective{which} returned {instance.optimum + precisions.min():.15g}, below "
                f"its optimum of {instance.optimum:.15g}; correct that, or give only the value to "
                "reach, as the target"
            )


def _values_in_time(instance: Instance, points: Iterable[np.ndarray]) -> np.ndarray:
    values, deadline = [], time.monotonic() + _SECONDS
    for point in points:
        values.append(value_at(instance, point))
        if len(values) >= _LEAST_CALLS and time.monotonic() > deadline:
            break
    return np.nan_to_num(values, nan=math.inf, posinf=math.inf, neginf=math.inf)


def _measure(instance: Instance, bounds: Bounds, count: int, repeated: int) -> _Allowance:
    points = fixed_points(bounds, count)
    values = _values_in_time(instance, points)
    repeats = _values_in_time(instance, [points[values.argmin()]] * repeated)
    values, repeats = values[np.isfinite(values)], repeats[np.isfinite(repeats)]
    noise = float(np.ptp(repeats)) if len(repeats) else 0.0
    # An optimum of 0 has no size, but the terms that cancel to reach it do. Penalties do not count.
    typical = float(np.quantile(np.abs(values), 0.25)) if len(values) else 0.0
    size = max(abs(instance.optimum), typical)
    rounding = size * (_SINGLE_ROUNDING if _is_single_precision(values) else _DOUBLE_ROUNDING)
    return _Allowance(instance.target + rounding + _NOISE_RANGES * noise, is_noisy=noise > 0)


def _is_single_precision(values: np.ndarray) -> bool:
    """Whole numbers fit in single precision too, but they are exact."""
    with np.errstate(over="ignore"):
        return bool(np.all(values == values.astype(np.float32)) and np.any(values % 1))
