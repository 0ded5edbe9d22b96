"""Points of the unit cube, as candidates and as the model sees them, and where to look next."""

from collections.abc import Mapping

import numpy as np

from irace_bridge.space.candidate import Candidate
from irace_bridge.space.space import Space
from irace_bridge.tuners.hybrid.model import Model

_SCREENED, _KEPT, _UNSCREENED, _RANDOM = 500, 100, 130, 20
_PARENTS, _FRESH, _RIVALS, _NEAR, _NEAR_SHARE = 16, 200, 120, 0.15, 0.75
_STEP_SIZES = (0.04, 0.1, 0.25)
_TO_AN_END = 0.04  # winners often have a rate at 0, which small steps are slow to find
_BOLDNESS = 0.7  # of Thompson sampling: the best of many draws at full width is too far out


class Cube:
    def __init__(self, space: Space, defaults: Mapping[str, float]) -> None:
        self._space = space
        ranges = space.ranges
        self._levels = np.array([len(each.values) if each.is_choice else 0 for each in ranges])
        # Good learning rates often lie near 0, so ranges that start there get more room there.
        self._powers = np.array(
            [2 if not each.is_choice and each.values[0] == 0 else 1 for each in ranges]
        )
        self.owners = np.repeat(np.arange(len(ranges)), np.where(self._levels > 2, self._levels, 1))
        self._defaults = self.point(defaults)
        places = {each.name: place for place, each in enumerate(ranges)}
        self._conditions = [
            (place, places[module], ranges[places[module]].values)
            for place, each in enumerate(ranges)
            if (module := each.parameter.needs) in places
        ]

    def point(self, values: Mapping[str, float]) -> np.ndarray:
        positions = [each.position_of(values[each.name]) for each in self._space.ranges]
        return np.asarray(np.power(positions, 1 / self._powers))

    def candidate(self, point: np.ndarray) -> Candidate:
        return self._space.candidate_at(point**self._powers)

    def _codes(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(points * self._levels, self._levels - 1), int)

    def choices(self, points: np.ndarray) -> np.ndarray:
        """A number for each point that tells its combination of choices."""
        return np.unique(self._codes(points), axis=0, return_inverse=True)[1].ravel()

    def features(self, points: np.ndarray) -> np.ndarray:
        codes, points = self._codes(points), points.copy()
        for place, module, levels in self._conditions:
            points[np.take(levels, codes[:, module]) == 0, place] = 0.5
        columns = []
        for place, count in enumerate(self._levels):
            if count > 2:
                columns += [(codes[:, place] == code) / 8**0.5 for code in range(count)]
            else:
                columns.append(codes[:, place] / 2 if count else 2 * points[:, place])
        return np.column_stack(columns)

    def choices_differ(self, points: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.asarray(self._codes(points) != self._codes(other))[:, self._levels > 0]

    def best_of_each_level(self, ranked: np.ndarray) -> np.ndarray:
        firsts = [np.unique(column, return_index=True)[1] for column in self._codes(ranked).T]
        return np.asarray(ranked[np.unique(np.concatenate(firsts))])

    def fresh(self, generator: np.random.Generator, count: int) -> np.ndarray:
        """Random choices. Most numbers lie around modea's defaults, which suit most modules."""
        points = generator.random((count, len(self._levels)))
        near = np.clip(self._defaults + _NEAR * generator.normal(size=points.shape), 0, 1)
        return np.where(
            (generator.random((count, 1)) < _NEAR_SHARE) & (self._levels == 0), near, points
        )

    def offspring(
        self, parents: np.ndarray, generator: np.random.Generator, count: int
    ) -> np.ndarray:
        """Mutants and crosses of parents, which are given best first."""
        first, second = parents[(len(parents) * generator.random((2, count)) ** 2).astype(int)]
        shape, is_choice = first.shape, self._levels > 0
        crossed = (generator.random(shape) < 0.5) & (generator.random((count, 1)) < 0.3)
        points = np.where(crossed, second, first)
        steps = generator.normal(size=shape) * generator.choice(_STEP_SIZES, (count, 1))
        moved = np.clip(points + steps * (generator.random(shape) < 0.6), 0, 1)
        moved = np.where(
            generator.random(shape) < _TO_AN_END, generator.integers(2, size=shape), moved
        )
        rates = generator.choice([0, 2, 4], (count, 1)) / max(int(is_choice.sum()), 4)
        redrawn = generator.random(shape) < np.where(is_choice, rates, 0.02)
        kept = np.where(is_choice, points, moved)
        return np.asarray(np.where(redrawn, generator.random(shape), kept))


def propose(
    cube: Cube,
    model: Model,
    ranked: np.ndarray,
    generator: np.random.Generator,
    count: int,
    rival_share: float,
) -> np.ndarray:
    """The best point in each of `count` draws from the model, among offspring of `ranked` points.

    A share of the draws is for rivals, which must differ from the leader in one given choice.
    Without them, the search stays with whichever modules suit untuned learning rates.
    """
    parents, rivals = ranked[:_PARENTS], cube.best_of_each_level(ranked)
    screened = np.vstack(
        [cube.offspring(parents, generator, _SCREENED), cube.fresh(generator, _FRESH)]
    )
    screened = screened[np.argsort(model.mean(cube.features(screened)))[:_KEPT]]
    pool = np.vstack(
        [
            screened,
            cube.offspring(np.vstack([screened[:20], parents]), generator, _UNSCREENED),
            cube.offspring(
                generator.permutation(np.vstack([rivals, parents[:1]])), generator, _RIVALS
            ),
            cube.fresh(generator, _RANDOM),
        ]
    )
    mean, covariance = model.posterior(cube.features(pool))
    draws = (
        mean
        + _BOLDNESS * generator.normal(size=(count, len(pool))) @ np.linalg.cholesky(covariance).T
    )
    differs = cube.choices_differ(pool, ranked[0])
    chosen: list[int] = []
    for draw in draws:
        if differs.size and generator.random() < rival_share:
            draw[~differs[:, generator.integers(differs.shape[1])]] += 1e3
        draw[chosen] = np.inf
        chosen.append(int(np.argmin(draw)))
    return pool[chosen]
