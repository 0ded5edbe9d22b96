"""A problem is a list of instances with one dimension, run budget and protocol."""

import hashlib
import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from irace_bridge.errors import UserError

if TYPE_CHECKING:
    import numpy as np

BOX = 5.0  # modea searches [-5, 5] in each coordinate
MAX_DIMENSION = 40  # where modea's Sobol sequence ends
MAX_RUN_BUDGET = 10_000_000
MAX_INSTANCES = 1_000
PROTOCOLS = ("standard", "2019")
MISS_PENALTY = 4  # run budgets

Objective = Callable[["np.ndarray"], float]


Bounds = tuple[tuple[float, ...], tuple[float, ...]]


def as_number(value: Any) -> float:
    """What an objective returned, which may be an array of one element."""
    try:
        return float(value.item() if getattr(value, "ndim", 0) else value)
    except (TypeError, ValueError):
        raise UserError(
            f"the objective must return one number, not {reprlib.repr(value)}"
        ) from None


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

    def fingerprint(self, bounds: "Bounds | None") -> object:
        """What tells this objective from another of the same name."""
        return None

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

    @property
    def has_target(self) -> bool:
        """Without one, candidates are judged by the best value within the run budget."""
        return self.instances[0].target > -math.inf

    def check_optimum(self, runs: "np.ndarray") -> None:
        """A stated optimum that is far too high would make every run an instant hit."""
        if self.bounds and self.knows_optimum:
            run = runs[runs["precision"].argmin()]
            optimum = self.instances[run["instance"]].optimum
            if run["precision"] < -0.01 * max(1, abs(optimum)):
                raise UserError(
                    f"the objective returned {optimum + run['precision']:g}, below its optimum of "
                    f"{optimum:g}; correct that, or give only the value to reach, as the target"
                )

    def require_optimum(self) -> None:
        if not self.knows_optimum:
            raise UserError("a split is a distance to the optimum, so switching needs `optimum`")

    @cached_property
    def identity(self) -> Mapping[str, Any]:
        """What saved runs are filed under: runs of an objective since edited must not be reused."""
        prints = [instance.fingerprint(self.bounds) for instance in self.instances]
        if not any(prints):
            return self.settings
        return {**self.settings, "objective": hashlib.sha256(repr(prints).encode()).hexdigest()[:8]}

    @property
    def normal_start(self) -> bool:
        """modea 0.3.1, which the thesis ran, started at `randn * 10 - 5` by mistake."""
        return self.protocol == "2019"
