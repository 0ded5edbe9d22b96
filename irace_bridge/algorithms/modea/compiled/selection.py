"""Who becomes a parent, and the new mean: modea's `Selection` and `Recombination`."""

from irace_bridge.algorithms.modea.compiled.state import State
from irace_bridge.algorithms.native.ordering import argsort
from irace_bridge.algorithms.native.vectors import zeros_like
from irace_bridge.compilation import inlined


@inlined
def first_offspring(es: State) -> int:
    return 2 * es.bank_size


@inlined
def _enter(es: State, size: int, slot: int) -> int:
    es.pool[size], es.pool_fitness[size] = slot, es.fitness[slot]
    return size + 1


@inlined
def _fill_pool(es: State, evaluated: int) -> int:
    """The offspring, or the better of each pair, then with elitism the parents. Ties keep order."""
    first, size = first_offspring(es), 0
    if es.settings.pairwise:
        if evaluated % 2:
            size = _enter(es, size, first + evaluated - 1)
        for pair in range(evaluated // 2):
            left = first + 2 * pair
            size = _enter(es, size, left + (es.fitness[left + 1] <= es.fitness[left]))
    else:
        for slot in range(first, first + evaluated):
            size = _enter(es, size, slot)
    if es.settings.elitist:
        for slot in range(es.parents_at, es.parents_at + es.parent_count):
            size = _enter(es, size, slot)
    return size


@inlined
def select(es: State, evaluated: int) -> int:
    """Rank the pool into `es.ranked`, keep its best mu as parents, and return its size."""
    size = _fill_pool(es, evaluated)
    argsort(es.pool_fitness, size, es.pool_order)
    for rank in range(size):
        es.ranked[rank] = es.pool[es.pool_order[rank]]
    es.parents_at, es.parent_count = es.bank_size - es.parents_at, es.mu
    for rank in range(es.mu):
        source, parent = es.ranked[rank], es.parents_at + rank
        es.x[parent], es.y[parent] = es.x[source], es.y[source]
        es.fitness[parent] = es.fitness[source]
    es.best_parent = min(es.best_parent, es.fitness[es.parents_at])
    return size


@inlined
def recombine(es: State) -> None:
    mean = zeros_like(es.mean)
    for rank in range(es.mu):
        mean += es.weights[rank] * es.x[es.parents_at + rank]
    es.old_mean, es.mean = es.mean, mean
