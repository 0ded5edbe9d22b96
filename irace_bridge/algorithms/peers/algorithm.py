"""A peer or a user's optimiser as a minimiser, with nothing to tune."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np

from irace_bridge.algorithms.loading import is_importable
from irace_bridge.algorithms.minimizer import Minimizer, Trace
from irace_bridge.algorithms.peers import PEERS, Optimize, load_peer
from irace_bridge.algorithms.peers.referee import refereed_run
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import Outcome, new_runs
from irace_bridge.core.signatures import source_signature
from irace_bridge.core.space import Space
from irace_bridge.core.versions import package_versions, source_digest
from irace_bridge.errors import UserError
from irace_bridge.problems.base import Problem
from irace_bridge.problems.curves import CURVE_MEASURES
from irace_bridge.problems.own import load

KIND = "optimizer"


def as_trace(kept: Mapping[str, Any], run: np.void) -> Trace:
    """From what an `Outcome` carries."""
    return Trace(np.array(kept["improvements"]).reshape(-1, 2), np.array(kept["best_point"]), run)


class Outsider(Minimizer):
    space = Space(())
    runs_are_cheap = False
    task_effort = 20_000
    traces_in_a_report = 20

    def __init__(
        self, problems: Sequence[Problem], optimizer: str, optimize: Optimize | None = None
    ) -> None:
        """Without `optimize`, it is found by its name once a run needs it."""
        super().__init__(problems, [])
        self.optimizer, self._optimize = optimizer, optimize
        self.name = f"{optimizer} on {self.name}"
        self.default = BaseCandidate({"optimizer": optimizer})
        self.default_name, self.default_values = optimizer, self.default.settings
        self.settings = {"kind": KIND, "optimizer": optimizer, **self.options()}

    @property
    def is_peer(self) -> bool:
        return self.optimizer in PEERS

    @cached_property
    def optimize(self) -> Optimize:
        if self._optimize is not None:
            return self._optimize
        if self.is_peer:
            return load_peer(self.optimizer)
        if not is_importable(self.optimizer):
            raise UserError(f"cannot import {self.optimizer} to make its runs again; use ioh")
        return cast(Optimize, load(self.optimizer))

    def on(self, problems: Sequence[Problem]) -> Outsider:
        return Outsider(problems, self.optimizer, self.optimize)

    def __getstate__(self) -> dict[str, Any]:
        _ = self.signature  # so that the values which `check_arrival` compares with go along
        return vars(self)

    def job(self) -> Callable[..., Any]:
        return self._run_once

    def _run_once(self, candidate: BaseCandidate, instance: int, seed: int, cap: float) -> Outcome:
        problem, objective = self.instance_at(instance)
        problem.check_arrival()
        counted = refereed_run(self.optimize, problem, objective, seed, int(cap))
        trace = {
            "improvements": counted.improvements.ravel().tolist(),
            "best_point": counted.best_point.tolist(),
        }
        return counted.outcome._replace(trace=trace)

    def trace(self, candidate: BaseCandidate, instance: int, seed: int) -> Trace:
        [run] = new_runs(0, instance, seed, self.run_limits[instance])
        outcome = self._run_once(candidate, instance, seed, run["cap"])
        run["status"], run["cost"], run["effort"] = outcome[:3]
        assert outcome.trace
        return as_trace(outcome.trace, run)

    def candidate(self, given: Any) -> BaseCandidate:
        return self.default

    def check_runs(self, runs: np.ndarray) -> None:
        """Where costs are no precisions, see `check_traces`, which needs no run made again."""
        if self.problem.measure not in CURVE_MEASURES:
            super().check_runs(runs)

    def check_traces(self, traces: Sequence[Trace]) -> None:
        if self.problem.measure not in CURVE_MEASURES:
            return
        precisions = np.array([each.improvements[:, 1].min(initial=np.inf) for each in traces])
        parts, places = np.array([self.located[each.run["instance"]] for each in traces]).T
        for part, problem in enumerate(self.problems):
            problem.check_optimum(places[parts == part], precisions[parts == part])

    @cached_property
    def signature(self) -> str | None:
        own = "" if self.is_peer else source_signature(self.optimize)
        return own + "".join(problem.signature or "" for problem in self.problems) or None

    @property
    def versions(self) -> Mapping[str, str]:
        own = [PEERS[self.optimizer].package] if self.is_peer else []
        packages = package_versions(*own, "coco-experiment", "numpy")
        return {**packages, "peers": source_digest("problems/*.py", "algorithms/peers/*.py")}
