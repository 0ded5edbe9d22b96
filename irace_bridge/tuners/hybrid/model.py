"""A Gaussian process on log cost, with a length scale for each parameter and noise for each point.

scikit-learn's takes an n x n x parameters array for each gradient, which would cost more than the
runs do.
"""

import numpy as np
from scipy import linalg, optimize

_FITTING_POINTS = 300
_PRIOR_WIDTH = 1.0  # of each log scale


def _matern(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matern 3/2 correlations, and their slope against half the squared distance."""
    distance = first @ second.T
    distance *= -2
    distance += np.sum(first**2, axis=1)[:, None]
    distance += np.sum(second**2, axis=1)
    np.sqrt(np.maximum(distance, 0, out=distance), out=distance)
    decay = np.exp(-distance)
    distance += 1
    distance *= decay
    return distance, decay


class Model:
    def __init__(self, owners: np.ndarray) -> None:
        """`owners` has, for each feature, the number of the parameter that it encodes."""
        self._owners = owners
        count = owners.max() + 1
        self._prior = np.r_[np.full(count, np.log(2 / np.sqrt(count))), np.log(0.7)]
        self._logs = self._prior.copy()  # each parameter's relevance, then the amplitude

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(features * np.exp(self._logs[self._owners]))

    @property
    def _signal(self) -> float:
        return float(np.exp(2 * self._logs[-1]))

    def learn_scales(
        self,
        features: np.ndarray,
        values: np.ndarray,
        noise: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        """A few steps up the marginal likelihood, on a sample that favours well-measured points."""
        sample = np.argsort(noise * generator.exponential(size=len(noise)))[:_FITTING_POINTS]
        features, centred, noise = features[sample], values[sample] - values.mean(), noise[sample]

        def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
            self._logs = logs
            scaled = self._scaled(features)
            correlation, slope = _matern(scaled, scaled)
            factor = linalg.cho_factor(
                self._signal * correlation + np.diag(noise), check_finite=False
            )
            inverse = linalg.cho_solve(factor, np.eye(len(noise)), check_finite=False)
            weights = inverse @ centred
            pull = (np.outer(weights, weights) - inverse) * self._signal
            slope *= pull
            by_feature = slope.sum(axis=1) @ scaled**2 - np.sum(scaled * (slope @ scaled), axis=0)
            gradient = np.r_[np.bincount(self._owners, by_feature), -np.sum(pull * correlation)]
            offset = (logs - self._prior) / _PRIOR_WIDTH
            value = centred @ weights / 2 + np.log(np.diag(factor[0])).sum() + offset @ offset / 2
            return value, gradient + offset / _PRIOR_WIDTH

        bounds = optimize.Bounds(self._prior - 5, self._prior + 3)
        self._logs = optimize.minimize(
            loss, self._logs, jac=True, bounds=bounds, options={"maxfun": 8}
        ).x

    def fit(self, features: np.ndarray, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Returns the posterior mean at these points."""
        self._points, self._level = self._scaled(features), values.mean()
        covariance = _matern(self._points, self._points)[0]
        covariance *= self._signal
        covariance[np.diag_indices(len(noise))] += noise
        self._root = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        self._weights = linalg.cho_solve(
            (self._root, True), values - self._level, check_finite=False
        )
        return np.asarray(values - noise * self._weights)

    def mean(self, features: np.ndarray) -> np.ndarray:
        correlation = _matern(self._scaled(features), self._points)[0]
        return np.asarray(self._level + self._signal * (correlation @ self._weights))

    def posterior(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joint mean and covariance."""
        scaled = self._scaled(features)
        cross = self._signal * _matern(scaled, self._points)[0]
        explained = linalg.solve_triangular(self._root, cross.T, lower=True, check_finite=False)
        covariance = self._signal * _matern(scaled, scaled)[0] - explained.T @ explained
        return self._level + cross @ self._weights, covariance + 1e-6 * np.eye(len(scaled))
