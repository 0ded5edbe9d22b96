from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from irace_bridge.api.options import (
    AlgorithmOptions,
    Subject,
    WorkOptions,
    algorithms_from,
    check_names,
    executor_from,
    seed_from,
)
from irace_bridge.api.winners import candidate_from
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.formats import score_text
from irace_bridge.core.tally import Score
from irace_bridge.errors import UserError, whole_number
from irace_bridge.execution.evaluator import CHUNK
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.saving import saving
from irace_bridge.execution.verification import MAX_RUNS, THESIS_RUNS, Verifier, whole_rounds
from irace_bridge.store.frames import runs_frame

_COSTLY_RUNS = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class RunResult(Score):
    candidate: Any
    algorithm: BaseAlgorithm = field(repr=False, compare=False)
    _seed: int = field(repr=False)
    _kept_runs: list[np.ndarray] = field(repr=False, compare=False)

    by_function: Mapping[str, Score]  # with several functions or dimensions

    def __repr__(self) -> str:
        return f"{self.candidate!r}\n{self.algorithm.measure.label}: {score_text(self)}"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """A row a run. Very many runs are not kept in memory, but repeated from their seeds."""
        algorithm, runs = self.algorithm, np.concatenate(self._kept_runs)
        if len(runs) < self.runs:
            with Executor.started() as executor:
                runs = Verifier(executor, algorithm, self._seed, self.runs).runs(self.candidate)
        return runs_frame(
            [self.candidate.to_dict()],
            runs,
            algorithm.labels,
            algorithm.effort_unit,
            algorithm.cost_name,
        )


def run(
    function: Subject = None,
    config: Any = None,
    *,
    runs: int | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> RunResult:
    """Score one candidate, on the seeds that verify a tuning.

    >>> run(12, config=864, c1=0.1, protocol="2019").ert < 4000
    True

    Parameters
    ----------
    function
        An `Algorithm`, BBOB's numbers, or your objectives.
    config
        A candidate, a tuning's result or its folder. By default, the algorithm's default.
    runs
        How many to make, taking the instances in turn.
    out
        A folder to save the runs in, so that a second call resumes.
    options
        Any parameter of the candidate, and those of `tune` that are not about its space.

    Returns
    -------
    RunResult
        With `cost`, `cost_interval`, `frame` and, where runs have a target, `ert` and `successes`.
    """
    if "test_instances" in options:
        raise UserError("run has no held-out instances; choose its own with `instances`")
    [algorithm] = algorithms_from(function, options)
    shared = [*AlgorithmOptions.__annotations__, *WorkOptions.__annotations__]
    check_names(options, [*shared, *algorithm.settable()])
    base = algorithm.default if config is None else candidate_from(algorithm, config)
    changes = {name: value for name, value in options.items() if name not in shared}
    candidate, seed = algorithm.altered(base, changes), seed_from(algorithm, options)
    algorithm.check_candidates([candidate])
    usual = whole_rounds(algorithm, THESIS_RUNS if algorithm.runs_are_cheap else _COSTLY_RUNS)
    count = whole_number("runs", usual if runs is None else runs, 1, MAX_RUNS)
    with ExitStack() as stack:
        executor = stack.enter_context(executor_from(options))
        if out is not None:
            settings = {
                "command": "run",
                "algorithm": algorithm.settings,
                "candidate": candidate.to_dict(),
                "runs": count,
                "seed": seed,
            }
            resume = options.get("resume", False)
            executor = stack.enter_context(
                saving(executor, [algorithm], settings, out, resume=resume)
            )
        tally, kept = algorithm.new_tally(), list[np.ndarray]()
        repeats = count > CHUNK and algorithm.runs_are_cheap and not algorithm.is_noisy
        for chunk in Verifier(executor, algorithm, seed, count).chunks(candidate):
            tally.add(chunk)
            if not (repeats and kept):
                kept.append(chunk)
    names = algorithm.group_names if algorithm.measure.groups else ()
    parts = {name: tally.part(group) for group, name in enumerate(names)}
    return RunResult(
        **vars(tally.score()),
        candidate=candidate,
        algorithm=algorithm,
        _seed=seed,
        _kept_runs=kept,
        by_function={name: part.score() for name, part in parts.items() if part.runs},
    )
