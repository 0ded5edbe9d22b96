"""pycma with 300 evaluations, on five BBOB functions in 5-D. The cost is a log precision."""

import math
import warnings

import cma
import ioh
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float, Integer

DIMENSION, EVALUATIONS, FUNCTIONS, TIME_LIMIT = 5, 300, (1, 6, 8, 11, 14), 2
STEP_SIZES = {"csa": True, "tpa": cma.sigma_adaptation.CMAAdaptSigmaTPA}


def space():
    whole = ConfigurationSpace()
    whole.add(
        Float("sigma0", (0.1, 10.0), default=2.0, log=True),
        Integer("popsize", (4, 40), default=8, log=True),
        Float("parents", (0.1, 0.5), default=0.5),
        Categorical("CMA_active", [True, False]),
        Categorical("CMA_elitist", [False, True]),
        Categorical("CMA_diagonal", [False, True]),
        Float("CMA_mirrors", (0.0, 0.5), default=0.0),
        Categorical("CMA_mirrormethod", [2, 0, 1]),
        Float("CMA_cmean", (0.2, 2.0), default=1.0),
        Float("CMA_rankone", (0.1, 10.0), default=1.0, log=True),
        Float("CMA_rankmu", (0.1, 10.0), default=1.0, log=True),
        Categorical("step_size", list(STEP_SIZES)),
        Float("CSA_dampfac", (0.1, 10.0), default=1.0, log=True),
        Categorical("CSA_squared", [False, True]),
    )
    for name in "CSA_dampfac", "CSA_squared":
        whole.add(EqualsCondition(whole[name], whole["step_size"], "csa"))
    return whole


def solve(config, instance, seed):
    problem = ioh.get_problem(FUNCTIONS[instance % len(FUNCTIONS)], instance, DIMENSION)
    options = {name: value for name, value in config.items() if name.startswith("C")} | {
        "popsize": config["popsize"],
        "CMA_mu": max(1, int(config["parents"] * config["popsize"])),
        "AdaptSigma": STEP_SIZES[config["step_size"]],
        "seed": seed,
        "verbose": -9,
    }
    with warnings.catch_warnings(action="ignore"):
        strategy = cma.CMAEvolutionStrategy([0] * DIMENSION, config["sigma0"], options)
        while problem.state.evaluations + config["popsize"] <= EVALUATIONS:
            points = strategy.ask()
            strategy.tell(points, [problem(point) for point in points])
    return math.log10(max(problem.state.current_best.y - problem.optimum.y, 1e-12))
