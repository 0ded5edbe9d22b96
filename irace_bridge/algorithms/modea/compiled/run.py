"""A run, generation by generation: modea's `EvolutionaryOptimizer`."""

import math

import numpy as np

from irace_bridge.algorithms.modea.compiled.adaptation import (
    cumulative_step_size,
    two_point_step_size,
    update_covariance,
    update_paths,
)
from irace_bridge.algorithms.modea.compiled.restarts import (
    FIRST,
    record_fitness,
    restart,
    should_restart,
    start_search,
)
from irace_bridge.algorithms.modea.compiled.sampling import sample_offspring, start_sampler
from irace_bridge.algorithms.modea.compiled.selection import first_offspring, recombine, select
from irace_bridge.algorithms.modea.compiled.state import SETTINGS_BYTES, State
from irace_bridge.algorithms.modea.compiled.strategy import given, initial_lambda, update_threshold
from irace_bridge.algorithms.modea.compiled.switching import (
    samplers_differ,
    switch,
    switch_back,
    switch_is_due,
)
from irace_bridge.algorithms.native.curves import note_improvement
from irace_bridge.algorithms.native.pointers import Rows, call_objective
from irace_bridge.algorithms.native.randomness import random_bits
from irace_bridge.algorithms.native.threads import STOP
from irace_bridge.algorithms.native.vectors import maximum, minimum
from irace_bridge.compilation import compiled, inlined
from irace_bridge.problems.base import BOX


@inlined
def _evaluate(es: State, points: Rows, index: int) -> float:
    if es.has_bounds:  # the user's, which not even TPA's probes may leave
        x = es.lower + (points[index] + BOX) * (0.5 / BOX) * (es.upper - es.lower)
        points, index = es.mapped, 0
        points[index] = minimum(maximum(x, es.lower), es.upper)
    if es.tracing:
        es.latest_point = points[index]  # the objective may change what it is given
    value = call_objective(es.objective, es.context, points, index)
    if math.isnan(value):
        value = math.inf
    es.evaluations += 1
    es.used += 1
    precision = value - es.optimum
    if precision < es.precision:
        note_improvement(es, precision)
        if es.tracing:
            es.best_point = es.latest_point
    es.finished = (precision <= es.target) | (es.evaluations >= es.cap) | (es.control[STOP] != 0)
    return value


@inlined
def _evaluate_offspring(es: State) -> int:
    """Sample and evaluate a generation, which sequential selection ends after an improvement."""
    first, certain = first_offspring(es), es.offspring
    if es.settings.sequential:
        cutoff = 2 * es.mu if es.settings.pairwise else es.mu
        certain = min(certain, cutoff + 1, es.local_budget - es.used)
    sampled, improved = 0, False
    for count in range(1, es.offspring + 1):
        # Those certain to be evaluated are sampled together, so that their arithmetic overlaps.
        while sampled < max(count, certain):
            sample_offspring(es, first + sampled)
            sampled += 1
        if es.prepare and count == 1:
            call_objective(es.prepare, sampled, es.x, first)
        es.fitness[first + count - 1] = value = _evaluate(es, es.x, first + count - 1)
        improved |= value < es.best_parent
        if es.finished:
            return count
        if es.settings.sequential and count >= certain and (improved or es.used == es.local_budget):
            return count
    return es.offspring


@inlined
def _longer_step_is_better(es: State) -> bool:
    """TPA's two probes along the mean's last step. modea does not keep them in the box."""
    shift = (es.mean - es.old_mean) * given(es.settings.tpa_factor, 0.5)
    es.probe[0], es.probe[1] = es.mean + shift, es.mean - shift
    if es.prepare:
        call_objective(es.prepare, 2, es.probe, 0)
    longer = _evaluate(es, es.probe, 0)
    if es.finished:
        return False
    shorter = _evaluate(es, es.probe, 1)
    if es.settings.sequential:
        es.used = min(es.used, es.local_budget)
    return longer < shorter


@inlined
def _run_generation(es: State) -> None:
    evaluated = _evaluate_offspring(es)
    if es.finished or es.used >= es.local_budget:
        return
    if es.settings.restarts:
        record_fitness(es, evaluated)
    pool_size = select(es, evaluated)
    recombine(es)
    if es.settings.threshold:
        update_threshold(es, es.used)
    longer_is_better = es.settings.tpa != 0 and _longer_step_is_better(es)
    h_sigma = update_paths(es)
    update_covariance(es, h_sigma, pool_size)
    if es.settings.tpa:
        two_point_step_size(es, longer_is_better)
    else:
        cumulative_step_size(es)
    es.awaits_axes = True
    if switch_is_due(es):
        switch(es)


@compiled
def advance(es: State) -> None:
    """One generation up to its eigendecomposition, or a restart if one is due."""
    es.awaits_axes = False
    if es.settings.restarts and (es.used >= es.local_budget or should_restart(es)):
        if es.switched:
            switch_back(es)
        restart(es)
    else:
        _run_generation(es)


@compiled
def start_run(es: State, row: int, seed: int) -> None:
    """`row` is the address of a candidate's."""
    es.first, es.second = row, row + SETTINGS_BYTES  # type: ignore[assignment]
    es.settings, es.switched, es.samplers_differ = es.first, False, samplers_differ(es)
    es.starts.state = np.uint64(seed)
    es.sampler.noise.state = random_bits(es.starts)
    es.starts.state = random_bits(es.starts)
    es.evaluations = es.used = es.trace_length = es.targets_reached = 0
    es.curve_sum = 0.0
    es.finished = False
    es.precision = es.best_parent = math.inf
    es.local_budget, es.regime = es.budget, FIRST
    es.first_lambda = es.large_lambda = initial_lambda(es.settings, es.n)
    start_search(es, es.first_lambda, given(es.settings.sigma0, 1.0))
    start_sampler(es)
