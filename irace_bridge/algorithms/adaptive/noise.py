"""Keeps steps long enough for their effect to show through noise."""

import math

from irace_bridge.algorithms.adaptive.points import propose
from irace_bridge.algorithms.adaptive.state import Search
from irace_bridge.compilation import compiled

_MOST_NOISE = 0.6  # of a generation's variance; longer steps would blur a lopsided optimum
_GROWTH = 1.25


@compiled
def ask_repeats(s: Search) -> None:
    """The mean, some times over, after a whole generation."""
    for _ in range(2 + s.count // 8):
        propose(s, s.evolution.mean)


@compiled
def tell_repeats(s: Search) -> None:
    es, noise, variance = s.evolution, 0.0, 0.0
    repeats, s.count = s.count - es.lambda_ - 1, es.lambda_
    for k in range(repeats):
        noise += (s.values[es.lambda_ + k] - s.values[es.lambda_ + k + 1]) ** 2 / repeats
    for k in range(1, es.lambda_):
        variance += (s.values[k] - s.values[k - 1]) ** 2 / (es.lambda_ - 1)
    if noise < math.inf and 0 < variance < math.inf:
        es.noise_share += repeats / (repeats + 8) * (min(noise / variance, 2.0) - es.noise_share)
    if es.noise_share > _MOST_NOISE and es.sigma * s.shape.longest < 1:
        es.sigma *= _GROWTH
