"""`irace_bridge.Algorithm`."""

import copy
import inspect
import math
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from irace_bridge.algorithms.function.call import Call
from irace_bridge.algorithms.function.config_space import read_space
from irace_bridge.core.algorithm import BaseAlgorithm, Reply
from irace_bridge.core.measures import MeanCost, Runtime
from irace_bridge.core.runs import CUT_OFF, FAILED, FINISHED, Outcome
from irace_bridge.core.signatures import source_signature
from irace_bridge.errors import RunError, UserError, one_of

MAX_INSTANCES = 10_000
MAX_TIME_LIMIT = 1_000_000
_LEAST_CAP = 0.001  # seconds
_MEASURES = (MeanCost.name, Runtime.name)

# So that a report in the same process finds an algorithm that has no name to import it by.
USED: deque[Algorithm] = deque(maxlen=8)


class Algorithm(BaseAlgorithm):
    """Your own algorithm, for `tune`, `run`, `compare` and `scenario`.

    Parameters
    ----------
    solve
        `solve(config, instance, seed)` returns a cost to minimise. `config` is a dict of the
        parameters that are active. It runs in worker processes.
    space
        A `ConfigSpace.ConfigurationSpace`, or a dict: `(low, high)` for numbers, whole if both
        ends are, and a list for levels.
    instances
        What `solve` gets as `instance`. By default there is one, None.
    test_instances
        Instances that no tuner sees. The verdict rests on them.
    default
        The settings to beat. What it leaves out is ConfigSpace's default.
    measure
        "cost", the mean of what `solve` returns, or "runtime", the mean time that it takes.
    time_limit
        Seconds after which a run is ended. "runtime" needs it.

    >>> def solve(config, instance, seed):
    ...     return (config["rate"] - instance) ** 2
    >>> solver = Algorithm(solve, {"rate": (0.0, 1.0)}, [0.2, 0.3], default={"rate": 0.5})
    >>> solver.default
    {'rate': 0.5}
    """

    default_must_work = True

    def __init__(
        self,
        solve: Callable[..., Any],
        space: Any,
        instances: Iterable[Any] | None = None,
        test_instances: Iterable[Any] | None = None,
        default: Mapping[str, Any] | None = None,
        *,
        measure: str = "cost",
        time_limit: float | None = None,
    ) -> None:
        self.solve = _checked_solve(solve)
        self.space, self.default_values = read_space(space)
        self.instances = _listed("instances", [None] if instances is None else instances)
        self.test_instances = (
            [] if test_instances is None else _listed("test_instances", test_instances, 0)
        )
        self.labels = _labels(self.instances)
        self.default = self._checked_default({} if default is None else default)
        self.default_values = {**self.default_values, **self.default}
        self.imported_as: str | None = None
        self._is_held_out = False
        self._set_measure(measure, time_limit)

    def _checked_default(self, given: Mapping[str, Any]) -> Any:
        default = self.candidate(given)
        for name, value in default.items():
            each = self.space.by_name[name]
            if each.nearest(value) != value:
                low, high = each.values[0], each.values[-1]
                raise UserError(
                    f"the default {name}, {value}, is outside its range, {low} to {high}"
                )
        if not self.space.allows(default):
            raise UserError(f"the default, {default.in_words()}, is forbidden by the space")
        return default

    def _set_measure(self, measure: str, time_limit: float | None) -> None:
        if time_limit is not None and not (
            isinstance(time_limit, Real) and _LEAST_CAP <= time_limit <= MAX_TIME_LIMIT
        ):
            raise UserError(
                f"the time limit is in seconds, from {_LEAST_CAP} to {MAX_TIME_LIMIT:,}; "
                f"not {time_limit!r}"
            )
        self.time_limit = None if time_limit is None else float(time_limit)
        self.run_limit = self.time_limit or math.inf
        timed = one_of("measure", measure, _MEASURES) == Runtime.name
        self.measure = Runtime(self.run_limit) if timed else MeanCost()

    def _copy(self) -> Algorithm:
        other = copy.copy(self)
        for cached in "held_out", "settings", "signature", "name":
            vars(other).pop(cached, None)
        return other

    def as_asked(
        self, measure: str | None = None, time_limit: float | None = None, name: str | None = None
    ) -> Algorithm:
        """A copy for one command, which sees the function and the instances as they are now."""
        other = self._copy()
        other.imported_as = name or self.imported_as or self._global_name()
        other._set_measure(
            measure or self.measure.name, self.time_limit if time_limit is None else time_limit
        )
        if other.measure.of_effort and not other.time_limit:
            raise UserError("the measure runtime needs a time limit; give time_limit, in seconds")
        USED.append(other)
        return other

    def _global_name(self) -> str | None:
        module = getattr(getattr(self.solve, "func", self.solve), "__module__", "")
        names = vars(sys.modules[module]) if module in sys.modules and module != "__main__" else {}
        return next((f"{module}:{name}" for name, value in names.items() if value is self), None)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        function = getattr(self.solve, "func", self.solve)
        return self.imported_as or getattr(function, "__name__", type(function).__name__)

    @cached_property
    def settings(self) -> Mapping[str, Any]:  # type: ignore[override]
        return {
            "kind": "function",
            "algorithm": self.name,
            "measure": self.measure.name,
            "time_limit": self.time_limit,
            "instances": len(self.instances),
            "default": self.default.to_dict(),
        } | ({"held_out": True} if self._is_held_out else {})

    def options(self) -> dict[str, Any]:
        return {name: self.settings[name] for name in ("algorithm", "measure", "time_limit")}

    def instance_names(self) -> list[str]:
        return [str(place) for place in range(1, len(self.instances) + 1)]

    @cached_property
    def held_out(self) -> Algorithm | None:
        if not self.test_instances:
            return None
        other = self._copy()
        other.instances, other.test_instances, other._is_held_out = self.test_instances, [], True
        other.labels = _labels(other.instances, "test ")
        other.default_must_work = False  # or a finished tuning would end with no result
        return other

    @cached_property
    def signature(self) -> str:
        ranges = [(each.log, each.kind, each.condition) for each in self.space.parameters]
        rules = repr([ranges, self.space.forbidden, self.space.settings()])
        parts = (
            source_signature(self.solve, with_data=True),
            rules,
            list(map(_data_signature, self.instances)),
        )
        return str(joblib.hash(parts))[:12]

    @property
    def is_noisy(self) -> bool:
        return self.measure.of_effort

    @property
    def warms_up(self) -> bool:
        return self.measure.of_effort

    def job(self) -> Callable[..., Any]:
        return Call(self.solve, self.instances, timed=self.measure.of_effort)

    def fit(self, runs: np.ndarray) -> None:
        super().fit(runs)
        np.maximum(runs["cap"], _LEAST_CAP, out=runs["cap"])

    def seconds_allowed(self, cap: float) -> float:
        return cap

    def outcome(self, reply: Reply, cap: float) -> Outcome:
        timed, error = self.measure.of_effort, reply.error
        if timed and (reply.timed_out or reply.seconds >= cap):
            return Outcome(CUT_OFF, cap, cap)
        if reply.timed_out:
            error = RunError(f"{self.name} did not return within its time limit of {cap:g} s")
        elif not error and not (isinstance(reply.value, float) and math.isfinite(reply.value)):
            wanted = f"return a finite number; it gave {reply.value}"
            error = RunError(f"{self.name} did not {'solve the instance' if timed else wanted}")
        if error:
            return Outcome(FAILED, math.inf, min(reply.seconds, cap), error)
        return Outcome(FINISHED, reply.seconds if timed else reply.value, reply.seconds)


