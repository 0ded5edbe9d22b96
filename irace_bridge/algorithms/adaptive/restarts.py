"""When a search is given up, and where the next one starts.

A local search opens along the coordinates and descends at once. A wide one evolves a population
that grows from one to the next, and descends only where the landscape has become smooth.
"""

import math

from irace_bridge.algorithms.adaptive.adaptation import start_evolution
from irace_bridge.algorithms.adaptive.linear import copy
from irace_bridge.algorithms.adaptive.model import forget_all
from irace_bridge.algorithms.adaptive.parameters import NOISE
from irace_bridge.algorithms.adaptive.points import allowed, is_lower, propose, spacing
from irace_bridge.algorithms.adaptive.policy import steer
from irace_bridge.algorithms.adaptive.shape import reset_shape
from irace_bridge.algorithms.adaptive.state import (
    FIRST_SURPRISE,
    GENERATION,
    OPENING,
    REPEAT,
    RESTART,
    Search,
)
from irace_bridge.algorithms.native.randomness import normal, uniform
from irace_bridge.compilation import compiled, inlined

_LOCAL, _WIDE = 0, 1
_NEIGHBOURS = 10  # local searches after each gain, where there are integers to change
_NEIGHBOUR_SHARE = 0.6
_SPREAD = 1.5  # of restarts around the start, in scales: that of a uniform draw in the usual box


@compiled
def is_hopeless(s: Search, pace: float) -> bool:
    """Whether this search is further behind an earlier one than it is likely to make up."""
    hope = s.settings.wide_hope if s.restarts.is_wide else s.settings.local_hope
    may_give_up = s.parts.giving_up != 0 and not s.is_noisy and s.restarts.count > s.checks
    return may_give_up and s.local_value - s.restarts.rival > hope * pace


@compiled
def end_search(s: Search, ending: int) -> None:
    restarts, kind = s.restarts, s.restarts.is_wide
    restarts.ending, restarts.ended_wide, restarts.ended_value = ending, kind, s.local_value
    copy(s.local_point, restarts.ended_point, s.n)
    restarts.was_swept = s.sweep.is_due and s.sweep.is_polishing
    s.phase = REPEAT if not restarts.count and s.best_value < math.inf else RESTART
    if is_lower(s.local_value, restarts.rival):
        restarts.gained_at = restarts.count
    restarts.spent[kind] += s.evaluations - restarts.started_at
    restarts.best[kind] = min(restarts.best[kind], s.local_value)


@inlined
def _usual_population(s: Search) -> float:
    return 4 + 3 * math.log(s.n)


@compiled
def _anywhere(s: Search, j: int) -> float:
    """Between the bounds, in turn with around the start if that is known to matter."""
    is_box_turn = not s.has_start or s.restarts.count % 2 or s.narrow_scale[j] == s.wide_scale[j]
    if s.is_boxed[j] and is_box_turn:
        return s.lower[j] + (s.upper[j] - s.lower[j]) * uniform(s.random)
    return s.start[j] + _SPREAD * s.scale[j] * normal(s.random)


@compiled
def start_search(s: Search, sigma: float, population: float) -> None:
    """From the evolution's mean as it stands."""
    mean = s.evolution.mean
    for j in range(s.n):
        mean[j] = allowed(s, j, mean[j])
    copy(mean, s.local_point, s.n)
    s.local_value = math.inf
    s.restarts.rival, s.restarts.started_at = s.best_value, s.evaluations
    s.descent.vain, s.descent.wait, s.descent.success = 0, 0.0, 0.5
    s.sweep.is_due = s.descent.met_plateau = False
    reset_shape(s)
    forget_all(s)
    start_evolution(s, sigma, population)
    s.phase = GENERATION if s.restarts.is_wide else OPENING


@compiled
def start_first(s: Search) -> None:
    restarts = s.restarts
    restarts.count = restarts.ending = restarts.is_wide = 0
    for kind in _LOCAL, _WIDE:
        restarts.spent[kind], restarts.best[kind] = 0.0, math.inf
    s.evolution.sigma, s.evolution.surprise, s.descent.success = 1.0, FIRST_SURPRISE, 0.5
    s.model.misfit = 0.1
    reset_shape(s)
    steer(s)
    for j in range(s.n):
        s.evolution.mean[j] = s.start[j] if s.has_start else _anywhere(s, j)
    restarts.wide_lambda = s.settings.first_growth * _usual_population(s)
    start_search(s, s.settings.opening, s.settings.population_factor * _usual_population(s))


