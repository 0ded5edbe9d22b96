"""Eigenvectors of symmetric matrices: Householder reduction, then implicit QL.

The method is LAPACK's (Golub and Van Loan, section 8.3), and so are the signs of the vectors, up to
25 dimensions, where LAPACK changes method. Signs matter: quasi-random points are not symmetric, and
with other signs Halton's take 13% longer on the 10-D sphere.

The values come from one long chain of divisions and square roots, each waiting for the last, so
there every number is a vector with a lane for each of several runs. A lane that has converged is
left exactly as it is, so no run's result depends on its neighbours. Most of the arithmetic is in
the eigenvectors, which are turned run by run, so that an idle lane costs nothing there.
"""

import math

from irace_bridge.algorithms.modea.compiled.state import Eigen
from irace_bridge.algorithms.native.pointers import LANES, in_pieces
from irace_bridge.algorithms.native.vectors import (
    Mask,
    Vector,
    any_lane,
    copysign,
    sqrt,
    where,
    with_lane,
    zeros_like,
)
from irace_bridge.compilation import compiled, inlined

_EPSILON = 2.0**-53
_NEGLIGIBLE = 1e-70  # beside entries of size 1; its fourth power still does not underflow
_MAX_SWEEPS = 30


@compiled
def decompose(eigen: Eigen) -> None:
    """From `matrix` and `size`, its sum of magnitudes, fill `values`, `vectors` and `ranks`."""
    size = eigen.size[0]
    eigen.size[0] = size = where(size < math.inf, where(size > 1e-300, size, 0.0), 0.0)
    scale = 1.0 / size
    for i in range(eigen.n):
        for j in range(i, eigen.n):
            eigen.matrix[i, j] = where(size > 0.0, eigen.matrix[i, j] * scale, 0.0)
    _tridiagonalise(eigen)
    for lane in range(LANES):
        if size[lane] > 0.0:
            _multiply_reflections(eigen, lane)
    _diagonalise(eigen)
    _rank(eigen)
    for i in range(eigen.n):
        eigen.values[i] *= size


@inlined
def _tridiagonalise(eigen: Eigen) -> None:
    n = eigen.n
    for k in range(n - 2):
        _choose_reflection(eigen, k)
        _reflect_the_rest(eigen, k)
    for k in range(n):
        eigen.values[k] = eigen.matrix[k, k]
    eigen.off_diagonal[n - 2] = eigen.matrix[n - 2, n - 1]


@inlined
def _choose_reflection(eigen: Eigen, k: int) -> None:
    """Find the I - beta v v' that clears row k beyond column k + 1, and leave v in that row."""
    a = eigen.matrix
    head = a[k, k + 1]
    square = head * head
    for j in range(k + 2, eigen.n):
        square += a[k, j] * a[k, j]
    eigen.off_diagonal[k] = entry = -copysign(sqrt(square), head)
    eigen.betas[k] = where(square > _NEGLIGIBLE**2, 1.0 / (square - entry * head), 0.0)
    a[k, k + 1] = head - entry


@inlined
def _reflect_the_rest(eigen: Eigen, k: int) -> None:
    """A -= v w' + w v', where w = p - beta (p'v) v / 2 and p = beta A v."""
    a, w, beta, n = eigen.matrix, eigen.product, eigen.betas[k], eigen.n
    p_dot_v = zeros_like(beta)
    for i in range(k + 1, n):
        w[i] = zeros_like(beta)
    for i in range(k + 1, n):
        v_i = a[k, i]
        row_sum = a[i, i] * v_i
        for j in range(i + 1, n):
            row_sum += a[i, j] * a[k, j]
            w[j] += a[i, j] * v_i
        w[i] = beta * (w[i] + row_sum)
        p_dot_v += w[i] * v_i
    for i in range(k + 1, n):
        w[i] -= (0.5 * beta * p_dot_v) * a[k, i]
    for i in range(k + 1, n):
        v_i, w_i = a[k, i], w[i]
        for j in range(i, n):
            a[i, j] -= v_i * w[j] + w_i * a[k, j]


@inlined
def _pieces_in_a_row(eigen: Eigen) -> int:
    return (eigen.width + LANES - 1) // LANES


