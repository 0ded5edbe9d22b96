"""A candidate of modea on a user's variables, with either engine.

modea knows only its box, and never stops. Bounded variables are mapped onto that box. With an
open end or a `sigma0`, the box has no walls instead, and bounds reflect what passes them.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from irace_bridge.algorithms.adaptive.parameters import NOISE
from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.relative import carried_over
from irace_bridge.core.seeds import Purpose, run_seeds
from irace_bridge.errors import UserError
from irace_bridge.minimizing.course import Course
from irace_bridge.problems.base import BOX, MAX_DIMENSION, Problem
from irace_bridge.problems.counting import RunOver
from irace_bridge.problems.own import OwnInstance

_STILL = 1e-11  # in the box: points this close have converged
_FLAT = 2.0**-46  # of the values, likewise


class ModeaRun:
    def __init__(self, candidate: Candidate, course: Course, engine: str, protocol: str) -> None:
        self._course, self._engine, self._protocol = course, engine, protocol
        self._variables = variables = course.variables
        if variables.count == 1 or variables.count > MAX_DIMENSION:
            raise UserError(
                f"modea takes 2 to {MAX_DIMENSION} variables that are free, not {variables.count}; "
                "leave out the candidate, and the adaptive CMA-ES takes 1 to 500"
            )
        if course.most_restarts and not candidate.restarts:
            raise UserError("this candidate of modea never restarts; add ipop or bipop to it")
        candidate = carried_over(candidate, [variables.count])
        self._has_walls = bool(variables.is_boxed.all()) and not variables.has_sigma
        self._has_walls &= bool(np.all(variables.scale == variables.wide_scale))
        self._candidate = candidate.replace(sigma0=None) if variables.has_sigma else candidate
        margin = 0.5 * (variables.is_whole & ~variables.is_log)  # so that the ends get their share
        self._lower, self._upper = variables.lower - margin, variables.upper + margin
        self._is_noisy: bool | None = None  # until the best point has been evaluated again
        self._ready: deque[float] = deque()
        self._recent: list[tuple[np.ndarray, np.ndarray, Sequence[float]]] = []
        self._seen, self._was_still, self._is_over = 0, False, False

    def _placed(self, box: np.ndarray) -> np.ndarray:
        lower, upper, variables = self._lower, self._upper, self._variables
        if self._has_walls:
            points = lower + (box + BOX) * (0.5 / BOX) * (upper - lower)
        else:
            points = variables.start + variables.scale * box
            with np.errstate(invalid="ignore"):
                below, above, period = lower - points, points - upper, 2 * (upper - lower)
                points = np.where(below > 0, lower + _folded(below, period), points)
                points = np.where(above > 0, upper - _folded(above, period), points)
        return np.asarray(np.clip(points, variables.lower, variables.upper))

    def _start(self) -> tuple[float, ...] | None:
        if not self._variables.has_start:
            return None
        if not self._has_walls:
            return (0.0,) * self._variables.count
        share = (self._variables.start - self._lower) / (self._upper - self._lower)
        return tuple(2 * BOX * share - BOX)

    def _watch(self, box: np.ndarray, points: np.ndarray, values: Sequence[float]) -> None:
        """A search has ended once some generations' points or values are all alike."""
        self._recent.append((box.copy(), points, values))
        self._seen += len(values)
        if self._seen < 20 + 5 * self._variables.count:
            return
        box, points, seen = map(np.concatenate, zip(*self._recent, strict=True))
        self._recent, self._seen = [], 0
        seen[np.isnan(seen)] = math.inf
        # modea restarts at its first flat generation, so a few ties must do.
        best, most = seen.argmin(), np.sort(seen)[2 if self._candidate.restarts else len(seen) // 3]
        is_still = bool(
            most <= seen[best] + _FLAT * abs(seen[best]) or np.ptp(box, axis=0).max() < _STILL
        )
        if self._is_noisy:
            self._course.note_noisy(points.mean(axis=0), seen.tolist(), seen.tolist())
        if is_still and not self._was_still:
            final = not self._candidate.restarts
            self._course.note_ending(
                points[best], seen[best], converged=True, wide=True, final=final
            )
        self._was_still = is_still

    def drive(self, evaluate: Callable[[np.ndarray], Sequence[float]]) -> None:
        course, variables = self._course, self._variables

        def prepare(box: np.ndarray) -> None:
            points, self._is_over = self._placed(box), True
            values = evaluate(variables.for_user(points))
            self._ready.extend(values)
            self._watch(box, points, values)
            if self._is_noisy is None and not self._seen and course.best_value < math.inf:
                x, best = course.recommended()
                self._is_noisy = NOISE * abs(best) < abs(evaluate(x[None])[0] - best) < math.inf
            if course.stop:
                raise RunOver
            self._is_over = False

        def objective(x: np.ndarray) -> float:
            if self._is_over:  # the engine makes one more call before it sees why
                return math.nan
            if not self._ready:
                prepare(x[None])
            return self._ready.popleft()

        instance = OwnInstance(objective, variables.count, "1", course.optimum or 0.0, -math.inf)
        problem = Problem(
            "minimize",
            (instance,),
            variables.count,
            course.budget,
            self._protocol,
            {
                "function": "minimize",
                "dimension": variables.count,
                "instances": [1],
                "run_budget": 1,
            },
            knows_optimum=course.optimum is not None,
            start=self._start(),
            has_walls=self._has_walls,
            prepare=prepare,
        )
        modea = Modea(problem, self._engine, [])
        modea.check_candidates([self._candidate])
        if variables.has_start:  # modea would never evaluate it
            evaluate(variables.for_user(variables.start[None]))
        [seed] = run_seeds(Purpose.VERIFICATION, course.seed, 0, 1).tolist()
        modea.job()(self._candidate, 0, seed, course.budget + 1)


def _folded(excess: np.ndarray, period: np.ndarray) -> np.ndarray:
    rest = np.fmod(excess, period)
    return np.asarray(np.minimum(rest, period - rest))
