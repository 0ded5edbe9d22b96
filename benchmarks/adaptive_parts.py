"""What each part of the adaptive CMA-ES brings: anytime cost without it, over the cost with it.

python benchmarks/adaptive_parts.py

Runs are paired by instance and seed, on problems that training never saw. A part is turned off with
no new training. The frozen settings were trained apart, by `scripts/train_policy.py --frozen`.
"""

import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from realistic import PROBLEMS
from scipy import stats

from irace_bridge.algorithms.adaptive.candidate import AdaptiveCandidate, policy_table
from irace_bridge.algorithms.adaptive.engine import AdaptiveEngine
from irace_bridge.algorithms.adaptive.parameters import PARTS, as_row
from irace_bridge.core.runs import new_runs
from irace_bridge.problems.create import make_problem

SHARED = {"run_budget": "1000d", "measure": "anytime"}
FROZEN = policy_table(Path(__file__).with_name("frozen_policy.json").read_text())
VARIANTS = {
    "whole": AdaptiveCandidate({}),
    "best frozen settings": SimpleNamespace(row=as_row(FROZEN)),
    "policy=0": AdaptiveCandidate({"policy": 0}),
    **{f"{part}=0": AdaptiveCandidate({part: 0}) for part in PARTS},
}


def realistic_problem(make, bounds):
    objectives, optima = map(list, zip(*map(make, range(1, 11)), strict=True))
    return make_problem(objectives, bounds=bounds, optimum=optima, **SHARED)


def suites():
    """Problems, and the runs on each of their instances."""
    yield "BBOB", [make_problem("1-24", d, "101-115", **SHARED) for d in (2, 5, 10)], 1
    yield "MA-BBOB", [make_problem("ma-bbob", d, "101-250", **SHARED) for d in (2, 5)], 1
    yield "realistic", [realistic_problem(*each) for each in PROBLEMS.values()], 3


def log_costs(problem, repeats):
    """A row for each variant."""
    count = len(problem.instances) * repeats
    variants, places = np.arange(len(VARIANTS))[:, None], np.arange(count)
    runs = new_runs(variants, places // repeats, places + 1, problem.run_budget)
    AdaptiveEngine(problem, os.cpu_count()).execute([*VARIANTS.values()], runs, lambda _: None)
    return np.log(runs["cost"]).reshape(len(VARIANTS), count)


def ratio_text(differences):
    low, high = np.exp(stats.ttest_1samp(differences, 0).confidence_interval())
    return f"{np.exp(differences.mean()):.2f} ({low:.2f} to {high:.2f})"


def main():
    table = {}
    for name, problems, repeats in suites():
        whole, *others = np.hstack([log_costs(each, repeats) for each in problems])
        table[f"{name}, {len(whole):,} runs"] = [ratio_text(each - whole) for each in others]
    print(pd.DataFrame(table, index=list(VARIANTS)[1:]).to_markdown())


if __name__ == "__main__":
    main()
