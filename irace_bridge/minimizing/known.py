"""What a suite's or a library's problem states of itself, and whether a stated optimum holds."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from irace_bridge.errors import UserError
from irace_bridge.minimizing.course import Course
from irace_bridge.problems import libraries, own
from irace_bridge.problems.base import BOX, Objective
from irace_bridge.problems.create import is_own, optima_of
from irace_bridge.problems.curves import FINAL_TARGET
from irace_bridge.problems.optimum import FRUGAL_CALLS, OptimumCheck
from irace_bridge.problems.sets import make_problems


class Known(NamedTuple):
    objective: Callable[..., Any]
    bounds: Any
    dimension: int | None
    optimum: float | None
    target: float | None


def known_facts(
    function: Any,
    dimension: int | None,
    instances: Any,
    target: float | None,
    run_budget: int | str | None,
    protocol: str | int,
    bounds: Any,
    optimum: Any,
) -> Known:
    if isinstance(function, str) and is_own(function):
        function = own.load(function)
    is_plain = callable(function) and libraries.adopted(function) is function
    if is_plain and not libraries.bbob_numbers(function):
        if optimum is not None:
            [optimum], target = optima_of(optimum, 1), FINAL_TARGET if target is None else target
        return Known(function, bounds, dimension, optimum, target)
    options = {"instances": instances, "target": target, "run_budget": run_budget}
    problem, *others = make_problems(
        function, dimension=dimension, protocol=protocol, bounds=bounds, optimum=optimum, **options
    )
    if others:
        raise UserError("minimize takes one dimension")
    if len(problem.instances) > 1:
        raise UserError("minimize takes one objective; for BBOB, give one instance, as instances=1")
    [instance] = problem.instances
    return Known(
        instance.python(),
        np.transpose(problem.bounds) if problem.bounds else (-BOX, BOX),
        problem.dimension,
        instance.optimum if problem.knows_optimum else None,
        instance.target if problem.has_target else None,
    )


def check_optimum(objective: Objective, course: Course) -> None:
    """Refuse an optimum that the run went below, unless rounding or noise explains that."""
    variables = course.variables
    if course.optimum is None or not variables.count or course.evaluations_left < FRUGAL_CALLS:
        return
    reach = np.where(variables.is_boxed, np.inf, variables.scale)
    lower = np.maximum(variables.lower, variables.start - reach)
    upper = np.minimum(variables.upper, variables.start + reach)
    instance = own.OwnInstance(
        lambda point: objective(variables.for_user(point[None])[0]),
        variables.count,
        "1",
        course.optimum,
        course.target,
    )
    check = OptimumCheck([instance], (tuple(lower), tuple(upper)), frugal=True)
    check.add(np.array([0]), np.array([course.best_value - course.optimum]))
