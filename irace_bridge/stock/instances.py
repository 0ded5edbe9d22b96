"""Makes the algorithm that a scenario's own list of instances describes."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from irace_bridge.algorithms.loading import BUILT_IN, built_in, own_algorithm
from irace_bridge.algorithms.minimizer import Minimizer
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.errors import UserError
from irace_bridge.problems.base import Problem
from irace_bridge.problems.create import MA_BBOB, is_own, make_problem


def names_own_code(options: Mapping[str, Any]) -> bool:
    return options.get("algorithm", "modea") not in BUILT_IN or is_own(options.get("function"))


def algorithm_for(
    names: Sequence[str], options: Mapping[str, Any]
) -> tuple[BaseAlgorithm, dict[str, int]]:
    """From a scenario's `targetRunnerData`, with the place of each of its instances."""
    rest = {name: value for name, value in options.items() if name not in ("python", "resume")}
    if (folder := rest.pop("folder", None)) and names_own_code(rest):
        sys.path.insert(0, folder)
    if rest.get("algorithm", "modea") in BUILT_IN:
        make = partial(built_in, rest.pop("algorithm", "modea"), engine=rest.pop("engine", None))
        if "time_limit" in rest:
            raise UserError("time_limit in targetRunnerData is for your own algorithm; remove it")
        return _minimizer_for(names, rest, make)
    algorithm = own_algorithm(rest["algorithm"], rest.get("measure"), rest.get("time_limit"))
    known = {name: place for place, name in enumerate(algorithm.instance_names())}
    try:
        return algorithm, {
            name: known[name.rpartition("/")[2].strip(" \t\ufeff")] for name in names
        }
    except KeyError as error:
        raise UserError(
            f"cannot read the instance {error}; write its place in the list, from 1 to {len(known)}"
        ) from None


def _minimizer_for(
    names: Sequence[str], options: Mapping[str, Any], make: Callable[..., Minimizer]
) -> tuple[Minimizer, dict[str, int]]:
    """With several dimensions, a name ends in its own, as f12i3d10 does."""
    stated = options.get("dimension")
    if not isinstance(stated, list):
        problem, places = problem_for(names, options)
        return make(problem), places
    dimensions = sorted(set(stated))
    parts = {name: re.fullmatch(r"(.*)d(\d+)\s*", name) for name in names}
    split = {name: (m[1], int(m[2])) for name, m in parts.items() if m and int(m[2]) in dimensions}
    for name in parts.keys() - split.keys():
        raise UserError(f"the instance {name!r} must end in one of the dimensions, as d{stated[0]}")
    bare = list(dict.fromkeys(name for name, _ in split.values()))
    made = [problem_for(bare, {**options, "dimension": each}) for each in dimensions]
    minimizer = make([problem for problem, _ in made])
    place_of = {where: place for place, where in enumerate(minimizer.located)}
    return minimizer, {
        name: place_of[dimensions.index(dimension), made[0][1][rest]]
        for name, (rest, dimension) in split.items()
    }


def problem_for(names: Sequence[str], options: Mapping[str, Any]) -> tuple[Problem, dict[str, int]]:
    """The problem, and each name's place in it. A name is an instance's number or, as f12i3, both.

    irace may put a folder before the name, and an editor a byte-order mark.
    """
    parts = {}
    for name in names:
        match = re.fullmatch(
            r"(?:.*/)?[\s\ufeff]*(?:f0*(\d+)_?i|ma)?0*(\d+)\s*", name, re.IGNORECASE
        )
        if not match:
            raise UserError(
                f"cannot read the instance {name!r}; write one on a line, as 3 or f12i3"
            )
        if match[1] is None and options.get("function") is None:
            raise UserError(f"the instance {name!r} names no function; write f12i3, or add -f 12")
        parts[name] = match.groups()
    if is_own(options.get("function")) or options.get("function") == MA_BBOB:
        numbers = [number for _, number in parts.values()]
        problem = make_problem(**{**options, "instances": ",".join(numbers)})
        return problem, dict(
            zip(parts, map(list(dict.fromkeys(numbers)).index, numbers), strict=True)
        )
    given = options.get("function")
    given = ",".join(map(str, given)) if isinstance(given, list | tuple | range) else str(given)
    functions = [function or given for function, _ in parts.values()]
    problem = make_problem(
        **{
            **options,
            "function": ",".join(dict.fromkeys(functions)),
            "instances": ",".join(dict.fromkeys(number for _, number in parts.values())),
        }
    )
    by_label, labels = {instance.label: instance for instance in problem.instances}, {}
    for function, (name, (_, number)) in zip(functions, parts.items(), strict=True):
        label = f"f{function.lower().lstrip('f0')}i{number}"
        if label not in by_label:
            raise UserError(f"with several functions, write the instance {name!r} as f12i{number}")
        labels[name] = label
    listed = [label for label in by_label if label in labels.values()]
    if len(listed) < len(by_label):  # not every function on every instance
        settings = {**problem.settings, "listed": listed}
        problem = replace(
            problem, instances=tuple(map(by_label.__getitem__, listed)), settings=settings
        )
    return problem, {name: listed.index(label) for name, label in labels.items()}
