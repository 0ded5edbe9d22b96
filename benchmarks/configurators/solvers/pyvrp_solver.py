"""PyVRP on 40 to 80 clients, in squares of unlike sizes. The cost is the routes' length."""

from functools import cache

import numpy as np
import pyvrp
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer
from pyvrp import search
from pyvrp.stop import MaxIterations

ITERATIONS, TIME_LIMIT = 40, 2
OPERATORS = "Relocate2", "Swap11", "Swap21", "Swap22", "SwapTails"


def space():
    whole = ConfigurationSpace()
    whole.add(
        Integer("history", (1, 500), default=300, log=True),
        Categorical("exhaustive", [True, False]),
        Integer("interval", (2, 1_000), default=500, log=True),
        Float("increase", (1.0, 5.0), default=1.5),
        Float("decrease", (0.1, 1.0), default=0.9),
        Float("feasible", (0.0, 1.0), default=0.65),
        Float("most_penalty", (10.0, 1e5), default=1e5, log=True),
        Integer("neighbours", (3, 80), default=50, log=True),
        Integer("perturbations", (1, 50), default=25),
        *(Categorical(name, [True, False]) for name in OPERATORS),
    )
    return whole


@cache
def problem(number):
    random = np.random.default_rng(number)
    clients = int(random.integers(40, 81))
    points = random.integers(random.integers(300, 3_000), size=(1 + clients, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2).round().astype(int)
    demands = random.integers(1, 20, clients)
    return pyvrp.ProblemData(
        locations=[pyvrp.Location(x, y) for x, y in points],
        clients=[pyvrp.Client(at, delivery=[demand]) for at, demand in enumerate(demands, 1)],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[pyvrp.VehicleType(num_available=clients // 4, capacity=[100])],
        distance_matrices=[distances],
        duration_matrices=[np.zeros_like(distances)],
    )


def solve(config, instance, seed):
    params = pyvrp.SolveParams(
        ils=pyvrp.IteratedLocalSearchParams(
            history_length=config["history"], exhaustive_on_best=config["exhaustive"]
        ),
        penalty=pyvrp.PenaltyParams(
            *(config[name] for name in ("interval", "increase", "decrease", "feasible")),
            max_penalty=config["most_penalty"],
        ),
        neighbourhood=search.NeighbourhoodParams(num_neighbours=config["neighbours"]),
        operators=[search.Relocate1, *(getattr(search, op) for op in OPERATORS if config[op])],
        perturbation=search.PerturbationParams(max_perturbations=config["perturbations"]),
    )
    stop = MaxIterations(ITERATIONS)
    return pyvrp.solve(problem(instance), stop, seed, collect_stats=False, params=params).cost()
