"""The algorithm that a log of stock irace was about, and the log's runs as ours."""

import shlex
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from irace_bridge.algorithms.loading import BUILT_IN
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import CUT_OFF, FAILED, FINISHED, finished, new_runs
from irace_bridge.errors import UserError
from irace_bridge.execution.audit import Finding, repeat
from irace_bridge.execution.workers import Workers
from irace_bridge.stock.instances import algorithm_for, names_own_code
from irace_bridge.stock.log import IraceLog
from irace_bridge.stock.runner_data import read_runner_data
from irace_bridge.tuners.irace.batches import FAILED_COST, Translator
from irace_bridge.tuners.irace.racing import time_scale
lazy from irace_bridge.algorithms.program.algorithm import Program

_PLAIN_RUNNER = "irace-bridge-runner"
_PROBLEM_OPTIONS = (
    "function", "dimension", "target", "run_budget", "protocol", "engine", "bounds", "optimum",
    "measure",
)  # fmt: skip
_SUBJECTS = {"function", "algorithm"}
_REPEATED_RUNS = 3  # of the winner, and as many of others


def _text(log: IraceLog, option: str) -> str:
    return "".join(log.scenario.get(option, [])[:1])


def _uses_plain_runner(log: IraceLog) -> bool:
    return Path(_text(log, "targetRunner")).name == _PLAIN_RUNNER


def _option_name(flag: str) -> str:
    name = flag.strip(" -=").replace("-", "_")
    return "function" if name in ("f", "problem") else name


def _switches(text: str) -> dict[str, str]:
    """The options in a command line of the plain runner."""
    words = [
        part
        for word in shlex.split(text)
        for part in (word.split("=", 1) if word.startswith("--") else [word])
    ]
    pairs = pairwise(words)
    return {
        _option_name(flag): value
        for flag, value in pairs
        if flag.lstrip("-")[:1].isalpha() and flag[0] == "-"
    }


def _plain_arguments(log: IraceLog, configuration: int) -> dict[str, str]:
    given = log.configurations[configuration].items()
    switches = " ".join(log.switches[name] + value for name, value in given if value is not None)
    return _switches(f"{_text(log, 'targetCmdline')} {switches}")


def _our_options(log: IraceLog) -> dict[str, Any] | None:
    """Those that our batch runner or plain runner was given; None for anyone else's runner."""
    if log.uses_batch_runner and log.runner_data:
        return read_runner_data(log.runner_data)
    if not _uses_plain_runner(log) or not log.elites:
        return None
    given = _plain_arguments(log, log.elites[0])
    options = read_runner_data({name: [given[name]] for name in _PROBLEM_OPTIONS if name in given})
    return options | {"folder": _text(log, "execDir")}  # where the runner found the user's module


def names_code(log: IraceLog) -> bool:
    """Whether running its algorithm would run anything but our own engines on BBOB."""
    options = _our_options(log)
    return options is None or names_own_code(options)


def may_run(log: IraceLog, options: Mapping[str, Any], verify: bool) -> bool:
    """The user's code runs only if they ask for that, or name it themselves in `options`."""
    return verify or bool(options.keys() & _SUBJECTS) or not names_code(log)


class LoggedTuning:
    def __init__(self, log: IraceLog, options: Mapping[str, Any]) -> None:
        """`options` are the user's, for what the log does not say."""
        self.log, ours = log, _our_options(log)
        self._is_program = ours is None and not options
        self._is_as_logged = log.uses_batch_runner and not options
        if ours and options.keys() & _SUBJECTS and ours.get("algorithm") not in BUILT_IN:
            ours = {name: value for name, value in ours.items() if name not in _SUBJECTS}
        self.algorithm: BaseAlgorithm
        if self._is_program:
            self.algorithm = Program(_text(log, "scenarioFile"), _text(log, "execDir"))
            self._places = {name: place for place, name in enumerate(self.algorithm.labels)}
            if not set(log.instances) <= set(self._places):
                raise UserError(f"the scenario no longer has the instances of {log.path}")
        else:
            self.algorithm, self._places = algorithm_for(log.instances, {**(ours or {}), **options})
        self._translator = Translator(self.algorithm)

    def candidate(self, configuration: int) -> BaseCandidate:
        values = {n: v for n, v in self.log.configurations[configuration].items() if v is not None}
        if not self._is_program and not self.log.uses_batch_runner:
            arguments = _plain_arguments(self.log, configuration)
            values = {name: v for name, v in arguments.items() if name not in _PROBLEM_OPTIONS}
        return self._translator.candidate(tuple(values), tuple(values.values()))

    @cached_property
    def _history(self) -> tuple[list[BaseCandidate], np.ndarray]:
        table, algorithm, scale = self.log.experiments, self.algorithm, time_scale(self.algorithm)
        ids, places = np.unique(table["configuration"], return_inverse=True)
        instances = np.array([self._places[name] for name in self.log.instances])[table["instance"]]
        bounds, costs, times = (table[name].to_numpy(float) for name in ("bound", "cost", "time"))
        times = np.where(np.isnan(times), np.nan, times)  # NumPy warns of arithmetic on R's NA
        runs = new_runs(places, instances, table["seed"], self._translator.caps(bounds))
        runs["status"] = np.where(costs >= FAILED_COST, FAILED, FINISHED)
        runs["cost"], runs["effort"] = np.where(finished(runs), costs, np.inf), times / scale
        if not algorithm.measure.of_effort:
            runs["cost"] = algorithm.measure.from_penalized(runs["cost"])
        else:
            runs["cost"] /= scale
            runs["status"][finished(runs) & (runs["cost"] >= runs["cap"])] = CUT_OFF
        if np.isnan(times).any():  # without a bound, a runner prints no time
            known = (
                np.minimum(runs["cost"], runs["cap"])
                if algorithm.measure.of_effort
                else runs["cap"]
            )
            runs["effort"] = np.where(
                np.isnan(times), np.nan_to_num(known, posinf=0), runs["effort"]
            )
        return list(map(self.candidate, ids.tolist())), runs

    def history(self) -> tuple[list[BaseCandidate], np.ndarray]:
        """All runs of the tuning, also those from before a recovery."""
        return self._history

    def check(self, workers: Workers) -> Finding:
        """Refuse if some of the logged runs, made again, cost something else, noise apart."""
        if self._is_as_logged and self.algorithm.signature is None:
            return Finding.SAME  # the log states all that there is to know
        candidates, runs = self._history
        table = self.log.experiments
        order = np.argsort(~finished(runs), kind="stable")  # a capped run shows little
        of_winner = table["configuration"].to_numpy()[order] == self.log.elites[0]
        chosen = np.r_[order[of_winner][:_REPEATED_RUNS], order[~of_winner][:_REPEATED_RUNS]]
        bounds = table["bound"].to_numpy(float)[chosen]

        def costs(again: np.ndarray) -> np.ndarray:
            return self._translator.costs_and_times(again, bounds)[:, :1]

        logged = table["cost"].to_numpy(float)[chosen, None]
        finding = repeat(self.algorithm, workers, candidates, runs[chosen], logged, costs)
        if finding is Finding.CHANGED:
            raise UserError(
                f"{self.algorithm.name} does not give the costs in {self.log.path}: it has changed "
                "since, or ran with other options; restore it, or give those, such as --dimension"
            )
        return finding
