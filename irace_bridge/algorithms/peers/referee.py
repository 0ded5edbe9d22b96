"""One run of an optimiser whose code we do not control, under the same rules as ours."""

import math
import threading
from typing import Any, NoReturn

import numpy as np

from irace_bridge.algorithms.peers import Optimize
from irace_bridge.core.seeds import MAX_SEED, LentGenerator
from irace_bridge.errors import RunError, UserError
from irace_bridge.problems.base import BOX, Instance, Problem
from irace_bridge.problems.counting import CountingObjective, RunOver


class _Refereed:
    """The objective as an optimiser gets it. Once the run is over, no call counts or answers."""

    def __init__(self, problem: Problem, counted: CountingObjective, cap: int, seed: int) -> None:
        self._counted, self._cap, self._dimension = counted, cap, problem.dimension
        self._bounds = None if problem.bounds is None else np.array(problem.bounds)
        self._own_bits = np.random.MT19937(seed)
        self._lock = threading.Lock()
        self.ending: BaseException | None = None

    def __call__(self, x: Any) -> float:
        with self._lock:
            if self.ending:
                raise self.ending.with_traceback(None) if self.is_over else self.ending
            try:
                return self._value(np.array(x, float))
            except BaseException as ending:
                self.ending = ending
                raise

    @property
    def is_over(self) -> bool:
        return isinstance(self.ending, RunOver)

    def _value(self, x: np.ndarray) -> float:
        if x.shape != (self._dimension,):
            raise UserError(
                f"an optimiser must evaluate one point of {self._dimension} numbers at a time, "
                f"not an array of shape {x.shape}"
            )
        if not np.isfinite(x).all():
            self._counted.evaluations += 1
            if self._counted.evaluations >= self._cap:
                raise RunOver
            return math.inf
        if self._bounds is None:  # a suite is defined everywhere, and modea leaves its box too
            return self._counted(x)
        # A user's objective may seed numpy's global generator, from which pycma draws.
        optimizers_bits = np.random.get_bit_generator()
        np.random.set_bit_generator(self._own_bits)
        try:
            return self._counted(np.clip(x, *self._bounds))
        finally:
            np.random.set_bit_generator(optimizers_bits)

    def __deepcopy__(self, memo: object) -> _Refereed:
        return self

    def __reduce__(self) -> NoReturn:
        raise UserError("evaluations in another process cannot be counted; use one worker")


def refereed_run(
    optimize: Optimize, problem: Problem, instance: Instance, seed: int, cap: int
) -> CountingObjective:
    """An optimiser that returns early starts again, with a new seed and the budget that is left."""
    counted, seeds = CountingObjective(problem, instance, cap), np.random.default_rng(seed)
    objective = _Refereed(problem, counted, cap, seed)
    ends = problem.bounds or ([-BOX] * problem.dimension, [BOX] * problem.dimension)
    with LentGenerator(seed):
        while not objective.ending:
            before, own_seed = counted.evaluations, int(seeds.integers(1, MAX_SEED))
            try:
                optimize(objective, np.column_stack(ends), cap - before, own_seed)
            except RunOver, Exception:
                if not objective.ending:  # else it is that ending, perhaps wrapped by a library
                    raise
            except SystemExit as stop:
                raise RunError("the optimiser called sys.exit(); make it return") from stop
            if counted.evaluations == before and not objective.ending:
                if not before:
                    raise UserError(
                        f"an optimiser returned without calling the objective, given {cap:,} "
                        "evaluations; make it call its first argument"
                    )
                counted.evaluations = cap  # too few are left for it, and a miss spends them all
                return counted
    if not objective.is_over:
        raise objective.ending
    return counted
