"""From random numbers to an offspring: modea's `Sampling` and `Mutation`."""

import math

from irace_bridge.algorithms.modea.compiled.state import CLIP, HALTON, NORMALS_AHEAD, SOBOL, State
from irace_bridge.algorithms.modea.compiled.strategy import first_offspring_count
from irace_bridge.algorithms.native.pointers import Rows
from irace_bridge.algorithms.native.randomness import normal, uniform
from irace_bridge.algorithms.native.vectors import Vector, floor, maximum, minimum, total
from irace_bridge.compilation import compiled, inlined
from irace_bridge.problems.base import BOX


@compiled
def start_sampler(es: State) -> None:
    sampler, offspring = es.sampler, first_offspring_count(es.settings, es.n)
    sampler.point_count, sampler.next_point = es.table_rows, 0
    if es.settings.sampler == SOBOL:
        sampler.points = es.sobol_points
        sampler.next_point = int(uniform(sampler.noise) * (es.n * es.n - 2))
    elif es.settings.sampler == HALTON:
        sampler.points = es.halton_points
    else:
        sampler.points = sampler.normals
        sampler.point_count = sampler.next_point = NORMALS_AHEAD
    sampler.block_size = max(offspring // 2, 1) if es.settings.mirrored else offspring
    sampler.next_in_block = sampler.block_size
    sampler.mirror_next = False


@compiled
def _draw_normals(es: State) -> None:
    for row in range(NORMALS_AHEAD):
        for i in range(es.n):
            es.sampler.normals[row, i] = normal(es.sampler.noise)


@inlined
def _base_sample(es: State) -> Vector:
    sampler = es.sampler
    if sampler.next_point == sampler.point_count:
        sampler.next_point = 0
        if not es.settings.sampler:
            _draw_normals(es)
    sampler.next_point += 1
    return sampler.points[sampler.next_point - 1]


@compiled
def _draw_orthogonal_block(es: State) -> None:
    """Gram-Schmidt on the first n samples of a block, each keeping its length."""
    block, lengths, residuals = es.sampler.block, es.sampler.lengths, es.sampler.residuals
    for i in range(es.sampler.block_size):
        block[i] = _base_sample(es)
    count = min(es.sampler.block_size, es.n)
    for i in range(count):
        lengths[i] = total(block[i] * block[i])
    for i in range(count):
        residuals[i] = total(block[i] * block[i])
        if residuals[i] > 0:
            for later in range(i + 1, count):
                block[later] -= block[i] * (total(block[later] * block[i]) / residuals[i])
    for i in range(count):
        if residuals[i] == 0:
            block[i] = _base_sample(es)
            residuals[i] = total(block[i] * block[i])
        block[i] *= math.sqrt(lengths[i] / residuals[i])


@inlined
def _orthogonal_sample(es: State) -> Vector:
    sampler = es.sampler
    if sampler.next_in_block == sampler.block_size:
        sampler.next_in_block = 0
        _draw_orthogonal_block(es)
    sampler.next_in_block += 1
    return sampler.block[sampler.next_in_block - 1]


@inlined
def _beyond_threshold(z: Vector, threshold: float) -> Vector:
    """Threshold convergence: mirror a short sample's length in the threshold."""
    length = math.sqrt(total(z * z))
    return z * max(1.0, (threshold + (threshold - length)) / length)


@inlined
def _next_sample(es: State) -> Rows:
    """In memory, from where its single numbers are quick to read."""
    sampler = es.sampler
    if sampler.mirror_next:
        z = -sampler.last[0]
    elif es.settings.orthogonal:
        z = _orthogonal_sample(es)
    else:
        z = _base_sample(es)
    if es.settings.threshold:
        z = _beyond_threshold(z, es.threshold)
    sampler.last[0] = z  # modea lengthens it in place, so its mirror image is lengthened too
    sampler.mirror_next = es.settings.mirrored != 0 and not sampler.mirror_next
    return sampler.last


@inlined
def _reflect(x: Vector) -> Vector:
    """Fold space into the box. Points inside go through it too, and are rounded as in modea."""
    position = (x + BOX) * (0.5 / BOX)
    folds = floor(position)
    odd = folds - 2.0 * floor(0.5 * folds)
    return 2 * BOX * abs(odd - (position - folds)) - BOX


@inlined
def sample_offspring(es: State, slot: int) -> None:
    z = _next_sample(es)
    y = es.axes[0] * z[0, 0]
    for i in range(1, es.n):
        y += es.axes[i] * z[0, i]
    x = es.mean + es.sigma * y
    es.y[slot] = y
    if es.has_walls:
        is_clipped = es.settings.bound_handling == CLIP
        x = minimum(maximum(x, -BOX), BOX) if is_clipped else _reflect(x)
    es.x[slot] = x
