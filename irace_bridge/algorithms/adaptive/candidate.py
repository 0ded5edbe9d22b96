"""Settings of the adaptive CMA-ES, and the trained policy that they depart from."""

import json
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np

from irace_bridge.algorithms.adaptive.parameters import (
    FEATURES,
    MAIN,
    PARTS,
    POLICY_FILE,
    SETTINGS,
    as_row,
)
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.parameters import STAGE
from irace_bridge.core.candidate import BaseCandidate, typed_settings
from irace_bridge.core.ranges import Range
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError, one_of


def policy_table(text: str) -> np.ndarray:
    """A row for each setting: its position in its range, and then a weight for each feature."""
    saved = json.loads(text)["settings"]
    return np.array([saved[name] for name in SETTINGS])


@cache
def shipped_policy() -> np.ndarray:
    return policy_table(files(__package__).joinpath(POLICY_FILE).read_text(encoding="utf-8"))


RANGES = (
    *(Range(name, "categorical", (0, 1)) for name in PARTS),
    Range("policy", "real", (0.0, 1.5)),
    *(
        Range(name, "real", (float(each.low), float(each.high)), log=each.log)
        for name, each in SETTINGS.items()
    ),
)
DEFAULTS: dict[str, Any] = {**dict.fromkeys(PARTS, 1), "policy": 1.0} | {
    name: float(f"{each.value_at(position):.4g}")
    for (name, each), position in zip(SETTINGS.items(), shipped_policy()[:, 0], strict=True)
}
TUNED = (*PARTS, "policy", *MAIN)  # unless more is asked for


class AdaptiveCandidate(BaseCandidate):
    """It names the settings that are usually tuned, and any other that is not the default's."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        values = DEFAULTS | dict(settings)
        super().__init__({n: v for n, v in values.items() if n in TUNED or v != DEFAULTS[n]})
        for each in RANGES:
            if not each.values[0] <= values[each.name] <= each.values[-1]:
                low, high = each.values
                raise UserError(
                    f"{each.name} must be from {low:g} to {high:g}, not {values[each.name]:g}"
                )

    @cached_property
    def row(self) -> np.ndarray:
        policy = shipped_policy().copy()
        for place, (name, each) in enumerate(SETTINGS.items()):
            if self.get(name, DEFAULTS[name]) != DEFAULTS[name]:
                policy[place, 0] = each.position_of(self[name])
        policy[:, 1 + FEATURES.index("misfit") :] *= self["policy"]
        return as_row(policy, [self[name] for name in PARTS])


_BY_NAME = {each.name: each for each in RANGES}


def _typed(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return {} if given.strip() == "adaptive" else typed_settings(given) if "=" in given else given


def is_adaptive(given: Any) -> bool:
    """Whether this is a candidate of ours and not of modea, which shares a few names."""
    own = _typed(given)
    is_named = isinstance(given, str) and given.strip().startswith("adaptive")
    return is_named or (isinstance(own, Mapping) and bool(own.keys() & (_BY_NAME.keys() - STAGE)))


def adaptive_candidate(given: Any) -> AdaptiveCandidate:
    """From a mapping, or text such as "sweep=0, patience=3"."""
    own = _typed(given)
    if not isinstance(own, Mapping) or isinstance(own, Candidate):
        raise UserError(
            f"a candidate of adaptive is a dict, or text such as 'sweep=0'; not {given!r}"
        )
    ranges = (_BY_NAME[one_of("parameter", name, _BY_NAME)] for name in own)
    return AdaptiveCandidate({each.name: each.parse(own[each.name]) for each in ranges})


class AdaptiveSpace(Space):
    def _make(self, values: Mapping[str, Any]) -> AdaptiveCandidate:
        return AdaptiveCandidate(values)
