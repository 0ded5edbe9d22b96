"""Which instance each run of the search is on."""

import math

import numpy as np

RUNS_PER_INSTANCE, LEAST_INSTANCES = 12, 5
_MOST_OWED = 3  # turns, to an instance that joins late


class Rota:
    """It takes so few instances that each has runs to rank, each as often as it is at stake.

    A rank says nothing of size, but a mean cost follows the instances whose costs differ most.
    """

    def __init__(self, order: np.ndarray, block: int) -> None:
        self._order, self._block = order, block
        self._waits = np.zeros(len(order))

    def take(self, count: int, runs_in_all: float, stakes: np.ndarray) -> np.ndarray:
        wanted = max(LEAST_INSTANCES, runs_in_all // RUNS_PER_INSTANCE)
        instances = self._order[: self._block * math.ceil(wanted / self._block)]
        shares = stakes[instances]
        waits, taken = self._waits[: len(instances)], np.empty(count, int)
        np.maximum(waits, np.median(waits) - _MOST_OWED, out=waits)
        for turn in range(count):
            taken[turn] = place = np.argmin((waits + 0.5 / shares).round(6))
            waits[place] += 1 / shares[place]
        return np.asarray(instances[taken])
