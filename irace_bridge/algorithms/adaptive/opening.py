"""A local search's first points: its start, and a step from there along each coordinate."""

import math

from irace_bridge.algorithms.adaptive.descent import start_descent
from irace_bridge.algorithms.adaptive.model import forget_all
from irace_bridge.algorithms.adaptive.points import allowed, propose, rounding, spacing
from irace_bridge.algorithms.adaptive.shape import reset_shape
from irace_bridge.algorithms.adaptive.state import GENERATION, SUM_TEST, SWEEP, Search
from irace_bridge.algorithms.adaptive.sweep import adds_up, note_on_line, start_sweep
from irace_bridge.algorithms.native.randomness import normal
from irace_bridge.compilation import compiled

_WIDENING, _MOST_WIDENINGS = 1e3, 8


@compiled
def ask_opening(s: Search) -> None:
    start = propose(s, s.evolution.mean)
    for j in range(s.n):
        length = max(s.evolution.sigma * s.scale[j], spacing(s, j, start[j]))
        step = math.copysign(length, normal(s.random))
        ahead, behind = allowed(s, j, start[j] + step), allowed(s, j, start[j] - step)
        is_cut_short = abs(ahead - start[j]) < 0.99 * abs(behind - start[j])
        propose(s, start)[j] = behind if is_cut_short else ahead


@compiled
def _descend(s: Search) -> None:
    s.descent.pace = 0.0
    start_descent(s, s.settings.first_radius * s.evolution.sigma * math.sqrt(s.n))
    if s.sweep.is_due and s.phase == GENERATION:
        s.phase = SWEEP


@compiled
def _widen_scales(s: Search) -> bool:
    """Where a step had next to no effect, and the scale was only a guess."""
    largest, has_widened = 0.0, False
    for j in range(s.n):
        largest = max(largest, abs(s.values[j + 1] - s.values[0]))
    for j in range(s.n):
        change, was = abs(s.values[j + 1] - s.values[0]), s.scale[j]
        if 0 < change < _WIDENING * rounding(s.values[0]) and math.isinf(s.upper[j] - s.lower[j]):
            s.wide_scale[j] = max(s.wide_scale[j], _WIDENING * was)
        if change <= _WIDENING * rounding(s.values[0]) or change < largest / _WIDENING < math.inf:
            s.narrow_scale[j] = s.scale[j] = min(_WIDENING * was, s.wide_scale[j])
        has_widened |= s.scale[j] != was
    return has_widened


@compiled
def tell_opening(s: Search) -> None:
    may_widen = s.may_widen and not s.restarts.count and s.widenings < _MOST_WIDENINGS
    if may_widen and _widen_scales(s):
        s.widenings += 1
        reset_shape(s)
        forget_all(s)
        return
    if s.restarts.count or not s.parts.sweep or not s.values[0] < math.inf:
        _descend(s)
        return
    start_sweep(s, s.points[0], s.values[0])
    for j in range(s.n):
        note_on_line(s, j, s.points[j + 1][j], s.values[j + 1])
    s.phase = SUM_TEST


@compiled
def tell_sum_test(s: Search) -> None:
    s.sweep.is_due = s.sweep.is_telling != 0 and 0 < s.sweep.size < math.inf and adds_up(s)
    _descend(s)
