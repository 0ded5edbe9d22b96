from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from irace_bridge.algorithms.peers.algorithm import Outsider
from irace_bridge.analysis.benchmark import Contender, ContenderRuns, note_contenders
from irace_bridge.analysis.benchmark_store import benchmark_store, enrol
from irace_bridge.analysis.benchmark_tables import Benchmark
from irace_bridge.api.optimizers import contenders_from
from irace_bridge.api.options import (
    ProblemOptions,
    WorkOptions,
    check_names,
    executor_from,
    picked,
    seed_from,
)
from irace_bridge.errors import UserError, whole_number
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.verification import MAX_RUNS, Verifier
from irace_bridge.notices import say
from irace_bridge.problems.base import Problem
from irace_bridge.problems.create import Function, is_own
from irace_bridge.problems.sets import joint_settings, make_problems, usual_held_out
from irace_bridge.store.folder import default_folder, folder_path

_ROUNDS = 2


class BenchmarkOptions(ProblemOptions, WorkOptions, total=False):
    measure: str
    engine: str


def _problems(function: Function | None, options: Mapping[str, Any]) -> list[Problem]:
    if function is None:
        raise UserError("say what to minimise: -f 1-24, -f ma-bbob or --problem module:name")
    asked = picked(options, [*ProblemOptions.__annotations__, "measure"])
    problems = make_problems(function, **asked)
    if problems[0].knows_optimum and not asked.keys() & {"measure", "target"}:
        asked["measure"] = "anytime"
    if not is_own(function) and "instances" not in asked:
        asked["instances"] = usual_held_out(problems[:1])[0].settings["instances"]
    return make_problems(function, **asked)


def _run_count(runs: int | None, instances: int) -> int:
    """In whole rounds, so that no function goes without."""
    asked = _ROUNDS * instances if runs is None else whole_number("runs", runs, 1, MAX_RUNS)
    count = -(-asked // instances) * instances
    if count != asked:
        say(f"Making {count:,} runs of each optimiser, so that each instance has as many.")
    return count


def _make_runs(executor: Executor, contender: Contender, seed: int, count: int) -> ContenderRuns:
    Verifier(executor, contender.minimizer, seed, count).runs(contender.candidate)
    saved = ContenderRuns.read(executor.require_store(), contender, count)
    assert saved is not None
    if isinstance(contender.minimizer, Outsider) and contender.minimizer.problem.bounds:
        contender.minimizer.check_traces(list(saved.traces()))
    return saved


def benchmark(
    function: Function | None = None,
    optimizers: Any = None,
    *,
    runs: int | None = None,
    out: str | Path | None = None,
    **options: Unpack[BenchmarkOptions],
) -> Benchmark:
    """Set optimisers side by side, on the same instances and seeds, counted at the objective.

    >>> runs = benchmark(1, "modea,adaptive", run_budget=500, progress=False).frame
    >>> runs["optimizer"].unique().tolist()
    ['modea', 'adaptive']

    Parameters
    ----------
    function
        BBOB's numbers, "ma-bbob", or your objectives. A suite's default instances are those that a
        default tuning holds out.
    optimizers
        A list, text with commas, or a dict by label. Each is `adaptive`, `modea`, `pycma`,
        `lq-cma`, `modcma`, `scipy-de`, a winner, a candidate, or your own, also as `module:name`.

        Your own is called as `optimize(objective, bounds, budget, seed)`, with a (low, high) row
        for each coordinate. `objective` takes one point, which is clipped to your own problem's
        bounds, and ends the run by raising. If `optimize` returns sooner, it is called again with
        a new seed and the budget that is left.
    runs
        For each optimiser; by default two on each instance.
    out
        The folder for the results. A second call reuses each optimiser's saved runs.
    options
        `measure`, and those of `tune` for the problem and the work.

    Returns
    -------
    Benchmark
        With the tables `summary`, `by_dimension`, `by_function` and `frame`.
    """
    check_names(options, BenchmarkOptions.__annotations__)
    problems = _problems(function, options)
    contenders = contenders_from(optimizers, problems, options.get("engine", "compiled"))
    first = contenders[0].minimizer
    seed, count = seed_from(first, options), _run_count(runs, len(first.labels))
    settings = {"command": "benchmark", "problem": joint_settings(problems), "seed": seed}
    usual = default_folder(f"benchmark {problems[0].name}", settings)
    folder = (usual if out is None else folder_path(out)).absolute()
    with executor_from(options) as unsaved, benchmark_store(folder, settings) as store:
        executor = replace(unsaved, store=store)
        for minimizer in dict.fromkeys(each.minimizer for each in contenders):
            labels = ", ".join(each.label for each in contenders if each.minimizer is minimizer)
            enrol(store, minimizer, labels, executor.workers, options.get("resume", False))
        note_contenders(store, contenders, count)
        result = Benchmark([_make_runs(executor, each, seed, count) for each in contenders], folder)
        result.save()
    return result
