"""The shape of the search, which evolution and descent both use and both teach."""

import math

from irace_bridge.algorithms.adaptive.linear import (
    add_rows,
    cholesky,
    clear,
    copy,
    dot,
    invert,
    multiply,
    times_upper,
)
from irace_bridge.algorithms.adaptive.state import Search
from irace_bridge.compilation import compiled

MOST_STRETCH = 30.0  # e^30 is near what doubles can tell apart
_FASTEST = 0.8


@compiled
def reset_shape(s: Search) -> None:
    for i in range(s.n):
        clear(s.shape.A[i], s.n)
        clear(s.shape.W[i], s.n)
        s.shape.A[i][i], s.shape.W[i][i] = s.scale[i], 1 / s.scale[i]
    s.shape.longest, s.shape.stretch = 1.0, 0.0


@compiled
def measure_shape(s: Search) -> None:
    shape, longest, steepest = s.shape, 0.0, 0.0
    variances = s.third
    clear(variances, s.n)
    for i in range(s.n):
        row = shape.A[i]
        for j in range(i, s.n):
            variances[j] += (row[j] / s.scale[j]) ** 2
        steepest = max(steepest, dot(shape.W[i], shape.W[i], s.n) * s.scale[i] ** 2)
        longest = max(longest, variances[i])
    shape.longest, shape.stretch = math.sqrt(longest), 0.5 * math.log(longest * steepest)


@compiled
def widen_by_work(s: Search) -> None:
    """Give the white coordinates the covariance in the upper triangle of `work`."""
    shape, n = s.shape, s.n
    if cholesky(shape.work, n, n):
        for i in range(n):
            times_upper(shape.work[i], shape.A, i, n, s.third)
            copy(s.third, shape.A[i], n)
        invert(shape.A, n, shape.W)
        measure_shape(s)


@compiled
def follow_hessian(s: Search, rate: float) -> None:
    """Move C towards the inverse of the model's Hessian, by the share of new points in it.

    It follows the Hessian's square, or a direction of negative curvature would grow for ever.
    """
    shape, model, hessian, n = s.shape, s.model, s.model.hessian, s.n
    rate = min(rate * (s.evaluations - model.followed_at) / model.fitted, _FASTEST)
    model.followed_at, size = s.evaluations, 0.0
    for i in range(n):
        size += dot(hessian[i], hessian[i], n) / n
    if not (s.parts.hessian and 0 < size < math.inf and shape.stretch < 0.8 * MOST_STRETCH):
        return
    # Factored in reverse order, it gives the upper R whose R R' is the new inverse of C.
    for i in range(n):
        clear(s.third, n)
        add_rows(hessian[n - 1 - i], hessian, 0, n, s.third, 0, n - i)
        for j in range(i, n):
            shape.work[i][j] = rate / size * s.third[n - 1 - j]
        shape.work[i][i] += 1 - rate
    if not cholesky(shape.work, n, n):
        return
    volume = 1.0
    for i in range(n):
        volume *= shape.work[i][i]
        clear(shape.A[i], n)
        for j in range(i, n):
            shape.A[i][j] = shape.work[n - 1 - j][n - 1 - i]
    factor = volume ** (-1 / n)
    for i in range(n):
        times_upper(shape.W[i], shape.A, i, n, s.third)
        multiply(s.third, factor, shape.W[i], n)
    invert(shape.W, n, shape.A)
    measure_shape(s)
