"""A trust-region descent from the search's best point, for as long as the model's steps pay."""

import math

from irace_bridge.algorithms.adaptive.linear import (
    cholesky,
    copy,
    dot,
    multiply,
    orthogonalize,
    solve_left,
    solve_right,
    times_upper,
)
from irace_bridge.algorithms.adaptive.model import fit, has_model, outer_sum
from irace_bridge.algorithms.adaptive.points import (
    HUGE,
    PLATEAU,
    TINY,
    is_lower,
    propose,
    rounding,
    spacing,
)
from irace_bridge.algorithms.adaptive.restarts import end_search, is_hopeless
from irace_bridge.algorithms.adaptive.shape import follow_hessian
from irace_bridge.algorithms.adaptive.state import (
    CONVERGED,
    DIVERGED,
    GENERATION,
    HOPELESS,
    PROBES,
    STEP,
    SWEEP,
    Search,
)
from irace_bridge.algorithms.adaptive.trust_region import best_step
from irace_bridge.algorithms.adaptive.warps import slope
from irace_bridge.algorithms.native.randomness import normal, uniform
from irace_bridge.compilation import compiled

_GOOD = 0.1  # the share of its forecast that a good step gains
_VISIBLE = 1e6  # times the rounding: a tie where that much was forecast is a plateau
_SHORTEST_PROBE = 1e-11  # longer ones that find nothing may just have overshot
_LONG_SHARE = 0.3  # of the steps, where there are integers
_EXACT = 0.01  # a step whose gain is this near its forecast shows that the model holds far out
_LEAP = 8.0  # and the radius then grows by this


@compiled
def start_descent(s: Search, radius: float) -> None:
    """Or go on evolving, where there can be no descent."""
    descent = s.descent
    descent.radius = descent.good_length = radius
    descent.value_before = s.local_value
    descent.failures = descent.probes_due = 0.0
    descent.futile_steps = descent.is_level = 0
    can_descend = s.parts.descent and has_model(s) and s.local_value < math.inf
    s.phase = STEP if can_descend else GENERATION


@compiled
def _hand_over(s: Search) -> None:
    """Bring the evolution to where the descent got."""
    descent, es, settings = s.descent, s.evolution, s.settings
    s.phase = SWEEP if s.sweep.is_due else GENERATION
    descent.vain = 0 if is_lower(s.local_value, descent.value_before) else descent.vain + 1
    descent.wait = settings.pause * s.n * (1 + descent.vain)
    if descent.vain:
        return
    copy(s.local_point, es.mean, s.n)
    sigma = settings.handover * descent.good_length / math.sqrt(s.n)
    if not descent.met_plateau:  # shorter steps would not get off it
        es.sigma *= (sigma / es.sigma) ** settings.step_pull


@compiled
def _add_probes(s: Search, count: int) -> None:
    """Points around the best, in the directions that the model knows least about."""
    model, descent, n, cover = s.model, s.descent, s.n, s.shape.work
    for i in range(model.fitted):
        model.row[i] = 1 / model.noises[i]
    outer_sum(model, model.row, n, cover)
    size = 0.0
    for j in range(n):
        size += cover[j][j]
    for j in range(n):
        cover[j][j] += 1e-6 * size
    is_known = cholesky(cover, n, n)
    for probe in range(count):
        direction, earlier = descent.directions[probe % n], probe % n
        for j in range(n):
            s.first[j] = direction[j] = normal(s.random)
        if is_known:
            solve_left(cover, s.first, n)
            solve_right(cover, s.first, n, direction)
        orthogonalize(direction, descent.directions, 0, earlier, n)
        length = s.settings.probe_radius * descent.radius
        multiply(direction, -math.copysign(length, dot(direction, model.gradient, n)), s.second, n)
        times_upper(s.second, s.shape.A, 0, n, s.first)
        for j in range(n):  # a probe that is cut short at a bound would tell little
            ahead = s.local_point[j] + s.first[j]
            is_inside = s.lower[j] <= ahead <= s.upper[j]
            at_bound = s.local_point[j] in (s.lower[j], s.upper[j])
            s.first[j] = ahead if is_inside or not at_bound else s.local_point[j] - s.first[j]
        if s.has_grid:  # or the model would learn nothing of the integers
            j = int(uniform(s.random) * n)
            s.first[j] += math.copysign(spacing(s, j, s.first[j]), normal(s.random))
        propose(s, s.first)


