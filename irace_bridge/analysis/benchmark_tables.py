"""What a benchmark's runs add up to: by function, by dimension and overall."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irace_bridge.algorithms.minimizer import Minimizer
from irace_bridge.analysis.benchmark import ContenderRuns
from irace_bridge.core.formats import cost_text, gain_text, to_json
from irace_bridge.core.gains import Gain, paired_gain
from irace_bridge.core.spreadsheets import write_csv
from irace_bridge.core.tally import Score, Tally
from irace_bridge.store.frames import run_columns

ALL = "all"
_AGAINST = {
    "share": "Ratio to {}, on the same runs (95% interval; below 1 is better)",
    "difference": "Gain over {}, on the same runs (95% interval; above 0 is better)",
    "wins": "Runs won less runs lost against {} (95% interval; above 0 is better)",
}


class Scope(NamedTuple):
    """The instances behind one row."""

    function: str
    dimension: int | str
    places: tuple[int, ...]

    @property
    def title(self) -> str:
        words = [self.function] * (self.function != ALL)
        return " ".join(words + [f"{self.dimension}-D"] * (self.dimension != ALL)) or ALL


class Cell(NamedTuple):
    scope: Scope
    optimizer: str
    score: Score
    gain: Gain  # over the first optimiser


def scopes(minimizer: Minimizer) -> list[Scope]:
    """Each function in each dimension, then each dimension, then all."""
    pairs = map(minimizer.instance_at, range(len(minimizer.labels)))
    kinds = [(instance.kind, problem.dimension) for problem, instance in pairs]
    functions, dimensions = (list(dict.fromkeys(each)) for each in zip(*kinds, strict=True))
    rows: list[tuple[str, int | str]] = []
    if len(functions) > 1:
        rows += [(function, dimension) for dimension in dimensions for function in functions]
    if len(dimensions) > 1:
        rows += [(ALL, dimension) for dimension in dimensions]
    return [
        Scope(f, d, tuple(i for i, k in enumerate(kinds) if f in (ALL, k[0]) and d in (ALL, k[1])))
        for f, d in [*rows, (ALL, ALL)]
    ]


def _tally(minimizer: Minimizer, runs: np.ndarray, scope: Scope) -> Tally:
    places, measure = np.array(scope.places), minimizer.measure
    if measure.groups:
        groups = np.unique(np.array(measure.groups)[places], return_inverse=True)[1]
        measure = replace(measure, groups=tuple(groups.tolist()) if groups.any() else ())
    own = runs[np.isin(runs["instance"], places)]
    own["instance"] = np.searchsorted(places, own["instance"])
    return Tally(measure, len(places), minimizer.run_limits[places]).add(own)


def _cells(saved: Sequence[ContenderRuns]) -> Iterator[Cell]:
    minimizer = saved[0].contender.minimizer
    for scope in scopes(minimizer):
        tallies = [_tally(minimizer, each.runs, scope) for each in saved]
        for each, tally in zip(saved, tallies, strict=True):
            yield Cell(scope, each.contender.label, tally.score(), paired_gain(tally, tallies[0]))


def _with_ends(name: str, *values: float) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _ratio(gain: Gain) -> tuple[float, float, float]:
    return 1 - gain.value, 1 - gain.interval[1], 1 - gain.interval[0]


def _against_text(gain: Gain) -> str:
    if gain.kind != "share" or np.isnan(gain.value):
        return gain_text(gain)
    return "{:.3g} ({:.3g} to {:.3g})".format(*_ratio(gain))


class Benchmark:
    """Optimisers side by side. Ratios and verdicts are against the first one.

    `summary` has a row for each optimiser, `by_dimension` and `by_function` have one for each in
    each part, and `frame` has one for each run.
    """

    def __init__(self, saved: Sequence[ContenderRuns], folder: Path) -> None:
        self.folder, self.optimizers = folder, [each.contender.label for each in saved]
        self.remarks = [each.contender.remark for each in saved if each.contender.remark]
        self._minimizer = minimizer = saved[0].contender.minimizer
        self._cells = list(_cells(saved))
        self.measure, self.runs = minimizer.measure, len(saved[0].runs)
        self.description = f"{minimizer.description()}; {self.runs:,} runs of each optimiser"
        table = pd.DataFrame(map(self._row, self._cells))
        is_function, is_overall = table["function"] != ALL, table["dimension"] == ALL
        self.by_function = table[is_function].reset_index(drop=True)
        self.by_dimension = table[~is_function & ~is_overall].reset_index(drop=True)
        del self.by_dimension["function"]
        self.summary = table[is_overall].drop(columns=["function", "dimension"])
        self.summary = self.summary.set_index("optimizer")
        self.frame = pd.concat(map(self._run_rows, saved), ignore_index=True)

    def _row(self, cell: Cell) -> dict[str, Any]:
        scope, score, gain = cell.scope, cell.score, cell.gain
        against = (
            _with_ends("ratio", *_ratio(gain))
            if gain.kind == "share"
            else _with_ends("gain", gain.value, *gain.interval)
        )
        return {
            "function": scope.function,
            "dimension": scope.dimension,
            "optimizer": cell.optimizer,
            **_with_ends("cost", score.cost, *score.cost_interval),
            **against,
            "verdict": "" if cell.optimizer == self.optimizers[0] else gain.verdict,
            "runs": score.runs,
            "hits": score.successes,
            "evaluations": score.evaluations,
        }

    def _run_rows(self, saved: ContenderRuns) -> pd.DataFrame:
        minimizer = self._minimizer
        pairs = list(map(minimizer.instance_at, saved.runs["instance"].tolist()))
        columns = {
            "optimizer": saved.contender.label,
            "function": [instance.kind or problem.name for problem, instance in pairs],
            "dimension": [problem.dimension for problem, _ in pairs],
        }
        outcomes = run_columns(saved.runs, minimizer.labels, "evaluations", minimizer.cost_name)
        return pd.DataFrame(columns | outcomes)

    def text_tables(self, *, by_function: bool = True) -> dict[str, pd.DataFrame]:
        """By heading: the costs, and each optimiser against the first."""
        costs: dict[str, dict[str, str]] = {}
        against: dict[str, dict[str, str]] = {}
        for scope, label, score, gain in self._cells:
            if by_function or scope.function == ALL:
                costs.setdefault(label, {})[scope.title] = cost_text(score)
            if scope.function == ALL and label != self.optimizers[0]:
                against.setdefault(label, {})[scope.title] = _against_text(gain)
        tables = {
            f"{self.measure.label} (95% interval)": costs,
            _AGAINST[self._cells[-1].gain.kind].format(self.optimizers[0]): against,
        }
        return {heading: pd.DataFrame(table) for heading, table in tables.items() if table}

    def in_words(self, *, by_function: bool = True) -> str:
        tables = self.text_tables(by_function=by_function)
        parts = [f"{heading}\n{table.to_string()}" for heading, table in tables.items()]
        return "\n\n".join([self.description, *parts, *self.remarks])

    def __repr__(self) -> str:
        return self.in_words(by_function=False)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {
            "summary": self.summary.reset_index(),
            "by_dimension": self.by_dimension,
            "by_function": self.by_function,
        }

    def to_dict(self) -> dict[str, Any]:
        options = self._minimizer.options()
        return {
            "problem": {
                name: value
                for name, value in options.items()
                if name not in ("algorithm", "engine")
            },
            "measure": self.measure.name,
            "runs": self.runs,
            "optimizers": self.optimizers,
            **{name: table.to_dict("records") for name, table in self._tables().items()},
            "remarks": self.remarks,
            "out": str(self.folder),
        }

    def save(self) -> None:
        for name, table in (self._tables() | {"runs": self.frame}).items():
            write_csv(table, self.folder / f"{name}.csv")
        (self.folder / "benchmark.json").write_text(to_json(self.to_dict()) + "\n", "utf-8")
