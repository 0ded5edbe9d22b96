"""A global search along each coordinate, for an objective that is a sum over them.

On each line it takes the vertex of the most promising parabola, or else splits the interval that
needs the least curvature to hide a new best: the Brent-STEP method of Baudis and Posik (2015).
"""

import math

from irace_bridge.algorithms.adaptive.descent import start_descent
from irace_bridge.algorithms.adaptive.linear import copy
from irace_bridge.algorithms.adaptive.points import (
    TINY,
    allowed,
    is_lower,
    propose,
    rounding,
    spacing,
)
from irace_bridge.algorithms.adaptive.restarts import end_search
from irace_bridge.algorithms.adaptive.state import CONVERGED, SWEEP_POINTS, Search
from irace_bridge.algorithms.native.pointers import Floats
from irace_bridge.algorithms.native.randomness import uniform
from irace_bridge.compilation import compiled, inlined

_ADDITIVE = 1e-9  # of the changes' size: what rounding may add to a sum of them
_ADDITIVE_NEAR_BY = 1e-4  # of tiny changes, to a value that may be a sum of larger terms
_MOST_PASSES = 2
_AIM = 2e-4  # the gain that it looks for, over the values' spread; more would explore more evenly
_LOPSIDED = 8  # the ratio of two intervals that one parabola may span
_GOLDEN = 0.382
_NEAR = 1e-5  # the first step on a line through a point that is nearly the best, in scales


@compiled
def note_on_line(s: Search, j: int, position: float, value: float) -> None:
    sweep = s.sweep
    positions, values, place = sweep.positions[j], sweep.values[j], sweep.counts[j]
    for i in range(place):
        if positions[i] == position:
            return
    while place and positions[place - 1] > position:
        positions[place], values[place] = positions[place - 1], values[place - 1]
        place -= 1
    positions[place], values[place] = position, value
    sweep.counts[j] += 1


@compiled
def start_sweep(s: Search, base: Floats, value: float) -> None:
    sweep = s.sweep
    copy(base, sweep.base, s.n)
    sweep.base_value = value
    sweep.idle = sweep.rounds = sweep.has_news = sweep.is_polishing = 0
    for j in range(s.n):
        sweep.counts[j] = 0
        note_on_line(s, j, base[j], value)


@compiled
def ask_sum_test(s: Search) -> None:
    """A change on every line at once. If the changes add up, the objective is separable."""
    sweep = s.sweep
    sweep.promised = sweep.size = largest = 0.0
    for j in range(s.n):
        place = int(uniform(s.random) * sweep.counts[j])
        if sweep.positions[j][place] == sweep.base[j]:
            place = (place + 1) % sweep.counts[j]
        s.first[j], change = sweep.positions[j][place], sweep.values[j][place] - sweep.base_value
        sweep.promised, sweep.size = sweep.promised + change, sweep.size + abs(change)
        largest = max(largest, abs(change))
    # One change that dwarfs the others, as out of a penalty, would add up whatever they were.
    sweep.is_telling = s.n == 1 or sweep.size - largest > 30 * _ADDITIVE * largest
    propose(s, s.first)


@compiled
def adds_up(s: Search) -> bool:
    """Whether the batch's first point has the value that its single changes promised."""
    sweep = s.sweep
    error = abs(s.values[0] - sweep.base_value - sweep.promised)
    share = _ADDITIVE_NEAR_BY if sweep.is_polishing else _ADDITIVE
    return error <= share * sweep.size + 4 * s.n * rounding(sweep.base_value)


@inlined
def _lowest(values: Floats, count: int) -> int:
    best = 0
    for i in range(count):
        if values[i] < values[best]:
            best = i
    return best


@compiled
def _parabola(t: Floats, v: Floats, i: int) -> tuple[float, float]:
    """The vertex of the one through point i and its neighbours, if it opens upwards."""
    left, right = (v[i] - v[i - 1]) / (t[i] - t[i - 1]), (v[i + 1] - v[i]) / (t[i + 1] - t[i])
    bend = (right - left) / (t[i + 1] - t[i - 1])
    if not 0 < bend < math.inf:
        return math.nan, math.inf
    shift = -(left + bend * (t[i] - t[i - 1])) / (2 * bend)
    return t[i] + shift, v[i] - bend * shift**2


@compiled
def _is_new(s: Search, j: int, position: float) -> bool:
    is_new = not math.isnan(position)
    for i in range(s.sweep.counts[j]):
        is_new &= abs(s.sweep.positions[j][i] - position) > TINY * s.scale[j]
    return is_new


@compiled
def _beyond(s: Search, j: int, best: int) -> float:
    """The next position where the best is at an end of the line's points."""
    t, v, count = s.sweep.positions[j], s.sweep.values[j], s.sweep.counts[j]
    inner = 1 if best == 0 else count - 2
    further = t[best] + 3 * (t[best] - t[inner])
    if count > 2:
        vertex, _ = _parabola(t, v, inner)
        if abs(vertex - t[best]) < 30 * abs(t[best] - t[inner]):
            further = vertex
    return allowed(s, j, further)


