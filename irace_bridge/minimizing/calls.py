"""Evaluates a batch of points: one by one, in worker processes, or in one call."""

import reprlib
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
lazy from joblib import cpu_count

from irace_bridge.errors import UserError, whole_number
from irace_bridge.execution.pool import MAX_JOBS, Pool, Task
from irace_bridge.minimizing.course import Course
from irace_bridge.problems.base import as_number, exit_error


def as_numbers(values: Any, count: int, who: str) -> list[float]:
    try:
        numbers = list(map(as_number, values))
    except TypeError:
        numbers = [as_number(values)]
    if len(numbers) != count:
        raise UserError(f"{who} a value for each of the {count} points, not {len(numbers)}")
    return numbers


def _with_arguments(function: Callable[..., Any], arguments: tuple[Any, ...], x: Any) -> Any:
    return function(x, *arguments)


class Calls:
    def __init__(
        self,
        function: Callable[..., Any],
        args: Any,
        workers: Any,
        vectorized: bool,
        course: Course,
    ) -> None:
        arguments = args if isinstance(args, tuple) else (args,)  # as SciPy takes them
        self._function = partial(_with_arguments, function, arguments) if arguments else function
        self._course, self._is_vectorized = course, vectorized
        self._pool: Pool | None = None
        self._fill = self._in_one_call if vectorized else self._one_by_one
        if workers == 1:
            return
        if vectorized:
            raise UserError("give workers or vectorized, not both")
        if callable(workers):
            self._map, self._fill = workers, self._by_map
            return
        jobs = cpu_count() if workers == -1 else whole_number("workers", workers, 1, MAX_JOBS)
        self._pool, self._fill = Pool(self._function, jobs, "the objective"), self._in_processes

    def evaluate(self, points: np.ndarray) -> list[float]:
        """As many as the budget allows. Whatever happens, the course gets the values made."""
        course, values = self._course, list[float]()
        points = points[: course.evaluations_left]
        try:
            self._fill(points.copy(), values)  # the objective may change what it is given
        except SystemExit as stop:
            raise exit_error(stop) from stop
        finally:
            course.record(points, values)
        return values

    def at_one_point(self, x: np.ndarray) -> float:
        """It is counted, but is no part of the search."""
        self._course.evaluations += 1
        if self._is_vectorized:
            return as_number(self._function(x[:, None].copy()))
        return as_number(self._function(x.copy()))

    def _one_by_one(self, points: np.ndarray, values: list[float]) -> None:
        function, hits = self._function, self._course.hits
        for point in points:
            values.append(value := as_number(function(point)))
            if hits(value):
                return

    def _in_one_call(self, points: np.ndarray, values: list[float]) -> None:
        # A function that takes rows would go unnoticed on a square batch.
        is_ambiguous = not self._course.evaluations and len(points) == points.shape[1] > 1
        for part in np.split(points, [1] * is_ambiguous):
            answer = self._function(part.T)
            if np.size(answer) != len(part):
                raise UserError(
                    f"with vectorized=True the objective gets a column for each point, as in "
                    f"SciPy, and returns a value for each; for shape {part.T.shape} it returned "
                    f"{reprlib.repr(answer)}. If it takes rows, pass it x.T"
                )
            values += map(as_number, np.ravel(answer))

    def _by_map(self, points: np.ndarray, values: list[float]) -> None:
        values += as_numbers(self._map(self._function, list(points)), len(points), "workers owes")

    def _in_processes(self, points: np.ndarray, values: list[float]) -> None:
        assert self._pool
        found: dict[int, float] = {}
        try:
            with closing(self._pool.run(Task((point,)) for point in points)) as replies:
                for place, reply in replies:
                    if reply.error:
                        raise reply.error
                    found[place] = as_number(reply.value)
        finally:
            values += (found.get(place, np.nan) for place in range(max(found, default=-1) + 1))

    def close(self) -> None:
        if self._pool:
            self._pool.close()