@compiled
def ask_repeat(s: Search) -> None:
    propose(s, s.best_point)
    s.restarts.rival = s.best_value


@compiled
def tell_repeat(s: Search) -> None:
    # An evaluation that fails now and then is no noise.
    s.is_noisy = NOISE * abs(s.restarts.rival) < abs(s.values[0] - s.restarts.rival) < math.inf
    s.phase = RESTART


@compiled
def _wide_is_due(s: Search) -> bool:
    restarts, share = s.restarts, s.settings.local_share
    if is_lower(restarts.best[_LOCAL], restarts.best[_WIDE]):
        share *= s.settings.favour
    elif is_lower(restarts.best[_WIDE], restarts.best[_LOCAL]):
        share /= s.settings.favour
    # A first wide search would cost about this, so quick local ones may come before it.
    wide_spent = max(restarts.spent[_WIDE], 30.0 * s.n)
    return not s.parts.local_restarts or restarts.spent[_LOCAL] > share * wide_spent


@compiled
def _hold_a_neighbour(s: Search) -> None:
    """Start at the best point with one integer changed, and held so that the others follow."""
    restarts, mean, j = s.restarts, s.evolution.mean, int(uniform(s.random) * s.n)
    while not s.grid[j]:
        j = int(uniform(s.random) * s.n)
    copy(s.best_point, mean, s.n)
    draw = normal(s.random)
    mean[j] = allowed(
        s, j, mean[j] + math.copysign(math.exp(abs(draw)), draw) * spacing(s, j, mean[j])
    )
    restarts.is_holding, restarts.held = True, j
    restarts.held_bounds[0], restarts.held_bounds[1] = s.lower[j], s.upper[j]
    s.lower[j] = s.upper[j] = mean[j]


@compiled
def _start_local(s: Search) -> None:
    settings, sigma = s.settings, s.settings.local_sigma
    is_near = s.best_value < math.inf and uniform(s.random) < settings.near_share
    is_near &= s.restarts.count > s.checks
    radius = settings.near_radius * math.exp(normal(s.random))
    for j in range(s.n):
        near = s.best_point[j] + radius * s.scale[j] * normal(s.random)
        s.evolution.mean[j] = near if is_near else _anywhere(s, j)
    sigma *= min(radius, 1.0) if is_near else 1.0
    if s.has_grid and s.best_value < math.inf and s.n > 1 and uniform(s.random) < _NEIGHBOUR_SHARE:
        _hold_a_neighbour(s)
    start_search(s, sigma, settings.population_factor * _usual_population(s))


@compiled
def _start_wide(s: Search) -> None:
    restarts, settings, mean = s.restarts, s.settings, s.evolution.mean
    for j in range(s.n):
        mean[j] = _anywhere(s, j)
        if s.best_value < math.inf:
            mean[j] += settings.wide_from_best * (s.best_point[j] - mean[j])
    sigma = settings.wide_sigma * math.exp(-settings.sigma_spread * uniform(s.random))
    start_search(s, sigma, restarts.wide_lambda)
    restarts.wide_lambda *= settings.population_growth
    if restarts.wide_lambda > 2 * s.most_offspring:
        restarts.wide_lambda = settings.first_growth * _usual_population(s)


@compiled
def _go_on_in_noise(s: Search) -> None:
    """Only a larger population sees through noise, so the search goes on with one."""
    es, restarts = s.evolution, s.restarts
    if restarts.count == 1:
        copy(s.best_point, es.mean, s.n)
        start_search(s, 0.5, 2 * _usual_population(s))
    else:
        restarts.started_at, s.local_value, s.phase = s.evaluations, math.inf, GENERATION
        start_evolution(s, min(1.5 * es.sigma, 1 / s.shape.longest), 2.0 * es.lambda_)


@inlined
def _has_just_gained(s: Search) -> bool:
    return s.restarts.count <= s.restarts.gained_at + _NEIGHBOURS


@compiled
def restart(s: Search) -> None:
    if s.restarts.is_holding:
        j, ends = s.restarts.held, s.restarts.held_bounds
        s.lower[j], s.upper[j], s.restarts.is_holding = ends[0], ends[1], False
    s.restarts.count += 1
    s.restarts.is_wide = s.is_noisy or (
        _wide_is_due(s) and not (s.has_grid and _has_just_gained(s))
    )
    steer(s)
    if s.is_noisy:
        _go_on_in_noise(s)
        return
    copy(s.wide_scale if s.restarts.count % 2 else s.narrow_scale, s.scale, s.n)
    if s.restarts.is_wide:
        _start_wide(s)
    else:
        _start_local(s)
