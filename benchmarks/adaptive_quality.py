"""The adaptive CMA-ES beside lq-CMA-ES and pycma, on problems that it was not made with.

python benchmarks/adaptive_quality.py [bbob|realistic] [OPTIMIZERS]

The measure is anytime cost at 1,000 evaluations for each dimension. Saved runs are reused.
"""

import sys

import numpy as np
import pandas as pd
from realistic import PROBLEMS

import irace_bridge

FOLDER = "results/adaptive"
SHARED = {"measure": "anytime", "run_budget": "1000d", "progress": False}
# Fewer in more dimensions, where a run of lq-CMA-ES takes a minute.
INSTANCES = {2: "101-110", 5: "101-105", 10: "101-103", 20: "101-102"}
REALISTIC_INSTANCES, REALISTIC_RUNS = range(1, 11), 20


def bbob(optimizers, **options):
    for dimension, instances in INSTANCES.items():
        table = irace_bridge.benchmark(
            "1-24",
            optimizers,
            dimension=dimension,
            instances=instances,
            runs=24 * (int(instances[-3:]) - 100),
            out=f"{FOLDER}/bbob-{dimension}",
            **SHARED | options,
        )
        yield f"{dimension}-D", table


def realistic(optimizers, **options):
    for name, (make, bounds) in PROBLEMS.items():
        objectives, optima = map(list, zip(*map(make, REALISTIC_INSTANCES), strict=True))
        table = irace_bridge.benchmark(
            objectives,
            optimizers,
            bounds=bounds,
            optimum=optima,
            runs=REALISTIC_RUNS,
            out=f"{FOLDER}/{name}",
            **SHARED | options,
        )
        yield name, table


def main(suite="bbob", optimizers="lq-cma,pycma,adaptive", **options):
    costs = {}
    for name, table in {"bbob": bbob, "realistic": realistic}[suite](optimizers, **options):
        print(table.in_words(by_function=False), "\n", flush=True)
        costs[name] = table.summary["cost"]
    costs = pd.DataFrame(costs).T
    costs.loc["geometric mean"] = np.exp(np.log(costs).mean())
    ratios = costs.iloc[:, :-1].rdiv(costs.iloc[:, -1], axis=0).add_prefix("over ")
    print(costs.round().astype(int).join(ratios.round(2)))


if __name__ == "__main__":
    main(*sys.argv[1:])
