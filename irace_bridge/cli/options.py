"""The options that commands share, and those derived from the declared parameters."""

import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

from irace_bridge.algorithms.modea.parameters import (
    HYPERPARAMETERS,
    MODULES,
    SPLIT,
    STATIC,
    Parameter,
    after_switch,
)
from irace_bridge.cli.output import reserve_standard_output
from irace_bridge.errors import UserError

Options = dict[str, Any]


def option(kind: Any, text: str, *flags: str, metavar: str | None = None) -> Any:
    """An option whose default is the library's, so that defaults are stated once."""
    return Annotated[
        kind | None, typer.Option(*flags, help=text, metavar=metavar, show_default=False)
    ]


def _count(text: str) -> int:
    """25000, 25,000, 25_000 or 2.5e4. Whether 25.000 is 25 depends on who wrote it."""
    plain = re.sub(r"[,_ ](?=\d{3}\b|\d{3}_)", "", text.strip())
    if (
        not re.fullmatch(r"-?\d+(\.0)?|-?\d+(\.\d+)?[eE]\+?\d{1,2}", plain)
        or not float(plain).is_integer()
    ):
        raise typer.BadParameter(f"{text!r} is not a whole number, such as 25000, 25,000 or 2.5e4")
    return int(float(plain))


def count_option(text: str, metavar: str = "N") -> Any:
    return Annotated[
        int | None, typer.Option(help=text, metavar=metavar, show_default=False, parser=_count)
    ]


def _parameter_option(parameter: Parameter) -> Any:
    if parameter.levels:
        return option(str, f"Module: {parameter.help}.", metavar="|".join(parameter.levels))
    low, high = parameter.limits
    return option(
        str, f"{parameter.help[0].upper()}{parameter.help[1:]}.", metavar=f"{low:g}..{high:g}"
    )


