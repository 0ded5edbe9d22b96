"""A user's own objectives: functions, numba functions, and `ioh` and `cocoex` problems."""

import inspect
import math
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np

from irace_bridge.errors import UserError
from irace_bridge.problems.base import (
    MAX_INSTANCES,
    Bounds,
    Instance,
    NativeObjective,
    Objective,
    as_number,
)
from irace_bridge.problems.callbacks import is_compiled, native_objective

DEFAULT_TARGET = 1e-8


@dataclass
class OwnInstance(Instance):
    function: Any
    dimension: int
    label: str
    optimum: float
    target: float

    def __post_init__(self) -> None:
        self.thread_safe = is_compiled(self.function)

    def python(self) -> Objective:
        return cast(Objective, self.function)

    def native(self, fail: Callable[[BaseException], None]) -> NativeObjective:
        return native_objective(self.function, self.dimension, fail)

    def fingerprint(self, bounds: Bounds | None) -> object:
        """Its code, and its values at three points, which also show a change in its data."""
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        constants = code and [each for each in code.co_consts if isinstance(each, Real)]
        points = np.random.default_rng(0).uniform(*bounds or (0, 1), size=(3, self.dimension))
        values = [
            f"{as_number(self.function(point.copy())):.12g}" for point in [*points, points[0]]
        ]
        return code and code.co_code, constants, values if values[0] == values[-1] else "noisy"


def load(name: str) -> Any:
    """The object called `module:name`, looked for in the working folder first."""
    module, _, attribute = name.partition(":")
    module = module.removesuffix(".py")
    if not re.fullmatch(r"[\w.]+:[\w.]+", f"{module}:{attribute}"):
        raise UserError(f"write a problem as module:name, in the module's folder, not as {name!r}")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        loaded = pkgutil.resolve_name(f"{module}:")
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # the module is there, and something that it imports is not
        raise UserError(f"no module {module} in {Path.cwd()} or on Python's path") from None
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except AttributeError:
        raise UserError(f"the module {loaded.__name__} has no {attribute}") from None


def objectives_of(given: Any) -> list[Any]:
    objectives = [given] if callable(given) or not isinstance(given, Iterable) else list(given)
    if not 1 <= len(objectives) <= MAX_INSTANCES or not all(map(callable, objectives)):
        raise UserError(f"a problem is a function of a vector, or 1 to {MAX_INSTANCES:,} of them")
    return objectives


def name_of(objectives: Sequence[Any]) -> str:
    """`module:name`, by which a single function can be found again, if it is in a module."""
    first = objectives[0] if hasattr(objectives[0], "__qualname__") else type(objectives[0])
    name = f"{first.__module__}:{first.__qualname__}" + ("[]" if len(objectives) > 1 else "")
    return re.sub(r"^\W+", "", name)  # a spreadsheet would take a leading sign for a formula


def own_facts(objective: Any) -> tuple[Any, float | None]:
    """The bounds and the optimum that an `ioh` or `cocoex` problem states of itself."""
    package = type(objective).__module__.partition(".")[0]
    if package == "ioh":
        if objective.meta_data.optimization_type.name != "MIN":
            raise UserError("only minimisation is supported; wrap the problem and negate it")
        optimum = objective.optimum.y
        return np.c_[objective.bounds.lb, objective.bounds.ub], optimum if math.isfinite(
            optimum
        ) else None
    if package == "cocoex" and hasattr(objective, "lower_bounds"):
        return np.c_[objective.lower_bounds, objective.upper_bounds], None
    return None, None


def bbob_numbers(objective: Any) -> tuple[int, int, int] | None:
    """The function, instance and dimension of a `cocoex` problem from the noiseless suite."""
    is_coco = type(objective).__module__.startswith("cocoex")
    match = is_coco and re.fullmatch(r"bbob_f(\d+)_i(\d+)_d(\d+)", objective.id)
    return (int(match[1]), int(match[2]), int(match[3])) if match else None


def bounds_table(bounds: Any) -> np.ndarray:
    """A (low, high) row for all coordinates or for each, from pairs, `Bounds` or "0:1,2:3"."""
    if isinstance(bounds, str):
        bounds = [pair.split(":") for pair in bounds.split(",")]
    elif hasattr(bounds, "lb"):
        bounds = np.c_[bounds.lb, bounds.ub]
    try:
        table = np.array(bounds, float, ndmin=2)
    except (TypeError, ValueError):
        table = np.empty(0)
    if (
        table.shape[1:] != (2,)
        or not np.isfinite(table).all()
        or np.any(table[:, 0] >= table[:, 1])
    ):
        raise UserError(
            "bounds are finite pairs with low below high, one for all coordinates or one for each: "
            "(-5, 5) or [(0, 1), (2, 3)]; as an option, -5:5 or 0:1,2:3"
        )
    return table
