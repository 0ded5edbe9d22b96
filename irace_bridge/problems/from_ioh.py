"""Reads problems of `ioh`."""

import hashlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import ioh
import numpy as np

from irace_bridge.errors import UserError
from irace_bridge.problems.copies import Address, Copy, LibraryObjective, Original

_SUITES = ("BBOB", "SBOX", "CEC2022", "ManyAffine")  # the others are integer or maximised


def open_problem(address: Address) -> Any:
    if address.suite not in _SUITES:
        raise UserError(f"unknown ioh suite {address.suite}; choose from {', '.join(_SUITES)}")
    if address.suite == "ManyAffine":
        return ioh.problem.ManyAffine(address.instance, address.dimension)
    suite = ioh.ProblemClass[address.suite]
    try:
        return ioh.get_problem(address.function, address.instance, address.dimension, suite)
    except ValueError as error:
        raise UserError(f"ioh has no problem {address}: {error}") from None


def adopted(problem: Any) -> LibraryObjective:
    """This never calls the problem, since a logger on it would record the call."""
    _require_supported(problem)
    meta = problem.meta_data
    optimum = problem.optimum.y if math.isfinite(problem.optimum.y) else None
    facts = np.c_[problem.bounds.lb, problem.bounds.ub], optimum
    address = _address_of(problem)
    if address and _is_like(open_problem(address), problem):
        copy = Copy(partial(open_problem, address), "ioh", str(address), *facts)
        copy.address = address
        return copy
    if type(problem) is ioh.problem.ManyAffine:
        parts = problem.optimum.x, problem.weights, problem.instances
        *mixture, scales = (np.asarray(each).tolist() for each in (*parts, problem.scale_factors))
        remake: Callable[[], Any] = partial(_many_affine, *mixture, meta.n_variables, scales)
        if _is_like(remake(), problem):
            digest = hashlib.sha256(repr([mixture, scales]).encode()).hexdigest()[:8]
            return Copy(remake, "ioh", f"ManyAffine {digest}", *facts)
    # ioh does not tell whether there is a logger, and one would record all our runs as one.
    problem.detach_logger()
    return Original(problem, "ioh", f"{meta.name}/i{meta.instance}/d{meta.n_variables}", *facts)


def _many_affine(*arguments: Any) -> Any:
    return ioh.problem.ManyAffine(*arguments)


def _require_supported(problem: Any) -> None:
    name = f"the ioh problem {problem.meta_data.name}"
    if isinstance(problem, ioh.problem.IntegerSingleObjective):
        raise UserError(f"{name} has integer variables; CMA-ES needs a real-valued problem")
    if problem.meta_data.optimization_type.name != "MIN":
        raise UserError(f"{name} is for maximisation; call its invert() to minimise the negative")
    enforces_bounds = problem.bounds.enforced.name != "NOT"
    if problem.constraints.n() > enforces_bounds:
        raise UserError(
            f"{name} has constraints, and only bounds are supported; "
            "give a function that adds your own penalty"
        )


def _address_of(problem: Any) -> Address | None:
    meta = problem.meta_data
    for suite in _SUITES:
        kind = getattr(ioh.problem, suite)
        if isinstance(problem, kind) and (
            suite == "ManyAffine" or meta.problem_id in kind.problems
        ):
            return Address("ioh", suite, meta.problem_id, meta.instance, meta.n_variables)
    return None


def _is_like(copy: Any, original: Any) -> bool:
    """A problem may have been renumbered, inverted or given other bounds since it was made."""

    def facts(problem: Any) -> list[Any]:
        optimum, bounds = problem.optimum, problem.bounds
        mixture = [getattr(problem, name, 0) for name in ("weights", "instances", "scale_factors")]
        return [optimum.x, optimum.y, bounds.lb, bounds.ub, problem.constraints.n(), *mixture]

    return type(copy) is type(original) and all(
        map(np.array_equal, facts(copy), facts(original), strict=True)
    )
