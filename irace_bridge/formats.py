"""Numbers as text, and results as JSON."""

import json
import math
from collections.abc import Mapping, Sequence


def number(value: float) -> str:
    return "inf" if math.isinf(value) else f"{value:,.0f}"


def ert_text(ert: float, interval: Sequence[float]) -> str:
    return (
        "no hit"
        if math.isinf(ert)
        else f"{number(ert)} ({number(interval[0])} to {number(interval[1])})"
    )


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: object) -> str:
    """JSON has no infinity, so an ERT with no success is null."""
    return json.dumps(_finite(value), indent=2, allow_nan=False)
