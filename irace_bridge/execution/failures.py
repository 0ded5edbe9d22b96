"""Tells a failure that belongs to a candidate from one that is the user's bug."""

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.runs import FAILED, new_runs
from irace_bridge.execution.engines import CallEngine
from irace_bridge.execution.workers import Workers

SEEDS = (1, 2, 3)  # a solver that fails now and then seldom fails on all of them


def last_error(algorithm: BaseAlgorithm, workers: Workers) -> BaseException | None:
    engine = workers.engine(algorithm, here=True)
    return engine.last_error if isinstance(engine, CallEngine) else None


def check_default(algorithm: BaseAlgorithm, workers: Workers, instance: int = 0) -> None:
    """Raise the default's own error if it cannot run on this instance."""
    if not algorithm.default_must_work:
        return
    for seed in SEEDS:
        runs = new_runs(0, instance, seed, algorithm.run_limit)
        workers.engine(algorithm, here=True).execute([algorithm.default], runs, lambda _: None)
        if runs["status"][0] != FAILED:
            return
    error = last_error(algorithm, workers)
    assert error is not None
    error.add_note(
        f"The default settings of {algorithm.name} fail on instance "
        f"{algorithm.labels[instance]}, with each of {len(SEEDS)} seeds."
    )
    raise error
