"""The batch of points that wait for their values, and where points may lie."""

import math

from irace_bridge.algorithms.adaptive.linear import copy
from irace_bridge.algorithms.adaptive.state import CONTINUOUS, INTEGER, Search
from irace_bridge.algorithms.native.pointers import Floats
from irace_bridge.compilation import compiled, inlined

_ROUNDING = 2.0**-50  # four units in the last place
HUGE = 1e30  # a step that shows the objective to have no lower bound
PLATEAU = 1e-4  # after longer steps, equal values are a plateau and not convergence
TINY = 1e-14  # a step that counts as none, in units of `scale`


@inlined
def rounding(value: float) -> float:
    """Differences from this value that are below it say nothing."""
    return _ROUNDING * abs(value) if value < math.inf else 0.0


@inlined
def is_lower(value: float, other: float) -> bool:
    return value < other - rounding(other)


@compiled
def allowed(s: Search, j: int, position: float) -> float:
    """The nearest position that coordinate j can take. Bounds lie on the grid."""
    if s.grid[j] == INTEGER:
        position = math.floor(position + 0.5) if abs(position) < 1e15 else position
    elif s.grid[j] != CONTINUOUS:
        position = math.log(max(math.floor(min(math.exp(position), 1e15) + 0.5), 1.0))
    return min(max(position, s.lower[j]), s.upper[j])


@compiled
def spacing(s: Search, j: int, position: float) -> float:
    """Of the grid there."""
    if s.grid[j] == CONTINUOUS:
        return 0.0
    return 1.0 if s.grid[j] == INTEGER else math.log1p(math.exp(-position))


@compiled
def propose(s: Search, point: Floats) -> Floats:
    """Add the nearest allowed point to the batch, and return it."""
    row = s.points[s.count]
    copy(point, row, s.n)
    for j in range(s.n):
        row[j] = allowed(s, j, row[j])
    s.count += 1
    return row