@compiled
def _reach(s: Search) -> float:
    """The radius, or now and then one that lets any integer change."""
    radius = s.descent.radius
    if s.has_grid and (s.descent.futile_steps or uniform(s.random) < _LONG_SHARE):
        for j in range(s.n):
            variance = 0.0
            for i in range(j + 1):
                variance += s.shape.A[i][j] ** 2
            radius = max(radius, 2 * spacing(s, j, s.local_point[j]) / math.sqrt(variance))
    return radius


@compiled
def ask_step(s: Search) -> None:
    descent, model = s.descent, s.model
    if not fit(s, s.local_point, descent.radius):
        _hand_over(s)
        return
    descent.forecast = best_step(s, _reach(s), s.first) / slope(model)
    descent.length = model.unit * math.sqrt(dot(descent.step, descent.step, s.n))
    descent.from_value = s.local_value
    is_futile = not (
        descent.forecast > rounding(s.local_value) and descent.length * s.shape.longest > TINY
    )
    if is_futile:  # the model sees no way down, which only probes can disprove
        descent.futile_steps += 1
        is_settled = descent.is_level or descent.radius * s.shape.longest < _SHORTEST_PROBE
        descent.radius *= 0.03
        if descent.futile_steps < 2 or not is_settled:
            s.phase = PROBES
        elif s.sweep.is_due:
            _hand_over(s)
        else:
            end_search(s, CONVERGED)
        return
    propose(s, s.first)
    descent.probes_due += s.settings.probes * s.n
    _add_probes(s, max(min(int(descent.probes_due), s.n), s.least_batch - 1))
    descent.probes_due %= 1
    follow_hessian(s, s.settings.descent_hessian)


@compiled
def tell_step(s: Search) -> None:
    descent, settings = s.descent, s.settings
    gain = descent.from_value - s.values[0]
    ratio = gain / descent.forecast
    if not gain and descent.forecast > _VISIBLE * rounding(s.local_value) and not s.has_grid:
        descent.met_plateau = descent.length * s.shape.longest > PLATEAU
    is_good = ratio > _GOOD
    descent.success += 0.2 * (is_good - descent.success)
    descent.pace = 0.7 * descent.pace + max(gain, 0.0)
    if is_good:
        descent.futile_steps = 0
        growth = _LEAP if abs(ratio - 1) < _EXACT else settings.growth if ratio > 0.6 else 1.0
        descent.radius = max(settings.keep * descent.radius, growth * descent.length)
        descent.good_length = math.sqrt(descent.good_length * descent.length)
        descent.failures /= 2
    else:
        within = min(descent.radius, max(2 * descent.length, 0.2 * descent.radius))
        descent.radius = settings.shrink * within
        descent.failures += 1
    if not descent.radius * s.shape.longest < HUGE:
        end_search(s, DIVERGED)
    elif is_hopeless(s, descent.pace + descent.forecast):
        end_search(s, HOPELESS)
    elif descent.failures >= (1 if s.sweep.is_due or descent.met_plateau else settings.patience):
        _hand_over(s)


@compiled
def ask_probes(s: Search) -> None:
    _add_probes(s, max(s.n, s.least_batch))


@compiled
def tell_probes(s: Search) -> None:
    s.phase, s.descent.is_level = STEP, True
    for k in range(s.count):
        s.descent.is_level &= s.values[k] - s.local_value <= 1e3 * rounding(s.local_value)
