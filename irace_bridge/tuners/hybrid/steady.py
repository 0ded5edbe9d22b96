"""The search for costly runs: a run or so for each candidate, in rounds that overlap."""

import math
from contextlib import closing, suppress

import numpy as np

from irace_bridge.core.runs import ended, new_runs
from irace_bridge.execution.evaluator import BudgetSpent, Evaluator
from irace_bridge.execution.run_queue import RunQueue
from irace_bridge.tuners.context import Choice, TuningContext
from irace_bridge.tuners.hybrid.beliefs import Beliefs
from irace_bridge.tuners.hybrid.climbing import climb, promising
from irace_bridge.tuners.hybrid.cube import Cube
from irace_bridge.tuners.hybrid.evidence import Estimates
from irace_bridge.tuners.hybrid.final import Final
from irace_bridge.tuners.hybrid.niches import Niches
from irace_bridge.tuners.hybrid.pace import Pace
from irace_bridge.tuners.hybrid.roster import Roster
from irace_bridge.tuners.hybrid.rota import Rota

MOST_NEWCOMERS = 25  # in a round; a larger budget gives each more runs
START_RUNS = 3
BLIND_SHARE, LAST_RACE_SHARE = 0.18, 0.1  # of the budget, before and after the model's say
FINALISTS = 6
_BLIND_CHANGE = (0.45, 1)  # as shares of the parameters: each run then tells of many
_PARENTS, _CLIMBING_STEPS, _FINALISTS_APART = 8, 2, 0.3
_OWN_DOUBT = 0.5  # of the model's variance for a finalist; the rest is common to all of them
_ATTEMPTS = 5  # at a run that is new, before a deterministic algorithm counts as known


def _all_tie(runs: np.ndarray) -> bool:
    return len(np.unique(runs[["instance", "cost"]])) == len(np.unique(runs["instance"]))


