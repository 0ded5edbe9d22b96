"""Work on a Dask cluster, in tasks large enough to pay for the trip."""

import math
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy from distributed import KilledWorker, as_completed

from irace_bridge.core.algorithm import BaseAlgorithm, Checkpoint, Engine, TakeOrder
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.runs import Order, Outcome, ended, new_runs
from irace_bridge.errors import RunError, UserError
from irace_bridge.execution.engines import local_engine, take_traces
from irace_bridge.execution.shipping import pack, unpack

_TASKS_PER_THREAD = 4  # for runs of unknown length: enough to even out, few enough to be cheap
_CONNECT_SECONDS = 5

_on_worker = threading.local()


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """The given client, or one of our own to the given address."""
    if not isinstance(scheduler, str):
        if scheduler is not None and not hasattr(scheduler, "submit"):
            raise UserError("the scheduler is an address or a dask.distributed.Client")
        yield scheduler
        return
    try:
        from distributed import Client
        from distributed.comm import parse_address
        from distributed.comm.registry import get_backend
    except ImportError:
        raise UserError(
            "a scheduler needs Dask; install irace-bridge with its `dask` extra"
        ) from None
    try:
        get_backend(parse_address(scheduler)[0])  # or a client would try it until its time is up
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"no Dask scheduler answers at {scheduler} ({error}); check the address"
        ) from None
    with client:
        yield client


def results_of(
    client: Any, tasks: Sequence[Callable[..., object]], *shared: Any
) -> Iterator[tuple[int, Any]]:
    """Each task's place and finished future. Dask itself repeats a dead worker's tasks."""
    waiting = enumerate(tasks)
    return _served(client, lambda: next(waiting, None), *shared)


def _served[Key](
    client: Any, take: Callable[[], tuple[Key, Callable[..., object]] | None], *shared: Any
) -> Generator[tuple[Key, Any]]:
    """Like `results_of`, for tasks that go on arriving."""
    keys: dict[Any, Key] = {}
    completed = as_completed(loop=client.loop)

    def submit() -> None:
        while entry := take():
            keys[future := client.submit(entry[1], *shared, pure=False)] = entry[0]
            completed.add(future)

    try:
        submit()
        for future in completed:
            if future.status in ("cancelled", "lost"):
                raise RunError(
                    "the Dask scheduler was lost; what had finished is saved, so run again"
                )
            yield keys.pop(future), future
            submit()
    finally:
        if keys and client.status == "running":
            client.cancel(list(keys))


def result_of(future: Any) -> Any:
    try:
        return future.result()
    except KilledWorker:
        raise RunError(
            "each Dask worker that took one task died, as after a crash in the objective or a lack "
            "of memory; see their logs. What had finished is saved"
        ) from None


def _execute(key: object, work: bytes, algorithm: bytes) -> tuple[np.ndarray, dict[int, Any]]:
    if getattr(_on_worker, "key", None) != key:
        if hasattr(_on_worker, "engine"):
            _on_worker.engine.close()
        _on_worker.engine, _on_worker.key = local_engine(unpack(algorithm), jobs=1), key
    candidates, runs = unpack(work)
    runs = runs.copy()
    _on_worker.engine.execute(candidates, runs, lambda places: None)
    return np.asarray(runs), take_traces(_on_worker.engine)


class ClusterEngine:
    """Sends a batch out in chunks. Cheap runs that would fill a single task stay here."""

    def __init__(self, client: Any, algorithm: BaseAlgorithm, local: Engine) -> None:
        self._client, self._algorithm, self._local = client, algorithm, local
        self._key = uuid.uuid4()
        self.traces: dict[int, Any] = getattr(local, "traces", {})  # shared, as some runs stay here

    @cached_property
    def _algorithm_there(self) -> Any:
        """As a task's result it travels once, and Dask makes it again if its worker dies."""
        return self._client.submit(
            partial(bytes, pack(self._algorithm, self._algorithm.name)), pure=False
        )

    def _task(self, candidates: list[BaseCandidate], runs: np.ndarray) -> Callable[..., object]:
        return partial(_execute, self._key, pack((candidates, runs), "a candidate"))

    def outcomes(self, take: TakeOrder) -> Generator[tuple[Order, Outcome]]:
        def next_task() -> tuple[Order, Callable[..., object]] | None:
            order = take()
            return order and (order, self._task([order.candidate], new_runs(0, *order[2:])))

        with closing(_served(self._client, next_task, self._algorithm_there)) as futures:
            for order, future in futures:
                [run], _ = result_of(future)
                yield order, Outcome(run["status"], run["cost"], run["effort"])

    def execute(
        self, candidates: Sequence[BaseCandidate], runs: np.ndarray, checkpoint: Checkpoint
    ) -> None:
        (pending,) = np.nonzero(~ended(runs))
        if effort := self._algorithm.task_effort:
            count = math.ceil(runs["cap"][pending].sum() / effort)
            if count < 2:
                self._local.execute(candidates, runs, checkpoint)
                return
        else:
            count = _TASKS_PER_THREAD * max(1, sum(self._client.nthreads().values()))
        chunks, tasks = np.array_split(pending, min(count, len(pending))), []
        for chunk in chunks:
            part = runs[chunk]
            used, part["candidate"] = np.unique(part["candidate"], return_inverse=True)
            tasks.append(self._task([candidates[place] for place in used], part))
        for place, future in results_of(self._client, tasks, self._algorithm_there):
            outcomes, traces = result_of(future)
            self.traces.update({int(chunks[place][at]): each for at, each in traces.items()})
            for name in "status", "cost", "effort":
                runs[name][chunks[place]] = outcomes[name]
            checkpoint(chunks[place])

    def close(self) -> None:
        self._local.close()
