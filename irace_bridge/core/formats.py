"""Numbers as text, and results as JSON."""

import json
import math
from collections.abc import Mapping, Sequence

lazy from irace_bridge.core.gains import Gain
lazy from irace_bridge.core.tally import Score

_ROUNDING = 1e-12  # an interval narrower than this share of its value is a point


def number(value: float) -> str:
    return "inf" if math.isinf(value) else f"{value:,.0f}"


def percent(value: float, decimals: int = 0) -> str:
    return "unknown" if math.isnan(value) else f"{value:.{decimals}%}".replace("inf%", "inf")


def ert_text(ert: float, interval: Sequence[float]) -> str:
    if math.isinf(ert):
        return "no hit" + (f" (above {number(interval[0])})" if interval[0] < math.inf else "")
    return f"{number(ert)} ({number(interval[0])} to {number(interval[1])})"


def value_text(value: float, interval: Sequence[float]) -> str:
    """With enough digits to show the interval, also far from zero."""
    low, high = interval
    if 1_000 <= value < 1e9 and high - low >= 10:
        return ert_text(value, interval)
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else str(value)
    is_wide = _ROUNDING * abs(high) < high - low < math.inf
    spread = abs(high) / (high - low) if is_wide else 1e4
    digits = min(15, 3 + round(math.log10(max(spread, 10))))
    return f"{value:,.{digits}g} ({low:,.{digits}g} to {high:,.{digits}g})"


def _has_hits(score: Score) -> bool:
    return score.ert is not None and score.best_value is None


def cost_text(score: Score) -> str:
    if _has_hits(score) and math.isinf(score.cost) and score.successes:
        return f"no hit on some functions (above {number(score.cost_interval[0])})"
    return (ert_text if _has_hits(score) else value_text)(score.cost, score.cost_interval)


def score_text(score: Score) -> str:
    text, failures = cost_text(score), score.failures or 0
    if _has_hits(score):
        return f"{text}, {score.successes:,} of {score.runs:,} runs hit"
    late = 0 if score.seconds is None else score.runs - score.successes - failures
    counts = {"failed": failures, "reached the time limit": late}
    return ", ".join(
        [text, *(f"{n:,} of {score.runs:,} runs {how}" for how, n in counts.items() if n)]
    )


def gain_text(gain: Gain) -> str:
    if gain.kind == "difference" or math.isnan(gain.value):
        return value_text(gain.value, gain.interval)
    low, high = gain.interval
    decimals = int(min(abs(low), abs(high)) < 0.01 or high - low < 0.02)
    return (
        f"{percent(gain.value, decimals)} ({percent(low, decimals)} to {percent(high, decimals)})"
    )


def duration_text(seconds: float) -> str:
    for unit, length in ("days", 86_400), ("h", 3_600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"


def effort_text(effort: float, unit: str) -> str:
    return f"{effort:,.0f} {unit}" if effort >= 100 or unit != "seconds" else f"{effort:.3g} {unit}"


def estimate_sentence(estimate: float, of_few_runs: bool) -> str:
    if math.isinf(estimate):
        return "The tuner has no estimate, as its own runs of its pick had too few successes."
    text = number(estimate) if 100 <= abs(estimate) < 1e12 else f"{estimate:.6g}"
    where = ", on the instances that it ran its pick on" if of_few_runs else ""
    return f"The tuner's own estimate was {text}{where}."


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: object) -> str:
    """JSON has no infinity, so an ERT with no success is null."""
    return json.dumps(_finite(value), indent=2, allow_nan=False)
