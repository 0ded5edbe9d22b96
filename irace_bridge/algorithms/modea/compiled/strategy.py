"""The constants of one CMA-ES between restarts: modea's `Parameters`."""

import math

from irace_bridge.algorithms.modea.compiled.state import Settings, State
from irace_bridge.algorithms.modea.parameters import MAX_POPULATION
from irace_bridge.algorithms.native.pointers import CACHE_LINE, aligned_alloc, free
from irace_bridge.compilation import compiled, inlined
from irace_bridge.problems.base import BOX

DEFAULT_THRESHOLD = 0.2


@inlined
def given(setting: float, default: float) -> float:
    return default if math.isnan(setting) else setting


@inlined
def initial_lambda(settings: Settings, n: int) -> int:
    scaled = (4 + math.floor(3 * math.log(n))) * given(settings.population_factor, 1.0)
    lambda_ = int(given(settings.population, min(max(scaled + 0.5, 4.0), float(MAX_POPULATION))))
    return lambda_ - lambda_ % 2 if settings.pairwise else lambda_


@inlined
def offspring_count(settings: Settings, lambda_: int) -> int:
    return lambda_ - 2 if settings.tpa else lambda_


@inlined
def first_offspring_count(settings: Settings, n: int) -> int:
    return offspring_count(settings, initial_lambda(settings, n))


@inlined
def second_lambda(es: State, lambda_: int) -> int:
    """The second candidate's population, grown by as much as restarts have grown the first's."""
    return lambda_ * initial_lambda(es.second, es.n) // initial_lambda(es.first, es.n)


@inlined
def parent_count(settings: Settings, lambda_: int) -> int:
    share = given(settings.parent_share, 0.5)
    if settings.pairwise and share >= 0.5:
        share /= 2
    return 1 + int((offspring_count(settings, lambda_) - 1) * share)


@inlined
def diameter(es: State) -> float:
    return 2 * BOX * math.sqrt(es.n)


@inlined
def update_threshold(es: State, used: int) -> None:
    left = (es.local_budget - used) / es.local_budget
    start = given(es.settings.threshold_start, DEFAULT_THRESHOLD) * diameter(es)
    es.threshold = start * left ** given(es.settings.threshold_decay, 0.995)


@inlined
def _set_weights(es: State) -> None:
    weight_sum = square_sum = 0.0
    for rank in range(es.mu):
        logarithmic = math.log((es.lambda_ + 1) / 2) - math.log(rank + 1)
        es.weights[rank] = 1.0 if es.settings.weights else logarithmic
        weight_sum += es.weights[rank]
    for rank in range(es.mu):
        es.weights[rank] /= weight_sum
        square_sum += es.weights[rank] * es.weights[rank]
    es.mu_eff = 1 / square_sum


@inlined
def _set_learning_rates(es: State) -> None:
    """Each default is worked out from the other defaults, whatever the candidate sets."""
    n, mu_eff, settings = float(es.n), es.mu_eff, es.settings
    c_sigma = (mu_eff + 2) / (mu_eff + n + 5)
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    if settings.active:
        c_c = 2 / (n + math.sqrt(2)) ** 2
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    damping = 1 + 2 * max(0.0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    if not (math.isnan(settings.c1_factor) and math.isnan(settings.cmu_factor)):
        c_1 = min(c_1 * given(settings.c1_factor, 1.0), 1 - given(settings.cmu, 0.0))
        c_mu = min(c_mu * given(settings.cmu_factor, 1.0), 1 - given(settings.c1, c_1))
    es.c_1, es.c_mu = given(settings.c1, c_1), given(settings.cmu, c_mu)
    es.c_c = given(settings.cc, min(c_c * given(settings.cc_factor, 1.0), 1.0))
    es.c_sigma = given(settings.csigma, min(c_sigma * given(settings.csigma_factor, 1.0), 1.0))
    es.damping = given(settings.damping, damping * given(settings.damping_factor, 1.0))
    es.log_sigma_decay = math.log(1 - es.c_sigma)
    es.chi_n = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))


@compiled
def set_constants(es: State, lambda_: int) -> None:
    es.lambda_ = lambda_
    es.offspring = offspring_count(es.settings, lambda_)
    es.mu = parent_count(es.settings, lambda_)
    _set_weights(es)
    _set_learning_rates(es)


@compiled
def make_room(es: State, lambda_: int) -> None:
    """Allocate a population for either candidate: the only allocation, once for each start."""
    later = second_lambda(es, lambda_)
    mu = max(parent_count(es.first, lambda_), parent_count(es.second, later))
    slots = (max(lambda_, later) + 2 * mu + 7) // 8 * 8
    rows, numbers = slots * es.width * 8, slots * 8
    free(es.memory)
    es.memory = aligned_alloc(CACHE_LINE, 2 * rows + 6 * numbers)
    if not es.memory:
        raise MemoryError("no memory for the population")
    es.x, es.y = es.memory, es.memory + rows  # type: ignore[assignment]
    at = es.memory + 2 * rows
    es.fitness, es.weights, es.pool_fitness = at, at + numbers, at + 2 * numbers  # type: ignore[assignment]
    at += 3 * numbers
    es.pool, es.pool_order, es.ranked = at, at + numbers, at + 2 * numbers  # type: ignore[assignment]
    es.bank_size = mu
