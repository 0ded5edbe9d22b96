"""A Gaussian process on log cost, with a length scale for each parameter and noise for each point.

scikit-learn's takes an n x n x parameters array for each gradient, which would cost more than the
runs do. Single precision would be faster still, but its rounding differs enough between processors
to change which candidates are tried.
"""

import numpy as np
from scipy import linalg, optimize

_FITTING_POINTS = 300
_SMOOTH_SHARE = 0.85  # the rest is rough, so that a cliff does not bend the model far from it
_JITTER = 1e-4  # of the signal
DECIMALS = 4  # so that equal points tie, however a processor rounds, and a tuning resumes on any


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As one product of matrices. The last term keeps rounding out of the root's steep start."""
    left = np.column_stack([-2 * first, np.sum(first**2, axis=1), np.ones(len(first))])
    right = np.column_stack([second, np.ones(len(second)), np.sum(second**2, axis=1) + 1e-8])
    squares = left @ right.T
    return np.asarray(np.sqrt(squares, out=squares))


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A mix of Matern 3/2 and 1/2, worked out in place, in blocks that stay in the cache."""
    result = _distances(first, second)
    for start in range(0, len(result), 32):
        block = result[start : start + 32]
        decay = np.exp(-block)
        block *= _SMOOTH_SHARE
        block += 1
        block *= decay
    return result


def _root(covariance: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The Cholesky factor, with noise on the diagonal. It overwrites `covariance`."""
    covariance[np.diag_indices(len(covariance))] += noise + _JITTER
    return np.asarray(
        linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    )


class Model:
    """`owners` has, for each feature, the number of the parameter that it encodes."""

    _usual_relevance, _prior_width = 2.0, 0.8  # of all parameters together; of each log scale

    def __init__(self, owners: np.ndarray) -> None:
        self._owners, self._count = owners, owners.max() + 1
        relevances = np.full(self._count, self._usual_relevance / np.sqrt(self._count))
        self._prior = np.log(np.r_[relevances, 0.7])
        self._logs = self._prior.copy()  # each parameter's relevance, then the amplitude

    def scaled(self, features: np.ndarray) -> np.ndarray:
        """Coordinates in which each parameter counts for as much as it matters."""
        return np.asarray(features * np.exp(self._logs[self._owners]))

    @property
    def _signal(self) -> float:
        return float(np.exp(2 * self._logs[self._count]))

    def _kernel(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Covariances, as shares of the signal."""
        return _correlations(self.scaled(first), self.scaled(second))

    def _noise(self, variances: np.ndarray) -> np.ndarray:
        return np.asarray(variances / self._signal)

    def _gradient(self, features: np.ndarray, noise: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """Of the loss, which falls by `pull` / 2 for each unit that a covariance rises."""
        scaled = self.scaled(features)
        distance = _distances(scaled, scaled)
        decay = pull * np.exp(-distance)
        # The pull times the correlation's slope against half the squared distance.
        slope = decay * (_SMOOTH_SHARE + (1 - _SMOOTH_SHARE) / distance)
        by_feature = slope.sum(axis=1) @ scaled**2 - np.sum(scaled * (slope @ scaled), axis=0)
        by_amplitude = decay.sum() + _SMOOTH_SHARE * np.vdot(decay, distance)
        return np.append(np.bincount(self._owners, by_feature), -by_amplitude)

    def learn_scales(
        self,
        features: np.ndarray,
        values: np.ndarray,
        noise: np.ndarray,
        generator: np.random.Generator,
    ) -> None:
        """A few steps up the marginal likelihood of a sample of the points."""
        sample = generator.permutation(len(values))[:_FITTING_POINTS]
        features, noise, centred = features[sample], noise[sample], values[sample] - values.mean()

        def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
            self._logs = logs
            shares, signal = self._noise(noise), self._signal
            root = _root(self._kernel(features, features), shares)
            inverse_root = linalg.lapack.dtrtri(root, lower=True)[0]
            inverse = inverse_root.T @ inverse_root
            weights = inverse @ centred
            gradient = self._gradient(
                features, shares, np.outer(weights, weights / signal) - inverse
            )
            offset = (logs - self._prior) / self._prior_width
            volume = np.log(np.diag(root)).sum() + len(noise) * np.log(signal) / 2
            value = centred @ weights / signal / 2 + volume + offset @ offset / 2
            return value, gradient + offset / self._prior_width

        bounds = optimize.Bounds(self._prior - 5, self._prior + 3)
        self._logs = optimize.minimize(
            loss, self._logs, jac=True, bounds=bounds, options={"maxfun": 8}
        ).x.round(DECIMALS)

    def fit(self, features: np.ndarray, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Returns the posterior mean at these points."""
        self._features, self._level, noise = features, values.mean(), self._noise(noise)
        self._root = _root(self._kernel(features, features), noise)
        self._weights = linalg.cho_solve(
            (self._root, True), values - self._level, check_finite=False
        )
        return np.asarray(values - (noise + _JITTER) * self._weights).round(DECIMALS)

    def misses(self) -> np.ndarray:
        """Each fitted value, less what the others predict of it."""
        inverse_root = linalg.lapack.dtrtri(self._root, lower=True)[0]
        return np.asarray(self._weights / np.sum(inverse_root**2, axis=0))

    def mean(self, features: np.ndarray) -> np.ndarray:
        cross = self._kernel(features, self._features)
        return np.asarray(self._level + cross @ self._weights).round(DECIMALS)

    def _posterior(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The joint mean, and the covariance as a share of the signal."""
        cross = self._kernel(features, self._features)
        mean = self._level + cross @ self._weights
        explained = linalg.solve_triangular(
            self._root, cross.T, lower=True, overwrite_b=True, check_finite=False
        )
        return mean, self._kernel(features, features) - explained.T @ explained

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's mean and variance."""
        mean, covariance = self._posterior(features)
        return mean, self._signal * (np.diag(covariance) + _JITTER)

    def draws(self, features: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """A joint draw at these points for each row of normal numbers."""
        mean, covariance = self._posterior(features)
        return np.asarray(mean + np.sqrt(self._signal) * normals @ _root(covariance, 0).T)
