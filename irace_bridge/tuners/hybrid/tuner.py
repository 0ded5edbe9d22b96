"""`--tuner hybrid`: a model proposes, capped races measure, and a last race decides."""

import contextlib

import numpy as np
from threadpoolctl import threadpool_limits

from irace_bridge.execution.evaluator import BudgetSpent, Evaluator
from irace_bridge.tuners.base import Tuner
from irace_bridge.tuners.context import Choice, TuningContext
from irace_bridge.tuners.hybrid.cube import Cube
from irace_bridge.tuners.hybrid.evidence import Estimates
from irace_bridge.tuners.hybrid.model import Model
from irace_bridge.tuners.hybrid.niches import Niches
from irace_bridge.tuners.hybrid.proposals import propose
from irace_bridge.tuners.hybrid.racing import Races
from irace_bridge.tuners.hybrid.steady import SteadySearch

RACES, NEWCOMERS, ELITES = 56, 20, 3
FIRST_FIELD = 8  # small, since nothing is known yet by which to cap
RUNS_PER_NEWCOMER, LEAST_NEWCOMERS = 25, 4  # a small budget gets small fields, and so more races
NICHES = 8  # their leaders are the finalists
RANDOM_SHARE = 0.18  # of the search, before the model has a say
# How the niches shrink as the search goes on, relative to the distance between its first points.
PROGRESS, RADIUS = (0, 0.8), (0.8, 0.05)
LAST_RACE_SHARE = 0.12
_MANY_RUNS, _SHORT_RUN, _FEW_POINTS = 4_000, 600, 60  # the second is in evaluations


class Search:
    def __init__(self, context: TuningContext, evaluator: Evaluator) -> None:
        self._context, self._races = context, Races(context, evaluator)
        self._generator = np.random.default_rng(context.seed)
        starts, algorithm = context.starts, context.algorithm
        runs = context.runs_in(context.budget)
        few = not algorithm.runs_are_cheap and runs < RUNS_PER_NEWCOMER * NEWCOMERS
        self._field = max(LEAST_NEWCOMERS, runs // RUNS_PER_NEWCOMER) if few else NEWCOMERS
        self._cube = Cube(context.space, context.centre)
        self._starts = np.array([self._cube.point(values) for values in starts])
        self._model = Model(self._cube.owners)
        self._points = self._cube.fresh(self._generator, 0)
        self._ranking = np.empty(0, int)  # best first
        self._niches = Niches(self._ranking, self._points, 0)
        self._modelled = 0  # the number of points at the last update
        self._next_learning = 0  # the number of points at which to learn the model's scales again

    def run(self) -> Choice:
        races, leader, last_race_start = self._races, 0, 0
        whole, reserve, progress = races.left, LAST_RACE_SHARE * races.left, 0.0
        with contextlib.suppress(BudgetSpent):
            for number in range(RACES):
                self._explore(progress, (races.left - reserve) / (RACES - number))
                # A small budget is spent before the races are.
                progress = max((number + 1) / RACES, (whole - races.left) / (whole - reserve))
                self._update_model(progress)
                leader = int(self._ranking[0])
                self._context.announce(races.candidates[leader])
                if races.left <= reserve:
                    break
            last_race_start, finalists = len(races.evidence.runs), self._niches.leaders
            # The runs that made these the finalists flatter them, so the model counts for less.
            for leader in races.last_race(finalists, self._prior(finalists, doubt=4)):
                self._context.announce(races.candidates[leader])
        runs = races.evidence.runs
        own = runs["candidate"] == leader
        fresh = own & (np.arange(len(runs)) >= last_race_start)
        return Choice(races.candidates[leader], runs[fresh if fresh.any() else own])

    def _prior(self, field: np.ndarray, doubt: float = 1) -> Estimates:
        if not len(self._ranking):
            return Estimates(np.zeros(len(field)), np.full(len(field), 1e6))
        mean, variance = self._model.predict(self._cube.features(self._points[field]))
        return Estimates(mean, doubt * variance)

    def _newcomers(self, progress: float) -> np.ndarray:
        cube, generator = self._cube, self._generator
        if progress >= RANDOM_SHARE:
            return propose(
                cube, self._model, self._niches, self._points, self._ranking, generator, self._field
            )
        if self._context.earlier:
            return (
                cube.offspring(self._starts, generator, self._field) if progress else self._starts
            )
        if progress:
            return cube.fresh(generator, self._field)
        return np.vstack([*self._starts, cube.fresh(generator, min(FIRST_FIELD, self._field))])

    def _explore(self, progress: float, allowance: float) -> None:
        points = self._newcomers(progress)
        field = np.r_[len(self._points) + np.arange(len(points)), self._niches.leaders[:ELITES]]
        self._points = np.vstack([self._points, points])
        self._races.candidates += self._cube.candidates(points)
        self._races.race(field, self._prior(field), allowance)

    def _worth_modelling(self) -> np.ndarray:
        """All points, unless runs are so short that a model of them all would take longer."""
        runs, count = self._races.evidence.runs, len(self._points)
        is_short = self._context.algorithm.runs_are_cheap and len(runs) > _MANY_RUNS
        if not is_short or runs["effort"].mean() > _SHORT_RUN:
            return np.arange(count)
        kept = self._niches.leaders, self._ranking[:_FEW_POINTS], np.arange(self._modelled, count)
        # Some of the rest tell the model where not to go.
        others = self._generator.permutation(count)[: _FEW_POINTS // 2]
        return np.unique(np.concatenate([*kept, others]))

    def _update_model(self, progress: float) -> None:
        evidence, places = self._races.evidence, self._worth_modelling()
        features, estimates = self._cube.features(self._points), evidence.estimates()[places]
        data = features[places], estimates.log_cost, estimates.variance + 1e-4
        if progress >= RANDOM_SHARE and len(features) >= self._next_learning:
            self._model.learn_scales(*data, self._generator)
            self._next_learning = int(1.3 * len(features))
        mean = self._model.fit(*data)
        ranking = np.argsort(mean + 0.3 * np.sqrt(estimates.variance), kind="stable")
        coordinates = self._model.scaled(features)
        width = np.sqrt(2 * coordinates[: 5 * NEWCOMERS].var(axis=0).sum())
        radius = width * np.interp(progress, PROGRESS, RADIUS)
        self._ranking, self._modelled = places[ranking], len(features)
        self._niches = Niches.find(coordinates, self._ranking, radius, NICHES)
        evidence.calibrate(self._ranking[:NICHES], mean[ranking[0]])


class Hybrid(Tuner):
    least_points = 8
    sources, packages = ("tuners/hybrid/*.py",), ("scipy",)

    def search(self, context: TuningContext) -> Choice:
        # With more threads, BLAS would round differently for different numbers of cores.
        with threadpool_limits(1, "blas"):
            if context.algorithm.needs_own_process:
                with context.evaluator() as evaluator:
                    return SteadySearch(context, evaluator).run()
            with context.planned_evaluator() as evaluator:
                return Search(context, evaluator).run()


TUNER = Hybrid()
