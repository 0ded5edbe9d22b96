"""A local model of the objective: Bayesian regression on polynomials, in the shape's coordinates.

Before it has seen enough points, it takes the Hessian to be round there. Whatever a quadratic
cannot explain counts as noise that grows with distance.
"""

import math

from irace_bridge.algorithms.adaptive.linear import (
    add,
    add_by_column,
    add_rows,
    cholesky,
    clear,
    copy,
    dot,
    multiply,
    padded,
    solve_right,
    times_upper,
)
from irace_bridge.algorithms.adaptive.state import MODEL_DIMENSIONS, MODEL_POINTS, Model, Search
from irace_bridge.algorithms.adaptive.warps import choose_warp, write_warps
from irace_bridge.algorithms.native.pointers import LANES, Floats, Matrix, load_lanes, store_lanes
from irace_bridge.algorithms.native.vectors import Vector
from irace_bridge.compilation import compiled, inlined

_FREE = 3e4  # the prior variance of level, slope and mean curvature, over the other terms'
_JITTER = 1e-13  # keeps the kernel positive in spite of rounding


@inlined
def has_model(s: Search) -> bool:
    return s.parts.model != 0 and s.n <= MODEL_DIMENSIONS and not s.is_noisy


@inlined
def _terms(n: int) -> int:
    return (n + 1) * (n + 2) // 2


@compiled
def _room(s: Search) -> int:
    if _terms(s.n) > MODEL_POINTS:  # the Hessian is then learnt little by little, through the shape
        wanted = s.settings.model_size * 2 * s.n
    else:
        wanted = s.settings.model_size * _terms(s.n) + 3
    return min(int(max(wanted, s.settings.model_generations * s.evolution.lambda_)), MODEL_POINTS)


@compiled
def forget_all(s: Search) -> None:
    s.model.count = s.model.is_fitted = 0
    s.model.misfit, s.model.followed_at = 0.1, s.evaluations


@compiled
def remember(s: Search, point: Floats, value: float) -> None:
    """Keep a point, in place of the one that is farthest and oldest if there is no room."""
    model, room = s.model, _room(s)
    while model.count >= room:
        worst, worst_score, ageing = 0, -math.inf, s.settings.forgetting / room
        for i in range(model.count):
            score = model.distances[i] - ageing * model.born[i]
            if score > worst_score:
                worst, worst_score = i, score
        model.count = last = model.count - 1
        for j in range(s.n):
            model.points[j][worst] = model.points[j][last]
        for column in model.values, model.born, model.distances:
            column[worst] = column[last]
    place, model.count = model.count, model.count + 1
    for j in range(s.n):
        model.points[j][place] = point[j]
    model.values[place], model.born[place], model.distances[place] = value, s.evaluations, -50.0


@compiled
def _whiten(s: Search, centre: Floats, radius: float) -> None:
    """Give the points coordinates in which their typical distance from the centre is 1."""
    model, n, m = s.model, s.n, s.model.count
    copy(centre, model.centre, n)
    for k in range(n):
        moved = model.moved[k]
        for i in range(0, m, LANES):
            store_lanes(moved, i, load_lanes(model.points[k], i) - centre[k])
        for i in range(m, padded(m)):
            moved[i] = 0.0
    clear(model.norms, m)
    for j in range(n):
        row = model.z[j]
        clear(row, m)
        add_by_column(s.shape.W, j, model.moved, j + 1, row, 0, m, 1.0)
        for i in range(0, m, LANES):
            these = load_lanes(row, i)
            store_lanes(model.norms, i, load_lanes(model.norms, i) + these * these)
    logs = 0.0
    for i in range(m):
        model.distances[i] = 0.5 * math.log(model.norms[i] / radius**2 + 0.25)
        logs += model.distances[i]
    model.unit = radius * math.exp(logs / m)
    multiply(model.norms, model.unit**-2, model.norms, m)
    for j in range(n):
        multiply(s.shape.W[j], 1 / model.unit, model.W[j], n)
        multiply(model.z[j], 1 / model.unit, model.z[j], m)


@inlined
def _covariances(model: Model, norm: float, i: int) -> Vector:
    """With a vector of points, whose products with one point are in `row`."""
    product = load_lanes(model.row, i)
    round_part = 1.0 + product + norm * load_lanes(model.norms, i)
    return _FREE * round_part + product * product * (1.0 + model.cubic * product)


