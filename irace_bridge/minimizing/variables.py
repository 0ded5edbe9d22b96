"""A user's variables, and the coordinates in which they are searched.

Those leave out a variable whose bounds are equal, and take a logarithm where the user asks.
"""

from typing import Any

import numpy as np

from irace_bridge.algorithms.adaptive.parameters import MAX_DIMENSION, SCALE_OF_WIDTH
from irace_bridge.errors import UserError, whole_number
from irace_bridge.problems.own import bounds_table

_SCALE_OF_START = 0.3
_LEAST_INTEGER_SCALE = 0.5
_FAR = 1e6  # a bound this many times the start's size away says nothing of the scale
_SMALL = 100  # a start this many times below the scale suggests a scale of its own
_LARGEST = 1e150  # its square is finite
_FINEST = 1e-13  # of the start: shorter steps are lost in rounding


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        numbers = np.array(given, float)
    except TypeError, ValueError:
        raise UserError(f"{name} must be a number or a list of numbers") from None
    if numbers.ndim > 1 or not numbers.size:
        raise UserError(f"{name} must be a number or a flat list, not of shape {numbers.shape}")
    if not np.all(np.abs(numbers) < _LARGEST):
        raise UserError(f"{name} must be finite, and below {_LARGEST:g}")
    return numbers


def _marks(name: str, given: Any) -> np.ndarray:
    marks = _numbers(name, False if given is None else given)
    if not np.isin(marks, (0, 1)).all():
        raise UserError(f"{name} is True or False, for all variables or for each; not positions")
    return marks.astype(bool)


def _refuse_where(is_wrong: np.ndarray, fault: str) -> None:
    for place in np.flatnonzero(is_wrong)[:1]:
        raise UserError(f"x[{place}] {fault}")


def _dimension(stated: int | None, lengths: dict[str, int]) -> int:
    if stated is not None:
        lengths = {"dimension": whole_number("dimension", stated, 1, MAX_DIMENSION), **lengths}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise UserError(f"the number of variables differs: {counts}")
    count = next(iter(lengths.values()), 1)
    return whole_number("the number of variables", count, 1, MAX_DIMENSION)


def clipped(x0: np.ndarray, bounds: Any) -> np.ndarray:
    table = bounds_table(bounds, any_ends=True)
    return np.clip(x0, *table.T) if len(table) in (1, np.size(x0)) else x0


class Variables:
    """`lower`, `upper`, `start`, `scale` and the marks are of the searched coordinates."""

    def __init__(
        self,
        x0: Any,
        sigma0: Any,
        bounds: Any,
        log_scale: Any,
        integrality: Any,
        dimension: int | None,
    ) -> None:
        if x0 is None and bounds is None:
            raise UserError("give a start point as x0, or bounds, or both")
        table = bounds_table([(None, None)] if bounds is None else bounds, any_ends=True)
        given: dict[str, Any] = {
            "x0": None if x0 is None else np.atleast_1d(_numbers("x0", x0)),
            "bounds": table[:, 0] if len(table) > 1 else None,
            "sigma0": None if sigma0 is None else _numbers("sigma0", sigma0),
            "log_scale": _marks("log_scale", log_scale),
            "integrality": _marks("integrality", integrality),
        }
        lengths = {name: len(v) for name, v in given.items() if v is not None and v.ndim}
        is_bare_pair = not hasattr(bounds, "lb") and np.ndim(bounds) == 1
        if dimension is None and not lengths and is_bare_pair:
            raise UserError("give x0 or `dimension`, or a pair of bounds for each variable")
        self.dimension = n = _dimension(dimension, lengths)
        start, sigma, is_log, is_whole = (
            np.broadcast_to(np.nan if given[name] is None else given[name], n)
            for name in ("x0", "sigma0", "log_scale", "integrality")
        )
        lower, upper = np.broadcast_to(table, (n, 2)).T
        _refuse_where((start < lower) | (start > upper), "starts outside its bounds; correct x0")
        _refuse_where(sigma <= 0, "needs a sigma0 above 0; to hold it still, give equal bounds")
        is_negative = (start <= 0) | (upper <= 0) | ((lower < 0) & np.isfinite(lower))
        _refuse_where(
            is_log & is_negative, "has a log scale, so its bounds and start must be above 0"
        )
        lower = np.where(is_log, np.maximum(lower, np.where(is_whole, 1, 0)), lower)
        lower, upper = np.where(is_whole, (np.ceil(lower), np.floor(upper)), (lower, upper))
        _refuse_where(lower > upper, "is an integer, but none lies within its bounds")

        self._free = free = np.flatnonzero(lower < upper)
        self.count, self._fixed = len(free), lower
        self.is_log, self.is_whole = is_log[free], is_whole[free]
        self._ends = lower[free], upper[free]
        self.has_start, self.has_sigma = x0 is not None, sigma0 is not None
        self._is_plain = self.count == n and not (is_log.any() or is_whole.any())
        self._given_start = start[free]
        self.lower, self.upper, self.start = map(self._searched, (*self._ends, start[free]))
        self.lower[self.lower < -_LARGEST], self.upper[self.upper > _LARGEST] = -np.inf, np.inf
        self._fill_in(sigma[free])

    def _searched(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.is_log, np.log(values), values)

    def _fill_in(self, sigma: np.ndarray) -> None:
        width = self.upper - self.lower
        if not self.has_start:
            is_open = np.zeros(self.dimension, bool)
            is_open[self._free] = np.isinf(width)
            _refuse_where(is_open, "lacks a finite bound, or one above 0 for a log scale; give x0")
            self.start = self.lower + width / 2
        size = np.where(self.is_log, 1 / _SCALE_OF_START, np.abs(self.start))
        self.is_boxed = (width < _FAR * np.maximum(size, 1)) | (not self.has_start)
        usual = _SCALE_OF_START * np.maximum(size, 1)
        self.wide_scale = np.where(self.is_boxed, SCALE_OF_WIDTH * width, usual)
        is_small = (size > 0) & (_SMALL * size < self.wide_scale) & self.has_start
        self.scale = np.where(is_small, _SCALE_OF_START * size, self.wide_scale)
        if self.has_sigma:
            self.scale = np.minimum(sigma, width / 2)
            self.wide_scale = np.where(self.is_boxed, self.wide_scale, self.scale)
        least = np.where(self.is_whole & ~self.is_log, _LEAST_INTEGER_SCALE, 0)
        self.scale, self.wide_scale = np.maximum([self.scale, self.wide_scale], least)
        if self.has_sigma and np.any(sigma < _FINEST * np.abs(self.start)):
            raise UserError("sigma0 is so small that steps from x0 would be lost in rounding")

    def for_user(self, points: np.ndarray) -> np.ndarray:
        """A copy of points that lie within the bounds, as the objective takes them."""
        if self._is_plain:
            return points.copy()
        own = points.copy()
        own[:, self.is_log] = np.exp(np.clip(points[:, self.is_log], -700, 700))
        if self.has_start:  # the exponential of a logarithm is not quite the number
            own = np.where(points == self.start, self._given_start, own)
        own[:, self.is_whole] = np.rint(own[:, self.is_whole]) + 0.0
        own = np.where(points <= self.lower, self._ends[0], own)
        own = np.where(points >= self.upper, self._ends[1], own)
        whole = np.tile(self._fixed, (len(points), 1))
        whole[:, self._free] = np.clip(own, *self._ends)
        return whole

    def searched(self, x: np.ndarray) -> np.ndarray:
        return self._searched(x[self._free])
