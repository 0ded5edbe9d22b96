"""The adaptive CMA-ES with all its settings, on five rugged BBOB functions in 5-D.

The cost is the log of the anytime measure. Conditions nest two deep: the descent needs the model.
"""

import math
from functools import cache

from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float

from irace_bridge.algorithms.adaptive.algorithm import Adaptive
from irace_bridge.algorithms.adaptive.candidate import DEFAULTS, RANGES
from irace_bridge.core.runs import new_runs
from irace_bridge.problems.create import make_problem

EVALUATIONS, FUNCTIONS, TIME_LIMIT = 5_000, (7, 15, 16, 17, 18), 60
NEEDS = {
    "model": "descent hessian warps model_size model_generations forgetting cubic_prior noise "
    "noise_floor evaluated least_evaluated memory",
    "descent": "first_radius patience growth keep shrink probes probe_radius descent_radius pause "
    "step_pull handover smoothness",
    "hessian": "descent_hessian evolution_hessian",
    "warps": "warp_offset warp_doubt",
    "sweep": "sweep_patience",
    "local_restarts": "local_share favour near_share near_radius local_sigma",
    "giving_up": "local_hope wide_hope",
}


def space():
    whole = ConfigurationSpace()
    whole.add(
        Categorical(each.name, [1, 0])
        if each.is_choice
        else Float(each.name, each.values, default=DEFAULTS[each.name], log=each.log)
        for each in RANGES
    )
    for parent, children in NEEDS.items():
        whole.add(EqualsCondition(whole[child], whole[parent], 1) for child in children.split())
    return whole


@cache
def minimizer(instance):
    function = FUNCTIONS[instance % len(FUNCTIONS)]
    problem = make_problem(function, 5, [instance], run_budget=EVALUATIONS, measure="anytime")
    algorithm = Adaptive(problem)
    return algorithm, algorithm.own_engine(jobs=1)


def solve(config, instance, seed):
    algorithm, engine = minimizer(instance)
    runs = new_runs(0, 0, seed, EVALUATIONS)
    engine.execute([algorithm.candidate(config)], runs, lambda places: None)
    return math.log(algorithm.measure.of(runs))
