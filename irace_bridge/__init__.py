"""Tune modea's modular CMA-ES or your own algorithm, with official irace, MIP-EGO and others.

>>> import irace_bridge
>>> irace_bridge.run(1, config="elitist").successes
250
"""

from importlib import import_module
from typing import TYPE_CHECKING

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.errors import RunError, UserError

if TYPE_CHECKING:
    from irace_bridge.algorithms.function.algorithm import Algorithm
    from irace_bridge.api.benchmark import benchmark
    from irace_bridge.api.compare import compare
    from irace_bridge.api.export import export
    from irace_bridge.api.minimize import minimize, scipy_method
    from irace_bridge.api.optimizer import Optimizer
    from irace_bridge.api.report import report
    from irace_bridge.api.run import run
    from irace_bridge.api.scenario import scenario
    from irace_bridge.api.study import study, study_cost
    from irace_bridge.api.tune import tune
    from irace_bridge.api.winners import load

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


def __getattr__(name: str) -> object:
    """Commands load when first used, so that `--help` need not wait for numba."""
    if name not in __all__:
        raise AttributeError(f"module 'irace_bridge' has no attribute {name!r}")
    elsewhere = {
        "Algorithm": "algorithms.function.algorithm",
        "Optimizer": "api.optimizer",
        "scipy_method": "api.minimize",
        "load": "api.winners",
        "study_cost": "api.study",
    }
    return getattr(import_module(f"irace_bridge.{elsewhere.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
