"""The adaptive CMA-ES, a batch at a time."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from irace_bridge.algorithms.adaptive.candidate import AdaptiveCandidate
from irace_bridge.algorithms.adaptive.engine import new_search
from irace_bridge.algorithms.adaptive.search import step
from irace_bridge.algorithms.adaptive.state import CONVERGED, FLAT, HOPELESS, INTEGER, LOG_INTEGER
from irace_bridge.core.seeds import Purpose, run_seeds
from irace_bridge.errors import whole_number
from irace_bridge.minimizing.course import Course
from irace_bridge.minimizing.searches import CONFIRMATIONS

_LARGEST_BATCH = 512


class AdaptiveRun:
    def __init__(self, candidate: AdaptiveCandidate, course: Course, batch: int) -> None:
        variables = course.variables
        self._course, self._count, self._is_noisy = course, 0, 0
        self._search = new_search(variables.lower, variables.upper, variables.scale)
        search, arrays = self._search.struct, self._search.arrays
        search.least_batch = whole_number("batch", batch, 1, _LARGEST_BATCH)
        search.has_start, search.has_grid = variables.has_start, variables.is_whole.any()
        search.checks = CONFIRMATIONS * course.stops_by_itself
        search.random["state"] = run_seeds(Purpose.VERIFICATION, course.seed, 0, 1)[0]
        arrays["start"][:], arrays["row"][:] = variables.start, candidate.row
        arrays["grid"][:] = variables.is_whole * np.where(variables.is_log, LOG_INTEGER, INTEGER)
        arrays["is_boxed"][:] = variables.is_boxed
        arrays["wide_scale"][:] = variables.wide_scale
        search.may_widen = not variables.has_sigma

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_step"}

    @cached_property
    def _step(self) -> Callable[..., tuple[int, int, int]]:
        return step.ready("the adaptive CMA-ES", self._search.struct)

    def points(self) -> np.ndarray:
        variables = self._course.variables
        if not self._count:
            self._count = self._step(self._search.struct)[0] if variables.count else 1
        return variables.for_user(self._search.arrays["points"][: self._count])

    def tell(self, values: Sequence[float]) -> None:
        """A batch that the budget cut short is filled up with failures."""
        course, waiting = self._course, self._search.arrays["values"]
        if not course.variables.count:
            return
        waiting[: len(values)] = values
        if len(values) < self._count:
            waiting[len(values) : self._count] = math.nan
        if self._is_noisy:
            offspring = self._search.struct.evolution["lambda_"]
            mean = self._search.arrays["evolution.mean"]
            course.note_noisy(mean, values[:offspring], at_mean=values[offspring:])
        self._count, restarts, self._is_noisy = self._step(self._search.struct)
        if restarts > course.searches.count:
            self._note_ending()

    def _note_ending(self) -> None:
        search, arrays = self._search.struct, self._search.arrays
        ended, converged = search.restarts, search.restarts["ending"] in (CONVERGED, FLAT)
        self._course.note_ending(
            arrays["restarts.ended_point"],
            float(ended["ended_value"]),
            converged=converged,
            wide=bool(ended["ended_wide"]),
            given_up=ended["ending"] == HOPELESS,
            final=bool(converged and ended["was_swept"] and not self._is_noisy),
        )

    def drive(self, evaluate: Callable[[np.ndarray], Sequence[float]]) -> None:
        while not self._course.stop:
            self.tell(evaluate(self.points()))
