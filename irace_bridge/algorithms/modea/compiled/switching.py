"""The change from the first candidate to the second, at the split point."""

from irace_bridge.algorithms.modea.compiled.restarts import forget_history
from irace_bridge.algorithms.modea.compiled.sampling import start_sampler
from irace_bridge.algorithms.modea.compiled.state import State
from irace_bridge.algorithms.modea.compiled.strategy import (
    first_offspring_count,
    second_lambda,
    set_constants,
    update_threshold,
)
from irace_bridge.compilation import compiled, inlined


@inlined
def samplers_differ(es: State) -> bool:
    first, second = es.first, es.second
    return (
        first.sampler != second.sampler
        or first.orthogonal != second.orthogonal
        or first.mirrored != second.mirrored
        or first_offspring_count(first, es.n) != first_offspring_count(second, es.n)
    )


@inlined
def switch_is_due(es: State) -> bool:
    """The second candidate has no split, and NaN compares as false."""
    reached = es.fitness[es.parents_at] - es.optimum <= es.settings.split
    return reached and es.used < es.local_budget


@compiled
def switch(es: State) -> None:
    """The distribution, its paths and the parents stay; the constants become the second's."""
    lambda_ = es.lambda_
    es.settings, es.switched = es.second, True
    set_constants(es, second_lambda(es, lambda_))
    if es.lambda_ != lambda_:
        forget_history(es)
    if es.samplers_differ:
        start_sampler(es)
    update_threshold(es, es.used - 2 if es.first.tpa else es.used)  # as of before TPA's probes


@inlined
def switch_back(es: State) -> None:
    es.settings, es.switched = es.first, False
    if es.samplers_differ:
        start_sampler(es)
