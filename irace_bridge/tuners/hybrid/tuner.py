"""`--tuner hybrid`: a model proposes, a capped race measures, and a last race on new seeds decides."""

import contextlib

import numpy as np
from threadpoolctl import threadpool_limits

from irace_bridge.evaluation import BudgetSpent, Evaluator
from irace_bridge.runs import new_runs
from irace_bridge.space.candidate import Candidate
from irace_bridge.tuners.hybrid.evidence import Evidence
from irace_bridge.tuners.hybrid.model import Model
from irace_bridge.tuners.hybrid.proposals import Cube, propose
from irace_bridge.tuners.starts import values_in
from irace_bridge.tuners.workbench import Choice, Workbench

RACES, RANDOM_RACES = 40, 5
RIVALS = 0.6
HEATS_EARLY = 4
EXCESS = 0.2
CAP = 1.5
SQUASH = 0
NEWCOMERS, ELITES, PARENTS = 24, 8, 16
ELITES_PER_CONFIGURATION = 2
HEATS = 4  # of a race; half of the field goes on after each
LAST_RACE_SHARE = 0.2
FIRST_FIELD = 8  # small, since nothing is known yet by which to cap


class Search:
    def __init__(self, bench: Workbench, evaluator: Evaluator) -> None:
        self._bench, self._evaluator = bench, evaluator
        self._generator = np.random.default_rng(bench.seed)
        starts = bench.starting_values()
        defaults = (
            starts[len(starts) // 2]
            if starts
            else values_in(bench.space, Candidate(), bench.problem)
        )
        self._cube = Cube(bench.space, defaults)
        self._starts = np.array([self._cube.point(values) for values in starts])
        self._model = Model(self._cube.owners)
        self._evidence = Evidence(bench.problem)
        self._points = self._cube.fresh(self._generator, 0)
        self._candidates: list[Candidate] = []
        self._ranking = np.zeros(1, int)  # best first; the leader is the answer at any moment

    @property
    def _left(self) -> int:
        return self._evaluator.budget.amount - self._evaluator.spent

    def run(self) -> Choice:
        reserve, last_race_start = LAST_RACE_SHARE * self._left, 0
        with contextlib.suppress(BudgetSpent):
            for number in range(RACES):
                # Later races get more, as they have smaller differences to tell apart.
                share = (number + 4) / sum(range(number + 4, RACES + 4))
                self._explore(number, share * (self._left - reserve))
                if self._left <= reserve:
                    break
            last_race_start = len(self._evidence.runs)
            self._race(self._ranking[:ELITES], self._left, capped=False)
        return self._leader(last_race_start)

    def _leader(self, since: int = 0) -> Choice:
        leader, runs = self._ranking[0], self._evidence.runs
        own = runs["candidate"] == leader
        recent = own & (np.arange(len(runs)) >= since)
        return Choice(self._candidates[leader], runs[recent if recent.any() else own])

    def _newcomers(self, number: int) -> np.ndarray:
        cube, generator = self._cube, self._generator
        if number >= RANDOM_RACES:
            ranked, rival_share = self._points[self._ranking], RIVALS * (1 - number / RACES)
            return propose(cube, self._model, ranked, generator, NEWCOMERS, rival_share)
        if len(self._starts):
            return cube.offspring(self._starts, generator, NEWCOMERS) if number else self._starts
        return cube.fresh(generator, NEWCOMERS if number else FIRST_FIELD)

    def _explore(self, number: int, allowance: float) -> None:
        points = self._newcomers(number)
        elites = self._ranking[: ELITES if number else 0]
        newcomers = len(self._candidates) + np.arange(len(points))
        self._points = np.vstack([self._points, points])
        self._candidates += map(self._cube.candidate, points)
        self._race(np.r_[newcomers, elites], allowance, capped=True)
        self._update_model(learn_scales=number % 4 == 1)
        self._bench.announce(self._leader().candidate)

    def _race(self, field: np.ndarray, allowance: float, capped: bool) -> None:
        """Successive halving. The model's opinion is the prior that this race's runs update."""
        evidence, start, until = self._evidence, len(self._evidence.runs), self._left - allowance
        prior_mean, prior_variance = np.zeros(len(field)), np.full(len(field), 1e6)
        if start:
            prior_mean, covariance = self._model.posterior(self._cube.features(self._points[field]))
            prior_variance = np.diag(covariance) * (1 if capped else 4)
        alive = np.arange(len(field))
        heats = HEATS_EARLY if capped else HEATS
        for heat in range(heats):
            cap = evidence.reference * (CAP + 2 * evidence.spread) * 2**heat if capped else np.inf
            self._heat(
                field[alive],
                (self._left - until) / (heats - heat),
                cap,
                2 if capped and not heat else 10**9,
            )
            fresh = evidence.estimates(start)
            variance = 1 / (1 / prior_variance + 1 / fresh.variance[field])
            mean = variance * (
                prior_mean / prior_variance + fresh.log_cost[field] / fresh.variance[field]
            )
            hope = mean - np.sqrt(variance) if capped else mean
            alive = alive[np.argsort(hope[alive])][: max(1, len(alive) // 2)]
            if not capped:
                self._ranking = field[alive]

    def _heat(self, field: np.ndarray, allowance: float, cap: float, most_runs: int) -> None:
        evidence, problem = self._evidence, self._bench.problem
        in_runs = self._evaluator.budget.unit == "runs"
        run_cost = 1 if in_runs else min(1.2 * evidence.reference, problem.run_budget)
        count = int(np.clip(round(allowance / run_cost / len(field)), 1, most_runs))
        done = np.bincount(evidence.runs["candidate"], minlength=len(self._candidates))[field]
        instances = ((field + done)[:, None] + np.arange(count)).T % len(problem.instances)
        caps = np.clip(cap * evidence.hardness[instances], 1, problem.run_budget)
        runs = new_runs(
            np.arange(len(field)), instances, self._bench.new_seeds(count, len(field)), caps
        )
        try:
            self._evaluator.run([self._candidates[index] for index in field], runs)
        finally:
            runs["candidate"] = field[runs["candidate"]]
            evidence.add(runs[runs["evaluations"] > 0])

    def _update_model(self, learn_scales: bool) -> None:
        estimates, features = self._evidence.estimates(), self._cube.features(self._points)
        # How bad a bad candidate is matters little, and must not bend the model where it is good.
        excess = np.maximum(estimates.log_cost - np.log(self._evidence.reference), 0)
        noise = estimates.variance + (EXCESS * excess) ** 2 + 1e-4
        if SQUASH:
            estimates.log_cost[:] += SQUASH * np.log1p(excess / SQUASH) - excess
        if learn_scales:
            self._model.learn_scales(features, estimates.log_cost, noise, self._generator)
        mean = self._model.fit(features, estimates.log_cost, noise)
        order = np.argsort(mean + 0.3 * np.sqrt(estimates.variance), kind="stable")
        self._ranking = order[
            np.argsort(_crowding(self._cube.choices(self._points)[order]), kind="stable")
        ]
        self._evidence.calibrate(order[:ELITES], mean[order[0]])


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
