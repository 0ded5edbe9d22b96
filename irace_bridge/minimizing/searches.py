"""Where a run's searches have ended, and whether more of them are likely to find anything."""

import math

import numpy as np

from irace_bridge.minimizing.variables import Variables

CONFIRMATIONS = 3
_FRUITLESS = 6  # wide searches, whose populations grow
_SAME_PLACE = 1e-6  # of a variable's scale and of its size
_SAME_VALUE = 1e-12  # of the value


class Searches:
    """The champion is the best that has ended. Points are in the searched coordinates."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.count, self.has_converged = 0, False
        self._place, self._value = np.full(variables.count, np.nan), math.inf
        self._has_rivals, self._confirmations, self._fruitless = False, 0, 0

    def is_champion(self, point: np.ndarray, value: float, slack: float) -> bool:
        """Values within `slack` count as equal."""
        if self._value == math.inf:
            return False
        near = _SAME_PLACE * np.minimum(self._variables.scale, abs(self._place))
        is_level = abs(value - self._value) <= _SAME_VALUE * abs(self._value) + slack
        return is_level or bool(np.all(abs(point - self._place) <= near))

    def add(
        self,
        point: np.ndarray,
        value: float,
        slack: float,
        *,
        converged: bool,
        wide: bool,
        given_up: bool,
    ) -> None:
        self.count += 1
        if self.is_champion(point, value, slack):
            self.has_converged = True  # two searches that end alike did not end by chance
            self._confirmations += 1
            self._fruitless += wide
        elif value < self._value:
            self._has_rivals, self.has_converged = self.has_converged, converged
            self._place, self._value = point.copy(), value
            self._confirmations = self._fruitless = 0
        else:
            self._has_rivals |= not given_up
            self._fruitless += wide

    @property
    def are_settled(self) -> bool:
        # Searches from one start often agree on integers that are not the best.
        all_agree = not (self._has_rivals or self._variables.is_whole.any())
        is_confirmed = all_agree and self._confirmations >= CONFIRMATIONS
        return is_confirmed or self._fruitless >= _FRUITLESS
