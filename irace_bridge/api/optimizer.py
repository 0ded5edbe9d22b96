"""The adaptive CMA-ES for a loop of the user's own."""

import secrets
from collections import defaultdict
from typing import Any

import numpy as np

from irace_bridge.algorithms.adaptive.candidate import (
    AdaptiveCandidate,
    adaptive_candidate,
    is_adaptive,
)
from irace_bridge.algorithms.adaptive.parameters import USUAL_BATCH
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.api.winners import unwrapped
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.seeds import MAX_SEED
from irace_bridge.errors import UserError, whole_number
from irace_bridge.minimizing.calls import as_numbers
from irace_bridge.minimizing.course import Course
from irace_bridge.minimizing.variables import Variables
from irace_bridge.problems.create import run_budget_of
lazy from irace_bridge.minimizing.adaptive import AdaptiveRun


def optimizer_candidate(given: Any) -> BaseCandidate:
    """Of either algorithm, and also from a tuning's result, folder or file."""
    if isinstance(given, np.ndarray | list | tuple | float):
        raise UserError("the second argument is a candidate; give a start point as x0=...")
    given = unwrapped(given)
    if given is None or is_adaptive(given):
        return adaptive_candidate({} if given is None else given)
    if type(given) is BaseCandidate:
        raise UserError("that winner was not tuned to minimise a function")
    return Candidate.parse(given)


def course_of(
    variables: Variables,
    target: float | None,
    optimum: float | None,
    run_budget: int | str | None,
    restarts: int | None,
    seed: int | None,
) -> Course:
    return Course(
        variables,
        target,
        optimum,
        run_budget_of(run_budget, variables.dimension),
        None if restarts is None else whole_number("restarts", restarts, 0, 10**9),
        whole_number(
            "the seed", secrets.randbelow(MAX_SEED) if seed is None else seed, 0, MAX_SEED
        ),
    )


class Optimizer:
    """The adaptive CMA-ES by ask and tell. It can be pickled at any time.

    >>> optimizer = Optimizer(x0=[3, 3], sigma0=0.5)
    >>> while not optimizer.stop:
    ...     points = optimizer.ask()
    ...     optimizer.tell(points, [abs(x - 1) + (y - 2) ** 2 for x, y in points])
    >>> optimizer.result.x.round(5)
    array([1., 2.])

    Parameters
    ----------
    x0, sigma0, bounds, dimension, log_scale, integrality
        The variables, as for `minimize`.
    candidate, target, run_budget, restarts, batch, seed
        The search, as for `minimize`. One seed gives the same run in both.
    """

    def __init__(
        self,
        x0: Any = None,
        sigma0: Any = None,
        *,
        candidate: Any = None,
        bounds: Any = None,
        dimension: int | None = None,
        log_scale: Any = False,
        integrality: Any = False,
        target: float | None = None,
        run_budget: int | str | None = None,
        restarts: int | None = None,
        batch: int = USUAL_BATCH,
        seed: int | None = 1,
    ) -> None:
        variables = Variables(x0, sigma0, bounds, log_scale, integrality, dimension)
        chosen = optimizer_candidate(candidate)
        if not isinstance(chosen, AdaptiveCandidate):
            raise UserError("modea has no ask and tell; give its candidate to `minimize`")
        self._course = course_of(variables, target, None, run_budget, restarts, seed)
        self._run = AdaptiveRun(chosen, self._course, batch)
        self._asked: np.ndarray | None = None

    def ask(self) -> np.ndarray:
        """The next points, one in each row. Their number varies. Until `tell`, they stay."""
        if self._asked is None:
            left = None if self.stop else self._course.evaluations_left
            self._asked = self._run.points()[:left]
        return self._asked.copy()

    def tell(self, points: Any, values: Any) -> None:
        """Give a value for each point of the last `ask`, in any order. NaN marks a failure."""
        if self._asked is None:
            raise UserError("no points wait for their values; call ask() before each tell()")
        numbers = as_numbers(values, len(self._asked), "tell needs")
        if not np.array_equal(points, self._asked):
            numbers = [numbers[place] for place in _places(self._asked, points)]
        self._course.record(self._asked, numbers)
        self._asked = None
        self._run.tell(numbers)

    @property
    def stop(self) -> str | None:
        """Why it has no reason to go on, or None. It does go on if it is asked."""
        return self._course.message() if self._course.stop else None

    @property
    def result(self) -> Any:
        """As `minimize` returns it, for the run so far."""
        return self._course.result()


def _places(asked: np.ndarray, given: Any) -> list[int]:
    """Where each point that was asked for is among those given."""
    found = defaultdict(list)
    try:
        for place, point in enumerate(np.array(given, float).reshape(asked.shape).tolist()):
            found[tuple(point)].append(place)
        return [found[tuple(point)].pop() for point in asked.tolist()]
    except IndexError, TypeError, ValueError:
        raise UserError(
            "tell needs the points of the last ask(), all of them and unchanged; to round or "
            "limit them, give `integrality` or `bounds`"
        ) from None