def _checked_solve(solve: Any) -> Callable[..., Any]:
    try:
        signature = inspect.signature(solve)
        signature.bind({}, None, 0, **dict.fromkeys({"time_limit"} & set(signature.parameters)))
    except TypeError, ValueError:
        raise UserError("solve must be a function that takes (config, instance, seed)") from None
    return solve  # type: ignore[no-any-return]


def _listed(name: str, given: Any, least: int = 1) -> list[Any]:
    if isinstance(given, str | bytes | Mapping | set) or not isinstance(given, Iterable):
        raise UserError(f"{name} must be a list, not a {type(given).__name__}")
    instances = list(islice(given, MAX_INSTANCES + 1))
    if not least <= len(instances) <= MAX_INSTANCES:
        raise UserError(f"{name} must hold from {least} to {MAX_INSTANCES:,} instances")
    return instances


def _labels(instances: list[Any], prefix: str = "") -> list[str]:
    """The instances themselves if they are names or numbers, and else their places from 1."""
    if all(isinstance(each, str | Path | Real) and len(str(each)) <= 200 for each in instances):
        return list(map(str, instances))
    return [f"{prefix}{place}" for place in range(1, len(instances) + 1)]


def _data_signature(instance: Any) -> object:
    """An instance that names a file changes when the file does."""
    if isinstance(instance, str | Path) and len(str(instance)) < 250 and Path(instance).is_file():
        status = Path(instance).stat()
        return str(instance), status.st_size, status.st_mtime_ns
    if callable(instance):
        return source_signature(instance)
    try:
        return joblib.hash(instance)
    except Exception:  # pickle has many ways to refuse; repeated runs are then the only evidence
        return type(instance).__name__
