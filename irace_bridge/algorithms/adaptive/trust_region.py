"""The lowest point of the model's quadratic, within a radius and the bounds."""

import math

from irace_bridge.algorithms.adaptive.linear import (
    add,
    cholesky,
    clear,
    copy,
    dot,
    multiply,
    solve_left,
    solve_right,
    times_upper,
)
from irace_bridge.algorithms.adaptive.points import allowed
from irace_bridge.algorithms.adaptive.state import Search
from irace_bridge.algorithms.native.pointers import Floats
from irace_bridge.compilation import compiled

_TRIES = 14
_SHORT, _LONG = 0.8, 1.1  # a step within these shares of the radius will do


@compiled
def _place(s: Search, out: Floats) -> bool:
    """Turn the step into a point, and tell whether that is allowed."""
    times_upper(s.descent.step, s.shape.A, 0, s.n, out)
    is_allowed = True
    for j in range(s.n):
        out[j] = s.model.centre[j] + s.model.unit * out[j]
        is_allowed &= allowed(s, j, out[j]) == out[j]
    return is_allowed


@compiled
def _hold_coordinates(s: Search, w: Floats, point: Floats) -> None:
    """Hold the worst-placed coordinate where it is allowed, let the others make up, and repeat.

    In the coordinates w = U z the quadratic is round, so that making up is a projection.
    """
    n, moves, held = s.n, s.descent.moves, s.third
    for j in range(n):  # how coordinate j moves with w
        for k in range(n):
            moves[j][k] = s.model.unit * s.shape.A[k][j]
        solve_left(s.shape.work, moves[j], n)
    clear(held, n)
    for _ in range(n):
        worst, worst_cost, shift = -1, 0.0, 0.0
        for j in range(n):
            gap = allowed(s, j, point[j]) - point[j]
            if gap and not held[j]:
                cost = gap * gap / dot(moves[j], moves[j], n)
                if worst_cost < cost < math.inf:
                    worst, worst_cost, shift = j, cost, gap
        if worst < 0:
            break
        held[worst], own = True, moves[worst]
        square, end = dot(own, own, n), allowed(s, worst, point[worst])
        add(own, shift / square, w, n)
        for j in range(n):
            if not held[j]:
                share = dot(moves[j], own, n) / square
                point[j] += share * shift
                add(own, -share, moves[j], n)
        point[worst] = end
    solve_right(s.shape.work, w, n, s.descent.step)


@compiled
def _length_at(s: Search, damping: float, out: Floats) -> float:
    """Of the step with this added to the Hessian. It is infinite unless the sum is positive."""
    n, factor, w = s.n, s.shape.work, s.descent.slope
    for i in range(n):
        copy(s.model.hessian[i], factor[i], n)
        factor[i][i] += damping
    if not cholesky(factor, n, n):
        return math.inf
    multiply(s.model.gradient, -1.0, w, n)
    solve_left(factor, w, n)
    solve_right(factor, w, n, s.descent.step)
    if not _place(s, out):
        _hold_coordinates(s, w, out)
    return math.sqrt(dot(s.descent.step, s.descent.step, n))


@compiled
def best_step(s: Search, radius: float, out: Floats) -> float:
    """Write the point to `out` and the step to `descent.step`, and return the gain it expects.

    The shape must be the one that the model was fitted under.
    """
    model, n, step = s.model, s.n, s.descent.step
    reach, size = radius / model.unit, 0.0
    for i in range(n):
        size += dot(model.hessian[i], model.hessian[i], n)
    high = math.sqrt(dot(model.gradient, model.gradient, n)) / reach + math.sqrt(size)
    low = damping = low_inverse = high_inverse = 0.0
    for attempt in range(_TRIES + 1):
        if attempt == _TRIES:
            damping = high
        length = _length_at(s, damping, out)
        if length <= _LONG * reach and (length >= _SHORT * reach or not damping or not length):
            break
        if length > reach:
            low, low_inverse = damping, 1 / length
        else:
            high, high_inverse = damping, 1 / length
        if low_inverse and high_inverse:  # the inverse length is nearly linear in the damping
            share = (1 / reach - low_inverse) / (high_inverse - low_inverse)
            damping = low + min(max(share, 0.001), 0.9) * (high - low)
        else:
            damping = math.sqrt(low * high) if low else 0.2 * high
    if not length < math.inf:
        return math.nan
    gain = -dot(model.gradient, step, n)
    for i in range(n):
        gain -= 0.5 * step[i] * dot(model.hessian[i], step, n)
    return gain
