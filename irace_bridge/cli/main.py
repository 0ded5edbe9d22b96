"""`irace-bridge`. The library is imported on use, so that `--help` and `config` answer at once."""

import shlex
import sys
from typing import Annotated

import typer

import irace_bridge
from irace_bridge.cli import printing
from irace_bridge.cli.exits import new_app, run_app
from irace_bridge.cli.options import (
    BUDGET,
    CANDIDATE,
    ENGINE,
    OUT,
    PROBLEM,
    SEED,
    SESSION,
    SPACE,
    Json,
    Options,
    option,
    take_function,
    with_options,
)
from irace_bridge.errors import RunError
from irace_bridge.space.configurations import config_id
from irace_bridge.tuners import TUNERS

app = new_app("Tune modea's modular CMA-ES with official irace and others, at compiled speed.")


@app.command(context_settings={"ignore_unknown_options": True})
def config(
    configuration: Annotated[list[str], typer.Argument(help="An ID, 11 digits, or module names.")],
    as_json: Json = False,
) -> None:
    """Show a configuration's ID, digits and modules."""
    printing.print_configuration(config_id(" ".join(configuration)), as_json)


@app.command()
@with_options(
    PROBLEM
    | {"runs": option(int, "Runs, spread over the instances. [default: 250]")}
    | SESSION
    | {"out": option(str, "Save the runs here, to resume or export them.", metavar="DIR")}
    | CANDIDATE
)
def run(options: Options, as_json: Json = False) -> None:
    """Score one candidate."""
    result = irace_bridge.run(take_function(options), **options)
    if as_json:
        printing.print_json(result.to_dict())
        return
    print(printing.problem_line(result.problem), result.candidate.in_words(), "", sep="\n")
    print("ERT (95% interval) ", printing.score_line(result))
    print(
        f"penalized AHT       {result.penalized_aht:,.0f}\nevaluations         {result.evaluations:,}"
    )


@app.command()
@with_options(PROBLEM | BUDGET | SPACE | ENGINE | SEED | OUT)
def scenario(options: Options, as_json: Json = False) -> None:
    """Write a scenario for the stock irace program."""
    path = irace_bridge.scenario(take_function(options), **options)
    if as_json:
        printing.print_json({"scenario": str(path)})
    else:
        print(f"Run it with: irace --scenario {shlex.quote(str(path))}")


@app.command()
@with_options(
    PROBLEM
    | {"tuner": option(str, "[default: irace]", metavar="|".join(TUNERS))}
    | BUDGET
    | SPACE
    | SESSION
    | OUT
)
def tune(options: Options, as_json: Json = False) -> None:
    """Find a good candidate and verify it on fresh seeds."""
    result = irace_bridge.tune(take_function(options), **options)
    if as_json:
        printing.print_json(result.to_dict())
    else:
        printing.print_tuning(result, options.get("engine", "compiled"), options.get("seed", 1))


@app.command()
@with_options(
    PROBLEM
    | {
        "tuners": option(str, f"Among {', '.join(TUNERS)}. [default: irace,mipego]", metavar="A,B"),
        "repeats": option(int, "Tunings of each function by each tuner. [default: 5]"),
    }
    | BUDGET
    | {
        "thesis_budgets": option(
            bool, "Give each tuner its own budget in the thesis.", "--thesis-budgets"
        )
    }
    | SPACE
    | SESSION
    | OUT
)
def compare(options: Options, as_json: Json = False) -> None:
    """Set tuners against each other at equal budgets."""
    comparison = irace_bridge.compare(take_function(options), **options)
    if as_json:
        printing.print_json(comparison.to_dict())
    else:
        printing.print_comparison(comparison)
    if comparison.summary["not_done"].any():
        raise RunError("some tunings failed; the same command tries them again")


def main() -> None:
    run_app(app, sys.argv[1:] or ["--help"])


if __name__ == "__main__":
    main()