@inlined
def _noise_at(s: Search, norm: float) -> float:
    return s.settings.noise * norm * norm


@compiled
def _write_kernel(s: Search, radius: float) -> None:
    model, settings, n, m = s.model, s.settings, s.n, s.model.count
    model.cubic = settings.noise * settings.cubic_prior
    floor = settings.noise_floor * (radius / model.unit) ** 2
    clear(model.noises, m)
    for i in range(m):
        row, norm = model.kernel[i], model.norms[i]
        clear(model.row, m)
        add_by_column(model.z, i, model.z, n, model.row, i, m, 1.0)
        for j in range(i & -LANES, m, LANES):
            store_lanes(row, j, _covariances(model, norm, j))
        model.noises[i] = _noise_at(s, norm + floor) + _JITTER * row[i]
        row[i] += model.noises[i]


@compiled
def outer_sum(model: Model, weights: Floats, n: int, out: Matrix) -> None:
    """The sum of z'z over the points, with these weights."""
    for j in range(n):
        for i in range(0, model.fitted, LANES):
            store_lanes(model.weighted, i, load_lanes(weights, i) * load_lanes(model.z[j], i))
        for k in range(j, n):
            out[j][k] = out[k][j] = dot(model.weighted, model.z[k], model.fitted)


@compiled
def _take_derivatives(model: Model, n: int) -> None:
    m = model.fitted
    multiply(model.alpha, 2.0, model.row, m)
    outer_sum(model, model.row, n, model.hessian)
    round_part = _FREE * dot(model.row, model.norms, m)
    for j in range(n):
        model.gradient[j] = _FREE * dot(model.alpha, model.z[j], m)
        model.hessian[j][j] += round_part


@compiled
def _measure_misfit(s: Search, radius: float) -> None:
    """The noise that the errors show at the radius, over the quadratic's variance there."""
    model, n, m = s.model, s.n, s.model.fitted
    first = _terms(n) if m >= _terms(n) + 2 else n + 2  # earlier points only fix the terms
    if m < first + 2:
        return
    variance = 0.0
    for i in range(first, m):
        variance += model.errors[i] ** 2 / (m - first)
    norm, signal = (radius / model.unit) ** 2, dot(model.gradient, model.gradient, n)
    for j in range(n):
        signal += 0.25 * norm * dot(model.hessian[j], model.hessian[j], n)
    misfit = variance * _noise_at(s, norm) / (signal * norm / n)
    if 0 <= misfit < math.inf:
        model.misfit = math.sqrt(model.misfit * min(max(misfit, 1e-9), 100.0))


@compiled
def fit(s: Search, centre: Floats, radius: float) -> bool:
    """Fit the model for use within about this radius, under the shape."""
    model, m = s.model, s.model.count
    model.is_fitted, at = False, padded(m)
    if not (has_model(s) and m > s.n and write_warps(s, at)):
        return False
    _whiten(s, centre, radius)
    _write_kernel(s, radius)
    if not cholesky(model.kernel, m, at + LANES):
        return False
    column, errors = choose_warp(s, at), model.errors
    for i in range(m):
        errors[i] = model.kernel[i][column]
    model.fitted = m
    solve_right(model.kernel, errors, m, model.alpha)
    _take_derivatives(model, s.n)
    _measure_misfit(s, radius)
    model.is_fitted = 0 < dot(model.gradient, model.gradient, s.n) < math.inf
    return model.is_fitted != 0


@compiled
def forecast(s: Search, point: Floats) -> float:
    """The transformed value that the last fit expects."""
    model, n, m, z = s.model, s.n, s.model.fitted, s.second
    copy(point, s.third, n)
    add(model.centre, -1.0, s.third, n)
    times_upper(s.third, model.W, 0, n, z)
    clear(model.row, m)
    add_rows(z, model.z, 0, n, model.row, 0, m)
    norm = dot(z, z, n)
    for i in range(0, m, LANES):
        store_lanes(model.row, i, _covariances(model, norm, i))
    value = dot(model.row, model.alpha, m)
    return value if value < math.inf else math.inf
