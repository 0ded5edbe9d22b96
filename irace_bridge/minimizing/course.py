"""What a run has found so far, and whether it should stop."""

import math
from collections.abc import Sequence
from enum import Enum

import numpy as np
from scipy.optimize import OptimizeResult

from irace_bridge.minimizing.searches import Searches
from irace_bridge.minimizing.variables import Variables
from irace_bridge.problems.create import check_target

_NO_GAIN, _LEAST_GAINS = 1e-6, 20  # a share of what the later half of the improvements gained
_RUNAWAY = 1e20  # times a variable's scale and its start
_TRUSTED = 100  # offspring behind an estimate
_NOISY_RESTARTS = 7
_BLANK_SHARE = 0.5  # of the budget, to look for any other value


class Stop(Enum):
    """Each with its `status`, which is 0 if the run succeeded, and its words."""

    TARGET = 0, "Reached the target"
    SETTLED = 6, "Restarts found nothing better"
    ENDED = 6, "The search ended"
    RESTARTS = 6, "Made all the restarts allowed"
    FIXED = 0, "The bounds leave only one point"
    BUDGET = 1, "Spent the run budget"
    BATCHES = 1, "Made `maxiter` batches"
    CALLBACK = 2, "The callback asked to stop"
    INTERRUPTED = 3, "Interrupted"
    UNBOUNDED = 4, "The objective seems to have no lower bound"
    NO_VALUE = 5, "The objective had no finite value at any point"
    CONSTANT = 5, "The objective had the same value at every point"


