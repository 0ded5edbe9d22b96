"""What single runs say of all candidates, once each instance's level and scale are taken out."""

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.tuners.hybrid.cube import Cube
from irace_bridge.tuners.hybrid.effects import EffectsModel
from irace_bridge.tuners.hybrid.evidence import PRIOR_SPREAD, Estimates
from irace_bridge.tuners.hybrid.hazards import Hazards
from irace_bridge.tuners.hybrid.model import DECIMALS
from irace_bridge.tuners.hybrid.scores import (
    log_times,
    mean_above,
    normal_scores,
    stakes_and_hazards,
)

_FAILURE = 2.5  # as a normal score: worse than 99 runs in 100
_LEAN = 0.5  # how much worse than the default a random point is taken to be, at first
_RUNS_TO_HALVE = 10  # that lean, for each parameter
_CHOICE_WEIGHT = 2  # another level counts for about as much as half of a number's range
_CAP_DEVIATIONS, _LEAST_DOUBT = 1.1, 0.3  # lower caps save time, and tell less of each run
_AS_SAFE = 0.5  # as a handicap: one failure more in twenty runs
_FAILURE_WEIGHT = 0.1  # beside a run with a cost
_LEAST_POINTS = 12  # from which the model learns its scales
_SWEEPS = 2  # of the first fit of levels, before the model has its say


class Beliefs:
    """A run's score is its candidate's part, its instance's level and noise.

    The score is a rank, or for running time a logarithm. A capped run counts as the mean of what
    it might have taken. Until runs say otherwise, a candidate is worse the more it departs from
    the default. `Hazards` adds what ranks hide.
    """

    def __init__(self, algorithm: BaseAlgorithm, cube: Cube) -> None:
        self._measure, self._limit, self._cube = algorithm.measure, algorithm.run_limit, cube
        self._weights = np.where(cube.encodes_choice, _CHOICE_WEIGHT, 1)
        self._centre = self._features(cube.centre[None])
        self._model = EffectsModel(cube.owners, cube.encodes_choice, self._centre[0])
        self._hazards = Hazards(EffectsModel(cube.owners, cube.encodes_choice, self._centre[0]))
        self.stakes = np.ones(len(algorithm.labels))
        self._levels = np.zeros(len(algorithm.labels))
        self._visits = np.zeros(len(algorithm.labels), int)
        self._next_learning = _LEAST_POINTS
        self.ranking = np.empty(0, int)  # of the candidates that have runs, best first
        self._best, self._lean = 0.0, _LEAN

    @property
    def noise(self) -> float:
        """The deviation of one run's score."""
        return float(PRIOR_SPREAD * np.sqrt(self._model.noise_factor))

    def _features(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self._cube.features(points) * self._weights)

    def _leaning(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._lean * self._model.departures(features))

    def _handicaps(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._leaning(features) + self._hazards.handicaps(features))

    def safest(self, points: np.ndarray) -> np.ndarray:
        """Those that seem about as safe as any. A short race would not show the difference."""
        handicaps = self._hazards.handicaps(self._features(points))
        return np.asarray(points[handicaps < handicaps.min() + _AS_SAFE])

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        return self._model.scaled(self._features(points))

    def mean(self, points: np.ndarray) -> np.ndarray:
        features = self._features(points)
        return np.asarray(self._handicaps(features) + self._model.mean(features)).round(DECIMALS)

    def draws(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        features = self._features(points)
        return np.asarray(self._handicaps(features) + self._model.draws(features, normals))

    def estimates(self, points: np.ndarray) -> Estimates:
        return Estimates(self.mean(points), self._model.predict(self._features(points))[1])

    def _scores(self, runs: np.ndarray, expected: np.ndarray) -> np.ndarray:
        measure, where = self._measure, runs["instance"]
        if not measure.of_effort:
            scores = normal_scores(measure.penalized(runs), where)
            return np.where(measure.failed(runs), _FAILURE, scores)
        costs = measure.known_costs(runs)
        logs = log_times(np.where(np.isnan(costs), runs["cap"], costs))
        known = np.isfinite(logs)
        logs = np.where(known, logs, logs[known].max() + _FAILURE if known.any() else 0)
        guesses = mean_above(logs, expected + self._levels[where], 1.5 * self.noise)
        return np.where(np.isnan(costs), guesses, logs)

    def learn(self, points: np.ndarray, runs: np.ndarray, generator: np.random.Generator) -> None:
        """`points` has a row for each candidate."""
        tried, who = np.unique(runs["candidate"], return_inverse=True)
        features, where = self._features(points[tried]), runs["instance"]
        self._lean = _LEAN / (1 + len(runs) / len(self._cube.centre) / _RUNS_TO_HALVE)
        leaning = self._leaning(features)
        parts = leaning + (self._model.mean(features) if len(self.ranking) else 0)
        self._visits = np.bincount(where, minlength=len(self._levels))
        for _ in range(_SWEEPS):
            scores = self._scores(runs, parts[who])
            self._fit_levels(scores - parts[who], where)
        hazards, weights = self._weigh(runs), self._run_weights(runs)
        sums = np.bincount(who, weights)
        means = np.bincount(who, weights * (scores - self._levels[where])) / sums
        noise, is_due = PRIOR_SPREAD**2 / sums, len(runs) >= self._next_learning
        if is_due:
            self._model.learn_scales(features, means - leaning, noise, generator)
            self._next_learning = int(1.25 * len(runs))
        self._best = np.min(leaning + self._model.fit(features, means - leaning, noise))
        self._hazards.learn(features, who, hazards, generator, is_due)
        self.ranking = tried[np.argsort(self.mean(points[tried]), kind="stable")]

    def _weigh(self, runs: np.ndarray) -> np.ndarray:
        """Set the instances' stakes, and return each run's hazard. A time's score holds both."""
        if self._measure.of_effort:
            return np.zeros(len(runs))
        costs = np.where(self._measure.failed(runs), np.inf, self._measure.penalized(runs))
        self.stakes, hazards = stakes_and_hazards(costs, runs["instance"], len(self.stakes))
        return hazards

    def _run_weights(self, runs: np.ndarray) -> np.ndarray:
        """Runs count for less on an instance that had more of them than its stake."""
        where = runs["instance"]
        due = self.stakes[where] / self.stakes[self._visits > 0].sum() * len(where)
        weights = np.minimum(1.5 * due / self._visits[where], 1)
        is_hazard = self._measure.failed(runs) & (not self._measure.of_effort)
        return np.asarray(weights * np.where(is_hazard, _FAILURE_WEIGHT, 1))

    def _fit_levels(self, residuals: np.ndarray, where: np.ndarray) -> None:
        # Ranks have nearly the same level on all instances, while times may have any.
        prior_runs, usual = 0.1 if self._measure.of_effort else 3, residuals.mean()
        sums = np.bincount(where, residuals - usual, len(self._levels))
        self._levels = usual + sums / (self._visits + prior_runs)

    def caps(self, instances: np.ndarray) -> np.ndarray:
        """What a slow run of the best candidate takes on each."""
        if not (self._measure.caps and len(self.ranking)):
            return np.full(len(instances), self._limit)
        doubt = self.noise * np.sqrt(1 + 1 / (self._visits[instances] + 0.2))
        logs = (
            self._best + self._levels[instances] + _CAP_DEVIATIONS * np.maximum(doubt, _LEAST_DOUBT)
        )
        return np.asarray(np.exp(logs.round(2)))  # rounded, so that any processor replays them
