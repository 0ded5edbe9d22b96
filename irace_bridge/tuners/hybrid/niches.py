"""Good points that lie apart, so that the search follows several families of candidates at once.

The modules that do best with untuned learning rates are seldom those that do best with tuned ones,
and no single change leads from the one family to the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist


@dataclass(frozen=True)
class Niches:
    leaders: np.ndarray  # as places among all points, best first
    centres: np.ndarray  # where they lie
    radius: float

    @classmethod
    def find(
        cls, coordinates: np.ndarray, ranking: np.ndarray, radius: float, count: int
    ) -> Niches:
        """Each leader is the best point outside the niches before it, or else the farthest."""
        ranked, chosen = coordinates[ranking], [0]
        room = np.full(len(ranked), radius)
        while len(chosen) < min(count, len(ranked)):
            room = np.minimum(room, cdist(ranked[chosen[-1:]], ranked)[0])
            room[chosen[-1]] = -1
            chosen.append(int(np.argmax(room)))
        return cls(ranking[chosen], ranked[chosen], radius)

    def first_entered(self, coordinates: np.ndarray) -> np.ndarray:
        """For each point, the best niche that holds it; past the last if none does."""
        outside = cdist(coordinates, self.centres) >= self.radius
        return np.asarray(np.cumprod(outside, axis=1).sum(axis=1))