class Course:
    def __init__(
        self,
        variables: Variables,
        target: float | None,
        optimum: float | None,
        budget: int,
        most_restarts: int | None,
        seed: int,
    ) -> None:
        """With an optimum, the target is a distance from it."""
        check_target(target, knows_optimum=optimum is not None)
        self.variables, self.budget, self.seed = variables, budget, seed
        self.optimum, self.target = optimum, -math.inf if target is None else target
        self.most_restarts, self.most_batches = most_restarts, math.inf
        self.stop: Stop | None = None
        self.evaluations = self.batches = 0
        self.searches = Searches(variables)
        self.best_value, self._best_x = math.inf, np.full(variables.dimension, np.nan)
        self._history = np.empty((64, 2))
        self._improvements, self._has_varied = 0, False
        self.estimate: tuple[np.ndarray, float] | None = None  # under noise, in place of the best
        self._averaged, self._level = 0, math.inf  # the offspring behind it, and their mean value

    @property
    def evaluations_left(self) -> int:
        return self.budget - self.evaluations

    @property
    def stops_by_itself(self) -> bool:
        return self.target == -math.inf and self.most_restarts is None

    def hits(self, value: float) -> bool:
        """Once noise is known, only an estimate can."""
        return not self.estimate and value - (self.optimum or 0.0) <= self.target

    def halt(self, reason: Stop) -> None:
        self.stop = self.stop or reason

    def record(self, points: np.ndarray, values: Sequence[float]) -> None:
        """`points` are the user's, and may go on past the last value."""
        best = None
        for place, value in enumerate(values):
            if not self._has_varied and self.evaluations + place:
                self._has_varied = (value if value < math.inf else math.inf) != self.best_value
            if value < self.best_value:
                self.best_value, best = value, place
                self._note_improvement(self.evaluations + place + 1)
        self.evaluations += len(values)
        self.batches += 1
        if best is not None:
            self._best_x = points[best].copy()
            if self.best_value == -math.inf:
                self.halt(Stop.UNBOUNDED)
            elif self.hits(self.best_value):
                self.stop = Stop.TARGET
            elif not self._improvements % 8 and self._has_run_away():
                self.halt(Stop.UNBOUNDED)
        if not self.variables.count:
            self.halt(Stop.FIXED)
        if self.evaluations >= self.budget:
            self.halt(Stop.BUDGET)
        if self.batches >= self.most_batches:
            self.halt(Stop.BATCHES)

    def _note_improvement(self, evaluation: int) -> None:
        if self._improvements == len(self._history):
            self._history = np.vstack([self._history, self._history])
        self._history[self._improvements] = evaluation, self.best_value
        self._improvements += 1

    def note_noisy(
        self, mean: np.ndarray, values: Sequence[float], at_mean: Sequence[float]
    ) -> None:
        """The lowest value is mostly luck, so the search's means and their values stand in.

        They are averaged over the generations that are neither clearly better nor clearly worse.
        """
        finite = [value for value in values if value < math.inf]
        if len(finite) < 4 or not len(at_mean) or not (value := np.mean(at_mean)) < math.inf:
            return
        level, error = float(np.mean(finite)), np.std(finite, ddof=1) / math.sqrt(len(finite))
        if self.estimate is None or level + 3 * error < self._level:
            self.estimate, self._level, self._averaged = (mean.copy(), float(value)), level, 0
        if level - 3 * error <= self._level:
            self._averaged += len(finite)
            share = min(2 * len(finite) / self._averaged, 1)  # later generations count more
            point, known = self.estimate
            self.estimate = point + share * (mean - point), float(known + share * (value - known))
            self._level += share * (level - self._level)
        if self._averaged > _TRUSTED and self.estimate[1] - (self.optimum or 0.0) <= self.target:
            self.halt(Stop.TARGET)

    def _has_run_away(self) -> bool:
        own = self.variables
        far = np.where(
            own.is_log, 690, _RUNAWAY * (np.maximum(own.scale, own.wide_scale) + np.abs(own.start))
        )
        return bool(np.any(np.abs(own.searched(self._best_x)) > far))

    @property
    def _slack(self) -> float:
        if (
            self._improvements < _LEAST_GAINS
        ):  # the later half of so few may include a fall from a penalty
            return 0.0
        return float(_NO_GAIN * (self._history[self._improvements // 2, 1] - self.best_value))

    def note_ending(
        self,
        point: np.ndarray,
        value: float,
        *,
        converged: bool,
        wide: bool,
        final: bool,
        given_up: bool = False,
    ) -> None:
        """A search has ended at this point, in the searched coordinates.

        It is `final` if no restart follows, or if none could find more.
        """
        self.searches.add(
            point, value, self._slack, converged=converged, wide=wide, given_up=given_up
        )
        if self._has_run_away():
            self.halt(Stop.UNBOUNDED)
        elif self.most_restarts is not None and self.searches.count > self.most_restarts:
            self.halt(Stop.RESTARTS)
        elif self.stops_by_itself or (final and self.target == -math.inf):
            self._stop_if_settled(final)

    def _stop_if_settled(self, final: bool) -> None:
        if final:
            self.halt(Stop.ENDED)
        elif not self._has_varied:
            if self.evaluations > _BLANK_SHARE * self.budget:
                self.halt(Stop.SETTLED)
        elif self.estimate:
            if self.searches.count > _NOISY_RESTARTS:
                self.halt(Stop.SETTLED)
        elif self.searches.are_settled:
            self.halt(Stop.SETTLED)

    def recommended(self) -> tuple[np.ndarray, float]:
        if self.estimate:
            return self.variables.for_user(self.estimate[0][None])[0], self.estimate[1]
        return self._best_x.copy(), self.best_value

    def _is_converged(self) -> bool:
        """Whether a search has converged at the best point."""
        best = self.variables.searched(self._best_x), self.best_value, self._slack
        return self.searches.has_converged and self._has_varied and self.searches.is_champion(*best)

    def _verdict(self) -> tuple[int, str]:
        stop = self.stop
        if stop is None:
            return 7, "Still running."
        if stop not in (Stop.CALLBACK, Stop.INTERRUPTED, Stop.UNBOUNDED, Stop.TARGET):
            if self.best_value == math.inf:
                stop = Stop.NO_VALUE
            elif not self._has_varied and stop is not Stop.FIXED and self.evaluations > 1:
                stop = Stop.CONSTANT
        status, words = stop.value
        if stop is Stop.TARGET or status not in (0, 1, 6):
            return status, f"{words}."
        if self.target > -math.inf:
            return status or 6, f"{words}, without reaching the target."
        if stop is Stop.FIXED:
            return 0, f"{words}."
        if self._is_converged() and not self.estimate:
            return 0, "Converged." if stop is Stop.ENDED else f"Converged. {words}."
        if self.estimate:
            noise = "The objective is noisy, so x and fun are averages."
            return status, f"{'Stopped' if stop is Stop.SETTLED else words}. {noise}"
        return status, f"{words}, without converging."

    def message(self) -> str:
        return self._verdict()[1]

    def result(self) -> OptimizeResult:
        (x, value), (status, message) = self.recommended(), self._verdict()
        history = self._history[: self._improvements]
        history.flags.writeable = False  # a copy for each callback would take quadratic time
        has_ended = self.stop in (Stop.SETTLED, Stop.ENDED, Stop.RESTARTS)
        return OptimizeResult(
            message=message,
            success=status == 0,
            status=status,
            fun=value,
            x=x,
            nfev=self.evaluations,
            nit=self.batches,
            restarts=self.searches.count - has_ended,
            seed=self.seed,
            history=history,
        )
