"""Points of the unit cube, as candidates and as the model sees them, and ways to draw new ones."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.space import Space

_NEAR, _NEAR_SHARE = 0.15, 0.75
_STEP_SIZES = (0.06, 0.16, 0.35)
_NEIGHBOUR_STEPS = (0.04, 0.15, 0.4)
# Back to the default, to another parent's value, anywhere, to an end, and a step. A default often
# lies on a plateau, which steps do not leave.
_MOVES = (0.1, 0.1, 0.45, 0.2, 0.15)
_TO_AN_END = 0.15  # numbers in each mutant: winners often lie there, and steps are slow to tell


def favouring_the_first(size: int, generator: np.random.Generator, count: int) -> np.ndarray:
    return (size * generator.random(count) ** 2).astype(int)


def _pairs(parents: np.ndarray, generator: np.random.Generator, count: int) -> list[np.ndarray]:
    return [parents[favouring_the_first(len(parents), generator, count)] for _ in range(2)]


class Cube:
    def __init__(self, space: Space, defaults: Mapping[str, Any]) -> None:
        self._space = space
        ranges = space.ranges
        self._levels = np.array([len(each.values) if each.is_choice else 0 for each in ranges])
        # Good learning rates often lie near 0, so ranges that start there get more room there.
        self._powers = np.array(
            [1.5 if not each.has_levels and each.values[0] == 0 else 1 for each in ranges]
        )
        self.owners = np.repeat(np.arange(len(ranges)), np.where(self._levels > 2, self._levels, 1))
        self._marked_codes = np.arange(len(self.owners)) - self.owners.searchsorted(self.owners)
        self.encodes_choice = self._levels[self.owners] > 0  # for each feature
        self.centre = self.point(defaults)

    def point(self, values: Mapping[str, Any]) -> np.ndarray:
        return np.asarray(np.power(self._space.point_of(values), 1 / self._powers))

    def candidates(self, points: np.ndarray) -> list[BaseCandidate]:
        return self._space.candidates_at(points**self._powers)

    def _allowed(self, draw: Callable[[int], np.ndarray], count: int) -> np.ndarray:
        if not self._space.forbidden:
            return draw(count)
        positions = self._space.allowed_points(lambda size: draw(size) ** self._powers, count)
        return np.asarray(positions ** (1 / self._powers))

    def _codes(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(points * self._levels, self._levels - 1), int)

    def features(self, points: np.ndarray) -> np.ndarray:
        """A parameter that has no effect lies equally far from all its values."""
        active = self._space.active_at(points**self._powers)
        codes = np.where(active, self._codes(points), -1)
        own = np.where(self._levels > 0, np.where(active, codes / 2, 0.25), 2 * points)
        own[~active & (self._levels == 0)] = 1
        marks = (codes[:, self.owners] == self._marked_codes) / 8**0.5
        return np.where(self._levels[self.owners] > 2, marks, own[:, self.owners])

    def fresh(self, generator: np.random.Generator, count: int) -> np.ndarray:
        """Random choices. Most numbers lie around their defaults, which suit most choices."""
        return self._allowed(partial(self._fresh, generator), count)

    def _fresh(self, generator: np.random.Generator, count: int) -> np.ndarray:
        points = generator.random((count, len(self._levels)))
        near = np.clip(self.centre + _NEAR * generator.normal(size=points.shape), 0, 1)
        has_centre = (self._levels == 0) & (self.centre > 0)  # a default of 0 means "off"
        return np.where((generator.random((count, 1)) < _NEAR_SHARE) & has_centre, near, points)

    def neighbours(
        self,
        parents: np.ndarray,
        generator: np.random.Generator,
        count: int,
        shares: tuple[float, float],
    ) -> np.ndarray:
        """Each differs from a parent in a share of the parameters, and in at least one."""
        return self._allowed(partial(self._neighbours, parents, generator, shares), count)

    def _neighbours(
        self,
        parents: np.ndarray,
        generator: np.random.Generator,
        shares: tuple[float, float],
        count: int,
    ) -> np.ndarray:
        points, others = _pairs(parents, generator, count)
        shape, is_choice = points.shape, self._levels > 0
        least = min(max(shares[0], 1 / shape[1]), shares[1])
        rates = least * (shares[1] / least) ** generator.random((count, 1))
        luck = generator.random(shape)
        changed = (luck < rates) | (luck == luck.min(axis=1, keepdims=True))
        steps = generator.normal(size=shape) * generator.choice(_NEIGHBOUR_STEPS, (count, 1))
        turns = generator.integers(1, np.maximum(self._levels, 2), shape)
        other_levels = (points + turns / np.maximum(self._levels, 1)) % 1
        moves = (
            self.centre,
            others,
            generator.random(shape),
            np.where(is_choice, other_levels, generator.integers(2, size=shape)),
            np.where(is_choice, other_levels, np.clip(points + steps, 0, 1)),
        )
        moved = np.choose(generator.choice(len(moves), shape, p=_MOVES), moves)
        return np.asarray(np.where(changed, moved, points))

    def offspring(
        self, parents: np.ndarray, generator: np.random.Generator, count: int
    ) -> np.ndarray:
        """Mutants and crosses of parents, which are given best first."""
        return self._allowed(partial(self._offspring, parents, generator), count)

    def _offspring(
        self, parents: np.ndarray, generator: np.random.Generator, count: int
    ) -> np.ndarray:
        first, second = _pairs(parents, generator, count)
        shape, is_choice = first.shape, self._levels > 0
        crossed = (generator.random(shape) < 0.5) & (generator.random((count, 1)) < 0.3)
        points = np.where(crossed, second, first)
        steps = generator.normal(size=shape) * generator.choice(_STEP_SIZES, (count, 1))
        moved = np.clip(points + steps * (generator.random(shape) < 0.6), 0, 1)
        to_an_end = generator.random(shape) < _TO_AN_END / max(int(np.sum(~is_choice)), 3)
        moved = np.where(to_an_end, generator.integers(2, size=shape), moved)
        rates = generator.choice([0, 2, 4], (count, 1)) / max(int(is_choice.sum()), 4)
        redrawn = generator.random(shape) < np.where(is_choice, rates, 0.02)
        kept = np.where(is_choice, points, moved)
        return np.asarray(np.where(redrawn, generator.random(shape), kept))
