import math
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic
from typing import Any, Unpack

from irace_bridge.api import winners
from irace_bridge.api.options import (
    Subject,
    TuningOptions,
    algorithms_from,
    check_names,
    executor_from,
    note_judging,
    seed_from,
    space_from,
    verification_from,
)
from irace_bridge.api.tune_result import TuneResult
from irace_bridge.core.budget import Budget, make_budget
from irace_bridge.core.gains import WORSE
from irace_bridge.errors import UserError
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.forecast import parse_duration, seconds_per_run
from irace_bridge.execution.saving import saving
from irace_bridge.notices import say
from irace_bridge.store.folder import folder_path
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.growing import go_on, smaller_settings
from irace_bridge.tuners.plan import Tuning
from irace_bridge.tuners.search import carry_out
from irace_bridge.tuners.timing import TUNING_SHARE, TimePlan, forecast

_WORTH_A_FORECAST = 60  # seconds


def tune(
    function: Subject = None,
    tuner: str = "irace",
    *,
    budget: int | None = None,
    evaluations: int | None = None,
    time: str | float | None = None,
    start: Any = None,
    verification: int | None = None,
    out: str | Path | None = None,
    dry_run: bool = False,
    **options: Unpack[TuningOptions],
) -> Any:
    """Find a good candidate, and set it against the default on runs that the tuner never saw.

    >>> result = tune(1, "hybrid", budget=500, run_budget=2_000, progress=False)
    >>> result.verdict, result.verified.ert < result.default.ert
    ('better', True)

    Parameters
    ----------
    function
        An `Algorithm`, or what modea is to be tuned on: BBOB's numbers, or your objectives.
    tuner
        "irace", "hybrid", "mipego", "random", "naive-sequential" or "sequential".
    budget, evaluations, time
        One of: the tuner's runs, its evaluations, or a time such as "30m" for the whole call.
    start
        In the switching space, the static candidate to start from. Without one, half of the budget
        goes to finding it.
    verification
        The runs to spend afterwards.
    out
        Where every run is saved; by default a folder under `results`. The same call resumes, and a
        larger budget goes on from the result.
    dry_run
        Only say what it would cost.
    options
        What to run: `algorithm`, `scenario`, `engine`, `measure`, `time_limit`, `test_instances`.
        The problem: `dimension`, `instances`, `target`, `run_budget`, `protocol`, `bounds`,
        `optimum`. The space: `space`, `config`, `fix`, `drop`, `narrow`. The work: `seed`, `jobs`,
        `progress`, `scheduler`, `resume`. Each is as on the command line.

    Returns
    -------
    TuneResult
        With `candidate`, `verdict`, `gain`, `verified`, `held_out`, `default`, `folder` and
        `frame`. With `dry_run`, a `Forecast`.
    """
    check_names(options, TuningOptions.__annotations__)
    [algorithm] = algorithms_from(function, options)
    space, seed = space_from(algorithm, options), seed_from(algorithm, options)
    asked, verification = make_budget(budget, evaluations), verification_from(verification)
    static = None if start is None else winners.candidate_from(algorithm, start)
    seconds, declared = None if time is None else parse_duration(time), tuner_named(tuner)
    if seconds and (asked or verification):
        raise UserError("a time sets the budget and the verification; give it or those, not both")
    if seconds and not declared.has_best_so_far:
        raise UserError(f"{tuner} cannot keep to a time; give it a budget")
    with executor_from(options) as unsaved:
        jobs, timed, run_seconds = unsaved.workers.jobs, None, None
        if seconds or dry_run or algorithm.seconds_per_effort:
            run_seconds = seconds_per_run(algorithm, space, unsaved.workers)
        if seconds and run_seconds:
            timed = TimePlan.fitting(tuner, algorithm, space, seconds, run_seconds, jobs)
            asked, verification = Budget(timed.amount, timed.unit), timed.verification
        tuning = Tuning.checked(tuner, algorithm, space, asked, seed, static)
        cost = run_seconds and forecast(algorithm, tuning.budget, verification, run_seconds, jobs)
        if dry_run:
            return cost
        if cost and not timed and cost.seconds > _WORTH_A_FORECAST:
            say(f"{cost} To fit a time, give --time; for shorter runs, --run-budget.")
        declared.require_tools()
        settings = {"command": "tune", **tuning.settings()}
        settings |= {"budget": None, "time": seconds} if seconds else {}
        smaller = None if out is None else smaller_settings(folder_path(out), settings)
        title, resume = f"tune {algorithm.name} {tuner}", options.get("resume", False)
        with saving(
            unsaved, [algorithm], smaller or settings, out, title, resume=resume
        ) as executor:
            store = executor.require_store()
            if timed:
                timed = TimePlan(**(store.record("time plan") or asdict(timed)))
                store.save_record("time plan", None, asdict(timed))
                algorithm.runs_are_cheap, verification = timed.runs_are_cheap, timed.verification
                tuning = replace(tuning, budget=Budget(timed.amount, timed.unit))
            note_judging(store, algorithm, options, verification)
            tuning = go_on(tuning, store, settings)
            deadline = monotonic() + TUNING_SHARE * (seconds or math.inf)
            return _tuned_and_judged(tuning, executor, verification, deadline)


def _tuned_and_judged(
    tuning: Tuning, executor: Executor, verification: int | None, deadline: float
) -> TuneResult:
    store, algorithm, seed = executor.require_store(), tuning.algorithm, tuning.seed
    records = tuning.records(store)
    records.register()
    if not algorithm.runs_are_cheap and tuning.budget.in_runs:
        planned = records.judge(executor, seed, verification).runs
        say(f"Up to {tuning.budget.amount:,} runs to tune, and then {planned:,} to verify.")
    try:
        result = carry_out(tuning, executor, store.folder, deadline)
    except KeyboardInterrupt as interruption:
        if leader := records.leader():
            interruption.add_note(f"The best so far, not yet verified, is {leader}.")
        raise
    judge = records.judge(executor, seed, verification)
    if not algorithm.runs_are_cheap and not tuning.budget.in_runs:
        say(f"Tuned with {result.runs:,} runs; verifying takes {judge.runs:,} more.")
    judged, pick = judge.judge(result.pick), algorithm.as_winner(result.pick, tuning.space)
    lost = judged.gain.verdict == WORSE
    tuned = TuneResult(
        candidate=algorithm.default if lost else pick,
        verdict=judged.gain.verdict,
        gain=judged.gain,
        verified=judged.default if lost else judged.verified,
        held_out=judged.held_out_default if lost else judged.held_out,
        folder=store.folder,
        pick=pick,
        judgement=judged,
        tuning=tuning,
        _result=result,
    )
    winners.save(store.folder, tuned.to_dict(), tuning.settings())
    return tuned
