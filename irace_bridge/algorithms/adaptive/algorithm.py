"""The adaptive CMA-ES on a problem, for tuners and benchmarks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from irace_bridge.algorithms.adaptive.candidate import (
    DEFAULTS,
    RANGES,
    TUNED,
    AdaptiveCandidate,
    AdaptiveSpace,
    adaptive_candidate,
)
from irace_bridge.algorithms.native.minimizer import CompiledMinimizer
from irace_bridge.core.algorithm import Values
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.restriction import Restriction, check_free
from irace_bridge.core.space import Space
from irace_bridge.core.versions import package_versions, source_digest
from irace_bridge.errors import one_of
from irace_bridge.problems.base import Problem
lazy from irace_bridge.algorithms.adaptive.engine import AdaptiveEngine

NAME = "adaptive"
_SPACES = ("main", "all")


class Adaptive(CompiledMinimizer):
    space = AdaptiveSpace(RANGES)
    default = AdaptiveCandidate({})
    default_values = DEFAULTS
    default_name = "default adaptive CMA-ES"
    task_effort = 500_000
    traces_in_a_report = 250

    def __init__(
        self, problems: Problem | Sequence[Problem], tested: Sequence[Problem] | None = None
    ) -> None:
        super().__init__(problems, tested)
        self.settings = {"kind": NAME, **super().options()}

    def on(self, problems: Sequence[Problem]) -> Adaptive:
        other = Adaptive(problems)
        other.runs_are_cheap = self.runs_are_cheap
        return other

    def options(self) -> dict[str, Any]:
        return {"algorithm": NAME, **super().options()}

    def description(self) -> str:
        return f"the adaptive CMA-ES on {super().description()}"

    def engine_type(self) -> type[AdaptiveEngine]:
        return AdaptiveEngine

    @property
    def versions(self) -> Mapping[str, str]:
        own = "algorithms/native/*.py", "algorithms/adaptive/*.py", "algorithms/adaptive/*.json"
        packages = package_versions("coco-experiment", "numba", "numpy")
        return {**packages, "engine": source_digest("problems/*.py", *own)}

    def restricted(self, restriction: Restriction, **options: Any) -> Space:
        """The main space, with whatever else is narrowed."""
        is_whole = one_of("space", options.pop("space", "main"), _SPACES) == "all"
        whole = super().restricted(restriction, **options)
        kept = {*TUNED, *restriction.fix, *restriction.narrow}
        parameters = tuple(each for each in whole.parameters if is_whole or each.name in kept)
        return check_free(replace(whole, parameters=parameters))

    def named_spaces(self) -> dict[str, Space]:
        return {name: self.restricted(Restriction(), space=name) for name in _SPACES}

    def candidate(self, given: Any) -> AdaptiveCandidate:
        return adaptive_candidate(given)

    def altered(self, candidate: BaseCandidate, changes: Values) -> AdaptiveCandidate:
        return adaptive_candidate({**candidate, **changes})

    def default_budget(self, space: Space) -> Budget:
        return Budget(5_000)
