"""Check a user's options and make a `Problem` of them."""

import math
import re
from collections.abc import Iterable
from itertools import islice
from numbers import Real

from irace_bridge.errors import UserError, one_of, whole_number
from irace_bridge.problems.base import (
    MAX_DIMENSION,
    MAX_INSTANCES,
    MAX_RUN_BUDGET,
    PROTOCOLS,
    Problem,
)
from irace_bridge.problems.thesis import default_target

Numbers = int | str | Iterable[int]

FUNCTION_COUNT = 24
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


def make_problem(
    function: Numbers,
    dimension: int = 5,
    instances: Numbers = "1-5",
    target: float | None = None,
    run_budget: int | None = None,
    protocol: str | int = "standard",
) -> Problem:
    from irace_bridge.problems.bbob import BbobInstance

    protocol = one_of("protocol", str(protocol), PROTOCOLS)
    dimension = whole_number("dimension", dimension, 2, MAX_DIMENSION)
    run_budget = 5_000 * dimension if run_budget is None else run_budget
    run_budget = whole_number("the run budget", run_budget, 1, MAX_RUN_BUDGET)
    if target is not None and not (isinstance(target, Real) and 0 <= target < math.inf):
        raise UserError(f"the target is a distance to the optimum, such as 1e-8, not {target!r}")
    functions = number_list("function", function, FUNCTION_COUNT)
    numbers = number_list("instance", instances, MAX_INSTANCE_NUMBER)
    if len(functions) * len(numbers) > MAX_INSTANCES:
        raise UserError(f"functions x instances must be at most {MAX_INSTANCES:,}; give fewer")
    return Problem(
        name=",".join(f"F{f}" for f in functions),
        instances=tuple(
            BbobInstance(f, dimension, i, default_target(f, protocol) if target is None else target)
            for i in numbers
            for f in functions
        ),
        dimension=dimension,
        run_budget=run_budget,
        protocol=protocol,
        settings={
            "function": functions,
            "dimension": dimension,
            "instances": numbers,
            "target": None if target is None else float(target),
            "run_budget": run_budget,
            "protocol": protocol,
        },
    )