class SteadySearch:
    def __init__(self, context: TuningContext, evaluator: Evaluator) -> None:
        self._context, self._algorithm = context, context.algorithm
        self._generator = np.random.default_rng(context.seed)
        self._cube = Cube(context.space, context.centre)
        self._roster, self._beliefs = Roster(self._cube), Beliefs(context.algorithm, self._cube)
        self._queue = RunQueue(evaluator, self._roster.candidates)
        self._pace = Pace(evaluator.budget, self._queue)
        self._summits = self._roster.points  # the best that the model can imagine
        self._rota = Rota(context.instance_order, context.algorithm.block)
        self._pairs_run = set[tuple[int, int]]()
        self._final: Final | None = None
        self._final_start = 0

    def run(self) -> Choice:
        with closing(self._queue), suppress(BudgetSpent):
            self._start()
            while self._pace.progress < 1 - self._final_share and self._round():
                pass
            self._last_race()
        return self._choice()

    @property
    def _most_heats(self) -> float:
        return len(self._algorithm.labels) if self._algorithm.deterministic else math.inf

    @property
    def _final_share(self) -> float:
        return min(LAST_RACE_SHARE, FINALISTS * self._most_heats / self._pace.runs_in_all)

    def _instances(self, count: int) -> np.ndarray:
        return self._rota.take(count, self._pace.runs_in_all, self._beliefs.stakes)

    def _ask(self, field: np.ndarray) -> bool:
        """A run for each entry. False if none is new."""
        instances = self._instances(len(field))
        if self._algorithm.deterministic:
            pairs = dict.fromkeys(zip(field.tolist(), instances.tolist(), strict=True))
            new = [pair for pair in pairs if pair not in self._pairs_run]
            self._pairs_run.update(new)
            field, instances = np.array(new, int).reshape(-1, 2).T
        seeds = self._context.new_seeds(len(field))
        self._queue.add(new_runs(field, instances, seeds, self._beliefs.caps(instances)))
        return bool(len(field))

    def _start(self) -> None:
        points = np.array([self._cube.point(values) for values in self._context.starts])
        self._summits = points if len(points) else self._cube.fresh(self._generator, 1)
        self._ask(np.repeat(self._roster.enter(self._summits), START_RUNS))
        if self._algorithm.measure.caps or not self._pace.is_known:
            self._queue.wait()

    def _learn(self, runs: np.ndarray) -> None:
        if len(runs):
            self._beliefs.learn(self._roster.points, runs, self._generator)
            self._context.announce(self._roster.candidates[self._beliefs.ranking[0]])

    def _best_tried(self, count: int = _PARENTS) -> np.ndarray:
        return self._roster.points[self._beliefs.ranking[:count]]

    def _climb(self, steps: int) -> None:
        points = np.vstack([self._summits, self._best_tried()])
        self._summits = climb(self._cube, self._beliefs, points, self._generator, steps)

    def _newcomers(self, count: int) -> np.ndarray:
        if self._pace.progress < BLIND_SHARE or len(self._beliefs.ranking) < 2:
            return self._cube.neighbours(self._summits, self._generator, count, _BLIND_CHANGE)
        self._climb(_CLIMBING_STEPS)
        parents = np.vstack([self._summits[:2], self._best_tried()])
        return promising(self._cube, self._beliefs, parents, self._generator, count)

    def _round(self) -> bool:
        """False if it finds nothing left to run."""
        self._queue.wait(self._pace.ahead)
        self._learn(self._queue.shown)
        size = max(1, min(self._pace.round_size, self._pace.runs_until(1 - self._final_share)))
        count = min(size, MOST_NEWCOMERS)
        if self._ask(np.repeat(self._roster.enter(self._newcomers(count)), round(size / count))):
            return True
        others = (self._cube.fresh(self._generator, size) for _ in range(_ATTEMPTS))
        return any(self._ask(self._roster.enter(points)) for points in others)

    def _nominate(self) -> Final:
        """The start, the model's own best point, and the best of those tried that lie apart."""
        beliefs = self._beliefs
        self._climb(2 * _CLIMBING_STEPS)
        tried = self._best_tried(max(_PARENTS, len(beliefs.ranking) // 4))
        points = beliefs.safest(np.vstack([self._summits[:1], tried]))
        coordinates = beliefs.coordinates(points)
        niches = Niches.find(coordinates, np.arange(len(points)), _FINALISTS_APART, FINALISTS - 2)
        leaders = np.vstack([points[:2], points[niches.leaders]])
        field = np.unique(np.r_[0, self._roster.enter(leaders)])
        prior = beliefs.estimates(self._roster.points[field])
        variance = _OWN_DOUBT * prior.variance / beliefs.noise**2
        prior = Estimates(prior.log_cost / beliefs.noise, variance)
        return Final(self._algorithm.measure, field, prior)

    def _last_race(self) -> None:
        queue, pace, order = self._queue, self._pace, self._context.instance_order
        queue.wait(pace.ahead if len(queue.shown) else 0)
        self._learn(queue.shown)
        self._final, self._final_start = self._nominate(), len(queue.asked)
        final, heats = self._final, 0
        while pace.progress < 1 and heats < self._most_heats:
            seen, is_late = (
                queue.shown[self._final_start :],
                pace.progress > 1 - LAST_RACE_SHARE / 3,
            )
            if is_late and 4 < 2 * len(final.field) <= len(seen):
                final.keep_best(2, seen)
            count = int(min(max(1, pace.round_size // len(final.field)), self._most_heats - heats))
            is_exact = self._algorithm.deterministic
            instances = order[heats : heats + count] if is_exact else self._instances(count)
            seeds = self._context.new_seeds(count, 1)
            queue.add(new_runs(final.field, instances[:, None], seeds, math.inf))
            queue.wait(pace.ahead)
            heats += count
        queue.wait()

    def _choice(self) -> Choice:
        queue = self._queue
        runs = queue.shown if len(queue.shown) else queue.asked[ended(queue.asked)]
        fresh = runs[self._final_start :]
        if _all_tie(runs):
            pick = 0
        elif self._final:
            is_exact = len(fresh) >= len(self._final.field) * self._most_heats
            self._final.keep_best(FINALISTS, fresh, is_exact)
            # The budget may end before the model's own point has run.
            pick = next((each for each in self._final.field if each in runs["candidate"]), 0)
        else:
            self._learn(runs)
            pick = self._beliefs.ranking[0] if len(runs) else 0
        own = fresh if pick in fresh["candidate"] else runs
        return Choice(self._roster.candidates[pick], own[own["candidate"] == pick])
