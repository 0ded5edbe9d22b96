"""CMA-ES's update of the mean, the step size and the covariance, with negative weights."""

import math

from irace_bridge.algorithms.adaptive.linear import (
    add,
    add_rows,
    clear,
    copy,
    dot,
    multiply,
    times_upper,
)
from irace_bridge.algorithms.adaptive.shape import widen_by_work
from irace_bridge.algorithms.adaptive.state import FIRST_SURPRISE, Search
from irace_bridge.compilation import compiled

_AXIS_RATE = 0.07  # of separable CMA-ES's rate; more would add noise where C is not diagonal
_LAZINESS = 0.3  # the shape is factored again once the rates, times the dimension, add up to this


@compiled
def start_evolution(s: Search, sigma: float, population: float) -> None:
    """From the mean as it stands."""
    es = s.evolution
    es.lambda_ = max(int(min(population + 0.5, s.most_offspring)), 4, s.least_batch)
    es.mu = max(int(s.settings.parent_share * es.lambda_), 1)
    positive = negative = squares = 0.0
    for rank in range(es.lambda_):
        es.weights[rank] = weight = math.log((es.mu + 0.5) / (rank + 1))
        positive, negative = positive + max(weight, 0.0), negative - min(weight, 0.0)
    for rank in range(es.lambda_):
        es.weights[rank] /= positive if rank < es.mu else negative
        squares += max(es.weights[rank], 0.0) ** 2
    es.mu_eff, es.sigma = 1 / squares, sigma
    es.generation = es.stale = es.flat = es.escapes = es.has_guess = 0
    es.surprise, es.pending_rate = FIRST_SURPRISE, 0.0
    es.noise_share = 0.0
    es.typical = es.best_typical = es.best_seen = math.inf
    clear(es.p_c, s.n)
    clear(es.p_sigma, s.n)
    for i in range(s.n):
        clear(es.pending[i], s.n)


@compiled
def _lengthen_axes(s: Search, rate: float) -> None:
    """The n lengths can be learnt faster than the whole of C, which counts in many dimensions."""
    es, shape, n, factors = s.evolution, s.shape, s.n, s.first
    clear(factors, n)
    for k in range(es.lambda_):
        z, weight = es.z[k], es.rates[k]
        for j in range(n):
            factors[j] += weight * z[j] ** 2
    mean = 0.0
    for j in range(n):
        mean += factors[j] / n
    for j in range(n):
        factors[j] = math.exp(0.5 * rate * (factors[j] - mean))
        multiply(shape.A[j], factors[j], shape.A[j], n)
        factors[j] = 1 / factors[j]
    for i in range(n):
        row = shape.W[i]
        for j in range(i, n):
            row[j] *= factors[j]


@compiled
def _adapt_covariance(s: Search) -> None:
    es, settings, n, mu_eff = s.evolution, s.settings, s.n, s.evolution.mu_eff
    c_1 = min(settings.c1_factor * 2 / ((n + 1.3) ** 2 + mu_eff), 0.4)
    usual = 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff)
    c_mu = min(settings.cmu_factor * usual, 0.8 - c_1)
    # C stays positive if the worst offspring cannot take away all that is left of any variance.
    active = min(settings.active, (1 - c_1 - c_mu) / (c_mu * min(n, 3 + n / mu_eff)))
    for rank in range(es.lambda_):
        k, weight = es.ranked[rank], es.weights[rank]
        is_good = rank < es.mu
        es.rates[k] = weight if is_good else active * weight * n / (dot(es.z[k], es.z[k], n) + 1e-9)
    path, decay = s.second, c_1 + c_mu * (1 - active)
    times_upper(es.p_c, s.shape.W, 0, n, path)
    multiply(path, min(1.0, 3 * math.sqrt(n / (dot(path, path, n) + 1e-300))), path, n)
    for i in range(n):
        for k in range(es.lambda_):
            es.merits[k] = c_mu * es.rates[k] * es.z[k][i]
        add_rows(es.merits, es.z, 0, es.lambda_, es.pending[i], i, n)
        add(path, c_1 * path[i], es.pending[i], n)
        es.pending[i][i] -= decay
    es.pending_rate += c_1 + c_mu
    if es.pending_rate * n >= _LAZINESS:
        for i in range(n):
            copy(es.pending[i], s.shape.work[i], n)
            s.shape.work[i][i] += 1
            clear(es.pending[i], n)
        es.pending_rate = 0.0
        widen_by_work(s)
    _lengthen_axes(s, min(_AXIS_RATE * usual * (n + 2) / 3, 0.5))


@compiled
def adapt(s: Search) -> None:
    es, settings, n, mu_eff = s.evolution, s.settings, s.n, s.evolution.mu_eff
    z, step = s.first, s.second
    clear(z, n)
    for rank in range(es.mu):
        add(es.z[es.ranked[rank]], es.weights[rank], z, n)
    times_upper(z, s.shape.A, 0, n, step)
    for j in range(n):
        es.mean[j] = min(max(es.mean[j] + es.sigma * step[j], s.lower[j]), s.upper[j])

    # Mirrored pairs partly cancel, so a random choice of parents makes a shorter step.
    mirrored = 1 / (1 / mu_eff - (1 - 1 / mu_eff) / (es.lambda_ - 1))
    c_sigma = min(settings.csigma_factor * (mu_eff + 2) / (mu_eff + n + 5), 1.0)
    multiply(es.p_sigma, 1 - c_sigma, es.p_sigma, n)
    add(z, math.sqrt(c_sigma * (2 - c_sigma) * mirrored), es.p_sigma, n)
    es.generation += 1
    filled = 1 - (1 - c_sigma) ** (2 * es.generation)
    chi = math.sqrt(n * filled) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    length = math.sqrt(dot(es.p_sigma, es.p_sigma, n)) / chi

    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    multiply(es.p_c, 1 - c_c, es.p_c, n)
    if length < 1.4 + 2 / (n + 1):
        add(step, math.sqrt(c_c * (2 - c_c) * mu_eff), es.p_c, n)
    _adapt_covariance(s)

    damping = 1 + 2 * max(0.0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    change = c_sigma / (damping * settings.damping_factor) * (length / settings.path_target - 1)
    es.sigma *= math.exp(min(max(change, -1.0), 1.0))
