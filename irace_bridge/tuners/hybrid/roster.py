"""The candidates that a search has taken up, each once, and known by its place."""

import numpy as np

from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.tuners.hybrid.cube import Cube


class Roster:
    def __init__(self, cube: Cube) -> None:
        self._cube = cube
        self._places: dict[BaseCandidate, int] = {}
        self.candidates: list[BaseCandidate] = []
        self.points = np.empty((0, cube.owners.max() + 1))

    def enter(self, points: np.ndarray) -> np.ndarray:
        """The places of the candidates at these points."""
        places, new = [], []
        for row, candidate in enumerate(self._cube.candidates(points)):
            if candidate not in self._places:
                self._places[candidate] = len(self.candidates)
                self.candidates.append(candidate)
                new.append(row)
            places.append(self._places[candidate])
        self.points = np.vstack([self.points, points[new]])
        return np.array(places)
