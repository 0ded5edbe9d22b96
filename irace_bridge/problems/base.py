"""A problem is a list of instances with one dimension, run budget and protocol."""

import math
import os
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

lazy import numpy as np

from irace_bridge.errors import RunError, UserError
lazy from irace_bridge.problems.optimum import OptimumCheck
lazy from irace_bridge.problems.probes import Probes

BOX = 5.0  # modea searches [-5, 5] in each coordinate
MAX_DIMENSION = 40  # where modea's Sobol sequence ends
MAX_RUN_BUDGET = 10_000_000
MAX_INSTANCES = 1_000
MEASURES = ("ert", "anytime", "aocc", "best-value")
PROTOCOLS = ("standard", "2019")

Objective = Callable[["np.ndarray"], float]


Bounds = tuple[tuple[float, ...], tuple[float, ...]]


def as_number(value: Any) -> float:
    """What an objective returned, which may be an array of one element."""
    try:
        return float(value.item() if getattr(value, "ndim", 0) else value)
    except TypeError, ValueError:
        raise UserError(
            f"the objective must return one number, not {reprlib.repr(value)}"
        ) from None


def exit_error(stop: SystemExit) -> RunError:
    """Left alone, an objective's `sys.exit()` would end the program as if its work were done."""
    code = "" if stop.code is None else repr(stop.code)
    error = RunError(f"the objective called sys.exit({code}); make it return a number, or NaN")
    error.__cause__ = stop
    return error


@dataclass
class NativeObjective:
    """A C function `void f(context, const double *x, double *y)`, for one thread."""

    address: int
    context: int = 0
    keep_alive: object = None


class Instance(ABC):
    """An objective. A run hits once `value - optimum <= target`; an unknown optimum counts as 0."""

    label: str
    optimum: float
    target: float  # minus infinity if there is none
    thread_safe = True
    kind = ""  # the function that it is an instance of, where several count equally

    def source_signature(self) -> str:
        """A hash of the user's code behind it, if there is any."""
        return ""

    @abstractmethod
    def python(self) -> Objective: ...

    @abstractmethod
    def native(self, fail: Callable[[BaseException], None]) -> NativeObjective:
        """The objective for compiled code, which cannot raise and so reports to `fail`."""


@dataclass(frozen=True)
class Problem:
    name: str
    instances: tuple[Instance, ...] = field(repr=False)
    dimension: int
    run_budget: int
    protocol: str
    settings: Mapping[str, Any] = field(repr=False)  # as JSON; `make_problem` takes them again
    bounds: Bounds | None = None  # lower and upper ends that the box is mapped onto
    knows_optimum: bool = True
    measure: str = "ert"
    # For one run of modea by `minimize`: its start in the box, whether it may leave the box, and
    # what is shown the points that it is about to evaluate.
    start: tuple[float, ...] | None = None
    has_walls: bool = True
    prepare: Callable[[np.ndarray], None] | None = None
    _checked_in: set[int] = field(default_factory=lambda: {os.getpid()}, repr=False, compare=False)

    @property
    def has_target(self) -> bool:
        """Without one, candidates are judged by the best value within the run budget."""
        return self.instances[0].target > -math.inf

    def check_optimum(self, instances: np.ndarray, precisions: np.ndarray) -> None:
        """Refuse an optimum that finished runs went below: it would make false hits of them.

        For each run, give its instance's place, and its best value less the optimum.
        """
        if self.bounds and self.knows_optimum:
            self._optimum_check.add(instances, precisions)

    def check_arrival(self) -> None:
        """In another process, refuse an objective that lacks some state of the caller's."""
        if self.bounds and os.getpid() not in self._checked_in:
            if not self.is_noisy and self._probes.have_moved():
                raise UserError(
                    f"{self.name} gives other values in another process, as when it reads a "
                    "setting made in an installed package; make that setting inside it"
                )
            self._checked_in.add(os.getpid())

    def require_optimum(self) -> None:
        if not self.knows_optimum:
            raise UserError("a split is a distance to the optimum, so switching needs `optimum`")

    @cached_property
    def is_noisy(self) -> bool:
        """Whether an objective gives different values at one point."""
        return self.bounds is not None and self._probes.find_noise()

    @cached_property
    def signature(self) -> str | None:
        """A hash of the objectives' source and, unless noisy, of some values. None for BBOB."""
        return self._probes.signature(with_values=not self.is_noisy) if self.bounds else None

    @cached_property
    def call_seconds(self) -> float | None:
        """What a call of a plain Python objective takes. None for one that is compiled."""
        is_compiled = all(instance.thread_safe for instance in self.instances)
        return None if is_compiled else self._probes.time_a_call()

    @cached_property
    def _probes(self) -> Probes:
        assert self.bounds
        return Probes(self.instances, self.bounds)

    @cached_property
    def _optimum_check(self) -> OptimumCheck:
        assert self.bounds
        return OptimumCheck(self.instances, self.bounds)

    @property
    def normal_start(self) -> bool:
        """modea 0.3.1, which the thesis ran, started at `randn * 10 - 5` by mistake."""
        return self.protocol == "2019"
