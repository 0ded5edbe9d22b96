"""How irace is set to race an algorithm, and the least budget that this takes."""

import math
from dataclasses import dataclass

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.space import Space

_THESIS_MU = 14  # with 25,000 runs, the thesis's 333 candidates in the first race
_IRACES_MU = _IRACES_FIRST_TEST = 5


def time_scale(algorithm: BaseAlgorithm) -> int:
    """irace's bounds are whole numbers, so seconds go to it as milliseconds."""
    return 1_000 if algorithm.effort_unit == "seconds" and not algorithm.irace_scenario else 1


@dataclass(frozen=True)
class Racing:
    block: int  # instances that a race takes together, so that it sees every kind
    first_test: int  # in blocks
    mu: int

    @classmethod
    def of(cls, algorithm: BaseAlgorithm) -> Racing:
        block, mu = algorithm.block, _THESIS_MU if algorithm.runs_are_cheap else _IRACES_MU
        first_test = math.ceil(_IRACES_FIRST_TEST / block)
        return cls(block, first_test, block * max(first_test, math.ceil(mu / block)))

    def least_runs(self, space: Space) -> int:
        """irace's own formula, with room for a last race."""
        races = int(2 + math.log2(len(space.ranges)))  # also how many candidates survive one
        blocks = races + (races > 5)
        return races * ((races + 1) * (self.mu + self.block * blocks) + self.block * races)
