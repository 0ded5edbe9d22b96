from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from irace_bridge.api.options import (
    TuningOptions,
    check_names,
    problem_from,
    session_from,
    space_from,
)
from irace_bridge.frames import runs_frame
from irace_bridge.measures import Score
from irace_bridge.problems.base import Problem
from irace_bridge.problems.create import Numbers
from irace_bridge.space.candidate import Candidate
from irace_bridge.store.database import Store
from irace_bridge.store.ledger import Ledger
from irace_bridge.tuning import Tuning, make_budget

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TuneResult:
    candidate: Candidate
    predicted_ert: float  # the tuner's own estimate, from the runs that made it choose
    verified: Score
    default: Score  # the default CMA-ES on the same verification seeds
    runs: int
    evaluations: int
    problem: Problem
    folder: Path
    _ledgers: dict[str, int] = field(repr=False)

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """A row for each run of the tuning, read from the store."""
        import pandas as pd

        labels = [instance.label for instance in self.problem.instances]
        with closing(Store.existing(self.folder)) as store:
            parts = [
                runs_frame(labels, *Ledger(store, name).read()[1:]).head(count)
                for name, count in self._ledgers.items()
                if count
            ]
        return pd.concat(parts, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        return {
            "candidate": self.candidate.to_dict(),
            "predicted_ert": self.predicted_ert,
            "verified": self.verified.to_dict(),
            "default": self.default.to_dict(),
            "runs": self.runs,
            "evaluations": self.evaluations,
            "out": str(self.folder),
        }


def tune(
    function: Numbers,
    tuner: str = "irace",
    *,
    budget: int | None = None,
    evaluations: int | None = None,
    out: str | Path | None = None,
    **options: Unpack[TuningOptions],
) -> TuneResult:
    """Find a good candidate, and verify it on seeds that the tuner never saw.

    The budget is in runs, or else in `evaluations`; the default is the tuner's in the thesis.
    Every run is saved in `out`, by default a folder under `results`, and the same call resumes.
    """
    check_names(options, TuningOptions.__annotations__)
    problem, space, session = (
        problem_from(function, options),
        space_from(options),
        session_from(options),
    )
    tuning = Tuning.checked(tuner, problem, space, make_budget(budget, evaluations), session.seed)
    tuning.require_tools()
    settings = {"command": "tune", **tuning.settings()}
    with session.saving(out, f"tune {problem.name} {tuner}", settings) as session:
        record = tuning.carry_out(session, session.saved.folder)
        return TuneResult(
            candidate=record.candidate,
            predicted_ert=record.predicted_ert,
            verified=session.verify(problem, record.candidate).score(),
            default=session.verify(problem, Candidate()).score(),
            runs=record.runs,
            evaluations=record.evaluations,
            problem=problem,
            folder=session.saved.folder,
            _ledgers=record.ledgers,
        )
