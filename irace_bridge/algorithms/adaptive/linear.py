"""Linear algebra on padded rows. Sums have a fixed order, so no result depends on the CPU.

LAPACK's calls would take longer than these small matrices do, and its digits vary with the CPU.
"""

import math
from collections.abc import Callable
from typing import Any

from irace_bridge.algorithms.native.pointers import LANES, Floats, Matrix, load_lanes, store_lanes
from irace_bridge.algorithms.native.vectors import total, zeros_like
from irace_bridge.compilation import compiled, inlined


@inlined
def padded(length: int) -> int:
    return (length + LANES - 1) & -LANES


@compiled
def clear(row: Floats, length: int) -> None:
    for j in range(0, length, LANES):
        store_lanes(row, j, zeros_like(load_lanes(row, j)))


@compiled
def copy(source: Floats, target: Floats, length: int) -> None:
    for j in range(0, length, LANES):
        store_lanes(target, j, load_lanes(source, j))


@compiled
def multiply(source: Floats, factor: float, target: Floats, length: int) -> None:
    for j in range(0, length, LANES):
        store_lanes(target, j, factor * load_lanes(source, j))


@compiled
def add(source: Floats, factor: float, target: Floats, length: int) -> None:
    for j in range(0, length, LANES):
        store_lanes(target, j, load_lanes(target, j) + factor * load_lanes(source, j))


@compiled
def dot(first: Floats, second: Floats, length: int) -> float:
    sums = load_lanes(first, 0) * load_lanes(second, 0)
    for j in range(LANES, length, LANES):
        sums += load_lanes(first, j) * load_lanes(second, j)
    return total(sums)


def _adding_rows(weight: Callable[[Any, int, int], float]) -> Callable[..., None]:
    @inlined
    def add_rows(
        weights: Any,
        column: int,
        rows: Matrix,
        first: int,
        last: int,
        out: Floats,
        j: int,
        end: int,
        sign: float,
    ) -> None:
        j &= -LANES
        while j + 3 * LANES < end:  # four sums at once keep the adders busy
            a = b = c = d = zeros_like(load_lanes(out, j))
            for k in range(first, last):
                factor, row = weight(weights, k, column), rows[k]
                a += factor * load_lanes(row, j)
                b += factor * load_lanes(row, j + LANES)
                c += factor * load_lanes(row, j + 2 * LANES)
                d += factor * load_lanes(row, j + 3 * LANES)
            for sums in a, b, c, d:
                store_lanes(out, j, load_lanes(out, j) + sign * sums)
                j += LANES
        while j + LANES < end:
            a = b = zeros_like(load_lanes(out, j))
            for k in range(first, last):
                factor, row = weight(weights, k, column), rows[k]
                a += factor * load_lanes(row, j)
                b += factor * load_lanes(row, j + LANES)
            for sums in a, b:
                store_lanes(out, j, load_lanes(out, j) + sign * sums)
                j += LANES
        if j < end:
            a = zeros_like(load_lanes(out, j))
            for k in range(first, last):
                a += weight(weights, k, column) * load_lanes(rows[k], j)
            store_lanes(out, j, load_lanes(out, j) + sign * a)

    return add_rows


_by_vector = _adding_rows(inlined(lambda weights, k, column: weights[k]))
_by_column = _adding_rows(inlined(lambda weights, k, column: weights[k][column]))


@compiled
def add_rows(
    weights: Floats, rows: Matrix, first: int, last: int, out: Floats, begin: int, end: int
) -> None:
    """Add `weights[k] * rows[k]` from `first` to `last`, in the vectors from `begin` to `end`."""
    _by_vector(weights, 0, rows, first, last, out, begin, end, 1.0)


@compiled
def add_by_column(
    left: Matrix,
    column: int,
    rows: Matrix,
    count: int,
    out: Floats,
    begin: int,
    end: int,
    sign: float,
) -> None:
    """Add or take away one row of `left' rows`."""
    _by_column(left, column, rows, 0, count, out, begin, end, sign)


@compiled
def times_upper(row: Floats, upper: Matrix, first: int, n: int, out: Floats) -> None:
    """`row upper`, for a row that is zero before `first`."""
    clear(out, n)
    for begin in range(first & -LANES, n, 4 * LANES):
        end = min(begin + 4 * LANES, n)
        add_rows(row, upper, first, end, out, begin, end)


@compiled
def cholesky(a: Matrix, n: int, width: int) -> bool:
    """Turn the upper triangle into U, where U'U = a. Further columns b become U'^-1 b.

    Below the diagonal, only the vector that holds it is cleared.
    """
    for i in range(n):
        row = a[i]
        add_by_column(a, i, a, i, row, i, width, -1.0)
        if not 0 < row[i] < math.inf:
            return False
        factor = 1 / math.sqrt(row[i])
        for j in range(i & -LANES, width, LANES):
            store_lanes(row, j, factor * load_lanes(row, j))
        for j in range(i & -LANES, i):
            row[j] = 0.0
    return True


@compiled
def solve_left(upper: Matrix, row: Floats, n: int) -> None:
    """Make `row` into `row upper^-1`."""
    for i in range(n):
        own = upper[i]
        value = row[i] / own[i]
        for j in range(i & -LANES, n, LANES):
            store_lanes(row, j, load_lanes(row, j) - value * load_lanes(own, j))
        row[i] = value


@compiled
def solve_right(upper: Matrix, column: Floats, n: int, out: Floats) -> None:
    """`upper^-1 column`."""
    clear(out, n)
    for i in range(n - 1, -1, -1):
        own = upper[i]
        sums = zeros_like(load_lanes(out, 0))
        for j in range(i & -LANES, n, LANES):
            sums += load_lanes(own, j) * load_lanes(out, j)
        out[i] = (column[i] - total(sums)) / own[i]


@compiled
def invert(upper: Matrix, n: int, inverse: Matrix) -> None:
    for i in range(n - 1, -1, -1):
        row = inverse[i]
        clear(row, n)
        for begin in range(i & -LANES, n, 4 * LANES):
            end = min(begin + 4 * LANES, n)
            add_rows(upper[i], inverse, i + 1, end, row, begin, end)
        row[i] = -1.0
        multiply(row, -1 / upper[i][i], row, n)


@compiled
def orthogonalize(row: Floats, others: Matrix, first: int, last: int, n: int) -> None:
    """Take the others' directions out of a row, and give it length 1."""
    for k in range(first, last):
        add(others[k], -dot(row, others[k], n) / dot(others[k], others[k], n), row, n)
    multiply(row, 1 / math.sqrt(dot(row, row, n) + 1e-300), row, n)
