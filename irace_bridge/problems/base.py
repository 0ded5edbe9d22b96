"""A problem is a list of instances with one dimension, run budget and protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

BOX = 5.0  # modea searches [-5, 5] in each coordinate
MAX_DIMENSION = 40  # where modea's Sobol sequence ends
MAX_RUN_BUDGET = 10_000_000
MAX_INSTANCES = 1_000
PROTOCOLS = ("standard", "2019")
MISS_PENALTY = 4  # run budgets

Objective = Callable[["np.ndarray"], float]


@dataclass
class NativeObjective:
    """A C function `void f(context, const double *x, double *y)`, for one thread."""

    address: int
    context: int = 0
    keep_alive: object = None


class Instance(ABC):
    """An objective on the box. A run hits once `value - optimum <= target`."""

    label: str
    optimum: float
    target: float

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

    @property
    def normal_start(self) -> bool:
        """modea 0.3.1, which the thesis ran, started at `randn * 10 - 5` by mistake."""
        return self.protocol == "2019"
