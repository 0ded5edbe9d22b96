"""A generation of CMA-ES, of which only the offspring that the model favours are evaluated."""

import math

from irace_bridge.algorithms.adaptive.adaptation import adapt
from irace_bridge.algorithms.adaptive.descent import start_descent
from irace_bridge.algorithms.adaptive.linear import (
    copy,
    dot,
    multiply,
    orthogonalize,
    times_upper,
)
from irace_bridge.algorithms.adaptive.model import fit, forecast
from irace_bridge.algorithms.adaptive.noise import ask_repeats, tell_repeats
from irace_bridge.algorithms.adaptive.points import (
    HUGE,
    PLATEAU,
    TINY,
    allowed,
    is_lower,
    propose,
    spacing,
)
from irace_bridge.algorithms.adaptive.restarts import end_search, is_hopeless
from irace_bridge.algorithms.adaptive.shape import MOST_STRETCH, follow_hessian
from irace_bridge.algorithms.adaptive.state import (
    CONVERGED,
    DIVERGED,
    FLAT,
    HOPELESS,
    STAGNANT,
    Search,
)
from irace_bridge.algorithms.adaptive.trust_region import best_step
from irace_bridge.algorithms.adaptive.warps import warped
from irace_bridge.algorithms.native.ordering import argsort
from irace_bridge.algorithms.native.randomness import normal, uniform
from irace_bridge.compilation import compiled

_ESCAPES = 4  # doublings of the step size, to get off one


