"""Tune modea's modular CMA-ES or your own algorithm, with official irace, MIP-EGO and others.

>>> import irace_bridge
>>> irace_bridge.run(1, config="elitist").successes
250
"""

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.errors import RunError, UserError
lazy from irace_bridge.algorithms.function.algorithm import Algorithm
lazy from irace_bridge.api.benchmark import benchmark
lazy from irace_bridge.api.compare import compare
lazy from irace_bridge.api.export import export
lazy from irace_bridge.api.minimize import minimize, scipy_method
lazy from irace_bridge.api.optimizer import Optimizer
lazy from irace_bridge.api.report import report
lazy from irace_bridge.api.run import run
lazy from irace_bridge.api.scenario import scenario
lazy from irace_bridge.api.study import study, study_cost
lazy from irace_bridge.api.tune import tune
lazy from irace_bridge.api.winners import load

__all__ = [
    "Algorithm",
    "Candidate",
    "Optimizer",
    "RunError",
    "UserError",
    "benchmark",
    "compare",
    "export",
    "load",
    "minimize",
    "report",
    "run",
    "scenario",
    "scipy_method",
    "study",
    "study_cost",
    "tune",
]
