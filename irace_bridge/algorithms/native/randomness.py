"""SplitMix64 (Steele, Lea and Flood, 2014) and normals from a ziggurat (Marsaglia and Tsang, 2000).

numba's own generator takes longer to seed than a short run takes to finish a generation.
"""

import math

import numpy as np

from irace_bridge.algorithms.native.structs import Struct
from irace_bridge.compilation import compiled, inlined

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the tail starts, for 256 layers of equal area


class Generator(Struct):
    state: np.uint64


def _layer_edges() -> np.ndarray:
    height = math.exp(-0.5 * _TAIL**2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@inlined
def random_bits(generator: Generator) -> np.uint64:
    generator.state += np.uint64(0x9E3779B97F4A7C15)
    bits = generator.state
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(generator: Generator) -> float:
    return float(np.int64(random_bits(generator) >> np.uint64(11))) * 2.0**-53


@inlined
def _ziggurat_point(generator: Generator) -> tuple[np.uint64, float]:
    bits = random_bits(generator)
    layer = bits & np.uint64(_LAYERS - 1)
    return layer, float(np.int64(bits) >> 11) * 2.0**-52 * _EDGES[layer]


@inlined
def normal(generator: Generator) -> float:
    layer, x = _ziggurat_point(generator)
    if abs(x) < _EDGES[layer + np.uint64(1)]:
        return x
    return _normal_from_edge(generator, layer, x)


@compiled
def _normal_from_edge(generator: Generator, layer: np.uint64, x: float) -> float:
    while abs(x) >= _EDGES[layer + np.uint64(1)]:
        if layer == 0:
            while True:
                beyond = -math.log(1 - uniform(generator)) / _TAIL
                if -2 * math.log(1 - uniform(generator)) > beyond * beyond:
                    return math.copysign(_TAIL + beyond, x)
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + np.uint64(1)]
        if low + uniform(generator) * (high - low) < math.exp(-0.5 * x * x):
            break
        layer, x = _ziggurat_point(generator)
    return x
