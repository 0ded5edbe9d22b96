"""The published figures of Table 5 in D. Vermetten's thesis (Leiden University, 2019)."""

import csv
from functools import cache
from importlib.resources import files


@cache
def table5() -> dict[int, dict[str, float]]:
    """Targets, configurations and ERTs by function."""
    text = files("irace_bridge").joinpath("data/thesis_table5.csv").read_text(encoding="utf-8")
    return {
        int(row["function"]): {column: float(value) for column, value in row.items()}
        for row in csv.DictReader(text.splitlines())
    }


def default_target(function: int, protocol: str) -> float:
    """The thesis's code used targets one step, 10^0.2, tighter than those it prints."""
    column = "log10_target_2019" if protocol == "2019" else "log10_target_printed"
    return float(10 ** table5()[function][column])
