"""A stable argsort for the few numbers of a generation."""

from irace_bridge.algorithms.native.pointers import LANES, Floats, Ints, load_lanes
from irace_bridge.algorithms.native.vectors import where, with_lane, zeros_like
from irace_bridge.compilation import compiled, inlined

_COUNTING_LIMIT = 1024


@inlined
def _precedes(values: Floats, first: int, second: int) -> bool:
    return (values[first] < values[second]) | ((values[first] == values[second]) & (first < second))


@inlined
def argsort(values: Floats, count: int, order: Ints) -> None:
    """Count what precedes each value: quadratic, but in vectors and with no branch to mispredict.

    `values` must have room up to the next multiple of `LANES`.
    """
    if count > _COUNTING_LIMIT:
        _shell_argsort(values, count, order)
        return
    for first in range(0, count, LANES):
        these = load_lanes(values, first)
        places = ranks = zeros_like(these)
        for lane in range(LANES):
            places = with_lane(places, lane, float(lane))
        for other in range(count):
            above, not_below = (
                where(these > values[other], 1.0, 0.0),
                where(these < values[other], 0.0, 1.0),
            )
            ranks += where(places > other - first, not_below, above)
        for lane in range(min(LANES, count - first)):
            order[int(ranks[lane])] = first + lane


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
