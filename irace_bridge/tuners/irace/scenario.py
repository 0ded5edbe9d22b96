"""Writes a folder that irace can run."""

import math
import sys
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.core.measures import MISS_PENALTY
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError
from irace_bridge.store.folder import make_folder
from irace_bridge.tuners.irace.parameters import parameter_file, starts_file
from irace_bridge.tuners.irace.racing import Racing, time_scale
from irace_bridge.tuners.irace.spelling import Spelling, r_value

RUNNER = "batch_runner.R"
_FEW_CANDIDATES = 10  # irace gives up if a race starts with no more than may survive it


def instance_file(algorithm: BaseAlgorithm) -> str:
    return "".join(f"{name}\n" for name in algorithm.instance_names())


def _racing_lines(algorithm: BaseAlgorithm, data: Mapping[str, Any]) -> list[str]:
    racing, measure, scale = Racing.of(algorithm), algorithm.measure, time_scale(algorithm)
    if measure.caps:
        unit = "milliseconds" if scale > 1 else algorithm.effort_unit
        bound = math.ceil(algorithm.run_limit * scale)
        most = ".bridge_run_budget(targetRunnerData)" if data.get("run_budget") == bound else bound
        lines = [
            f"# Elitist racing with a t-test and adaptive capping. Time is counted in {unit}.",
            "elitist = 1",
            'testType = "t-test"',
            f"mu = {racing.mu}",
            "capping = 1",
            f"boundMax = {most}",
            f"boundPar = {getattr(measure, 'penalty', MISS_PENALTY):g}",
        ]
    else:
        lines = [
            "# Elitist racing, in which no instance's offset or scale outweighs the others.",
            "elitist = 1",
            'testType = "F-test"' if measure.races_by_ranks else 'testType = "t-test"',
            f"mu = {racing.mu}",
            "capping = 0",
        ]
    if racing.block > 1:
        lines += ["", "# No candidate is judged before it has run on one instance of each kind."]
        lines += [f"blockSize = {racing.block}", f"firstTest = {racing.first_test}"]
    return lines


def scenario_file(
    algorithm: BaseAlgorithm,
    budget: Budget,
    seed: int,
    worker: Mapping[str, str],
    runner: str = RUNNER,
) -> str:
    data = {**algorithm.options(), **worker}
    entries = ",\n".join(
        f'  "{name}" = {r_value(value)}'
        for name, value in data.items()
        if value is not None and name != "instances"
    )
    racing = "\n".join(_racing_lines(algorithm, data))
    amount = budget.amount * (1 if budget.in_runs else time_scale(algorithm))
    return f"""\
# Written by irace-bridge. Run it with: irace --scenario FILE
source({r_value(runner)}, local = TRUE)
targetRunnerParallel = .bridge_run_batch
targetRunnerData = list(
{entries}
)
parameterFile = "parameters.txt"
trainInstancesDir = ""
trainInstancesFile = "instances.txt"

{"maxExperiments" if budget.in_runs else "maxTime"} = {amount}
seed = {seed}

{racing}
"""


def runner_source() -> str:
    return files(__package__).joinpath(RUNNER).read_text(encoding="utf-8")


def make_irace_folder(folder: Path) -> None:
    if "\\" in str(folder.absolute()):
        raise UserError(f"irace reads the backslash in {folder} as a slash; choose another --out")
    make_folder(folder)


def write_scenario(
    folder: Path,
    algorithm: BaseAlgorithm,
    space: Space,
    budget: Budget,
    seed: int,
    starts: Sequence[Mapping[str, Any]] = (),
    *,
    overwrite: bool = False,
) -> Path:
    """A folder that stock irace can run from anywhere. Returns the scenario file."""
    # The interpreter's path stays unresolved: its symlink is what selects a virtual environment.
    worker, spelling = {"python": sys.executable}, Spelling(algorithm.space)
    if algorithm.signature:
        worker["folder"] = str(Path.cwd())  # where the user's module is looked for
    texts = {
        "parameters.txt": parameter_file(space, spelling),
        "instances.txt": instance_file(algorithm),
        RUNNER: runner_source(),
        "scenario.txt": scenario_file(algorithm, budget, seed, worker),
    }
    if space.forbidden and len(set(space.sample(np.random.default_rng(0), 200))) < _FEW_CANDIDATES:
        texts["scenario.txt"] += "minNbSurvival = 1\n"
    if starts:
        texts["scenario.txt"] += 'configurationsFile = "starts.txt"\n'
        texts["starts.txt"] = starts_file(space, spelling, starts)
    make_irace_folder(folder)
    for name, text in texts.items():
        path = folder / name
        if not overwrite and path.exists() and path.read_bytes() != text.encode():
            raise UserError(f"{path} exists and differs; remove it, or choose another --out")
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "scenario.txt"
