"""Where to look next: Thompson sampling among offspring of the best points."""

import numpy as np

from irace_bridge.tuners.hybrid.cube import Cube, favouring_the_first
from irace_bridge.tuners.hybrid.model import Model
from irace_bridge.tuners.hybrid.niches import Niches

_OF_LEADERS, _OF_THE_BEST, _FRESH = 280, 100, 100  # screened by the model's mean
_BEST, _KEPT_PER_NICHE = 30, 12
_UNSCREENED, _UNSCREENED_FRESH = 75, 15
_BOLDNESS = 1.5  # the draws' width: at 1, the model is too sure of where it has not looked


def propose(
    cube: Cube,
    model: Model,
    niches: Niches,
    points: np.ndarray,
    ranking: np.ndarray,
    generator: np.random.Generator,
    count: int,
) -> np.ndarray:
    """The best point in each of `count` draws. Each draw is for a niche, and shuns better ones."""
    leaders = points[niches.leaders]
    screened = np.vstack(
        [
            cube.offspring(leaders, generator, _OF_LEADERS),
            cube.offspring(points[ranking[:_BEST]], generator, _OF_THE_BEST),
            cube.fresh(generator, _FRESH),
        ]
    )
    promising = screened[_best_for_each_niche(model, niches, cube.features(screened))]
    pool = np.vstack(
        [
            promising,
            cube.offspring(generator.permutation(promising), generator, _UNSCREENED),
            cube.offspring(leaders, generator, _UNSCREENED),
            cube.fresh(generator, _UNSCREENED_FRESH),
        ]
    )
    features = cube.features(pool)
    draws = model.draws(features, _BOLDNESS * generator.normal(size=(count, len(pool))))
    meant_for = favouring_the_first(len(leaders), generator, count)[:, None]
    draws += 1e3 * np.maximum(meant_for - niches.first_entered(model.scaled(features)), 0)
    chosen: list[int] = []
    for draw in draws:
        draw[chosen] = np.inf
        chosen.append(int(np.argmin(draw)))
    return pool[chosen]


def _best_for_each_niche(model: Model, niches: Niches, features: np.ndarray) -> np.ndarray:
    order = np.argsort(model.mean(features), kind="stable")
    entered = niches.first_entered(model.scaled(features))[order]
    kept = [order[entered >= niche][:_KEPT_PER_NICHE] for niche in range(len(niches.leaders))]
    return np.unique(np.concatenate([order[: 2 * _KEPT_PER_NICHE], *kept]))
