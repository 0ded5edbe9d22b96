"""A thread's share of a batch: up to `LANES` runs at a time, a generation each in turn."""

import numpy as np

from irace_bridge.algorithms.modea.compiled.adaptation import submit_covariance, update_axes
from irace_bridge.algorithms.modea.compiled.eigen import decompose
from irace_bridge.algorithms.modea.compiled.run import advance, start_run
from irace_bridge.algorithms.modea.compiled.state import State, Worker
from irace_bridge.algorithms.native.curves import cost_of
from irace_bridge.algorithms.native.pointers import LANES, fetch_and_increment, free
from irace_bridge.algorithms.native.threads import STOP
from irace_bridge.algorithms.native.vectors import zeros_like
from irace_bridge.compilation import EntryPoint, compiled, inlined
from irace_bridge.core.runs import CUT_OFF, FINISHED, PENDING

IDLE = -1
_LARGE_POPULATION = 1_024


@inlined
def _lanes_in_turn(worker: Worker) -> tuple[int, int]:
    """All, unless a population has grown large: that run goes on alone, to bound the memory."""
    for lane in range(LANES):
        if worker.run_in_lane[lane] != IDLE and worker.states[lane].lambda_ > _LARGE_POPULATION:
            return lane, lane + 1
    return 0, LANES


@compiled
def advance_all(worker: Worker) -> None:
    first, end = _lanes_in_turn(worker)
    worker.eigen.size[0] = zeros_like(worker.eigen.size[0])
    for lane in range(first, end):
        if worker.control[STOP]:  # each further lane would call a slow objective once more
            return
        if worker.run_in_lane[lane] != IDLE:
            advance(worker.states[lane])
            if worker.states[lane].awaits_axes:
                submit_covariance(worker.states[lane], worker.eigen, lane)
    decompose(worker.eigen)
    for lane in range(first, end):
        if worker.run_in_lane[lane] != IDLE and worker.states[lane].awaits_axes:
            update_axes(worker.states[lane], worker.eigen, lane)


@inlined
def _release(es: State) -> None:
    free(es.memory)
    es.memory = 0


@inlined
def _may_take_another(worker: Worker, under_way: int, run_count: int) -> bool:
    """Towards the end of a batch, leave enough for the other threads."""
    left = run_count - worker.control[0]
    return left > 2 * under_way * (worker.threads - 1)


@EntryPoint
def work_through(
    worker: Worker, settings: np.ndarray, instances: np.ndarray, runs: np.ndarray
) -> None:
    """Take unfinished runs, in competition with other threads, until none is left."""
    under_way = 0
    for lane in range(LANES):
        worker.run_in_lane[lane] = IDLE
    while not worker.control[STOP]:
        for lane in range(LANES):
            es = worker.states[lane]
            if worker.run_in_lane[lane] != IDLE and es.finished:
                run = runs[worker.run_in_lane[lane]]
                run.cost, run.effort = cost_of(es), es.evaluations
                fetch_and_increment(worker.runs_done)  # a fence: the status is seen last
                run.status = FINISHED if es.precision <= es.target else CUT_OFF
                worker.run_in_lane[lane] = IDLE
                under_way -= 1
                _release(es)
            while worker.run_in_lane[lane] == IDLE and _may_take_another(
                worker, under_way, len(runs)
            ):
                index = fetch_and_increment(worker.control)
                if index < len(runs) and runs[index].status == PENDING:
                    run, instance = runs[index], instances[runs[index].instance]
                    es.objective, es.context = instance.objective, instance.context
                    es.optimum, es.target = instance.optimum, instance.target
                    es.cap = int(run.cap)
                    start_run(es, settings[run.candidate], run.seed)
                    worker.run_in_lane[lane] = index
                    under_way += 1
        if not under_way and worker.control[0] >= len(runs):
            break
        advance_all(worker)
    for lane in range(LANES):
        _release(worker.states[lane])