PROBLEM = {
    "function": option(
        list[str],
        "BBOB functions: 12, or 1,8,12, or 1-24. Or ma-bbob.",
        "--function",
        "-f",
        metavar="LIST",
    ),
    "problem": option(
        str, "Your own objective, or a list of them, instead of -f.", metavar="MODULE:NAME"
    ),
    "bounds": option(str, "Its bounds: -5:5, or one pair for each coordinate, as 0:1,2:3."),
    "optimum": option(float, "Its lowest value, if known."),
    "dimension": option(str, "From 2 to 40, or several, as 2,5,10. [default: 5]", metavar="LIST"),
    "instances": option(str, "BBOB's instances, or places in your list. [default: 1-5, or all]"),
    "target": option(float, "Distance to the optimum that ends a run. [default: the thesis's]"),
    "run_budget": option(
        str,
        "Evaluations a run may take, or with d so many for each dimension. [default: 5000d]",
        metavar="N|Nd",
    ),
    "protocol": option(
        str, "2019 repeats the thesis's runs. [default: standard]", metavar="standard|2019"
    ),
}
ENGINE = {
    "engine": option(
        str, "modea is the real package. [default: compiled]", metavar="compiled|modea"
    )
}
SEED = {"seed": count_option("Decides every random choice. [default: 1]")}
JOBS = {"jobs": count_option("Cores to use. [default: all]")}
CLUSTER = {"scheduler": option(str, "Spread the work over this Dask cluster.", metavar="ADDRESS")}
RESUME = {
    "resume": option(
        bool, "Reuse saved runs without a check, as noisy or timed ones need.", "--resume"
    )
}
WORK = ENGINE | SEED | JOBS | CLUSTER | RESUME
ALGORITHM = {
    "algorithm": option(
        str,
        "modea, the adaptive CMA-ES, or your own irace_bridge.Algorithm. [default: modea]",
        metavar="modea|adaptive|MODULE:NAME",
    ),
    "measure": option(
        str,
        "ert, anytime, aocc or best-value. For your own algorithm: cost or runtime.",
        metavar="NAME",
    ),
    "time_limit": option(
        float, "After this, a run of your own algorithm is ended.", metavar="SECONDS"
    ),
}
SCENARIO = {
    "scenario": option(str, "An irace scenario, whose program is the algorithm.", metavar="FILE")
}
HELD_OUT = {
    "test_instances": option(
        str,
        "Instances to hold out: 6-15, places in your list, MODULE:NAME, or none. "
        "[default: the next 10 of BBOB]",
        metavar="LIST",
    )
}
TIME = {
    "time": option(
        str, "Fit the tuning and its verification into this: 90s, 30m, 2h.", metavar="TIME"
    ),
    "dry_run": option(bool, "Only say what it would cost.", "--dry-run"),
}
VERIFICATION = {
    "verification": count_option(
        "Runs to spend on checking the result. "
        "[default: a fifth of the budget; for modea, 250 a candidate]",
        "RUNS",
    )
}
CANDIDATE = {
    "config": option(
        str,
        "An ID, 11 digits or module names; for any other algorithm, 'a=1, b=x'; or a folder.",
    ),
    **{parameter.name: _parameter_option(parameter) for parameter in HYPERPARAMETERS + MODULES},
    "split": _parameter_option(SPLIT),
    "then_config": option(
        str, "The configuration after the switch. --then-c1 and the like set its parameters."
    ),
    **{
        each.name: Annotated[str | None, typer.Option(hidden=True)] for each in after_switch(STATIC)
    },
}
SPACE = {
    "space": option(
        str,
        "What to tune: thesis, extended or switching; for adaptive, main or all. "
        "[default: the first]",
        metavar="NAME",
    ),
    "config": option(str, "Keep this configuration and tune only its hyperparameters."),
    "fix": option(list[str], "Set a parameter. May be repeated.", metavar="NAME=VALUE"),
    "drop": option(list[str], "Leave a parameter at its default.", metavar="NAME"),
    "narrow": option(
        list[str], "Give a range, or levels: c1=0:0.1, sampler=0,1.", metavar="NAME=RANGE"
    ),
}
START = {
    "start": option(
        str,
        "With --space switching, the static candidate to start from: '864, c1=0.1', or a folder.",
    )
}
BUDGET = {
    "budget": count_option(
        "Runs to spend on a tuning. [default: the thesis's, the scenario's, or 1000]",
        metavar="RUNS",
    ),
    "evaluations": count_option("Evaluations to spend, instead of --budget: 2e7.", metavar="N"),
}
OUT = {"out": option(str, "The results folder. [default: under results/]", metavar="DIR")}

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def _assignments(flag: str, texts: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in pairs:
            raise UserError(f"--{flag} takes NAME=VALUE, once for a name, not {text!r}")
        pairs[name] = value
    return pairs


def _for_library(given: Mapping[str, Any]) -> Options:
    options = {name: value for name, value in given.items() if value not in (None, [], ())}
    if "function" in options:
        options["function"] = ",".join(options["function"])
    if options.get("dimension", "").strip().isdecimal():
        options["dimension"] = int(options["dimension"])
    if not options.get("run_budget", "d").lower().endswith("d"):
        options["run_budget"] = _count(options["run_budget"])
    if "fix" in options:
        options["fix"] = _assignments("fix", options["fix"])
    if "narrow" in options:
        ranges = _assignments("narrow", options["narrow"])
        options["narrow"] = {
            name: text.replace(":", ",").split(",") for name, text in ranges.items()
        }
    if "drop" in options:
        options["drop"] = [name.strip() for names in options["drop"] for name in names.split(",")]
    return options


def with_options(shared: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these options to a command, which gets those given as its first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def wrapper(**given: Any) -> None:
            reserve_standard_output()
            try:
                command(_for_library({name: given.pop(name) for name in shared}), **given)
            except BrokenPipeError, EOFError:  # the user's code raised it; typer would hide it
                traceback.print_exc()
                sys.exit(1)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [
            each.replace(kind=keyword) for each in inspect.signature(command).parameters.values()
        ]
        added = [
            inspect.Parameter(name, keyword, default=None, annotation=hint)
            for name, hint in shared.items()
        ]
        parameters = [*added[:1], *own[1:], *added[1:]]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapper

    return decorate


def take_function(options: Options) -> Any:
    """What -f or --problem names, if anything."""
    function, own = options.pop("function", None), options.pop("problem", None)
    if function is not None and own is not None:
        raise UserError("give -f or --problem, not both")
    if own is not None and ":" not in own:
        raise UserError(f"--problem takes MODULE:NAME, as in {own.removesuffix('.py')}:objective")
    return own or function
