"""Where to look next when runs are few: around the best that the model can imagine."""

import numpy as np

from irace_bridge.tuners.hybrid.beliefs import Beliefs
from irace_bridge.tuners.hybrid.cube import Cube

_MUTANTS, _KEPT = 100, 8  # in each step of a climb
_SMALL_CHANGE, _FAIR_CHANGE = (0, 0.15), (0.2, 0.5)  # as shares of the parameters
_SCREENED, _PROMISING, _UNSCREENED, _FRESH = 240, 60, 80, 10


def climb(
    cube: Cube, beliefs: Beliefs, points: np.ndarray, generator: np.random.Generator, steps: int
) -> np.ndarray:
    """Points with a lower predicted score, best first. Changes that do not pay are undone."""
    for _ in range(steps):
        pool = np.vstack([points, cube.neighbours(points, generator, _MUTANTS, _SMALL_CHANGE)])
        _, distinct = np.unique(beliefs.mean(pool), return_index=True)
        points = pool[distinct[:_KEPT]]
    return points


def promising(
    cube: Cube, beliefs: Beliefs, parents: np.ndarray, generator: np.random.Generator, count: int
) -> np.ndarray:
    """Thompson sampling: the best point in each of `count` draws from the model."""
    screened = cube.neighbours(parents, generator, _SCREENED, _FAIR_CHANGE)
    order = np.argsort(beliefs.mean(screened), kind="stable")
    pool = np.vstack(
        [
            parents,
            screened[order[:_PROMISING]],
            cube.neighbours(parents, generator, _UNSCREENED, _FAIR_CHANGE),
            cube.neighbours(parents, generator, _FRESH, (0, 1)),
        ]
    )
    normals = generator.normal(size=(count, len(pool)))
    draws, chosen = beliefs.draws(pool, normals), list[int]()
    for draw in draws:
        draw[chosen] = np.inf
        chosen.append(int(np.argmin(draw)))
    return pool[chosen]
