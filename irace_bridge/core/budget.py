"""An amount of work, in runs or in an algorithm's unit of effort."""

from dataclasses import dataclass

import numpy as np

from irace_bridge.errors import UserError, whole_number

MAX_BUDGET = 1_000_000
MAX_EVALUATIONS = 10**12


@dataclass(frozen=True)
class Budget:
    amount: int
    unit: str = "runs"  # or "evaluations", or "seconds"

    @property
    def in_runs(self) -> bool:
        return self.unit == "runs"

    def share(self, fraction: float) -> Budget:
        return Budget(int(self.amount * fraction + 1e-6), self.unit)

    def less(self, spent: float) -> Budget:
        return Budget(max(0, int(self.amount - spent)), self.unit)

    def runs_at(self, effort: float) -> int:
        """The runs that it pays for if each takes this effort."""
        return self.amount if self.in_runs else int(self.amount // effort)

    def cost_of(self, runs: np.ndarray) -> float:
        return len(runs) if self.in_runs else float(runs["effort"].sum())


def make_budget(runs: int | None, evaluations: int | None) -> Budget | None:
    if runs is not None and evaluations is not None:
        raise UserError("give the budget in runs or in evaluations, not both")
    if evaluations is not None:
        return Budget(whole_number("evaluations", evaluations, 1, MAX_EVALUATIONS), "evaluations")
    return None if runs is None else Budget(whole_number("the budget", runs, 1, MAX_BUDGET))
