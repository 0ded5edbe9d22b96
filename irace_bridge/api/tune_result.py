"""What `tune` returns."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import pandas as pd

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.formats import gain_text
from irace_bridge.core.gains import Gain
from irace_bridge.core.tally import Score
from irace_bridge.errors import UserError
from irace_bridge.execution.judgement import Judgement
from irace_bridge.store.database import Store
from irace_bridge.store.frames import runs_frame
from irace_bridge.store.history import read_history
from irace_bridge.tuners.plan import Tuning
from irace_bridge.tuners.records import TuningResult


@dataclass(frozen=True, repr=False)
class TuneResult:
    """`verified` and `held_out` are always the scores of `candidate`."""

    candidate: Any  # the pick, or the default if the verdict is "worse"
    verdict: str  # on the pick against the default: "better", "unclear" or "worse"
    gain: Gain
    verified: Score  # on the tuning's instances, with fresh seeds
    held_out: Score | None  # on the test instances
    folder: Path
    pick: Any  # the tuner's choice
    judgement: Judgement
    tuning: Tuning
    _result: TuningResult

    @property
    def algorithm(self) -> BaseAlgorithm:
        return self.tuning.algorithm

    @property
    def default(self) -> Score:
        """The default, on the seeds of `verified`."""
        return self.judgement.default

    @property
    def default_held_out(self) -> Score | None:
        return self.judgement.held_out_default

    @property
    def pick_verified(self) -> Score:
        return self.judgement.verified

    @property
    def pick_held_out(self) -> Score | None:
        return self.judgement.held_out

    @property
    def predicted_cost(self) -> float:
        """The tuner's own estimate for its pick, from the runs that made it choose."""
        return self._result.estimate

    @property
    def _predicted(self) -> dict[str, float]:
        estimate = self.predicted_cost
        named = self.algorithm.measure.score_fields(estimate, (estimate, estimate))
        return {f"predicted_{name}": v for name, v in named.items() if isinstance(v, float)}

    @property
    def predicted_ert(self) -> float | None:
        return self._predicted.get("predicted_ert")

    @property
    def predicted_best_value(self) -> float | None:
        return self._predicted.get("predicted_best_value")

    @property
    def runs(self) -> int:
        return self._result.runs

    @property
    def effort(self) -> float:
        """What those runs took, in the algorithm's unit: evaluations or seconds."""
        return self._result.effort

    @property
    def evaluations(self) -> int | None:
        return int(self.effort) if self.algorithm.effort_unit == "evaluations" else None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row for each run of the tuning, read from the store."""
        with closing(Store.existing(self.folder)) as store:
            saved = self.tuning.records(store).result()
            if saved is None or saved.seconds != self._result.seconds:
                raise UserError(
                    f"{self.folder} now holds another tuning; see its earlier-* folders"
                )
            history = read_history(store, saved.ledgers)
        return runs_frame(
            *history, self.algorithm.labels, self.algorithm.effort_unit, self.algorithm.cost_name
        )

    @property
    def by_function(self) -> dict[str, dict[str, Any]]:
        """With several functions or dimensions: each one's scores, where the verdict rests."""
        return {
            each.name: {
                "pick": each.pick.to_dict(),
                "default": each.default.to_dict(),
                "gain": each.gain.value,
                "gain_interval": each.gain.interval,
                "verdict": each.gain.verdict,
            }
            for each in self.judgement.by_group
        }

    def __repr__(self) -> str:
        label, scores = (
            self.algorithm.measure.label,
            {"fresh seeds": self.verified, "held out": self.held_out},
        )
        return "\n".join(
            [
                repr(self.candidate),
                *(f"{label}, {where}: {score}" for where, score in scores.items() if score),
                f"Verdict on the pick: {self.verdict}. {self.gain.label}: {gain_text(self.gain)}",
                f"Saved in {self.folder}",
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        names = (
            "verified",
            "default",
            "held_out",
            "default_held_out",
            "pick_verified",
            "pick_held_out",
        )
        scores = {name: getattr(self, name) for name in names}
        return {
            "candidate": self.candidate.to_dict(),
            "pick": self.pick.to_dict(),
            "verdict": self.verdict,
            "gain": self.gain.value,
            "gain_interval": self.gain.interval,
            **{name: score and score.to_dict() for name, score in scores.items()},
            **({"by_function": self.by_function} if self.judgement.by_group else {}),
            "predicted_cost": self.predicted_cost,
            **self._predicted,
            "runs": self.runs,
            self.algorithm.effort_unit: self.evaluations or self.effort,
            "out": str(self.folder),
        }
