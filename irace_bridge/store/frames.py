"""Runs as pandas frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from irace_bridge.core.runs import STATUS_NAMES, finished


def run_columns(
    runs: np.ndarray, labels: Sequence[str], effort_unit: str, cost_name: str
) -> dict[str, Any]:
    columns = {"instance": np.array(labels)[runs["instance"]], "seed": runs["seed"]}
    status = np.array(STATUS_NAMES)[runs["status"]]
    if effort_unit == "seconds":
        outcome = {"status": status, "cost": runs["cost"], "seconds": runs["effort"]}
        return columns | {"cap": runs["cap"]} | outcome
    return columns | {
        "cap": runs["cap"].astype(int),
        "evaluations": runs["effort"].astype(int),
        "hit": finished(runs),
        cost_name: runs["cost"],
    }


def beside(settings: Mapping[str, Any], taken: Any) -> dict[str, Any]:
    """A parameter that has the name of another column gets a prefix."""
    return {("parameter_" * (name in taken)) + name: value for name, value in settings.items()}


def runs_frame(
    candidates: Sequence[Mapping[str, Any]],
    runs: np.ndarray,
    labels: Sequence[str],
    effort_unit: str,
    cost_name: str,
) -> pd.DataFrame:
    """A row a run: the candidate's settings, the instance's label, and how the run went."""
    columns = run_columns(runs, labels, effort_unit, cost_name)
    settings = pd.DataFrame([beside(each, {*columns, "ledger"}) for each in candidates])
    settings = settings.astype(dict.fromkeys(settings.columns[settings.isna().all()], float))
    rows = settings.iloc[runs["candidate"]].reset_index(drop=True)
    return pd.concat([rows, pd.DataFrame(columns)], axis=1)
