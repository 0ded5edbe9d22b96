"""A thread's share of a batch of runs, on objectives that compiled code can call."""

import math
from typing import Annotated

import numpy as np

from irace_bridge.algorithms.adaptive.linear import copy
from irace_bridge.algorithms.adaptive.search import advance
from irace_bridge.algorithms.adaptive.state import Search
from irace_bridge.algorithms.native.curves import Progress, cost_of, note_improvement
from irace_bridge.algorithms.native.pointers import (
    Floats,
    Ints,
    call_objective,
    fetch_and_increment,
)
from irace_bridge.algorithms.native.threads import STOP
from irace_bridge.compilation import EntryPoint, compiled
from irace_bridge.core.runs import CUT_OFF, FINISHED, PENDING


class Worker(Progress):
    control: Ints  # shared between threads: the next run to take, and a flag to stop
    runs_done: Annotated[Ints, 1]
    given: Annotated[Floats, "n"]  # the objective may change what it is given
    best_point: Annotated[Floats, "n"]


@compiled
def _evaluate(run: Worker, s: Search) -> bool:
    """Give the batch its values, and tell whether the run goes on."""
    for k in range(s.count):
        copy(s.points[k], run.given, s.n)
        s.values[k] = call_objective(run.objective, run.context, run.given, 0)
        run.evaluations += 1
        precision = s.values[k] - run.optimum
        if precision < run.precision:
            note_improvement(run, precision)
            if run.tracing:
                copy(s.points[k], run.best_point, s.n)
        if precision <= run.target or run.evaluations >= run.cap or run.control[STOP]:
            return False
    return True


@EntryPoint
def work_through(
    worker: Worker, s: Search, rows: np.ndarray, instances: np.ndarray, runs: np.ndarray
) -> None:
    """Take unfinished runs, in competition with other threads, until none is left."""
    while True:
        index = fetch_and_increment(worker.control)
        if index >= len(runs):
            return
        run = runs[index]
        if run.status != PENDING:
            continue
        instance, row = instances[run.instance], rows[run.candidate]
        worker.objective, worker.context = instance.objective, instance.context
        worker.optimum, worker.target, worker.cap = instance.optimum, instance.target, int(run.cap)
        worker.evaluations = worker.targets_reached = worker.trace_length = 0
        worker.precision, worker.curve_sum = math.inf, 0.0
        for i in range(len(row)):
            s.row[i] = row[i]
        s.count, s.random.state = 0, np.uint64(run.seed)
        advance(s)
        while _evaluate(worker, s):
            advance(s)
        if worker.control[STOP]:
            return
        run.cost, run.effort = cost_of(worker), worker.evaluations
        fetch_and_increment(worker.runs_done)  # a fence: the status is seen last
        run.status = FINISHED if worker.precision <= worker.target else CUT_OFF
