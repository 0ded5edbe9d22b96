"""An existing irace scenario with an executable target runner, as an algorithm."""

import math
import os
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from irace_bridge.algorithms.program.command import Command, Instance
from irace_bridge.algorithms.program.measure import IraceRuntime
from irace_bridge.algorithms.program.runner import Runner
from irace_bridge.algorithms.program.scenario import Scenario, read_scenario, reader_in
from irace_bridge.algorithms.program.signature import signature_of
from irace_bridge.algorithms.program.space import centre_of, completed, space_of
from irace_bridge.core.algorithm import BaseAlgorithm, Reply
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.measures import MeanCost
from irace_bridge.core.runs import CUT_OFF, FAILED, FINISHED, Outcome
from irace_bridge.core.space import Space
from irace_bridge.errors import RunError, UserError

_GRACE = 5  # seconds for a job to report its own timeout, with the command and the output


class Program(BaseAlgorithm):
    """What `irace --scenario FILE` would tune if it were given in `folder`, or here."""

    def __init__(self, scenario: str | Path, folder: str | Path | None = None) -> None:
        folder = Path(os.path.normpath(Path(folder or "").absolute()))
        file = Path(os.path.normpath(folder / Path(scenario).expanduser()))
        self._scenario = read = read_scenario(file, folder)
        self.settings = {"kind": "program", "scenario": str(file), "folder": str(folder)}
        self.name = (file.stem == "scenario" and file.parent.name) or file.stem
        self.irace_scenario, self.irace_reader = file, f"function{reader_in(folder)}"
        self.deterministic = read.is_on("deterministic")
        self.block = int(read.number("blockSize"))
        self.own_seed = int(read.number("seed")) if "seed" in read.settings else None

        self._runner = _runner_of(read)
        self._use_instances(read.instances, [str(i + 1) for i in range(len(read.instances))])
        self.run_limit = self._runner.bound_max
        self.measure = MeanCost()
        if read.is_on("capping"):
            self.measure = IraceRuntime(self.run_limit, read.number("boundPar"))

        self.space = space_of(read)
        self._initial = [self._parsed(texts) for texts in read.initial]
        self.default = self._initial[0] if self._initial else centre_of(self.space)
        self.default_name = "initial configuration" if self._initial else "centre of the space"
        self.default_values = completed(self.space, self.default)

    def _use_instances(self, labels: Sequence[str], ids: Sequence[str]) -> None:
        folder = Path(self._runner.exec_dir)
        instances = (Instance.of(*pair, folder) for pair in zip(ids, labels, strict=True))
        self.labels, self._runner = labels, replace(self._runner, instances=tuple(instances))

    def _parsed(self, texts: Mapping[str, str]) -> BaseCandidate:
        ranges = self.space.by_name
        return self.space.candidate({name: ranges[name].parse(texts[name]) for name in texts})

    def options(self) -> dict[str, Any]:
        return {"scenario": self.settings["scenario"]}

    def job(self) -> Runner:
        return self._runner

    def outcome(self, reply: Reply, cap: float) -> Outcome:
        """As in irace, a runner's error stops the work, and Inf rejects only its candidate."""
        if isinstance(reply.error, RunError):
            raise reply.error
        if reply.timed_out or reply.error:
            cause = "ran past targetRunnerTimeout" if reply.timed_out else f"failed: {reply.error}"
            raise RunError(f"the target runner {cause}\ncommand: {self._runner.command.runner}")
        cost, time = reply.value
        effort = reply.seconds if time is None else time
        if math.isinf(cost):
            return Outcome(FAILED, math.inf, effort)
        if not self.measure.of_effort:
            return Outcome(FINISHED, cost, effort)
        if cost < 0:
            raise UserError(
                f"the target runner printed the cost {cost:g}, but under capping a cost is a "
                f"running time; set capping = 0 in {self.irace_scenario}"
            )
        reached_bound = (cost if time is None else time) >= self._runner.bound(cap)
        return Outcome(CUT_OFF if reached_bound else FINISHED, cost, effort)

    def seconds_allowed(self, cap: float) -> float:
        return (self._runner.timeout or math.inf) * (self._runner.retries + 1) + _GRACE

    def fit(self, runs: np.ndarray) -> None:
        super().fit(runs)
        scale, caps = 10 ** self._scenario.number("boundDigits"), runs["cap"]
        rounded = np.minimum(np.maximum(np.ceil(caps * scale), 1) / scale, self.run_limit)
        # irace's own bounds are round but for floating-point noise, or come from its least time.
        is_round = np.isclose(caps, np.round(caps * scale) / scale, rtol=1e-12, atol=0) & (caps > 0)
        least = self._runner.least_time
        is_least = (least > 1 / scale) & np.isin(caps, (least, 2 * least))
        runs["cap"] = np.where(is_round | is_least, caps, rounded)

    @property
    def signature(self) -> str:
        return signature_of(self._scenario, self._runner)

    def candidate(self, given: Any) -> BaseCandidate:
        """It also takes R's "NA" for an inactive parameter."""
        if isinstance(given, Mapping):
            given = {name: value for name, value in given.items() if not self._is_na(name, value)}
        return super().candidate(given)

    def _is_na(self, name: str, value: object) -> bool:
        each = self.space.by_name.get(name)
        return value == "NA" and each is not None and "NA" not in each.values

    def starts(self, space: Space, earlier: BaseCandidate | None) -> list[dict[str, Any]]:
        if earlier or not self._initial:
            return super().starts(space, earlier)
        moved = (self.values_in(space, each) for each in self._initial)
        return list({space.candidate(each): each for each in moved if space.allows(each)}.values())

    def default_budget(self, space: Space) -> Budget:
        if seconds := self._scenario.number("maxTime"):
            return Budget(int(seconds), "seconds")
        return Budget(int(self._scenario.number("maxExperiments")))

    @cached_property
    def held_out(self) -> Program | None:
        if not self._scenario.test_instances or "held_out" in self.settings:
            return None
        tested = copy(self)
        tested.settings = {**self.settings, "held_out": True}
        tested._use_instances(self._scenario.test_instances, self._scenario.test_ids)
        tested.block = 1 if len(tested.labels) % self.block else self.block
        return tested


def _runner_of(scenario: Scenario) -> Runner:
    settings = scenario.settings
    return Runner(
        Command(
            runner=settings["targetRunner"],
            launcher=settings.get("targetRunnerLauncher", ""),
            template=settings["targetCmdline"],
            switches={each["name"]: each["switch"] for each in scenario.parameters},
        ),
        instances=(),
        exec_dir=settings["execDir"],
        bound_max=scenario.number("boundMax") or math.inf,
        retries=int(scenario.number("targetRunnerRetries")),
        timeout=scenario.number("targetRunnerTimeout") or None,
        least_time=scenario.number("minMeasurableTime"),
        needs_time=scenario.number("maxTime") > 0,
    )
