"""Eigenvectors of a small symmetric matrix: Householder reduction, then implicit QL.

The method is LAPACK's (Golub and Van Loan, section 8.3). At these sizes LAPACK spends most of its
time on calls and checks, and this is the largest cost of a generation.
"""

import math

from irace_bridge.compilation import compiled, inlined
from irace_bridge.engines.compiled.ordering import argsort
from irace_bridge.engines.compiled.pointers import Rows
from irace_bridge.engines.compiled.state import Eigen
from irace_bridge.engines.compiled.vectors import from_lane, total, with_lane, zeros_like

_EPSILON = 2.0**-53
_NEGLIGIBLE = 1e-70  # beside entries of size 1; its fourth power still does not underflow
_MAX_SWEEPS = 30


@compiled
def decompose(eigen: Eigen, matrix: Rows) -> bool:
    """Fill `values`, the rows of `vectors`, and `order` (ascending). False if that is impossible."""
    sizes = abs(matrix[0])
    for i in range(1, eigen.n):
        sizes += abs(matrix[i])
    size = total(sizes)
    if not 1e-300 < size < math.inf:
        return False
    for i in range(eigen.n):
        eigen.reduced[i] = matrix[i] * (1 / size)
        eigen.vectors[i] = with_lane(zeros_like(sizes), i, 1.0)
    _tridiagonalise(eigen)
    if not _diagonalise(eigen):
        return False
    for i in range(eigen.n):
        eigen.values[i] *= size
    argsort(eigen.values, eigen.n, eigen.order)
    return True


@inlined
def _tridiagonalise(eigen: Eigen) -> None:
    n = eigen.n
    for k in range(n - 2):
        eigen.off_diagonal[k] = _reflect_column(eigen, k)
    for k in range(n):
        eigen.values[k] = eigen.reduced[k, k]
    eigen.off_diagonal[n - 2], eigen.off_diagonal[n - 1] = eigen.reduced[n - 2, n - 1], 0.0


@inlined
def _reflect_column(eigen: Eigen, k: int) -> float:
    """Clear column k below its subdiagonal entry, with I - beta v v', and return that entry."""
    a, q, scratch = eigen.reduced, eigen.vectors, eigen.reflector
    column, head = from_lane(a[k], k + 1), a[k, k + 1]
    square = total(column * column)
    if square < _NEGLIGIBLE**2:
        return 0.0
    entry = -math.copysign(math.sqrt(square), head)
    beta = 1 / (square - entry * head)
    scratch[0] = v = with_lane(column, k + 1, head - entry)
    av = qv = zeros_like(v)
    for i in range(k + 1, eigen.n):
        av += scratch[0, i] * a[i]
        qv += scratch[0, i] * q[i]
    scratch[1] = w = beta * av - (0.5 * beta * beta * total(av * v)) * v
    qv *= beta
    for i in range(k + 1, eigen.n):
        a[i] -= scratch[0, i] * w + scratch[1, i] * v
        q[i] -= scratch[0, i] * qv
    return entry


@inlined
def _diagonalise(eigen: Eigen) -> bool:
    d, e = eigen.values, eigen.off_diagonal
    sweeps = 0
    for first in range(eigen.n - 1):
        while True:
            last = first
            while abs(e[last]) > _EPSILON * (abs(d[last]) + abs(d[last + 1])) + _NEGLIGIBLE:
                last += 1
            if last == first:
                break
            if last == first + 1:
                _solve_pair(eigen, first)
                break
            sweeps += 1
            if sweeps > _MAX_SWEEPS * eigen.n:
                return False
            _sweep(eigen, first, last)
    return True


@inlined
def _pair_tangent(eigen: Eigen, i: int) -> float:
    """The tangent of the smaller rotation that diagonalises the 2 x 2 block at i."""
    half_gap, e = 0.5 * (eigen.values[i + 1] - eigen.values[i]), eigen.off_diagonal[i]
    return e / (half_gap + math.copysign(math.sqrt(half_gap * half_gap + e * e), half_gap))


@inlined
def _solve_pair(eigen: Eigen, i: int) -> None:
    q, tangent = eigen.vectors, _pair_tangent(eigen, i)
    eigen.values[i] -= tangent * eigen.off_diagonal[i]
    eigen.values[i + 1] += tangent * eigen.off_diagonal[i]
    eigen.off_diagonal[i] = 0.0
    c = 1 / math.sqrt(1 + tangent * tangent)
    q[i], q[i + 1] = c * (q[i] - tangent * q[i + 1]), c * (q[i + 1] + tangent * q[i])


@inlined
def _sweep(eigen: Eigen, first: int, last: int) -> None:
    """One QL step with Wilkinson's shift.

    Each rotation (c, s) = (g, f) / r waits for the one before. Carrying squares lets the next one
    start after a division, while the slower square root is still under way.
    """
    d, e, q = eigen.values, eigen.off_diagonal, eigen.vectors
    g = d[last] - d[first] + _pair_tangent(eigen, first) * e[first]
    c, s, s_squared, correction = 1.0, 1.0, 1.0, 0.0
    carried = q[last]
    for i in range(last - 1, first - 1, -1):
        f, f_squared, b = s * e[i], s_squared * (e[i] * e[i]), c * e[i]
        r_squared = f_squared + g * g
        inverse, r = 1 / r_squared, math.sqrt(r_squared)
        c, s, s_squared = g * inverse * r, f * inverse * r, f_squared * inverse
        below = d[i + 1] - correction
        turn = (d[i] - below) * f + 2 * b * g
        correction, g = f * turn * inverse, g * turn * inverse - b
        d[i + 1], e[i + 1] = below + correction, r
        q[i + 1], carried = s * q[i] + c * carried, c * q[i] - s * carried
    q[first] = carried
    d[first] -= correction
    e[first], e[last] = g, 0.0
