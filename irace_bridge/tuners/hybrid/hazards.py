"""Where runs fail, or cost far more than usual."""

import numpy as np

from irace_bridge.tuners.hybrid.effects import EffectsModel
from irace_bridge.tuners.hybrid.evidence import PRIOR_SPREAD

_WEIGHT = 2.5  # so that failing one run in five outweighs any gain in rank
_UNHEARD, _CLEAR = 0.0, 1.5  # standard errors by which the model beats chance


class Hazards:
    """It has a say as far as it predicts runs that it has not seen: many failures are mere luck."""

    def __init__(self, model: EffectsModel) -> None:
        self._model, self._unit, self._is_new = model, 0.0, True

    def learn(
        self,
        features: np.ndarray,
        who: np.ndarray,
        hazards: np.ndarray,
        generator: np.random.Generator,
        is_due: bool,
    ) -> None:
        """`who` has each run's row of `features`. If `is_due`, the model's scales are learned."""
        counts, unit, self._unit = np.bincount(who), float(hazards.std()), 0.0
        if not unit or len(counts) < 3:
            return
        values, noise = np.bincount(who, hazards / unit) / counts, 4 * PRIOR_SPREAD**2 / counts
        if is_due or self._is_new:
            self._model.learn_scales(features, values, noise, generator)
        self._model.fit(features, values, noise)
        self._is_new = False
        actual = hazards / unit - np.mean(hazards / unit)
        foreseen = (values - self._model.misses())[who]
        foreseen -= foreseen.mean()
        skill = actual @ foreseen / (np.linalg.norm(foreseen) + 1e-9)
        self._unit = unit * round(float(np.interp(skill, (_UNHEARD, _CLEAR), (0, 1))), 2)

    def handicaps(self, features: np.ndarray) -> np.ndarray:
        if not self._unit:
            return np.zeros(len(features))
        return np.asarray(_WEIGHT * self._unit * np.maximum(self._model.mean(features), 0))
