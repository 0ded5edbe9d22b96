"""Check a user's options and make a `Problem` of them."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any, cast

import numpy as np

from irace_bridge.errors import UserError, one_of, whole_number
from irace_bridge.problems import libraries
from irace_bridge.problems.base import (
    MAX_DIMENSION,
    MAX_INSTANCES,
    MAX_RUN_BUDGET,
    MEASURES,
    PROTOCOLS,
    Instance,
    Problem,
)
from irace_bridge.problems.curves import CURVE_MEASURES, FINAL_TARGET
from irace_bridge.problems.thesis import default_target
lazy from irace_bridge.problems import own
lazy from irace_bridge.problems.bbob import BbobInstance
lazy from irace_bridge.problems.ma_bbob import MaBbobInstance

Numbers = int | str | Iterable[int]
Function = Numbers | Callable[..., Any] | Sequence[Callable[..., Any]]

FUNCTION_COUNT = 24
MA_BBOB = "ma-bbob"
_MA_BBOB_INSTANCES = "1-50"
MAX_INSTANCE_NUMBER = 100_000  # COCO's seed, 10,000 x the instance, must fit its generator


def number_list(name: str, numbers: Numbers, highest: int) -> list[int]:
    """Read 12, [1, 2] or "1,8,10-12", each from 1 to `highest`, in the order given."""
    given: list[object] = []
    if isinstance(numbers, str):
        text = re.sub(r"\s*-\s*", "-", numbers.lower())
        for part in re.findall(r"[^,\s]+", text):
            match = re.fullmatch(r"f?(\d+)(?:-f?(\d+))?", part)
            if not match or int(match[1]) > int(match[2] or match[1]):
                raise UserError(f"cannot read {name} {part!r}; write 1,8,12 or 1-5")
            ends = (match[1], match[2] or match[1])
            first, last = (whole_number(name, int(end), 1, highest) for end in ends)
            given.extend(range(first, last + 1))
    elif isinstance(numbers, Iterable):
        given.extend(islice(numbers, MAX_INSTANCES + 1))
    else:
        given.append(numbers)
    if not 1 <= len(given) <= MAX_INSTANCES:
        raise UserError(f"give from 1 to {MAX_INSTANCES:,} {name} numbers")
    return list(dict.fromkeys(whole_number(name, number, 1, highest) for number in given))


def is_own(function: object) -> bool:
    if isinstance(function, str):
        return ":" in function
    if libraries.is_suite(function):
        return True
    return callable(function) or (isinstance(function, Sequence) and any(map(callable, function)))


def check_target(target: float | None, knows_optimum: bool = False) -> None:
    if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
        raise UserError(f"the target must be a finite number, such as 1e-8, not {target!r}")
    if knows_optimum and target is not None and target < 0:
        raise UserError("with a known optimum the target is a distance to it, so not negative")


def make_problem(
    function: Function,
    dimension: int | None = None,
    instances: Numbers | None = None,
    target: float | None = None,
    run_budget: int | str | None = None,
    protocol: str | int = "standard",
    bounds: object = None,
    optimum: float | Sequence[float] | None = None,
    measure: str | None = None,
) -> Problem:
    """BBOB functions by number, or the user's own objectives, given or named as `module:name`."""
    protocol = one_of("protocol", str(protocol), PROTOCOLS)
    check_target(target)
    if measure is not None and one_of("measure", measure, MEASURES) != "ert" and target is not None:
        raise UserError(f"a target is for the measure ert; leave it out for {measure}")
    options = _Options(dimension, instances, target, run_budget, protocol, measure)
    if is_own(function):
        return _own_problem(function, options, bounds, optimum)
    if bounds is not None or optimum is not None:
        raise UserError("bounds and optimum are for your own problem; BBOB's are known")
    if _is_ma_bbob(function):
        return _ma_bbob_problem(options)
    return _bbob_problem(cast(Numbers, function), options)


def _is_ma_bbob(function: object) -> bool:
    return isinstance(function, str) and function.strip().lower() in (MA_BBOB, "mabbob")


