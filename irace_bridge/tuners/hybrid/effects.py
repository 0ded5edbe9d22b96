"""The model for single runs, which learns their noise and each parameter's effect by itself.

With few runs and many parameters, no two points lie close, and a plain Gaussian process learns
little. An effect that adds up shows in every run.
"""

import numpy as np

from irace_bridge.tuners.hybrid.model import Model

_EFFECTS = 3.5  # the size of all effects together, beside 1 for their interactions
_WAVES = (1, 0.6, 0.3)  # the sizes of the cosines that make up a number's effect
_TREND = 0.7  # of the score with the departure from the default


class EffectsModel(Model):
    """The noise that it is given need only be right up to a factor."""

    _usual_relevance, _prior_width = 2.5, 0.5

    def __init__(self, owners: np.ndarray, is_choice: np.ndarray, centre: np.ndarray) -> None:
        """`is_choice` and the default, `centre`, have an entry for each feature."""
        super().__init__(owners)
        self._prior = np.r_[self._prior, 0, np.log(_EFFECTS)]  # the noise's factor comes first
        self._logs, self._centre, self._is_choice = self._prior.copy(), centre, is_choice
        self._term_owners = np.r_[owners[is_choice], np.tile(owners[~is_choice], len(_WAVES))]

    @property
    def noise_factor(self) -> float:
        return float(np.exp(2 * self._logs[-2]))

    def departures(self, features: np.ndarray) -> np.ndarray:
        """From the default, where a random point lies at about 1."""
        return np.asarray(np.abs(features - self._centre).sum(axis=1) * 1.5 / self._count)

    def _noise(self, variances: np.ndarray) -> np.ndarray:
        return super()._noise(variances * self.noise_factor)

    def _terms(self, features: np.ndarray) -> np.ndarray:
        """A step for each level, a few waves for each number, and last the trend."""
        angles = np.pi / 2 * features[:, ~self._is_choice]
        waves = (size * np.cos(number * angles) for number, size in enumerate(_WAVES, 1))
        effects = np.hstack([(features - self._centre)[:, self._is_choice], *waves])
        effects *= np.exp(self._logs[self._term_owners] - self._prior[0] + self._logs[-1])
        return np.column_stack([effects / self._count**0.5, _TREND * self.departures(features)])

    def _kernel(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        additive = self._terms(first) @ self._terms(second).T
        return np.asarray(super()._kernel(first, second) + additive)

    def _gradient(self, features: np.ndarray, noise: np.ndarray, pull: np.ndarray) -> np.ndarray:
        terms = self._terms(features)
        by_term = -np.sum(terms * (pull @ terms), axis=0)
        shared = np.r_[np.bincount(self._term_owners, by_term[:-1]), by_term.sum()]
        own = -np.diag(pull) @ noise, by_term[:-1].sum()
        return np.append(super()._gradient(features, noise, pull) + shared, own)
