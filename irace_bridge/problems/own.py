"""A user's own objectives: how they are found, named, bounded and called."""

import math
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from textwrap import shorten
from types import MethodType
from typing import Any

import numpy as np

from irace_bridge.core.signatures import plain_text, source_signature
from irace_bridge.errors import UserError
from irace_bridge.problems import libraries
from irace_bridge.problems.base import (
    MAX_INSTANCES,
    Instance,
    NativeObjective,
    Objective,
    exit_error,
)
from irace_bridge.problems.callbacks import is_compiled, native_objective
from irace_bridge.problems.copies import LibraryObjective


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
        function: Objective = self.function

        def objective(x: np.ndarray) -> float:
            try:
                return function(x)
            except SystemExit as stop:
                raise exit_error(stop) from stop

        return objective

    def native(self, fail: Callable[[BaseException], None]) -> NativeObjective:
        return native_objective(self.function, self.dimension, fail)

    def source_signature(self) -> str:
        return source_signature(self.function)


def load(name: str) -> Any:
    """The object called `module:name`, looked for in the working folder first."""
    if libraries.is_address(name):
        return libraries.load(name)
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
    except SystemExit:
        raise UserError(
            f"importing {module} calls sys.exit(); put that under `if __name__ == '__main__':`"
        ) from None
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except AttributeError:
        raise UserError(f"the module {loaded.__name__} has no {attribute}") from None


def objectives_of(given: Any) -> list[Any]:
    if libraries.is_suite(given):
        given = libraries.problems_in(given)
    objectives = [given] if callable(given) or not isinstance(given, Iterable) else list(given)
    if not 1 <= len(objectives) <= MAX_INSTANCES or not all(map(callable, objectives)):
        raise UserError(f"a problem is a function of a vector, or 1 to {MAX_INSTANCES:,} of them")
    return list(map(libraries.adopted, objectives))


def name_of(objectives: Sequence[Any]) -> str:
    """A name by which `load` finds the objectives again, unless it holds <> or ends in []."""
    if all(isinstance(each, LibraryObjective) for each in objectives):
        return libraries.name_of(objectives)
    module, name = _module_and_name(objectives[0])
    name = f"{module}:{name}" + ("[]" if len(objectives) > 1 else "")
    return re.sub(r"^\W+", "", name)  # a spreadsheet would take a leading sign for a formula


def _module_and_name(function: Any) -> tuple[str, str]:
    if isinstance(function, LibraryObjective):
        return function.library, f"<{function.title}>"
    if isinstance(function, partial):
        module, name = _module_and_name(function.func)
        arguments = [*map(_argument_text, function.args)]
        arguments += [f"{key}={_argument_text(each)}" for key, each in function.keywords.items()]
        return module, f"<{name} with {shorten(', '.join(arguments), 60, placeholder=' ...')}>"
    if isinstance(function, MethodType) and not isinstance(function.__self__, type):
        module, name = _module_and_name(function.__self__)
        return module, f"{name}.{function.__name__}"
    if hasattr(function, "__qualname__"):
        return getattr(function, "__module__", None) or "builtins", function.__qualname__
    return type(function).__module__, f"<{type(function).__qualname__} object>"


def _argument_text(value: object) -> str:
    return plain_text(value) or getattr(value, "__name__", type(value).__name__)


def stated_facts(objective: Any) -> tuple[np.ndarray | None, float | None]:
    """The bounds and the optimum that an `ioh` or `cocoex` problem states of itself."""
    if isinstance(objective, LibraryObjective):
        return objective.bounds, objective.optimum
    return None, None


def bounds_table(bounds: Any, *, any_ends: bool = False) -> np.ndarray:
    """A (low, high) row for all coordinates or for each, from pairs, `Bounds` or "0:1,2:3".

    With `any_ends`, they may be equal, or open: infinite or None.
    """
    if isinstance(bounds, str):
        bounds = [pair.split(":") for pair in bounds.split(",")]
    elif hasattr(bounds, "lb"):
        bounds = np.c_[bounds.lb, bounds.ub]
    try:
        table = np.array(bounds, float, ndmin=2)
    except TypeError, ValueError:
        table = np.empty(0)
    if any_ends:
        if table.shape[1:] != (2,) or not len(table):
            raise UserError("bounds are (low, high) pairs, as in [(0, 1), (2, None)], or `Bounds`")
        is_open = [[end is None for end in pair] for pair in np.array(bounds, object, ndmin=2)]
        table = np.where(is_open, [-np.inf, np.inf], table)
        is_right = (table[:, 0] <= table[:, 1]) & (table[:, 0] < np.inf) & (table[:, 1] > -np.inf)
        for place in np.flatnonzero(~is_right)[:1]:
            raise UserError(f"bounds need low at or below high, not {tuple(table[place].tolist())}")
        return table
    if (
        table.shape[1:] != (2,)
        or not np.isfinite(table).all()
        or np.any(table[:, 0] >= table[:, 1])
    ):
        raise UserError(
            "bounds are finite pairs with low below high, one for all coordinates or one for each: "
            "(-5, 5) or [(0, 1), (2, 3)]; as an option, -5:5 or 0:1,2:3"
        )
    if any(math.isinf(high - low) for low, high in table.tolist()):
        raise UserError("the bounds are so far apart that their width overflows; narrow them")
    return table
