"""What a worker does for one run of a user's function."""

import inspect
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np


def _takes_time_limit(solve: Callable[..., Any]) -> bool:
    return "time_limit" in inspect.signature(solve).parameters


class Call:
    def __init__(self, solve: Callable[..., Any], instances: Sequence[Any], timed: bool) -> None:
        self._solve, self._instances, self._timed = solve, instances, timed
        self._takes_time_limit = timed and _takes_time_limit(solve)

    def __call__(self, candidate: Mapping[str, Any], instance: int, seed: int, cap: float) -> Any:
        """Returns a number, or else text that shows what the function returned."""
        # Seeding the global generators makes a function repeatable even if it ignores its seed.
        random.seed(seed)
        np.random.seed(seed)
        limit = {"time_limit": cap} if self._takes_time_limit else {}
        value = self._solve(dict(candidate), self._instances[instance], seed, **limit)
        if self._timed:  # only these say that the instance was not solved
            unsolved = isinstance(value, bool | np.bool_) and not value
            return np.inf if unsolved else value if isinstance(value, float) else 0.0
        try:
            if not isinstance(value, str | bytes):
                return float(value.item() if getattr(value, "ndim", 0) else value)
        except TypeError, ValueError:
            pass
        return f"{value!r:.80}"
