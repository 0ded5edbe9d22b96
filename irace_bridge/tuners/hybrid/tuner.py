"""`--tuner hybrid`: a model proposes, capped races measure, and a last race decides."""

import contextlib

import numpy as np
from threadpoolctl import threadpool_limits

from irace_bridge.evaluation import BudgetSpent, Evaluator
from irace_bridge.space.candidate import Candidate
from irace_bridge.tuners.hybrid.evidence import Estimates
from irace_bridge.tuners.hybrid.model import Model
from irace_bridge.tuners.hybrid.proposals import Cube, propose
from irace_bridge.tuners.hybrid.racing import Track
from irace_bridge.tuners.starts import values_in
from irace_bridge.tuners.workbench import Choice, Workbench

RACES, RANDOM_RACES = 64, 5
NEWCOMERS, ELITES = 24, 8
FIRST_FIELD = 8  # small, since nothing is known yet by which to cap
ELITES_PER_CONFIGURATION = 2
RIVAL_SHARE = 0.5  # of the newcomers at first; it falls as the budget is spent
LAST_RACE_SHARE = 0.2


class Search:
    def __init__(self, bench: Workbench, evaluator: Evaluator) -> None:
        self._bench, self._track = bench, Track(bench, evaluator)
        self._generator = np.random.default_rng(bench.seed)
        starts = bench.starting_values()
        centre = (
            starts[len(starts) // 2]
            if starts
            else values_in(bench.space, Candidate(), bench.problem)
        )
        self._cube = Cube(bench.space, centre)
        self._starts = np.array([self._cube.point(values) for values in starts])
        self._model = Model(self._cube.owners)
        self._points = self._cube.fresh(self._generator, 0)
        self._ranking = np.empty(0, int)  # best first

    def run(self) -> Choice:
        track, leader, last_race_start = self._track, 0, 0
        reserve = LAST_RACE_SHARE * track.left
        with contextlib.suppress(BudgetSpent):
            for number in range(RACES):
                # Later races get more, as they have smaller differences to tell apart.
                share = (number + 4) / sum(range(number + 4, RACES + 4))
                self._explore(number, share * (track.left - reserve))
                leader = int(self._ranking[0])
                self._bench.announce(track.candidates[leader])
                if track.left <= reserve:
                    break
            last_race_start, finalists = len(track.evidence.runs), self._ranking[:ELITES]
            # The runs that made these the finalists flatter them, so the model counts for less.
            for leader in track.last_race(finalists, self._prior(finalists, doubt=4)):
                self._bench.announce(track.candidates[leader])
        runs = track.evidence.runs
        own = runs["candidate"] == leader
        fresh = own & (np.arange(len(runs)) >= last_race_start)
        return Choice(track.candidates[leader], runs[fresh if fresh.any() else own])

    def _prior(self, field: np.ndarray, doubt: float = 1) -> Estimates:
        if not len(self._ranking):
            return Estimates(np.zeros(len(field)), np.full(len(field), 1e6))
        mean, covariance = self._model.posterior(self._cube.features(self._points[field]))
        return Estimates(mean, doubt * np.diag(covariance))

    def _newcomers(self, number: int) -> np.ndarray:
        cube, generator = self._cube, self._generator
        if number >= RANDOM_RACES:
            rivals = RIVAL_SHARE * self._track.left / self._bench.budget.amount
            return propose(
                cube, self._model, self._points[self._ranking], generator, NEWCOMERS, rivals
            )
        if len(self._starts):
            return cube.offspring(self._starts, generator, NEWCOMERS) if number else self._starts
        return cube.fresh(generator, NEWCOMERS if number else FIRST_FIELD)

    def _explore(self, number: int, allowance: float) -> None:
        points = self._newcomers(number)
        field = np.r_[len(self._points) + np.arange(len(points)), self._ranking[:ELITES]]
        self._points = np.vstack([self._points, points])
        self._track.candidates += map(self._cube.candidate, points)
        self._track.race(field, self._prior(field), allowance)
        self._update_model(learn_scales=number % 4 == 1)

    def _update_model(self, learn_scales: bool) -> None:
        evidence, features = self._track.evidence, self._cube.features(self._points)
        estimates = evidence.estimates()
        # How bad a bad candidate is matters little, and must not bend the model where it is good.
        excess = np.maximum(estimates.log_cost - np.log(evidence.reference), 0)
        noise = estimates.variance + (0.1 * excess) ** 2 + 1e-4
        if learn_scales:
            self._model.learn_scales(features, estimates.log_cost, noise, self._generator)
        mean = self._model.fit(features, estimates.log_cost, noise)
        order = np.argsort(mean + 0.3 * np.sqrt(estimates.variance), kind="stable")
        crowding = _crowding(self._cube.choices(self._points)[order])
        self._ranking = order[np.argsort(crowding, kind="stable")]
        evidence.calibrate(order[:ELITES], mean[order[0]])


def _crowding(groups: np.ndarray) -> np.ndarray:
    """0 for the first few of each group, 1 for the next few, and so on."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups), int)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places // ELITES_PER_CONFIGURATION


def tune(bench: Workbench) -> Choice:
    # With more threads, BLAS would round differently for different numbers of cores.
    with bench.evaluator() as evaluator, threadpool_limits(1, "blas"):
        return Search(bench, evaluator).run()
