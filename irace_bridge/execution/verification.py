"""Runs on seeds that no tuner sees, and that all candidates share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.seeds import Purpose
from irace_bridge.core.tally import Tally
from irace_bridge.execution.evaluator import CHUNK
from irace_bridge.execution.executor import Executor

THESIS_RUNS = 250
MAX_RUNS = 10_000_000
BUDGET_SHARE = 0.2  # of a tuning's runs, for verifying it and again for its ablation
_LEAST_RUNS = 5


def whole_rounds(algorithm: BaseAlgorithm, runs: int = THESIS_RUNS) -> int:
    """At least so many, and at least two on each instance, so that they show what seeds change."""
    instances = len(algorithm.labels)
    return instances * (1 if algorithm.deterministic else max(2, -(-runs // instances)))


def runs_within(algorithm: BaseAlgorithm, allowed: float) -> int:
    """For one candidate: whole rounds if one is affordable, and else a sample of the instances."""
    instances, runs = len(algorithm.labels), max(int(allowed), _LEAST_RUNS)
    if runs < instances:
        return runs
    return instances if algorithm.deterministic else runs // instances * instances


@dataclass(frozen=True)
class Verifier:
    executor: Executor
    algorithm: BaseAlgorithm
    seed: int
    count: int  # runs of each candidate

    @classmethod
    def usual(cls, executor: Executor, algorithm: BaseAlgorithm, seed: int = 1) -> Verifier:
        return cls(executor, algorithm, seed, whole_rounds(algorithm))

    def on_other_seeds(self) -> Verifier:
        """For verifying again a candidate that was picked by this verification."""
        return replace(self, seed=self.seed ^ 1)

    def _instances(self, first: int, count: int) -> np.ndarray:
        """In turn. A last round that is not whole takes a random part of them."""
        total, places = len(self.algorithm.labels), np.arange(first, first + count)
        shuffled = np.random.default_rng(self.seed).permutation(total)
        return np.where(
            places < self.count // total * total, places % total, shuffled[places % total]
        )

    def plan(self, count: int | None = None) -> list[tuple[int, int]]:
        """The instance and seed of each of the first runs, to trace them again."""
        count = min(count or self.count, self.count)
        seeds = self.algorithm.seeds(Purpose.VERIFICATION, self.seed, 0, count)
        return list(zip(self._instances(0, count).tolist(), seeds.tolist(), strict=True))

    def chunks(self, candidate: BaseCandidate) -> Iterator[np.ndarray]:
        algorithm = self.algorithm
        key = {"purpose": "verification", "seed": self.seed, "candidate": repr(candidate)}
        if self.count % len(algorithm.labels):
            key["runs"] = self.count
        if algorithm.settings.get("held_out"):  # test instances may change while the tuning stands
            key |= {"purpose": "held out", "instances": algorithm.signature}
        with self.executor.evaluator(algorithm, key, Budget(self.count)) as evaluator:
            for first in range(0, self.count, CHUNK):
                count = min(CHUNK, self.count - first)
                seeds = self.algorithm.seeds(Purpose.VERIFICATION, self.seed, first, count)
                yield evaluator.run_grid([candidate], seeds, self._instances(first, count))[0]

    def runs(self, candidate: BaseCandidate) -> np.ndarray:
        return np.concatenate(list(self.chunks(candidate)))

    def tally(self, candidate: BaseCandidate) -> Tally:
        tally = self.algorithm.new_tally()
        for runs in self.chunks(candidate):
            tally.add(runs)
        return tally
