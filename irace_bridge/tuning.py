"""One tuning: checked, carried out by its tuner, and recorded in the store."""

import pkgutil
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from irace_bridge.errors import UserError, one_of, whole_number
from irace_bridge.evaluation import Budget
from irace_bridge.problems.base import Problem
from irace_bridge.session import Session, ledger_name
from irace_bridge.space.candidate import Candidate
from irace_bridge.space.space import Space
from irace_bridge.store.folder import fingerprint
from irace_bridge.store.ledger import Ledger
from irace_bridge.tuners import TUNERS
from irace_bridge.tuners.budgets import check_budget, thesis_budget
from irace_bridge.tuners.irace.embedded_r import require_irace
from irace_bridge.tuners.workbench import Workbench

MAX_BUDGET = 1_000_000
MAX_EVALUATIONS = 10**12


def make_budget(runs: int | None, evaluations: int | None) -> Budget | None:
    if runs is not None and evaluations is not None:
        raise UserError("give the budget in runs or in evaluations, not both")
    if evaluations is not None:
        return Budget(whole_number("evaluations", evaluations, 1, MAX_EVALUATIONS), "evaluations")
    return None if runs is None else Budget(whole_number("the budget", runs, 1, MAX_BUDGET))


@dataclass(frozen=True)
class Record:
    """A finished tuning, as the store keeps it."""

    candidate: Candidate
    predicted_ert: float
    runs: int
    evaluations: int
    candidates: int
    configurations: int
    seconds: float
    ledgers: dict[str, int]  # how many runs it used of each

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "candidate": self.candidate.to_dict()}


@dataclass(frozen=True)
class Tuning:
    tuner: str
    problem: Problem
    space: Space
    budget: Budget
    seed: int

    @classmethod
    def checked(
        cls, tuner: str, problem: Problem, space: Space, budget: Budget | None, seed: int
    ) -> "Tuning":
        """With no budget, the tuner gets the one it had in the thesis."""
        one_of("tuner", tuner, TUNERS)
        budget = budget or thesis_budget(tuner, problem, space)
        check_budget(tuner, problem, space, budget)
        return cls(tuner, problem, space, budget, seed)

    def require_tools(self) -> None:
        if self.tuner == "irace":
            require_irace()

    def settings(self) -> dict[str, Any]:
        return {
            "tuner": self.tuner,
            "problem": dict(self.problem.settings),
            "space": self.space.settings(),
            "budget": asdict(self.budget),
            "seed": self.seed,
        }

    @property
    def key(self) -> str:
        return f"seed {self.seed}, {fingerprint(self.settings())}"

    @property
    def name(self) -> str:
        return ledger_name(self.problem, f"{self.tuner}: {self.key}")

    def record(self, session: Session) -> Record | None:
        saved = session.saved.note(f"result of {self.name}")
        return saved and Record(**{**saved, "candidate": Candidate(**saved["candidate"])})

    def failure(self, session: Session) -> str | None:
        failure: str | None = session.saved.note(f"failure of {self.name}")
        return failure

    def save_failure(self, session: Session, reason: str | None) -> None:
        session.saved.save_note(f"failure of {self.name}", reason)

    def carry_out(self, session: Session, folder: Path | None = None) -> Record:
        """Tune, resuming from the store, unless that is done. `folder` is for the tuner's files."""
        if finished := self.record(session):
            return finished
        store = session.saved
        folder = folder or store.folder / "irace" / f"{fingerprint(self.settings())}"
        bench = Workbench(
            self.tuner, self.problem, self.space, self.budget, self.seed, session, self.key, folder
        )
        started = time.perf_counter()
        choice = pkgutil.resolve_name(f"irace_bridge.tuners.{TUNERS[self.tuner]}")(bench)
        ledgers = {name: evaluator.runs_spent for name, evaluator in bench.evaluators.items()}
        tried = set().union(*(Ledger(store, name).tried(count) for name, count in ledgers.items()))
        record = Record(
            candidate=choice.candidate,
            predicted_ert=choice.predicted_ert,
            runs=sum(ledgers.values()),
            evaluations=sum(evaluator.evaluations_spent for evaluator in bench.evaluators.values()),
            candidates=len(tried),
            configurations=len({config for _, config in tried}),
            seconds=time.perf_counter() - started,
            ledgers=ledgers,
        )
        store.save_note(f"result of {self.name}", record.to_dict())
        return record
