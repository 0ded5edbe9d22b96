from pathlib import Path
from typing import Unpack

from irace_bridge.algorithms.loading import is_importable
from irace_bridge.api.options import (
    Subject,
    TuningOptions,
    algorithms_from,
    check_names,
    seed_from,
    space_from,
)
from irace_bridge.api.winners import candidate_from
from irace_bridge.core.budget import make_budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.errors import UserError
from irace_bridge.store.folder import default_folder, folder_path
from irace_bridge.tuners.irace.scenario import write_scenario
from irace_bridge.tuners.plan import Tuning


def scenario(
    function: Subject = None,
    *,
    budget: int | None = None,
    evaluations: int | None = None,
    start: BaseCandidate | int | str | None = None,
    out: str | Path | None = None,
    **options: Unpack[TuningOptions],
) -> Path:
    """Write a folder that stock irace can run, and return its scenario file.

    >>> scenario(12, budget=5_000, out="cigar").name
    'scenario.txt'

    Parameters
    ----------
    function, budget, evaluations, options
        As for `tune`.
    start
        In the switching space, where irace starts. By default that is the thesis's best
        configuration for the problem or, if the thesis has none, the default CMA-ES.
    out
        The folder to write.
    """
    check_names(options, TuningOptions.__annotations__)
    [algorithm] = algorithms_from(function, options)
    if algorithm.irace_scenario:
        raise UserError("that is a scenario already; give it to irace as it is")
    if algorithm.signature and not is_importable(algorithm.name):
        raise UserError(f"irace's worker must import {algorithm.name}; give it as 'module:name'")
    space, seed = space_from(algorithm, options), seed_from(algorithm, options)
    static = None if start is None else candidate_from(algorithm, start)
    if static is None and algorithm.first_stage(space):
        *_, static = algorithm.baselines().values()
    tuning = Tuning.checked(
        "irace", algorithm, space, make_budget(budget, evaluations), seed, static
    )
    default = default_folder(f"scenario {algorithm.name}", tuning.settings())
    folder = default if out is None else folder_path(out)
    return write_scenario(
        folder, algorithm, space, tuning.budget, seed, algorithm.starts(space, static)
    )
