"""A stable argsort for the few numbers of a generation."""

from irace_bridge.compilation import compiled, inlined
from irace_bridge.engines.compiled.pointers import Floats, Ints

_COUNTING_LIMIT = 1024


@inlined
def _precedes(values: Floats, first: int, second: int) -> bool:
    return (values[first] < values[second]) | ((values[first] == values[second]) & (first < second))


@inlined
def argsort(values: Floats, count: int, order: Ints) -> None:
    """Count what precedes each value: quadratic, but with no branch to mispredict."""
    if count > _COUNTING_LIMIT:
        _shell_argsort(values, count, order)
        return
    for i in range(count):
        rank = 0
        for other in range(count):
            rank += _precedes(values, other, i)
        order[rank] = i


@compiled
def _shell_argsort(values: Floats, count: int, order: Ints) -> None:
    for i in range(count):
        order[i] = i
    gap = count
    while gap > 1:
        gap = max(1, gap * 4 // 9)
        for i in range(gap, count):
            moving, place = order[i], i
            while place >= gap and _precedes(values, moving, order[place - gap]):
                order[place] = order[place - gap]
                place -= gap
            order[place] = moving
