"""modcma with its own space, on five BBOB functions in 15-D. The cost is a log precision."""

import math

import ioh
from modcma import c_maes

DIMENSION, EVALUATIONS, FUNCTIONS, TIME_LIMIT = 15, 4_000, (6, 8, 10, 13, 14), 2


def space():
    return c_maes.get_configspace(DIMENSION, add_learning_rates=False)


def solve(config, instance, seed):
    problem = ioh.get_problem(FUNCTIONS[instance % len(FUNCTIONS)], instance, DIMENSION)
    c_maes.set_seed(seed)
    settings = c_maes.settings_from_dict(
        DIMENSION, **config, budget=EVALUATIONS, lb=problem.bounds.lb, ub=problem.bounds.ub
    )
    c_maes.ModularCMAES(settings).run(problem)
    return math.log10(max(problem.state.current_best.y - problem.optimum.y, 1e-12))
