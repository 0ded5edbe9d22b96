"""modea on a problem, with either engine."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from irace_bridge.algorithms.minimizer import Phases, Trace
from irace_bridge.algorithms.modea import spaces
from irace_bridge.algorithms.modea.candidate import Candidate, Origin
from irace_bridge.algorithms.modea.parameters import ENGINES, PARAMETERS, STAGE, THEN
from irace_bridge.algorithms.modea.relative import carried_over
from irace_bridge.algorithms.native.minimizer import CompiledMinimizer
from irace_bridge.core.algorithm import Engine, Values
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.restriction import Restriction
from irace_bridge.core.runs import Outcome
from irace_bridge.core.space import Space
from irace_bridge.core.versions import package_versions, source_digest
from irace_bridge.errors import one_of
from irace_bridge.problems.base import Problem
from irace_bridge.problems.thesis import best_static_config, published_ert
lazy from irace_bridge.algorithms.modea.compiled.engine import CompiledEngine
lazy from irace_bridge.algorithms.modea.package.engine import run_once, trace
lazy from irace_bridge.algorithms.modea.package.optimizer import default_values

_TASK_EVALUATIONS = {"compiled": 8_000_000, "modea": 50_000}
_TRACES = {"compiled": 1_000, "modea": 20}
_SPLIT_POSITIONS = (0.25, 0.6, 0.9)


class Modea(CompiledMinimizer):
    space = spaces.EVERYTHING
    default = Candidate()
    default_values = default.settings
    default_name = "default CMA-ES"

    def __init__(
        self,
        problems: Problem | Sequence[Problem],
        engine: str = "compiled",
        tested: Sequence[Problem] | None = None,
    ) -> None:
        super().__init__(problems, tested)
        self.engine = one_of("engine", engine, ENGINES)
        self.settings = {"kind": "modea", **self.options()}
        self.task_effort = _TASK_EVALUATIONS[engine]
        self.traces_in_a_report = _TRACES[engine]

    def on(self, problems: Sequence[Problem]) -> Modea:
        other = Modea(problems, self.engine)
        other.runs_are_cheap = self.runs_are_cheap
        return other

    def options(self) -> dict[str, Any]:
        return {**super().options(), "engine": self.engine}

    def engine_type(self) -> type[CompiledEngine]:
        return CompiledEngine

    def own_engine(self, jobs: int) -> Engine | None:
        return super().own_engine(jobs) if self.engine == "compiled" else None

    def _run_once(self, candidate: BaseCandidate, instance: int, seed: int, cap: float) -> Outcome:
        if self.engine == "compiled":
            return super()._run_once(candidate, instance, seed, cap)
        part, place = self.located[instance]
        return run_once(self.problems[part], Candidate.parse(candidate), place, seed, cap)

    def trace(self, candidate: BaseCandidate, instance: int, seed: int) -> Trace:
        (part, place), candidate = self.located[instance], Candidate.parse(candidate)
        if self.engine == "compiled":
            return super().trace(candidate, instance, seed)
        return trace(self.problems[part], candidate, place, seed)

    def check_candidates(self, candidates: Sequence[BaseCandidate]) -> None:
        if any("split" in candidate.settings for candidate in candidates):
            self.problem.require_optimum()

    @property
    def versions(self) -> Mapping[str, str]:
        folder = "compiled" if self.engine == "compiled" else "package"
        own = "native", "modea", f"modea/{folder}"
        sources = "problems/*.py", *(f"algorithms/{each}/*.py" for each in own)
        packages = package_versions("modea", "coco-experiment", "numba", "numpy", "scipy")
        return {**packages, "engine": source_digest(*sources)}

    def restricted(self, restriction: Restriction, **options: Any) -> Space:
        space = spaces.make_space(**options, relative=len(self.problems) > 1, **vars(restriction))
        if not space.switches:
            return space
        self.problem.require_optimum()
        return space.splitting_above(min(each.target for each in self.problem.instances))

    def named_spaces(self) -> dict[str, Space]:
        return {
            name: spaces.make_space(name, relative=len(self.problems) > 1) for name in spaces.SPACES
        }

    def candidate(self, given: Any) -> Candidate:
        return carried_over(Candidate.parse(given), [each.dimension for each in self.problems])

    def as_winner(self, pick: BaseCandidate, space: Space) -> Candidate:
        winner = Candidate.parse(dict(pick))
        if len(self.problems) == 1:
            winner.origin = Origin(self.problem.dimension, frozenset(e.name for e in space.ranges))
        return winner

    def settable(self) -> list[str]:
        return [*PARAMETERS, "then_config"]

    def altered(self, candidate: BaseCandidate, changes: Values) -> Candidate:
        return self.candidate(candidate).replace(**changes)

    def _all_values(self, candidate: Candidate) -> dict[str, Any]:
        """Also those that the candidate leaves to modea."""
        values = default_values(candidate.first, self.problem)
        if candidate.second:
            second = default_values(candidate.second, self.problem)
            values |= {THEN + name: value for name, value in second.items()}
        return values | dict(candidate)

    def values_in(self, space: Space, candidate: BaseCandidate) -> dict[str, Any]:
        values = self._all_values(self.candidate(candidate))
        return {each.name: each.nearest(values[each.name]) for each in space.ranges}

    def default_in(self, space: Space) -> BaseCandidate:
        """modea's own hyperparameters. Any that is outside its range moves to its end."""
        default = self.candidate(space.candidate({}))
        own, inside = self._all_values(default), self.values_in(space, default)
        return space.candidate({name: v for name, v in inside.items() if v != own[name]})

    def starts(self, space: Space, earlier: BaseCandidate | None) -> list[dict[str, Any]]:
        """The static candidate with an early, a middle and a late split, that change nothing."""
        if earlier is None:
            return []
        static, split = self.candidate(earlier), space.by_name["split"]
        splits = split.values if split.is_fixed else map(split.value_at, _SPLIT_POSITIONS)
        return [
            self.values_in(space, static.switching_to(static, each))
            for each in dict.fromkeys(splits)
        ]

    def first_stage(self, space: Space) -> Space | None:
        assert isinstance(space, spaces.ModeaSpace)
        return space.without_switch() if space.switches else None

    def default_budget(self, space: Space) -> Budget:
        """The thesis's: 1,000 points of 25 runs, or 200 for the learning rates alone."""
        return Budget(25_000 if space.has_structure else 5_000)

    def structure_of(self, candidate: Values) -> object:
        return candidate["config"]

    def phases(self, candidate: BaseCandidate) -> Phases | None:
        whole = self.candidate(candidate)
        return Phases([whole.first, whole.second], whole["split"]) if whole.second else None

    def changes(self, winner: BaseCandidate) -> dict[str, Values]:
        changes: dict[str, Values] = {}
        for name, value in self.candidate(winner).first.items():
            if value or not PARAMETERS[name].levels:
                changes[PARAMETERS[name].in_words(value)] = {name: value}
        switch = {name: v for name, v in winner.items() if name == "split" or name not in STAGE}
        return changes | ({"the switch": switch} if switch else {})

    def changed(self, values: Values) -> BaseCandidate:
        return self.space.candidate(values)

    def side_effects(self, winner: BaseCandidate) -> dict[str, tuple[str, Values]]:
        held = {"cc": 0.5, "cc_factor": None}
        return {} if "cc" in winner else {"active = on": ("cc", held)}

    def baselines(self) -> dict[str, BaseCandidate]:
        config = best_static_config(self.problem) if len(self.problems) == 1 else None
        return super().baselines() | ({} if config is None else {"best static": Candidate(config)})

    def published(self, method: str) -> float:
        return published_ert(self.problem, method) if len(self.problems) == 1 else math.nan