@compiled
def _sample(s: Search) -> None:
    """Mirrored pairs, in orthogonal directions as far as there are any."""
    es, n = s.evolution, s.n
    for pair in range((es.lambda_ + 1) // 2):
        z = es.z[pair]
        for j in range(n):
            z[j] = normal(s.random)
        length = math.sqrt(dot(z, z, n))
        orthogonalize(z, es.z, pair - pair % n, pair, n)
        multiply(z, length, z, n)
        times_upper(z, s.shape.A, 0, n, s.first)
        mirror = es.lambda_ - 1 - pair
        for j in range(n):
            es.x[mirror][j] = es.mean[j] - es.sigma * s.first[j]
            es.x[pair][j] = es.mean[j] + es.sigma * s.first[j]
        if mirror != pair:
            multiply(z, -1.0, es.z[mirror], n)


@compiled
def _take_as_offspring(s: Search, k: int) -> None:
    """Learn from a point that was not sampled as it stands, but no more than from one that was."""
    es, n = s.evolution, s.n
    for j in range(n):
        s.first[j] = (es.x[k][j] - es.mean[j]) / es.sigma
    times_upper(s.first, s.shape.W, 0, n, es.z[k])
    excess = math.sqrt(dot(es.z[k], es.z[k], n)) / (math.sqrt(n) + 2 * n / (n + 2))
    if excess > 1:
        multiply(es.z[k], 1 / excess, es.z[k], n)


@compiled
def _repair(s: Search, k: int) -> None:
    es, x, was_outside = s.evolution, s.evolution.x[k], False
    for j in range(s.n):
        inside = min(max(x[j], s.lower[j]), s.upper[j])
        was_outside |= inside != x[j]
        x[j] = inside
    if was_outside:
        _take_as_offspring(s, k)
    if s.has_grid:
        for j in range(s.n):
            # Steps shorter than the grid's would leave an integer stuck, so now and then it hops.
            if s.grid[j] and uniform(s.random) * s.n < 0.3:
                x[j] += math.copysign(spacing(s, j, es.mean[j]), normal(s.random))
            x[j] = allowed(s, j, x[j])


@compiled
def ask_generation(s: Search) -> None:
    es, settings, lambda_ = s.evolution, s.settings, s.evolution.lambda_
    _sample(s)
    if es.has_guess:
        copy(es.guess, es.x[lambda_ - 1], s.n)
        _take_as_offspring(s, lambda_ - 1)
    for k in range(lambda_):
        _repair(s, k)
        es.forecasts[k] = forecast(s, es.x[k]) if s.model.is_fitted else 0.0
    argsort(es.forecasts, lambda_, es.chosen)
    count = lambda_
    if s.model.is_fitted:
        share = max(settings.evaluated * (2 * es.surprise) ** 2, settings.least_evaluated)
        count = min(max(int(min(share, 1.0) * lambda_ + 0.5), 2, s.least_batch), lambda_)
    for k in range(count):
        propose(s, es.x[es.chosen[k]])
    if s.is_noisy:
        ask_repeats(s)


@compiled
def _note_surprise(s: Search) -> None:
    """Count the pairs of evaluated offspring that the model had in the wrong order."""
    wrong = pairs = 0.0
    for k in range(s.count):
        for later in range(k + 1, s.count, 1 + s.count // 16):
            value, other = s.values[k], s.values[later]
            wrong, pairs = wrong + (1 + (value > other) - (value < other)) / 2, pairs + 1
    es = s.evolution
    es.surprise += s.count / (s.count + s.settings.memory) * (2 * wrong / pairs - es.surprise)


@compiled
def _rank(s: Search) -> None:
    es, model = s.evolution, s.model
    for place in range(es.lambda_):
        k = es.chosen[place]
        if not model.is_fitted:
            es.merits[k] = s.values[place] if place < s.count else math.inf
        elif place >= s.count:
            es.merits[k] = forecast(s, es.x[k])
        else:
            es.merits[k] = warped(model, s.values[place])
    argsort(es.merits, es.lambda_, es.ranked)


@compiled
def _keep_hops(s: Search) -> None:
    """The update cannot see a hop, so one that found a new best moves the mean itself."""
    es = s.evolution
    for j in range(s.n):
        is_stuck = es.sigma * abs(s.shape.A[j][j]) < 0.3 * spacing(s, j, es.mean[j])
        if is_stuck:
            es.mean[j] = s.local_point[j]


@compiled
def _ending(s: Search) -> int:
    """Why this search should end now, if it should."""
    es, reach = s.evolution, s.evolution.sigma * s.shape.longest
    argsort(s.values, s.count, es.chosen)
    lowest, median = s.values[es.chosen[0]], s.values[es.chosen[s.count // 2]]
    es.flat = 0 if is_lower(min(lowest, s.local_value), median) else es.flat + s.count
    es.typical = 0.7 * es.typical + 0.3 * median if es.typical < math.inf else median
    es.stale += 1
    es.escapes *= not is_lower(s.local_value, es.best_seen)
    if is_lower(s.local_value, es.best_seen) or is_lower(es.typical, es.best_typical):
        es.stale = 0
    es.best_seen, es.best_typical = s.local_value, min(es.best_typical, es.typical)
    if not reach < HUGE:
        return DIVERGED
    if reach < TINY:
        return CONVERGED
    if es.flat >= es.lambda_ and es.escapes < _ESCAPES and reach > PLATEAU:
        es.sigma, es.flat, es.escapes = 2 * es.sigma, 0, es.escapes + 1
    if es.flat >= 2 * es.lambda_:
        return FLAT
    patience = s.settings.stagnation * (10 + 30 * s.n / es.lambda_)
    if es.stale > patience or not s.shape.stretch < MOST_STRETCH:
        return STAGNANT
    return HOPELESS if is_hopeless(s, es.typical - s.local_value) else 0


@compiled
def tell_generation(s: Search) -> None:
    es, settings, model = s.evolution, s.settings, s.model
    if model.is_fitted:
        _note_surprise(s)
    radius = es.sigma * math.sqrt(s.n)
    es.has_guess = fit(s, es.mean, radius) and best_step(s, 2 * radius, es.guess) > 0
    _rank(s)
    adapt(s)
    if s.is_noisy:
        tell_repeats(s)
    if s.has_grid and is_lower(s.local_value, es.best_seen):
        _keep_hops(s)
    if model.is_fitted:
        follow_hessian(s, settings.evolution_hessian)
    s.descent.wait -= 1
    ending = _ending(s)
    if ending:
        end_search(s, ending)
    elif s.descent.wait <= 0 and not (s.restarts.is_wide and model.misfit > settings.smoothness):
        s.descent.pace = es.typical - s.local_value
        start_descent(s, settings.descent_radius * es.sigma * math.sqrt(s.n))
