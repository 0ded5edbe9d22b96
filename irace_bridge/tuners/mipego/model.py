"""The model that mipego is given: scikit-learn fits the forest, and compiled code walks it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import RandomForestRegressor

from irace_bridge.tuners.mipego.compiled import forest, mies

TREES = 10  # as in the thesis; 30 and 100 find no better winners (benchmarks/forest_size.py)


class Forest:
    """mipego's `RandomForest` fails on current scikit-learn; this has its settings.

    `levels` has the number of levels of each choice, and 0 for each number.
    """

    def __init__(self, levels: Sequence[int], seed: int, trees: int = TREES) -> None:
        self.levels = np.array(levels, np.int64)
        self.is_fitted = False
        self._feature_count = int(np.where(self.levels > 2, self.levels, 1).sum())
        self._generator = np.random.default_rng(seed)
        self.regressor = RandomForestRegressor(trees, max_features=5 / 6, min_samples_leaf=2)

    def features(self, points: Any) -> np.ndarray:
        numbers = np.array(points, float, order="C", ndmin=2)
        features = np.empty((len(numbers), self._feature_count), np.float32)
        forest.encode.call("MIP-EGO's model", numbers, self.levels, features)
        return features

    def fit(self, points: Any, values: np.ndarray) -> None:
        self.y = values
        self.regressor.random_state = self._new_seed()
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            self.regressor.fit(self.features(points), values)
        self._flatten([estimator.tree_ for estimator in self.regressor.estimators_])
        self.is_fitted = True

    def predict(self, points: Any, eval_MSE: bool = False) -> Any:
        features = self.features(points)
        means, variances = np.empty(len(features)), np.empty(len(features))
        forest.predict.call(
            "MIP-EGO's predictor", self._nodes, self._trees, features, means, variances
        )
        return (means, variances) if eval_MSE else means

    def most_promising(self, best: float) -> tuple[list[float], float]:
        """The point of highest expected improvement on `best` that MIES finds, and that EI."""
        proposal = np.empty(len(self.levels))
        arguments = (self.levels, self._feature_count, float(best), self._new_seed(), proposal)
        gain = mies.maximise_improvement.call(
            "MIP-EGO's search", self._nodes, self._trees, *arguments
        )
        return [
            int(x) if level else float(x) for x, level in zip(proposal, self.levels, strict=True)
        ], gain

    def _new_seed(self) -> int:
        return int(self._generator.integers(2**31))

    def _flatten(self, trees: Sequence[Any]) -> None:
        sizes = [tree.node_count for tree in trees]
        self._trees = np.empty(len(trees), forest.TREE)
        self._trees["root"] = np.cumsum([0, *sizes[:-1]])
        self._trees["depth"] = [tree.max_depth for tree in trees]

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees]).ravel()

        nodes = self._nodes = np.empty(sum(sizes), forest.NODE)
        nodes["threshold"], nodes["value"] = joined("threshold"), joined("value")
        nodes["feature"] = np.maximum(joined("feature"), 0)
        roots = np.repeat(self._trees["root"], sizes)
        for side, name in enumerate(("children_left", "children_right")):
            children = joined(name)
            nodes["children"][:, side] = np.where(
                children < 0, np.arange(len(nodes)), roots + children
            )