def run_budget_of(given: int | str | None, dimension: int) -> int:
    """A number, or so many for each dimension, as in "1000d"."""
    if given is None:
        return 5_000 * dimension
    if isinstance(given, str) and (match := re.fullmatch(r"([\d,]+)\s*[x*]?\s*d", given.lower())):
        given = int(match[1].replace(",", "") or 0) * dimension
    return whole_number("the run budget", given, 1, MAX_RUN_BUDGET)


@dataclass(frozen=True)
class _Options:
    dimension: int | None
    instances: Numbers | None
    target: float | None
    run_budget: int | str | None
    protocol: str
    measure: str | None

    def measure_for(self, knows_optimum: bool) -> str:
        usual = "ert" if knows_optimum or self.target is not None else "best-value"
        if self.measure in CURVE_MEASURES and not knows_optimum:
            raise UserError(f"{self.measure} rests on distances to the optimum; give `optimum`")
        if self.measure == "ert" and usual != "ert":
            raise UserError("ERT needs a target or an optimum; give one")
        return self.measure or usual

    def target_or(self, usual: float) -> float:
        """Where the optimum is known."""
        if self.measure not in (None, "ert"):
            return FINAL_TARGET
        return usual if self.target is None else self.target

    def settings(self, function: object, numbers: list[int], knows_optimum: bool) -> dict[str, Any]:
        dimension = 5 if self.dimension is None else self.dimension
        dimension = whole_number("dimension", dimension, 2, MAX_DIMENSION)
        measure = self.measure_for(knows_optimum)
        is_implied = measure == replace(self, measure=None).measure_for(knows_optimum)
        check_target(self.target, knows_optimum)
        return {
            "function": function,
            "dimension": dimension,
            "instances": numbers,
            "target": None if self.target is None else float(self.target),
            "run_budget": run_budget_of(self.run_budget, dimension),
            "protocol": self.protocol,
        } | ({} if is_implied else {"measure": measure})

    def in_dimension(self, dimension: int) -> _Options:
        if self.dimension not in (None, dimension):
            raise UserError(f"the problem has {dimension} coordinates, not {self.dimension}")
        return replace(self, dimension=dimension)


def _problem(
    name: str, instances: Iterable[Instance], settings: dict[str, Any], **rest: Any
) -> Problem:
    shared = {key: settings[key] for key in ("dimension", "run_budget", "protocol")}
    return Problem(name, tuple(instances), settings=settings, **shared, **rest)


def _name(functions: list[int]) -> str:
    is_range = len(functions) > 3 and functions == list(range(functions[0], functions[-1] + 1))
    return f"F{functions[0]}-{functions[-1]}" if is_range else ",".join(f"F{f}" for f in functions)


def _bbob_problem(function: Numbers, options: _Options) -> Problem:
    functions = number_list("function", function, FUNCTION_COUNT)
    given = "1-5" if options.instances is None else options.instances
    numbers = number_list("instance", given, MAX_INSTANCE_NUMBER)
    if len(functions) * len(numbers) > MAX_INSTANCES:
        raise UserError(f"functions x instances must be at most {MAX_INSTANCES:,}; give fewer")
    settings = options.settings(functions, numbers, knows_optimum=True)
    name, measure = _name(functions), options.measure_for(knows_optimum=True)
    targets = {f: options.target_or(default_target(f, options.protocol)) for f in functions}
    instances = [
        BbobInstance(f, settings["dimension"], i, targets[f]) for i in numbers for f in functions
    ]
    return _problem(name, instances, settings, measure=measure)


def _ma_bbob_problem(options: _Options) -> Problem:
    given = _MA_BBOB_INSTANCES if options.instances is None else options.instances
    numbers = number_list("instance", given, MAX_INSTANCE_NUMBER)
    settings, target = options.settings(MA_BBOB, numbers, True), options.target_or(FINAL_TARGET)
    instances = [MaBbobInstance(settings["dimension"], number, target) for number in numbers]
    return _problem("MA-BBOB", instances, settings, measure=options.measure_for(True))


