from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Unpack

import pandas as pd

from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.api.options import (
    ProblemOptions,
    WorkOptions,
    algorithms_from,
    check_names,
    executor_from,
    seed_from,
)
from irace_bridge.embedded_r import require_irace
from irace_bridge.errors import UserError, one_of
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.saving import saving
from irace_bridge.notices import say
from irace_bridge.problems.create import Function
from irace_bridge.thesis.studies import STUDIES
from irace_bridge.thesis.studies.results import StudyResult
from irace_bridge.thesis.studies.stages import SIZES, Findings, Stages


class StudyOptions(ProblemOptions, WorkOptions, total=False):
    engine: str


@dataclass(frozen=True)
class Cost:
    """An upper estimate, before counting runs that are already saved."""

    runs: int
    evaluations: int
    core_seconds: float
    cores: int

    def in_words(self) -> str:
        minutes = self.core_seconds / self.cores / 60
        return (
            f"Up to {self.runs:,} runs and {self.evaluations:,} evaluations, less what is saved: "
            f"roughly {max(minutes, 1):,.0f} min with --jobs {self.cores} here."
        )


def _algorithms(
    name: str, function: Function | None, size: str, options: StudyOptions
) -> list[Modea]:
    check_names(options, StudyOptions.__annotations__)
    one_of("study", name, STUDIES)
    one_of("size", size, SIZES)
    if function is None:
        function = "1-24" if name == "thesis" else 12
    found = algorithms_from(function, options, separate=True)
    algorithms = [each for each in found if isinstance(each, Modea)]
    if algorithms and len(algorithms[0].problems) > 1:
        raise UserError("a study is of one dimension; give one")
    if not algorithms or not algorithms[0].problem.has_target:
        raise UserError(
            "studies are of modea's hitting times; give a problem with a target or an optimum"
        )
    if name == "instances" and len(algorithms[0].labels) < 2:
        raise UserError("the instances study needs at least two instances; give more")
    return algorithms


def _stages(
    algorithms: list[Modea], size: str, executor: Executor, options: StudyOptions
) -> list[Stages]:
    return [Stages(each, SIZES[size], executor, seed_from(each, options)) for each in algorithms]


def _cost(name: str, all_stages: list[Stages]) -> Cost:
    runs = [stages.runs_needed(STUDIES[name].needs) for stages in all_stages]
    seconds = sum(
        count * stages.seconds_per_run() for count, stages in zip(runs, all_stages, strict=True)
    )
    return Cost(
        sum(runs),
        sum(runs) * all_stages[0].problem.run_budget,
        seconds,
        all_stages[0].executor.workers.jobs,
    )


def study_cost(
    name: str,
    function: Function | None = None,
    *,
    size: str = "small",
    **options: Unpack[StudyOptions],
) -> Cost:
    """Estimate from above what `study` would cost.

    >>> study_cost("enumerate", 1).runs > 1_000
    True

    Parameters
    ----------
    name, function, size, options
        As for `study`.

    Returns
    -------
    Cost
        With `runs`, `evaluations`, `core_seconds` and `cores`.
    """
    algorithms = _algorithms(name, function, size, options)
    with Executor.started(options.get("jobs")) as executor:
        return _cost(name, _stages(algorithms, size, executor, options))


def _on_each_function(name: str, all_stages: list[Stages]) -> Findings:
    each = {
        stages.algorithm.name: import_module(f"irace_bridge.thesis.studies.{name}").study(stages)
        for stages in all_stages
    }
    tables = {
        table: pd.concat(
            {function: own.tables[table] for function, own in each.items()}, names=["function"]
        )
        .reset_index("function")
        .reset_index(drop=True)
        for table in each[all_stages[0].problem.name].tables
    }
    return Findings(
        [f"{function}: {text}" for function, own in each.items() for text in own.statements], tables
    )


def study(
    name: str,
    function: Function | None = None,
    *,
    size: str = "small",
    out: str | Path | None = None,
    **options: Unpack[StudyOptions],
) -> StudyResult:
    """Ask one of the thesis's questions of each function.

    >>> bool(study("enumerate", 1, run_budget=100, progress=False).findings)
    True

    Parameters
    ----------
    name
        The study. `irace-bridge study --help` lists them.
    function
        BBOB's numbers or your objectives; by default F12, or all 24 for "thesis".
    size
        "small", or "thesis" for the thesis's own numbers of runs.
    out
        The folder for the results. Studies in one folder share their runs.
    options
        `engine`, and those of `tune` for the problem and the work.

    Returns
    -------
    StudyResult
        With `findings`, `tables` and `folder`.
    """
    algorithms = _algorithms(name, function, size, options)
    if name in ("budget", "thesis") and not options.get("scheduler"):
        require_irace()
    shared = {key: value for key, value in algorithms[0].settings.items() if key != "function"}
    settings = {"command": "study", "algorithm": shared, "seed": seed_from(algorithms[0], options)}
    with (
        executor_from(options) as unsaved,
        saving(
            unsaved, algorithms, settings, out, "studies", resume=options.get("resume", False)
        ) as executor,
    ):
        store, all_stages = executor.require_store(), _stages(algorithms, size, executor, options)
        if executor.progress.shown:
            say(_cost(name, all_stages).in_words())
        functions = [
            each[0] if isinstance(each := algorithm.settings["function"], list) else each
            for algorithm in algorithms
        ]
        result = StudyResult(name, size, functions, [], {}, store.folder)
        if store.record("study", result.key) is None:
            result.save(store)
        found = (
            import_module("irace_bridge.thesis.studies.thesis").study(all_stages)
            if name == "thesis"
            else _on_each_function(name, all_stages)
        )
        result = replace(result, findings=found.statements, tables=found.tables)
        result.save(store)
    return result