@inlined
def _multiply_reflections(eigen: Eigen, lane: int) -> None:
    """Built with a column in each row, and then transposed."""
    a, q, n, top = eigen.matrix, eigen.vectors, eigen.n, lane * eigen.width
    for j in range(n):
        q[top + j] = with_lane(zeros_like(q[top]), j, 1.0)
    pieces, count = in_pieces(q), _pieces_in_a_row(eigen)
    for k in range(n - 3, -1, -1):
        for piece in range((k + 1) // LANES, count):  # those before are zero
            along, start = zeros_like(pieces[0]), top * count + piece
            for j in range(k + 1, n):
                along += pieces[start + j * count] * a[k, j, lane]
            along *= eigen.betas[k, lane]
            for j in range(k + 1, n):
                pieces[start + j * count] -= along * a[k, j, lane]
    for i in range(n):
        for j in range(i):
            q[top + i, j], q[top + j, i] = q[top + j, i], q[top + i, j]


@inlined
def _put_smaller_end_first(eigen: Eigen) -> Mask:
    """QL on the reversed matrix is the QR that LAPACK turns to. Returns where it was reversed."""
    d, e, q, end = eigen.values, eigen.off_diagonal, eigen.vectors, eigen.n - 1
    reverse = abs(d[end]) < abs(d[0])
    for i in range(eigen.n // 2):
        d[i], d[end - i] = _swapped(reverse, d[i], d[end - i])
        e[i], e[end - 1 - i] = _swapped(reverse, e[i], e[end - 1 - i])
    for lane in range(LANES):
        if where(reverse, 1.0, 0.0)[lane]:
            top = lane * eigen.width
            for i in range(eigen.n // 2):
                q[top + i], q[top + end - i] = q[top + end - i], q[top + i]
    return reverse


@inlined
def _swapped(lanes: Mask, first: Vector, second: Vector) -> tuple[Vector, Vector]:
    return where(lanes, second, first), where(lanes, first, second)


@inlined
def _block_end(eigen: Eigen, first: int) -> Vector:
    """The first place from `first` on where the off-diagonal is negligible."""
    d, e = eigen.values, eigen.off_diagonal
    last = zeros_like(d[0]) + (eigen.n - 1)
    for i in range(eigen.n - 2, first - 1, -1):
        last = where(e[i] * e[i] > _EPSILON**2 * abs(d[i] * d[i + 1]) + _NEGLIGIBLE**2, last, i)
    return last


@inlined
def _diagonalise(eigen: Eigen) -> None:
    reverse = _put_smaller_end_first(eigen)
    for first in range(eigen.n - 1):
        last = _block_end(eigen, first)
        for _ in range(_MAX_SWEEPS):
            if not any_lane(last > first + 1):
                break
            _sweep(eigen, first, where(last > first + 1, last, first))
            last = _block_end(eigen, first)
        eigen.size[0] = where(last > first + 1, 0.0, eigen.size[0])
        if any_lane(last > first):
            _solve_pair(eigen, first, last > first, reverse)


@inlined
def _pair_tangent(eigen: Eigen, i: int) -> Vector:
    """The tangent of the smaller rotation that diagonalises the 2 x 2 block at i."""
    half_gap, e = 0.5 * (eigen.values[i + 1] - eigen.values[i]), eigen.off_diagonal[i]
    return e / (half_gap + copysign(sqrt(half_gap * half_gap + e * e), half_gap))


@inlined
def _solve_pair(eigen: Eigen, i: int, lanes: Mask, reverse: Mask) -> None:
    d, e, q = eigen.values, eigen.off_diagonal, eigen.vectors
    tangent = where(lanes, _pair_tangent(eigen, i), 0.0)
    c = 1.0 / sqrt(1.0 + tangent * tangent)
    # LAPACK's dlaev2 negates the upper vector, and the lower one unless its value is the larger.
    upper, lower = _swapped(reverse, d[i], d[i + 1])
    here, below = _swapped(reverse, -c, where(lower > upper, c, -c))
    for lane in range(LANES):
        if where(lanes, 1.0, 0.0)[lane]:
            row = lane * eigen.width + i
            a, b, turn = q[row], q[row + 1], tangent[lane]
            q[row], q[row + 1] = here[lane] * (a - turn * b), below[lane] * (b + turn * a)
    d[i] -= tangent * e[i]
    d[i + 1] += tangent * e[i]


@inlined
def _sweep(eigen: Eigen, first: int, last: Vector) -> None:
    """One QL step from `last` up to `first`. Below a lane's `last`, its rotations are identities.

    Each rotation (c, s) = (g, f) / r waits for the one before. Carrying squares lets the next one
    start after a division, while the slower square root is still under way.
    """
    d, e = eigen.values, eigen.off_diagonal
    shift = d[first] - _pair_tangent(eigen, first) * e[first]  # Wilkinson's
    g = s = s_squared = correction = zeros_like(shift)
    c = g + 1.0
    for i in range(eigen.n - 2, first - 1, -1):
        inside, starting = last > i, last <= i + 1
        e_i = where(inside, e[i], 0.0)
        g = where(starting, where(inside, d[i + 1] - shift, 1.0), g)
        f, b = where(starting, 1.0, s) * e_i, c * e_i
        f_squared = where(starting, 1.0, s_squared) * (e_i * e_i)
        r_squared = f_squared + g * g
        inverse, r = 1.0 / r_squared, copysign(sqrt(r_squared), g)
        c, s, s_squared = g * inverse * r, f * inverse * r, f_squared * inverse
        below = d[i + 1] - correction
        turn = (d[i] - below) * f + 2.0 * b * g
        correction, g = f * turn * inverse, g * turn * inverse - b
        d[i + 1], e[i + 1] = below + correction, where(starting, e[i + 1], r)
        eigen.cosines[i], eigen.sines[i] = c, s
    d[first] -= correction
    e[first] = where(last > first, g, e[first])
    for lane in range(LANES):
        if last[lane] > first:
            _rotate(eigen, lane, first, int(last[lane]))


@inlined
def _rotate(eigen: Eigen, lane: int, first: int, last: int) -> None:
    """Turn one run's vectors by a sweep's rotations."""
    q, count = in_pieces(eigen.vectors), _pieces_in_a_row(eigen)
    for i in range(last - 1, first - 1, -1):
        c, s, row = eigen.cosines[i, lane], eigen.sines[i, lane], (lane * eigen.width + i) * count
        for piece in range(count):
            upper, lower = q[row + piece], q[row + count + piece]
            q[row + piece], q[row + count + piece] = c * upper - s * lower, s * upper + c * lower


@inlined
def _rank(eigen: Eigen) -> None:
    """Each value's place in ascending order, which is the order LAPACK gives modea."""
    for i in range(eigen.n):
        eigen.ranks[i] = zeros_like(eigen.values[i])
        for earlier in range(i):
            is_lower = where(eigen.values[i] < eigen.values[earlier], 1.0, 0.0)
            eigen.ranks[earlier] += is_lower
            eigen.ranks[i] += -is_lower + 1.0
