"""The adaptive CMA-ES's own time for each evaluation, beside lq-CMA-ES's and pycma's.

python benchmarks/adaptive_speed.py

Own time is the whole time less the objective's, as a geometric mean over three rotated functions.
Each optimiser runs to 1e-8 or its budget, on one thread. `minimize` and the peers call a Python
objective. The engine, which `tune` and `benchmark` use, calls a compiled one.
"""

import time
from contextlib import suppress

import numba
import numpy as np
import pandas as pd
from scipy.stats import gmean, ortho_group
from threadpoolctl import threadpool_limits

import irace_bridge
from irace_bridge.algorithms.peers import load_peer

BUDGETS = {5: 2_000, 10: 3_000, 20: 3_000, 40: 10_000, 48: 10_000, 100: 20_000, 500: 20_000}
LARGEST = {"lq-cma": 20, "engine": 40}


class Over(BaseException):
    pass


def objectives(n):
    turn, weights = ortho_group.rvs(n, random_state=n), np.logspace(0, 6, n)

    def ellipsoid(x):
        return np.sum(weights * (turn @ (x - 1)) ** 2)

    def rosenbrock(x):
        z = turn @ (x - 1) + 1
        return np.sum(100 * (z[1:] - z[:-1] ** 2) ** 2 + (z[:-1] - 1) ** 2)

    def rastrigin(x):
        z = turn @ (x - 1)
        return np.sum(z**2 + 10 * (1 - np.cos(2 * np.pi * z)))

    return ellipsoid, rosenbrock, rastrigin


def python_time(optimize, objective, n):
    inside = []

    def timed(x):
        start = time.perf_counter()
        value = objective(x)
        inside.append(time.perf_counter() - start)
        if value < 1e-8 or len(inside) == BUDGETS[n]:
            raise Over
        return value

    start = time.perf_counter()
    with suppress(Over):
        optimize(timed, np.array([(-5.0, 5.0)] * n), BUDGETS[n], 1)
    return (time.perf_counter() - start - sum(inside)) / len(inside)


def by_minimize(objective, bounds, budget, seed):
    irace_bridge.minimize(objective, bounds=bounds, target=0, seed=seed)


def engine_time(objective, n):
    """With the objective's own time left in, which is a microsecond or less."""
    setup = {"bounds": [(-5, 5)] * n, "optimum": 0, "run_budget": BUDGETS[n], "progress": False}
    compiled = numba.njit(objective)
    irace_bridge.run(compiled, algorithm="adaptive", runs=1, **setup)
    start = time.perf_counter()
    result = irace_bridge.run(compiled, algorithm="adaptive", runs=1_000 // n, jobs=1, **setup)
    return (time.perf_counter() - start) / result.evaluations


def main():
    optimizers = {"minimize": by_minimize} | {name: load_peer(name) for name in ("pycma", "lq-cma")}
    for optimize in optimizers.values():  # so that loading is not timed
        python_time(optimize, lambda x: 0.0, 5)
    table = {}
    for n in BUDGETS:
        row = table[n] = {
            name: gmean([python_time(optimize, each, n) for each in objectives(n)])
            for name, optimize in optimizers.items()
            if n <= LARGEST.get(name, n)
        }
        if n <= LARGEST["engine"]:
            row["engine"] = gmean([engine_time(each, n) for each in objectives(n)])
    microseconds = pd.DataFrame(table) * 1e6
    for peer in "pycma", "lq-cma":
        for ours in "engine", "minimize":
            microseconds.loc[f"{peer} / {ours}"] = microseconds.loc[peer] / microseconds.loc[ours]
    print(microseconds.round(1))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
