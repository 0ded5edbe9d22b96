"""The policy: each setting's position in its range is linear in the features."""

import math

import numpy as np

from irace_bridge.algorithms.adaptive.parameters import PARTS, SETTINGS
from irace_bridge.algorithms.adaptive.state import MODEL_DIMENSIONS, Search
from irace_bridge.algorithms.native.pointers import LANES, as_floats, load_lanes
from irace_bridge.algorithms.native.vectors import total
from irace_bridge.compilation import compiled, inlined

_IS_LOG = np.array([each.log for each in SETTINGS.values()])
_LOW, _HIGH = np.array([each.ends for each in SETTINGS.values()]).T.copy()
_IS_STEERED = np.array([bool(each.reads) for each in SETTINGS.values()])
_LONG_RUN = 5_000  # evaluations for each dimension; training went to 1,000
_PARTS_AT, _WEIGHTS_AT = len(SETTINGS), len(SETTINGS) + len(PARTS)


@inlined
def _clipped(value: float) -> float:
    return min(value, 1.5) if value > -1.5 else -1.5


@compiled
def _read_features(s: Search) -> None:
    features = s.features
    features[0] = min(math.log(s.n / 5), 1.8) / 1.2  # no further than training went
    features[1] = _clipped((math.log10(s.model.misfit) + 2) / 2)
    features[2] = 2.5 * s.evolution.surprise - 1
    features[3] = 2 * s.descent.success - 1
    features[4] = s.restarts.is_wide
    features[5] = _clipped(-math.log10(s.evolution.sigma * s.shape.longest) / 2 - 0.5)
    features[6] = _clipped(s.shape.stretch / 3 - 0.7)
    features[7] = _clipped(math.log1p(s.restarts.count) / 2)


@compiled
def switch_parts(s: Search) -> None:
    for i in range(_PARTS_AT, _WEIGHTS_AT):
        as_floats(s.parts)[i - _PARTS_AT] = s.row[i]


@inlined
def _evolve_as_usual(s: Search) -> None:
    """The policy was trained on short runs with a model, and is too hasty elsewhere."""
    settings = s.settings
    settings.parent_share = 0.5
    settings.population_factor = settings.c1_factor = settings.cmu_factor = settings.active = 1.0
    settings.csigma_factor = settings.damping_factor = settings.path_target = 1.0
    settings.stagnation = 2.0
    settings.evolution_hessian = 0.0  # on a rugged landscape, it would fit the shape to noise


@inlined
def _restart_as_usual(s: Search) -> None:
    """In a long run, what is left to solve needs large populations that take their time."""
    settings = s.settings
    settings.local_share, settings.population_growth = min(settings.local_share, 0.2), 2.0
    settings.wide_sigma, settings.sigma_spread, settings.wide_hope = 1.3, 1.2, 30.0


@compiled
def steer(s: Search) -> None:
    _read_features(s)
    features, settings = load_lanes(s.features, 0), as_floats(s.settings)
    for i in range(len(_LOW)):
        if _IS_STEERED[i] or not s.evaluations:
            position = s.row[i] + total(load_lanes(s.row, _WEIGHTS_AT + LANES * i) * features)
            value = _LOW[i] + (_HIGH[i] - _LOW[i]) * min(max(position, 0.0), 1.0)
            settings[i] = math.exp(value) if _IS_LOG[i] else value
    is_long = s.evaluations > _LONG_RUN * s.n
    if is_long:
        _restart_as_usual(s)
    if s.is_noisy or s.n > MODEL_DIMENSIONS or (is_long and s.restarts.is_wide):
        _evolve_as_usual(s)
