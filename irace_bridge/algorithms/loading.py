"""Makes an algorithm from what a user typed, or again from its saved settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.errors import UserError
lazy from irace_bridge.algorithms.adaptive.algorithm import Adaptive
lazy from irace_bridge.algorithms.function.algorithm import USED, Algorithm
lazy from irace_bridge.algorithms.minimizer import Minimizer
lazy from irace_bridge.algorithms.modea.algorithm import Modea
lazy from irace_bridge.algorithms.program.algorithm import Program
lazy from irace_bridge.problems.base import Problem
lazy from irace_bridge.problems.create import is_own
lazy from irace_bridge.problems.own import load
lazy from irace_bridge.problems.sets import split_problems

BUILT_IN = ("modea", "adaptive")  # each name is also the `kind` in its settings


def built_in(
    name: str,
    problems: Problem | Sequence[Problem],
    tested: Sequence[Problem] | None = None,
    engine: str | None = None,
) -> Minimizer:
    if name == "modea":
        return Modea(problems, engine or "compiled", tested)
    if engine is not None:
        raise UserError("engine is an option of modea; leave it out")
    return Adaptive(problems, tested)


def own_algorithm(given: Any, measure: str | None, time_limit: float | None) -> BaseAlgorithm:
    """`given` is an `Algorithm`, or its `module:name`."""
    if isinstance(given, str) and ":" not in given:
        raise UserError(f"unknown algorithm {given!r}; give modea, adaptive, or module:name")
    found = load(given) if isinstance(given, str) else given
    if not isinstance(found, Algorithm):
        raise UserError(
            f"{given if isinstance(given, str) else 'the algorithm'} is a {type(found).__name__}; "
            "make it irace_bridge.Algorithm(solve, space, instances)"
        )
    name = given.replace(".py:", ":") if isinstance(given, str) else None
    return found.as_asked(measure, time_limit, name)


def is_importable(name: str) -> bool:
    return ":" in name and not re.search(r"^__main__:|<|\[\]$", name)


def _importable(name: str, option: str = "function") -> str:
    if not is_importable(name):
        raise UserError(f"cannot import {name} again; from Python, pass it as `{option}`")
    return name


def _built_in(kind: str, settings: dict[str, Any], given: Any, tests: Any) -> BaseAlgorithm:
    engine, name = settings.pop("engine", None), settings.pop("function")
    if not is_own(name):
        problems, tested = split_problems(name, tests, settings)
        return built_in(kind, problems, tested, engine)
    if isinstance(tests, str) and is_own(tests):
        _importable(tests, "test_instances")
    problems, tested = split_problems(
        _importable(name) if given is None else given, tests, settings
    )
    named = [replace(p, name=name, settings={**p.settings, "function": name}) for p in problems]
    return built_in(kind, named, tested and [replace(e, name=name) for e in tested], engine)


def _function(settings: dict[str, Any], given: Any, tests: Any) -> BaseAlgorithm:
    name, asked = settings["algorithm"], (settings["measure"], settings["time_limit"])
    if given is None and not is_importable(name):
        given = next((each for each in reversed(USED) if each.settings["algorithm"] == name), None)
    algorithm = own_algorithm(_importable(name) if given is None else given, *asked)
    algorithm.name, algorithm.settings = name, {**algorithm.settings, "algorithm": name}
    return algorithm


def _program(settings: dict[str, Any], given: Any, tests: Any) -> BaseAlgorithm:
    return Program(settings["scenario"], settings["folder"])


_KINDS: dict[str, Callable[[dict[str, Any], Any, Any], BaseAlgorithm]] = {
    **{name: partial(_built_in, name) for name in BUILT_IN},
    "function": _function,
    "program": _program,
}


def restored(settings: Mapping[str, Any], given: Any = None, tests: Any = None) -> BaseAlgorithm:
    """`given` is the user's objective or algorithm, where it cannot be imported by name.

    `tests` are the instances that were chosen to be held out.
    """
    rest = dict(settings)
    return _KINDS[rest.pop("kind")](rest, given, tests)
