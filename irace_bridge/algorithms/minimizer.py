"""What algorithms share that minimise a `Problem`, counting their effort in evaluations."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from irace_bridge.algorithms.measures import Anytime, Aocc, BestDistance, BestValue, Ert
from irace_bridge.core.algorithm import BaseAlgorithm, Reply
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.measures import Measure
from irace_bridge.core.runs import Outcome, finished
from irace_bridge.core.seeds import Purpose, run_seeds
from irace_bridge.core.tally import Tally
from irace_bridge.problems.base import Instance, Problem
from irace_bridge.problems.curves import CURVE_MEASURES
from irace_bridge.problems.sets import joint_settings, usual_held_out


class Trace(NamedTuple):
    """One run in detail."""

    improvements: np.ndarray  # a row for each: the evaluation, and the precision reached
    best_point: np.ndarray
    run: np.void


class Phases(NamedTuple):
    """Of a candidate that changes its settings at some distance from the optimum."""

    parts: Sequence[BaseCandidate]
    split: float


class Minimizer(BaseAlgorithm):
    """On one problem, or on the same in several dimensions, whose instances then take turns."""

    effort_unit = "evaluations"
    runs_are_cheap = True
    needs_own_process = False
    traces_in_a_report: int

    def __init__(
        self, problems: Problem | Sequence[Problem], tested: Sequence[Problem] | None = None
    ) -> None:
        """`tested` are held out. By default a suite has some, and a user's problem has none."""
        self.problems = [problems] if isinstance(problems, Problem) else list(problems)
        self.problem = first = self.problems[0]  # for what they all share
        self.name, self._tested, self.chose_held_out = first.name, tested, tested is not None
        kinds = len({each.kind for each in first.instances})
        width = 1 if "listed" in first.settings else kinds  # then some function lacks an instance
        self.block = width * len(self.problems)
        # For each of its instances: which problem it is in, and where.
        self.located = [
            (part, start + offset)
            for start in range(0, len(first.instances), width)
            for part in range(len(self.problems))
            for offset in range(width)
        ]
        pairs = list(map(self.instance_at, range(len(self.located))))
        several = len(self.problems) > 1
        self.labels = [each.label + f"d{problem.dimension}" * several for problem, each in pairs]
        self.run_limits = np.array([problem.run_budget for problem, _ in pairs])
        self.run_limit = int(self.run_limits.max())
        groups = [
            f"{each.kind} {problem.dimension}-D" if several else each.kind
            for problem, each in pairs
        ]
        self.group_names = [name.strip() for name in dict.fromkeys(groups)]
        self.measure = self._measure(
            [self.group_names.index(name.strip()) for name in groups], pairs
        )
        self._traced: set[int] = set()
        self.cost_name = first.measure if first.measure in CURVE_MEASURES else "precision"

    def _measure(self, places: list[int], pairs: list[tuple[Problem, Instance]]) -> Measure:
        first, groups = self.problem, tuple(places) if max(places) else ()
        if first.measure in CURVE_MEASURES:
            return (Anytime if first.measure == "anytime" else Aocc)(groups=groups)
        if first.measure == "ert":
            targets = tuple(each.target for _, each in pairs)
            return Ert(tuple(self.run_limits.tolist()), targets, first.knows_optimum, groups=groups)
        if first.knows_optimum:
            return BestDistance(groups=groups)
        return BestValue(len(pairs), groups=groups)

    def instance_at(self, place: int) -> tuple[Problem, Instance]:
        part, local = self.located[place]
        return self.problems[part], self.problems[part].instances[local]

    @abstractmethod
    def on(self, problems: Sequence[Problem]) -> Minimizer:
        """The same algorithm on other problems."""

    @abstractmethod
    def trace(self, candidate: BaseCandidate, instance: int, seed: int) -> Trace:
        """One uncapped run again, in this process."""

    def outcome(self, reply: Reply, cap: float) -> Outcome:
        if reply.error:
            raise reply.error
        return cast(Outcome, reply.value)

    def phases(self, candidate: BaseCandidate) -> Phases | None:
        return None

    def options(self) -> dict[str, Any]:
        return joint_settings(self.problems)

    @cached_property
    def held_out(self) -> Minimizer | None:
        tested = usual_held_out(self.problems) if self._tested is None else self._tested
        if not tested:
            return None
        other = self.on(tested)
        other._tested, other.settings = [], {**other.settings, "held_out": True}
        return other

    def instance_names(self) -> Sequence[str]:
        """Plain numbers for one function, and labels such as f12i3 or f12i3d5 for several."""
        numbers = self.problem.settings["instances"]
        return list(map(str, numbers)) if len(numbers) == len(self.labels) else self.labels

    def seeds(self, purpose: Purpose, seed: int, first: int, count: int) -> np.ndarray:
        return run_seeds(purpose, seed, first, count)

    def fit(self, runs: np.ndarray) -> None:
        runs["cap"] = np.clip(np.floor(runs["cap"]), 1, self.run_limits[runs["instance"]])

    def check_runs(self, runs: np.ndarray) -> None:
        if not (self.problem.bounds and self.problem.knows_optimum):
            return
        instances, precisions = runs["instance"], runs["cost"]
        if self.problem.measure in CURVE_MEASURES:  # costs are no precisions, so a run is traced
            instances = np.setdiff1d(instances[finished(runs)], list(self._traced))
            self._traced.update(instances.tolist())
            traces = (self.trace(self.default, each, 1).improvements for each in instances.tolist())
            precisions = np.array([each[:, 1].min(initial=np.inf) for each in traces])
        parts, places = np.array(self.located)[instances].T
        for part in np.unique(parts).tolist():
            self.problems[part].check_optimum(places[parts == part], precisions[parts == part])

    @cached_property
    def signature(self) -> str | None:
        return "".join(problem.signature or "" for problem in self.problems) or None

    @property
    def is_noisy(self) -> bool:
        return any(problem.is_noisy for problem in self.problems)

    @property
    def seconds_per_effort(self) -> float | None:
        seconds = [problem.call_seconds for problem in self.problems]
        return None if None in seconds else max(filter(None, seconds))

    def new_tally(self) -> Tally:
        return Tally(self.measure, len(self.labels), self.run_limits)

    def description(self) -> str:
        problem, count, settings = self.problem, len(self.labels), joint_settings(self.problems)
        dimensions = ", ".join(str(each.dimension) for each in self.problems)
        budget = settings["run_budget"]
        most = f"{budget:,}" if isinstance(budget, int) else f"{int(budget[:-1]):,} x dimension"
        return (
            f"{problem.name} in {dimensions}-D, {count:,} instance{'s' * (count > 1)}, "
            f"protocol {problem.protocol}, at most {most} evaluations a run"
        )
