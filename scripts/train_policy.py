"""Train the adaptive CMA-ES's policy.

python scripts/train_policy.py [--seed 1] [--frozen] [--out FILE] [--jobs N]

An evolution strategy with mirrored pairs: each pair of runs has its own random change to the
policy, and their difference in log anytime cost gives a gradient. With `--frozen` the settings
follow only the dimension, which gives the best that never change within a run.

The result depends on the seed alone. Work is kept under results/, and a second call goes on.
"""

import argparse
import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from generated_problems import generated_problem

from irace_bridge.algorithms import adaptive
from irace_bridge.algorithms.adaptive.engine import AdaptiveEngine
from irace_bridge.algorithms.adaptive.parameters import FEATURES, POLICY_FILE, SETTINGS, as_row
from irace_bridge.core.runs import new_runs
from irace_bridge.core.versions import source_digest
from irace_bridge.problems.create import make_problem

# For each family and dimension: the pairs of runs in a step, and what each counts. Costly runs are
# fewer and count more. "smooth" is BBOB's half that a local search solves, which is quick.
PLAN = {
    ("bbob", 2): (120, 0.6),
    ("generated", 2): (60, 0.6),
    ("bbob", 5): (192, 1),
    ("generated", 5): (120, 1),
    ("ma-bbob", 3): (40, 1),
    ("bbob", 10): (24, 2),
    ("smooth", 10): (40, 1.5),
    ("generated", 10): (32, 2),
    ("smooth", 16): (10, 3),
}
FAMILIES = {"bbob": ("1-24", "1-15"), "smooth": ("6-14,17", "1-15"), "ma-bbob": ("ma-bbob", "1-50")}
GENERATED = 1_000
STEPS, AVERAGED = 130, 50
SPREAD, WEIGHT_SPREAD = 0.11, 0.1  # of the random changes, as shares of a setting's range
RATE, DECAY = 0.16, 0.008  # the decay draws weights that do nothing back to their start
LARGEST_DIFFERENCE = 1.2  # one lucky run must not steer a step


def problem(family, dimension):
    if family == "generated":
        return generated_problem(dimension, range(GENERATED), 1_000 * dimension)
    (function, instances), budget = FAMILIES[family], "500d" if family == "smooth" else "1000d"
    return make_problem(function, dimension, instances, run_budget=budget, measure="anytime")


def beginning(frozen):
    """The first policy, and the spread of the random changes to each of its numbers."""
    policy, spread = np.zeros((2, len(SETTINGS), 1 + len(FEATURES)))
    spread[:, :2] = SPREAD, WEIGHT_SPREAD
    for row, each in enumerate(SETTINGS.values()):
        policy[row, 0] = each.position_of(each.start)
        for name, weight in [] if frozen else re.findall(r"([a-z]+)(\S*)", each.reads):
            column = 1 + FEATURES.index(name)
            policy[row, column], spread[row, column] = float(weight or 0), WEIGHT_SPREAD
    return policy, spread


def gradient(engines, policy, spread, generator):
    total, costs = np.zeros_like(policy), []
    for key, (pairs, weight) in PLAN.items():
        engine, changes = engines[key], generator.standard_normal((pairs, *policy.shape)) * spread
        count = len(engine.problem.instances)
        instances = (generator.integers(count) + np.arange(pairs)) % count
        seeds, budget = generator.integers(1, 2**40, pairs), engine.problem.run_budget
        runs = new_runs(np.arange(2 * pairs), np.tile(instances, 2), np.tile(seeds, 2), budget)
        tried = [SimpleNamespace(row=as_row(each)) for each in policy + np.r_[changes, -changes]]
        engine.execute(tried, runs, lambda places: None)
        ahead, behind = np.log(runs["cost"]).reshape(2, pairs)
        differences = np.clip(ahead - behind, -LARGEST_DIFFERENCE, LARGEST_DIFFERENCE)
        total += weight * np.sum(differences[:, None, None] * changes, axis=0) / 2
        costs.append(np.exp(np.mean([ahead, behind])))
    return total / sum(pairs * weight for pairs, weight in PLAN.values()) / SPREAD**2, costs


def train(seed, frozen, jobs):
    engines = {key: AdaptiveEngine(problem(*key), jobs) for key in PLAN}
    code = source_digest("algorithms/adaptive/*.py", "algorithms/native/*.py")
    folder = Path("results", f"training-{code}-{seed}{'-frozen' * frozen}")
    folder.mkdir(parents=True, exist_ok=True)
    first, spread = beginning(frozen)
    policy, visited = first, []
    for step in range(STEPS):
        kept = folder / f"{step}.npy"
        if kept.exists():
            policy = np.load(kept)
        else:
            generator = np.random.default_rng([seed, step])
            slope, costs = gradient(engines, policy, spread, generator)
            policy = policy - RATE * slope
            policy[:, 0] = policy[:, 0].clip(0, 1)
            policy[:, 1:] += DECAY * (first - policy)[:, 1:]
            np.save(kept, policy)
            print(f"step {step + 1} of {STEPS}:", *np.round(costs).astype(int), flush=True)
        visited.append(policy)
    return np.mean(visited[-AVERAGED:], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--frozen", action="store_true")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path)
    given = parser.parse_args()
    shipped = Path(adaptive.__file__).with_name(POLICY_FILE)
    usual = (
        Path(__file__).parent.parent / "benchmarks/frozen_policy.json" if given.frozen else shipped
    )
    policy = train(given.seed, given.frozen, given.jobs).round(3) + 0.0
    rows = (f'  "{name}": {row.tolist()}' for name, row in zip(SETTINGS, policy, strict=True))
    head = f'"seed": {given.seed},\n"columns": {json.dumps(["position", *FEATURES])}'
    (given.out or usual).write_text(f'{{{head},\n"settings": {{\n' + ",\n".join(rows) + "\n}}\n")


if __name__ == "__main__":
    main()
