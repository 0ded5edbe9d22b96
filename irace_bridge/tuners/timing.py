"""What a tuning will cost, and the budget that fits a given time."""

import math
from dataclasses import dataclass

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.core.formats import duration_text
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.judgement import Judge
from irace_bridge.execution.verification import BUDGET_SHARE
from irace_bridge.tuners import tuner_named

TUNING_SHARE = 1 - BUDGET_SHARE  # of the time. At its end, the tuner must give its best so far.
_PLANNED_SHARE = 0.65  # of the time, for the tuner's runs, so that it seldom comes to that
_CHEAP_RUNS = 2_000  # with time for fewer, runs are spent as sparingly as on a user's algorithm


@dataclass(frozen=True, repr=False)
class Forecast:
    """An upper estimate: capped runs and runs that hit take less."""

    runs: int
    verification_runs: int
    seconds: float
    jobs: int

    def to_dict(self) -> dict[str, float]:
        return dict(vars(self))

    def __repr__(self) -> str:
        return (
            f"Up to {self.runs:,} runs to tune and {self.verification_runs:,} to verify: at most "
            f"about {duration_text(self.seconds)} of runs with --jobs {self.jobs}."
        )


def forecast(
    algorithm: BaseAlgorithm,
    budget: Budget,
    verification: int | None,
    run_seconds: float,
    jobs: int,
) -> Forecast:
    runs = budget.runs_at(run_seconds if budget.unit == "seconds" else algorithm.run_limit)
    verifying = Judge.planned(Executor(), algorithm, 0, runs, verification).runs
    return Forecast(runs, verifying, (runs + verifying) * run_seconds / jobs, jobs)


@dataclass(frozen=True)
class TimePlan:
    """Saved with the tuning, since a resumed one must plan alike whatever its clock says."""

    amount: int
    unit: str
    verification: int | None
    runs_are_cheap: bool

    @classmethod
    def fitting(
        cls,
        tuner: str,
        algorithm: BaseAlgorithm,
        space: Space,
        seconds: float,
        run_seconds: float,
        jobs: int,
    ) -> TimePlan:
        runs, declared = seconds * jobs / run_seconds, tuner_named(tuner)
        algorithm.runs_are_cheap &= runs >= _CHEAP_RUNS
        # Evaluations follow the clock better than runs do, which caps and hits cut short.
        unit = "runs" if algorithm.effort_unit == "seconds" else algorithm.effort_unit
        least = declared.least_runs(algorithm, space, unit) * (
            2 if algorithm.first_stage(space) else 1
        )
        if _PLANNED_SHARE * runs < least:
            needed = duration_text(1.1 * seconds * least / (_PLANNED_SHARE * runs))
            raise UserError(
                f"{duration_text(seconds)} pays for too few runs for {tuner}; "
                f"give it {needed}, make runs shorter, or try hybrid, which needs less"
            )
        amount = _PLANNED_SHARE * runs * (1 if unit == "runs" else algorithm.run_limit)
        amount = min(math.ceil(amount), declared.most(algorithm, unit))
        usual = Judge.planned(Executor(), algorithm, 0, amount, None).runs
        affordable = max(1, int(BUDGET_SHARE * runs))
        is_usual = algorithm.runs_are_cheap and usual <= affordable
        return cls(
            amount, unit, None if is_usual else min(affordable, amount), algorithm.runs_are_cheap
        )
