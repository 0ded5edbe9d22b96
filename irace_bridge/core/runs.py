"""The record of a run, which tuners ask with, engines fill in and the store keeps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from irace_bridge.core.candidate import BaseCandidate

# A run finishes by reaching its target or returning a cost. A cap or a limit cuts it off.
PENDING, FINISHED, CUT_OFF, FAILED = range(4)
STATUS_NAMES = ("pending", "finished", "cut off", "failed")

RUN = np.dtype(
    [
        ("candidate", "i8"),  # a place in the list of candidates that comes with the runs
        ("instance", "i8"),  # a place in the algorithm's instances
        ("seed", "i8"),
        ("cap", "f8"),  # the most effort that it may take
        ("status", "i8"),
        ("cost", "f8"),  # infinite if it failed; for a minimiser, the best value less the optimum
        ("effort", "f8"),  # evaluations or seconds
    ]
)


class Outcome(NamedTuple):
    """How one run ended."""

    status: int
    cost: float
    effort: float
    error: BaseException | None = None  # why it failed
    trace: Mapping[str, Any] | None = None  # JSON to save with a run that is costly to repeat


class Order(NamedTuple):
    """One run to make. Its `place` is for the caller to know it by."""

    place: int
    candidate: BaseCandidate
    instance: int
    seed: int
    cap: float


def new_runs(
    candidate: ArrayLike, instance: ArrayLike, seed: ArrayLike, cap: ArrayLike
) -> np.ndarray:
    """Pending runs, one for each element of the arguments broadcast together."""
    runs = np.zeros(np.broadcast(candidate, instance, seed, cap).shape, RUN)
    runs["candidate"], runs["instance"], runs["seed"], runs["cap"] = candidate, instance, seed, cap
    return runs.reshape(-1)


def orders_for(
    candidates: Sequence[BaseCandidate], runs: np.ndarray, first_place: int = 0
) -> Iterator[Order]:
    """For those that are pending."""
    for place, (candidate, instance, seed, cap, status, *_) in enumerate(runs.tolist()):
        if status == PENDING:
            yield Order(first_place + place, candidates[candidate], instance, seed, cap)


def fill_in(run: Any, outcome: Outcome) -> None:
    run["status"], run["cost"], run["effort"] = outcome[:3]


def finished(runs: np.ndarray) -> np.ndarray:
    return np.asarray(runs["status"] == FINISHED)


def ended(runs: np.ndarray) -> np.ndarray:
    return np.asarray(runs["status"] != PENDING)
