"""Tune modcma, with its own ConfigSpace, on five ill-conditioned BBOB functions.

Run: irace-bridge tune --algorithm examples.tune_modcma:cma --budget 3000
"""

import math

import ioh
from modcma import c_maes

import irace_bridge

DIMENSION, EVALUATIONS = 20, 5_000
FUNCTIONS = range(10, 15)


def solve(config, instance, seed):
    """The log10 of the distance to the optimal value, down to 1e-8."""
    problem = ioh.get_problem(*instance, DIMENSION)  # made here, as it cannot be pickled
    c_maes.set_seed(seed)
    settings = c_maes.settings_from_dict(
        DIMENSION, **config, budget=EVALUATIONS, lb=problem.bounds.lb, ub=problem.bounds.ub
    )
    c_maes.ModularCMAES(settings).run(problem)
    return math.log10(max(problem.state.current_best.y - problem.optimum.y, 1e-8))


cma = irace_bridge.Algorithm(
    solve,
    # Left out, the learning rates follow the population size by modcma's own formulas.
    c_maes.get_configspace(DIMENSION, add_learning_rates=False),
    instances=[(function, number) for function in FUNCTIONS for number in range(1, 6)],
    test_instances=[(function, number) for function in FUNCTIONS for number in range(6, 11)],
    time_limit=2,  # seconds; a run that hangs counts as failed
)
