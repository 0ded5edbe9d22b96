"""Carries out many tunings, in processes here or on a cluster."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial

from irace_bridge.analysis.comparison.processes import Children
from irace_bridge.analysis.comparison.remote import carry_out_remotely, take_in
from irace_bridge.execution.cluster import results_of
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.progress import Counter
from irace_bridge.execution.shipping import pack
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.plan import Tuning
from irace_bridge.tuners.search import standing_result

Task = list[Tuning]
Endings = Generator[tuple[Task, str]]  # each task, with how its process ended


def _tasks(tunings: Sequence[Tuning]) -> list[Task]:
    """Tunings that share runs go together, so that the second finds the first's."""
    tasks: dict[object, Task] = {}
    for place, tuning in enumerate(tunings):
        shared = tuner_named(tuning.tuner).shares_runs
        together = (shared, id(tuning.algorithm), tuning.seed) if shared else place
        tasks.setdefault(together, []).append(tuning)
    return list(tasks.values())


def _packed(task: Task) -> bytes:
    return pack(task, task[0].algorithm.name)


def _here(tasks: list[Task], executor: Executor, count: Counter) -> Endings:
    children, cores = Children(), executor.workers.jobs
    folder, jobs = executor.require_store().folder, max(1, cores // len(tasks))

    def carry_out(task: Task) -> int:
        return children.carry_out(_packed(task), folder, jobs, count)

    with ThreadPoolExecutor(cores) as threads:
        try:
            futures = {threads.submit(carry_out, task): task for task in tasks}
            for future in as_completed(futures):
                yield futures[future], f"its process ended with status {future.result()}"
        finally:
            children.stop()


def _on_cluster(tasks: list[Task], executor: Executor, count: Counter) -> Endings:
    calls = [partial(carry_out_remotely, _packed(task)) for task in tasks]
    for place, future in results_of(executor.workers.client, calls):
        count(sum(tuning.budget.amount for tuning in tasks[place]))
        if error := future.exception():
            yield tasks[place], f"{type(error).__name__}: {error}"
        else:
            status, files = future.result()
            take_in(files, executor.require_store())
            yield tasks[place], f"its process ended with status {status}"


def carry_out_all(tunings: Sequence[Tuning], executor: Executor) -> None:
    """Finish what is unfinished, trying failures again. New failures are saved, not raised."""
    store = executor.require_store()
    for tuning in tunings:
        tuning.records(store).register()
    unfinished = [tuning for tuning in tunings if not standing_result(tuning, store)]
    if not unfinished:
        return
    label, total = f"{len(unfinished)} tunings", sum(each.budget.amount for each in unfinished)
    place = _on_cluster if executor.workers.client else _here
    with (
        executor.progress.counting(label, total, unfinished[0].budget.unit) as count,
        closing(place(_tasks(unfinished), executor, count)) as endings,
    ):
        for task, how in endings:
            for records in (tuning.records(store) for tuning in task):
                if not records.result() and not records.failure():
                    records.save_failure(how)
