"""One tuning, checked and ready to be carried out."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError
from irace_bridge.store.database import Store
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.records import TuningRecords

FIRST_STAGE_SHARE = 0.5  # of the budget


@dataclass(frozen=True)
class Tuning:
    tuner: str
    algorithm: BaseAlgorithm
    space: Space
    budget: Budget
    seed: int
    start: BaseCandidate | None = None  # in place of a first stage's result
    after: str | None = None  # the ID of a finished tuning with less budget, to go on from

    @classmethod
    def checked(
        cls,
        tuner: str,
        algorithm: BaseAlgorithm,
        space: Space,
        budget: Budget | None,
        seed: int,
        start: BaseCandidate | None = None,
    ) -> Tuning:
        """With no budget, the tuner gets its default."""
        declared = tuner_named(tuner)
        if budget and budget.unit not in ("runs", algorithm.effort_unit):
            raise UserError(f"{algorithm.name} counts no {budget.unit}; give the budget in runs")
        declared.check(algorithm, space, budget)
        if start and algorithm.first_stage(space) is None:
            raise UserError("a start is for the switching space; add --space switching")
        if budget and budget.amount > (most := declared.most(algorithm, budget.unit)):
            raise UserError(f"{tuner} takes a budget of at most {most:,} {budget.unit}; give less")
        budget = budget or declared.default_budget(algorithm, space)
        tuning = cls(tuner, algorithm, space, budget, seed, start)
        if budget.amount < (least := tuning.least_budget()):
            raise UserError(
                f"a budget of {budget.amount:,} {budget.unit} is too small for {tuner}; "
                f"give at least {least:,}"
            )
        return tuning

    def least_budget(self) -> int:
        algorithm, unit = self.algorithm, self.budget.unit
        # How many runs a budget in seconds pays for shows only once some are made.
        effort = {"runs": 1, "evaluations": algorithm.run_limit, "seconds": 0}[unit]
        share = 1 - FIRST_STAGE_SHARE if self.first_stage else 1
        return math.ceil(
            tuner_named(self.tuner).least_runs(algorithm, self.space, unit) * effort / share
        )

    @property
    def first_stage(self) -> Space | None:
        """The part of the space that is tuned first, if that is needed."""
        space = None if self.start or self.after else self.algorithm.first_stage(self.space)
        return space if space and space.ranges else None

    def settings(self) -> dict[str, Any]:
        return (
            {
                "tuner": self.tuner,
                "algorithm": dict(self.algorithm.settings),
                "space": self.space.settings(),
                "budget": asdict(self.budget),
                "seed": self.seed,
            }
            | ({"start": self.start.to_dict()} if self.start else {})
            | ({"after": self.after} if self.after else {})
        )

    def records(self, store: Store) -> TuningRecords:
        return TuningRecords(store, self.algorithm, self.settings())