@compiled
def _by_parabolas(s: Search, j: int, best: int) -> float:
    t, v, count = s.sweep.positions[j], s.sweep.values[j], s.sweep.counts[j]
    position, promise = math.nan, v[best] - rounding(v[best])
    for i in range(1, count - 1):
        if v[i] <= v[i - 1] and v[i] <= v[i + 1]:
            vertex, value = _parabola(t, v, i)
            if value < promise:
                left, right = t[i] - t[i - 1], t[i + 1] - t[i]
                longer = right if right > left else -left
                is_lopsided = abs(longer) > _LOPSIDED * min(left, right)
                if is_lopsided and s.sweep.rounds % 2:  # parabolas would creep in from one side
                    vertex = t[i] + math.copysign(math.sqrt(left * right), longer)
                if _is_new(s, j, allowed(s, j, vertex)):
                    position, promise = allowed(s, j, vertex), value
    return position


@compiled
def _by_intervals(s: Search, j: int, best: int) -> float:
    t, v, count = s.sweep.positions[j], s.sweep.values[j], s.sweep.counts[j]
    reach = 5 * s.scale[j]
    for end in s.sweep.base[j] - reach, s.sweep.base[j] + reach:
        if not t[0] <= allowed(s, j, end) <= t[count - 1] and _is_new(s, j, allowed(s, j, end)):
            return allowed(s, j, end)
    heights = 0.0
    for i in range(count):
        heights += math.sqrt(v[i] - v[best]) / count if v[i] < math.inf else 0.0
    goal = v[best] - _AIM * heights**2
    position, easiest = math.nan, math.inf
    for i in range(count - 1):
        left, right = math.sqrt(v[i] - goal), math.sqrt(v[i + 1] - goal)
        difficulty = (left + right) / (t[i + 1] - t[i])
        if difficulty < easiest:
            share = min(max(left / (left + right), _GOLDEN), 1 - _GOLDEN) if left + right else 0.5
            middle = allowed(s, j, t[i] + share * (t[i + 1] - t[i]))
            if t[i] + TINY * s.scale[j] < middle < t[i + 1] - TINY * s.scale[j]:
                position, easiest = middle, difficulty
    return position


@compiled
def _next_on_line(s: Search, j: int) -> float:
    count = s.sweep.counts[j]
    if count == 1:
        step = max(_NEAR * s.scale[j], spacing(s, j, s.sweep.base[j]))
        ahead = allowed(s, j, s.sweep.base[j] + step)
        return ahead if ahead != s.sweep.base[j] else allowed(s, j, s.sweep.base[j] - step)
    if count == SWEEP_POINTS:
        return math.nan
    best = _lowest(s.sweep.values[j], count)
    if best == 0 or best == count - 1:
        position = _beyond(s, j, best)
        if _is_new(s, j, position):
            return position
    position = _by_parabolas(s, j, best)
    may_explore = math.isnan(position) and not s.sweep.is_polishing
    return _by_intervals(s, j, best) if may_explore else position


@compiled
def _give_way(s: Search) -> None:
    """The objective is not separable after all."""
    s.sweep.is_due = False
    if s.sweep.is_polishing:
        copy(s.local_point, s.evolution.mean, s.n)
        s.evolution.sigma = 1e3 * _NEAR
    start_descent(s, s.evolution.sigma)


@compiled
def _finish(s: Search) -> None:
    """Lines through the best point show what rounding hid, and whether it really is the best."""
    sweep, passes = s.sweep, s.sweep.is_polishing
    is_settled = passes > 0
    for j in range(s.n):
        is_settled &= abs(s.local_point[j] - sweep.base[j]) <= _NEAR * s.scale[j]
    if is_settled:
        end_search(s, CONVERGED)
    elif passes == _MOST_PASSES:
        _give_way(s)
    else:
        start_sweep(s, s.local_point, s.local_value)
        sweep.is_polishing = passes + 1


@compiled
def ask_sweep(s: Search) -> None:
    sweep = s.sweep
    if sweep.has_news and sweep.rounds != 1:
        sweep.promised = 0.0
        for j in range(s.n):
            best = _lowest(sweep.values[j], sweep.counts[j])
            s.first[j] = sweep.positions[j][best]
            sweep.promised += sweep.values[j][best] - sweep.base_value
        sweep.size = -sweep.promised
        propose(s, s.first)
    elif sweep.rounds in (1, 3):  # a maximum, say, may have passed the first test by chance
        ask_sum_test(s)
    sweep.first_line = s.count
    for j in range(s.n):
        position = _next_on_line(s, j)
        if not math.isnan(position) and sweep.idle < s.settings.sweep_patience:
            sweep.asked[s.count - sweep.first_line] = j
            propose(s, sweep.base)[j] = position
    if not s.count:
        _finish(s)


@compiled
def tell_sweep(s: Search) -> None:
    sweep = s.sweep
    if sweep.first_line and not adds_up(s):
        _give_way(s)
        return
    sweep.has_news &= sweep.rounds == 1
    sweep.rounds, sweep.idle = sweep.rounds + 1, sweep.idle + 1
    for k in range(sweep.first_line, s.count):
        j = sweep.asked[k - sweep.first_line]
        best = sweep.values[j][_lowest(sweep.values[j], sweep.counts[j])]
        if is_lower(s.values[k], best):
            sweep.has_news, sweep.idle = True, 0
        note_on_line(s, j, s.points[k][j], s.values[k])
