from pathlib import Path
from typing import Unpack

from irace_bridge.api.options import (
    TuningOptions,
    check_names,
    problem_from,
    session_from,
    space_from,
)
from irace_bridge.problems.create import Numbers
from irace_bridge.store.folder import default_folder
from irace_bridge.tuners.irace.scenario import write_scenario
from irace_bridge.tuning import Tuning, make_budget


def scenario(
    function: Numbers,
    *,
    budget: int | None = None,
    evaluations: int | None = None,
    out: str | Path | None = None,
    **options: Unpack[TuningOptions],
) -> Path:
    """Write a folder that stock irace can run, and return its scenario file."""
    check_names(options, TuningOptions.__annotations__)
    problem, space, session = (
        problem_from(function, options),
        space_from(options),
        session_from(options),
    )
    tuning = Tuning.checked("irace", problem, space, make_budget(budget, evaluations), session.seed)
    default = default_folder(
        f"scenario {problem.name}", {**tuning.settings(), "engine": session.engine}
    )
    folder = default if out is None else Path(out).expanduser()
    return write_scenario(folder, problem, space, tuning.budget, session.seed, session.engine)
