"""One optimisation of one objective, in the manner of SciPy."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from irace_bridge.algorithms.adaptive.candidate import AdaptiveCandidate
from irace_bridge.algorithms.adaptive.parameters import USUAL_BATCH
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.api.optimizer import course_of, optimizer_candidate
from irace_bridge.errors import UserError, one_of, whole_number
from irace_bridge.minimizing.calls import Calls
from irace_bridge.minimizing.course import Course, Stop
from irace_bridge.minimizing.known import check_optimum, known_facts
from irace_bridge.minimizing.variables import Variables, clipped
from irace_bridge.problems.counting import RunOver
lazy from irace_bridge.minimizing.adaptive import AdaptiveRun
lazy from irace_bridge.minimizing.modea import ModeaRun


def _listener(callback: Callable[..., Any], course: Course) -> Callable[[], None]:
    if not callable(callback):
        raise UserError(f"the callback must be a function, not {callback!r}")
    try:
        wants_result = list(inspect.signature(callback).parameters) == ["intermediate_result"]
    except ValueError:  # compiled code may not show its signature
        wants_result = False

    def listen() -> None:
        try:
            if wants_result:
                answer = callback(intermediate_result=course.result())
            else:
                answer = callback(course.recommended()[0])
        except StopIteration:
            answer = True
        if isinstance(answer, bool | np.bool_) and answer:
            course.halt(Stop.CALLBACK)

    return listen


def minimize(
    function: Any,
    candidate: Any = None,
    *,
    x0: Any = None,
    sigma0: Any = None,
    bounds: Any = None,
    args: Any = (),
    log_scale: Any = False,
    integrality: Any = False,
    target: float | None = None,
    optimum: float | Sequence[float] | None = None,
    run_budget: int | str | None = None,
    restarts: int | None = None,
    maxiter: int | None = None,
    callback: Callable[..., Any] | None = None,
    workers: int | Callable[..., Any] = 1,
    vectorized: bool = False,
    batch: int = USUAL_BATCH,
    seed: int | None = 1,
    dimension: int | None = None,
    instances: Any = None,
    protocol: str | int = "standard",
    engine: str | None = None,
) -> Any:
    """Minimise a function of 1 to 500 numbers, without derivatives.

    >>> found = minimize(lambda x: (x[0] - 1) ** 2 + (x[0] * x[1] - 2) ** 2, x0=[3, 3])
    >>> found.x.round(6), found.success
    (array([1., 2.]), True)

    Parameters
    ----------
    function, args
        `function(x, *args)` returns a number. NaN counts as worse than any. It may also be a
        number of BBOB, a problem of `ioh` or `cocoex`, or `"module:name"`.
    candidate
        By default the adaptive CMA-ES. Or a tuning's result or folder, or a candidate of modea.
    x0, sigma0
        The start, and about how far from it to look, for all variables or for each.
    bounds
        A (low, high) pair for each variable, with None for an open end, or SciPy's `Bounds`.
        One pair serves all, given `x0` or `dimension`. No point outside them is evaluated.
    log_scale, integrality
        True, or a truth value for each variable: it is searched by its logarithm, or is whole.
    target, optimum
        The value to reach. With `optimum`, the target is a distance above it, by default 1e-8.
    run_budget
        The most evaluations; by default 5,000 for each variable.
    restarts, maxiter
        The restarts to make, and the most batches. By default, restarts end once they stop
        finding anything better.
    callback
        Called after each batch of points, with the best `x` or, if its parameter is named
        `intermediate_result`, with the result so far. Return True to stop.
    workers, vectorized
        Processes that evaluate a batch (-1 for all cores), or a function like `map`. Or, as in
        SciPy, `function` takes a column for each point and returns a value for each.
    batch
        The fewest points in most batches. Raise it to keep more than two workers busy.
    seed
        Decides every random choice. None draws one, which the result gives.
    dimension, instances, protocol, engine
        As for `tune`.

    Returns
    -------
    scipy.optimize.OptimizeResult
        With `x`, `fun`, `success`, `status`, `message`, `nfev`, `nit`, `restarts`, `seed`, and
        `history`, a row of (evaluation, value) for each improvement. After Ctrl-C or an error in
        `function`, the exception has it as `.result`.
    """
    chosen = optimizer_candidate(0 if candidate is None and engine else candidate)
    known = known_facts(
        function, dimension, instances, target, run_budget, protocol, bounds, optimum
    )
    variables = Variables(x0, sigma0, known.bounds, log_scale, integrality, known.dimension)
    course = course_of(variables, known.target, known.optimum, run_budget, restarts, seed)
    if maxiter is not None:
        course.most_batches = whole_number("maxiter", maxiter, 1, 10**18)
    listen = None if callback is None else _listener(callback, course)
    if isinstance(chosen, AdaptiveCandidate):
        if engine is not None:
            raise UserError("engine is an option of modea; leave it out")
        run: Any = AdaptiveRun(chosen, course, batch)
    else:
        if batch != USUAL_BATCH:
            raise UserError("a batch of modea is a generation; set the candidate's `population`")
        run = ModeaRun(Candidate.parse(chosen), course, engine or "compiled", str(protocol))

    with closing(Calls(known.objective, args, workers, vectorized, course)) as calls:

        def evaluate(points: np.ndarray) -> list[float]:
            values = calls.evaluate(points)
            if listen and course.best_value < np.inf:
                listen()
            if course.stop:
                raise RunOver
            return values

        try:
            if not variables.count:
                evaluate(variables.for_user(np.empty((1, 0))))
            run.drive(evaluate)
        except RunOver:
            pass
        except BaseException as error:
            course.halt(Stop.INTERRUPTED)
            error.result = course.result()  # type: ignore[attr-defined]
            if course.best_value < np.inf:
                x, value = course.recommended()
                error.add_note(
                    f"The best point so far has the value {value!r}: {x.tolist()}\n"
                    "This exception has the result as `.result`, so at a prompt it is "
                    "`sys.last_value.result`."
                )
            raise
        check_optimum(calls.at_one_point, course)
    return course.result()


def scipy_method(
    fun: Callable[..., Any], x0: Any, args: Any = (), **options: Any
) -> OptimizeResult:
    """`minimize` as a method of `scipy.optimize.minimize`.

    >>> from scipy import optimize
    >>> optimize.minimize(optimize.rosen, [0, 0], method=scipy_method).x.round(5)
    array([1., 1.])

    Parameters
    ----------
    fun, x0, args
        As SciPy passes them.
    options
        The keywords of `minimize`, and SciPy's `maxfev` and `disp`. It uses no derivatives and
        always converges fully, so `jac`, `hess` and `tol` have no effect. Constraints other than
        bounds are refused.
    """
    if options.pop("constraints", None):
        raise UserError("this method takes bounds, but no other constraints; use a penalty")
    for unused in "jac", "hess", "hessp", "tol":
        options.pop(unused, None)
    for name in options:
        one_of("option", name, [*inspect.signature(minimize).parameters, "maxfev", "disp"])
    if "maxfev" in options:
        options["run_budget"] = options.pop("maxfev")
    if options.get("bounds") is not None:  # as SciPy's methods do, on which `basinhopping` relies
        x0 = clipped(x0, options["bounds"])
    shows = options.pop("disp", False)
    result = minimize(fun, x0=x0, args=args, **options)
    if shows:
        print(result)
    return result
