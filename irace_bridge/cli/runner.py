"""`irace-bridge-runner`: one run a call, in irace's target-runner protocol."""

from typing import Annotated

import typer
lazy import numpy as np

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.cli.exits import new_app, run_app
from irace_bridge.cli.options import (
    ALGORITHM,
    CANDIDATE,
    ENGINE,
    PROBLEM,
    Options,
    take_function,
    with_options,
)
from irace_bridge.cli.output import show, silence
from irace_bridge.errors import UserError
lazy from irace_bridge.core.budget import Budget
lazy from irace_bridge.core.runs import new_runs
lazy from irace_bridge.execution.evaluator import Evaluator
lazy from irace_bridge.execution.workers import Workers
lazy from irace_bridge.stock.instances import algorithm_for
lazy from irace_bridge.tuners.irace.batches import Translator

app = new_app("")


@app.command()
@with_options(
    {name: hint for name, hint in PROBLEM.items() if name != "instances"}
    | {"measure": ALGORITHM["measure"]}
    | ENGINE
    | CANDIDATE
)
def runner(
    options: Options,
    conf: Annotated[str, typer.Argument(help="irace's ID of the candidate; not used.")],
    inst: Annotated[str, typer.Argument(help="irace's ID of the instance; not used.")],
    seed: Annotated[int, typer.Argument(min=0, max=2**32 - 1)],
    instance: Annotated[str, typer.Argument(help="f12i3, or with -f 12 just 3.")],
    bound: Annotated[float | None, typer.Argument(help="A cap, in evaluations.")] = None,
) -> None:
    """Print a run's penalized hitting time and, given a BOUND, the evaluations it took."""
    if bound is not None and not bound >= 1:
        raise UserError(f"BOUND counts evaluations and must be at least 1, not {bound}")
    candidate = Candidate(**{name: options.pop(name) for name in CANDIDATE if name in options})
    if options.keys() & {"function", "problem"}:
        options["function"] = take_function(options)
    # irace reads standard error as part of the answer, so not even "Compiling" may go there.
    with silence():
        algorithm, places = algorithm_for([instance], options)
        translator, bounds = Translator(algorithm), np.array([bound], float)
        runs = new_runs(0, places[instance], seed, translator.caps(bounds))
        Evaluator(algorithm, Workers(jobs=1), Budget(1)).run([candidate], runs)
    [answer] = translator.costs_and_times(runs, bounds)
    show(*(f"{value:.15g}" for value in (answer[:1] if bound is None else answer)))


def main() -> None:
    run_app(app)