def with_instances(problem: Problem, numbers: list[int]) -> Problem:
    """Other instances of a suite's functions."""
    settings = {name: value for name, value in problem.settings.items() if name != "listed"}
    settings["instances"] = numbers
    return make_problem(**settings)


def _from_cocoex(triples: Sequence[tuple[int, int, int]], options: _Options) -> Problem:
    """Such problems are opened again by number, which lets them run compiled and on all cores."""
    functions, numbers, dimensions = (
        list(dict.fromkeys(each)) for each in zip(*triples, strict=True)
    )
    if len(dimensions) > 1 or len(set(triples)) != len(functions) * len(numbers):
        raise UserError(
            "cocoex problems need one dimension, and the same instances of each function"
        )
    return _bbob_problem(functions, replace(options.in_dimension(dimensions[0]), instances=numbers))


def optima_of(given: object, count: int) -> list[float]:
    try:
        return list(map(float, np.broadcast_to(np.asarray_chkfinite(given, float), count)))
    except TypeError, ValueError:
        raise UserError(
            f"the optimum is a finite number, or one for each of {count} instances"
        ) from None


def _own_problem(function: Any, options: _Options, bounds: Any, optimum: Any) -> Problem:
    objectives = own.objectives_of(own.load(function) if isinstance(function, str) else function)
    triples = [triple for each in objectives if (triple := libraries.bbob_numbers(each))]
    if len(triples) == len(objectives):
        for option, value in (
            ("bounds", bounds),
            ("optimum", optimum),
            ("instances", options.instances),
        ):
            if value is not None:
                raise UserError(f"cocoex's bbob problems bring their own {option}; leave that out")
        return _from_cocoex(triples, options)
    stated_bounds, stated_optima = zip(*map(own.stated_facts, objectives), strict=True)
    if len({len(each) for each in stated_bounds if each is not None}) > 1:
        raise UserError("the problems differ in dimension; give those of one dimension")
    if bounds is None:
        bounds = stated_bounds[0]
        if bounds is None or not all(np.array_equal(bounds, each) for each in stated_bounds):
            raise UserError("give the problem's bounds, as in bounds=(-5, 5) or --bounds -5:5")
    table = own.bounds_table(bounds)
    options = options.in_dimension(len(table)) if len(table) > 1 else options
    for stated in stated_bounds:
        if stated is not None:  # these libraries take a vector of another length without a word
            options = options.in_dimension(len(stated))
    if options.dimension is None:
        raise UserError("give the problem's dimension, or a pair of bounds for each coordinate")
    if optimum is None and None not in stated_optima:
        optimum = stated_optima
    optima = optima_of(0 if optimum is None else optimum, len(objectives))
    given = range(1, len(objectives) + 1) if options.instances is None else options.instances
    numbers = number_list("instance", given, len(objectives))
    name = function if isinstance(function, str) else own.name_of(objectives)
    settings = options.settings(name, numbers, knows_optimum=optimum is not None)
    settings["bounds"] = ",".join(f"{low!r}:{high!r}" for low, high in table.tolist())
    settings["optimum"] = None if optimum is None else optima
    target = -math.inf if options.target is None else options.target
    if optimum is not None:
        target = options.target_or(FINAL_TARGET)
    dimension = settings["dimension"]
    instances = [
        own.OwnInstance(objectives[i - 1], dimension, str(i), optima[i - 1], target)
        for i in numbers
    ]
    lower, upper = map(tuple, np.broadcast_to(table, (dimension, 2)).T.tolist())
    return _problem(
        name,
        instances,
        settings,
        bounds=(lower, upper),
        knows_optimum=optimum is not None,
        measure=options.measure_for(optimum is not None),
    )


def separate_functions(function: Function) -> list[Function]:
    """Each BBOB function, or else the one that is given."""
    if is_own(function) or _is_ma_bbob(function):
        return [function]
    return list(number_list("function", cast(Numbers, function), FUNCTION_COUNT))
