"""When to start again, and how: modea's restart conditions, IPOP and BIPOP."""

import math

from irace_bridge.algorithms.modea.compiled.adaptation import reset_shape
from irace_bridge.algorithms.modea.compiled.selection import first_offspring
from irace_bridge.algorithms.modea.compiled.state import IPOP, State
from irace_bridge.algorithms.modea.compiled.strategy import (
    DEFAULT_THRESHOLD,
    diameter,
    make_room,
    set_constants,
)
from irace_bridge.algorithms.native.randomness import normal, uniform
from irace_bridge.algorithms.native.vectors import with_lane, zeros_like
from irace_bridge.compilation import compiled, inlined
from irace_bridge.problems.base import BOX

FIRST, SMALL, LARGE = -1, 0, 1  # BIPOP's regimes


@compiled
def start_search(es: State, lambda_: int, sigma: float) -> None:
    """A fresh CMA-ES at a random point, whose parents all stand there unevaluated."""
    make_room(es, lambda_)
    set_constants(es, lambda_)
    mean = es.p_c = zeros_like(es.mean)
    for i in range(es.n):
        draw = normal(es.starts) if es.normal_start else uniform(es.starts)
        mean = with_lane(mean, i, draw * 2 * BOX - BOX)
    if es.has_start and not es.evaluations:
        mean = es.start
    es.mean = mean
    es.parents_at, es.parent_count = 0, es.mu
    for parent in range(es.mu):
        es.x[parent], es.y[parent], es.fitness[parent] = mean, zeros_like(mean), math.inf
    reset_shape(es, sigma)
    for i in range(es.n):
        es.whitening[i] = es.axes[i]
    es.first_sigma, es.tpa_signal = sigma, 0.0
    es.threshold = DEFAULT_THRESHOLD * diameter(es)  # modea reads `threshold_start` only later
    es.stalled = False
    forget_history(es)
    if es.used == es.history_length == 11:  # see the modea engine's `runOptimizer`
        es.history[0] = 1.0


@inlined
def forget_history(es: State) -> None:
    es.history_length = 10 + math.ceil(30 * es.n / es.lambda_)
    for i in range(es.history_length):
        es.history[i] = 0.0


@inlined
def _generation_modulo(es: State, period: int) -> int:
    return (es.used // es.lambda_ + period - 1) % period


@inlined
def record_fitness(es: State, evaluated: int) -> None:
    """Note a generation's best value, and whether its values are flat or within the tolerance."""
    first = first_offspring(es)
    best = worst = es.fitness[first]
    for slot in range(first + 1, first + evaluated):
        best, worst = min(best, es.fitness[slot]), max(worst, es.fitness[slot])
    ties = 0
    for slot in range(first, first + evaluated):
        ties += es.fitness[slot] == best
    flat = ties > min(es.lambda_ // 4 + 1, es.mu - 1, evaluated - 1)
    es.stalled = flat or worst - best < es.settings.restart_tolerance
    es.history[_generation_modulo(es, es.history_length)] = best


@inlined
def _steps_are_tiny(es: State) -> bool:
    for i in range(es.n):
        if not es.sigma * max(abs(es.p_c[i]), math.sqrt(es.C[i, i])) < 1e-12 * es.first_sigma:
            return False
    return True


@inlined
def _axis_has_no_effect(es: State) -> bool:
    """modea's broadcasting adds every entry of the axis to every coordinate of the mean."""
    axis = _generation_modulo(es, es.n)
    for i in range(es.n):
        for j in range(es.n):
            if es.mean[i] + 0.1 * es.sigma * es.axes[axis, j] != es.mean[i]:
                return False
    return True


@inlined
def _coordinate_has_no_effect(es: State) -> bool:
    found = False
    for i in range(es.n):
        found |= es.mean[i] + 0.2 * es.sigma * math.sqrt(es.C[i, i]) == es.mean[i]
    return found


@inlined
def _history_is_flat(es: State) -> bool:
    if es.used % es.lambda_ != es.history_length:  # modea's guard: never passed by a small lambda
        return False
    low = high = es.history[0]
    for i in range(1, es.history_length):
        low, high = min(low, es.history[i]), max(high, es.history[i])
    return high - low < 1e-12


@inlined
def should_restart(es: State) -> bool:
    return (
        es.stalled != 0
        or _steps_are_tiny(es)
        or 1000 * es.first_sigma < 1  # modea's TolUpX compares True with this
        or _axis_has_no_effect(es)
        or _coordinate_has_no_effect(es)
        or es.longest_axis > 1e7 * es.shortest_axis
        or _history_is_flat(es)
        or es.sigma > 1e20 * es.longest_axis
    )


@inlined
def _next_regime(es: State) -> int:
    """BIPOP halves what its first search leaves, then serves the regime with more left."""
    budgets = es.regime_budgets
    if es.regime == FIRST:
        left = es.budget - es.used
        budgets[SMALL], budgets[LARGE] = left // 2, left - left // 2
        return LARGE
    budgets[es.regime] -= es.used
    return LARGE if budgets[LARGE] > max(budgets[SMALL], 0) else SMALL


@compiled
def restart(es: State) -> None:
    if es.settings.restarts == IPOP:
        es.large_lambda *= 2
        start_search(es, es.large_lambda, es.first_sigma)
        return
    es.regime = _next_regime(es)
    es.used, es.local_budget = 0, es.regime_budgets[es.regime]
    if es.regime == LARGE:
        es.large_lambda *= 2
        start_search(es, es.large_lambda, 2.0)
    else:
        growth = (0.5 * es.large_lambda / es.first_lambda) ** (uniform(es.starts) ** 2)
        start_search(es, int(es.first_lambda * growth), 0.02 * uniform(es.starts))
