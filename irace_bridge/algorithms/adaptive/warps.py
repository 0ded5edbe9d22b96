"""Monotone transforms of the values, of which the model takes the one that it fits best.

Each is a power of the height above the lowest value, plus an offset. Heights are in units of
their geometric mean, so neither the objective's offset nor its scale matters.
"""

import math

import numpy as np

from irace_bridge.algorithms.adaptive.state import Model, Search
from irace_bridge.algorithms.native.pointers import LANES, load_lanes, store_lanes
from irace_bridge.algorithms.native.vectors import zeros_like
from irace_bridge.compilation import compiled, inlined

_POWERS = np.array([1, 2, 0.5, 0, 2, 0.5, 0, 1.5])  # 0 is the logarithm
_OFFSETS = np.array([1, 1, 1, 1, 10, 10, 10, 1.0])
_HIGHEST = 1e12
_FAILURE = 1e6  # the height of a point with no value; left out, it would be tried again and again


@inlined
def _raised(height: float, power: float) -> float:
    if power == 0:
        return math.log(height)
    if power == 1:
        return height
    if power == 2:
        return height * height
    return math.sqrt(height) * (height if power == 1.5 else 1.0)


@compiled
def slope(model: Model) -> float:
    """Of the transform at the lowest value."""
    inner = _raised(model.offset, model.power) * model.power if model.power else 1.0
    return inner / model.offset / model.spread


@compiled
def warped(model: Model, value: float) -> float:
    if value < model.lowest:
        return (value - model.lowest) * slope(model)
    if value == math.inf:
        return value
    height = min((value - model.lowest) / model.spread, _HIGHEST)
    return _raised(height + model.offset, model.power) - _raised(model.offset, model.power)


@compiled
def write_warps(s: Search, at: int) -> bool:
    """Put each transform of the values into a column of the kernel, unless they are all equal."""
    model, m = s.model, s.model.count
    model.lowest = math.inf
    for i in range(m):
        model.lowest = min(model.lowest, model.values[i])
    logs, above = 0.0, 0
    for i in range(m):
        if model.lowest < model.values[i] < math.inf:
            logs, above = logs + math.log(model.values[i] - model.lowest), above + 1
    model.spread = math.exp(logs / above)
    if not 0 < model.spread < math.inf:
        return False
    offset, near_logs, far_logs = s.settings.warp_offset, 0.0, 0.0
    for lane in range(LANES):
        model.warp_scores[lane] = _raised(offset * _OFFSETS[lane], _POWERS[lane])
    at_lowest = load_lanes(model.warp_scores, 0)
    for i in range(m):
        row = model.kernel[i]
        height = min((model.values[i] - model.lowest) / model.spread, _HIGHEST)
        if model.values[i] == math.inf:
            height = _FAILURE
        near, far = height + offset, height + 10 * offset
        row[at], row[at + 1], row[at + 2], row[at + 3] = (
            near,
            near**2,
            math.sqrt(near),
            math.log(near),
        )
        row[at + 4], row[at + 5], row[at + 6] = far**2, math.sqrt(far), math.log(far)
        row[at + 7] = near * row[at + 2]
        near_logs, far_logs = near_logs + row[at + 3], far_logs + row[at + 6]
        store_lanes(row, at, load_lanes(row, at) - at_lowest)
    for lane in range(LANES):  # the logarithm of each one's mean slope, as Box and Cox take it
        power, logs = _POWERS[lane], near_logs if _OFFSETS[lane] == 1 else far_logs
        model.warp_scores[lane] = (power - 1) * logs / m + (math.log(power) if power else 0.0)
    return True


@compiled
def choose_warp(s: Search, at: int) -> int:
    """By likelihood, once the columns hold the standardised errors. It returns the column."""
    model, m, best = s.model, s.model.count, 0
    if s.parts.warps and m > s.n + 4:
        squares = zeros_like(load_lanes(model.warp_scores, 0))
        for i in range(m):
            errors = load_lanes(model.kernel[i], at)
            squares += errors * errors
        for lane in range(LANES):
            doubt = s.settings.warp_doubt if lane else 0.0
            score = math.log(squares[lane]) - 2 * model.warp_scores[lane] + doubt
            model.warp_scores[lane] = score
            if score < model.warp_scores[best]:
                best = lane
    model.power, model.offset = _POWERS[best], s.settings.warp_offset * _OFFSETS[best]
    return at + best
