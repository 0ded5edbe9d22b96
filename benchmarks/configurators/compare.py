"""The hybrid tuner beside irace, SMAC3 and Optuna's TPE, on real algorithms.

python benchmarks/configurators/compare.py [--scenarios highs,pycma] [--tuners hybrid,smac]

Finished tunings are kept in --out, and a second call reuses them.
"""

import argparse
from pathlib import Path

import pandas as pd
from scipy import stats
from tunings import held_out_costs, tuned

from scenarios import REPORTING, scenario


def results_on(name, arguments):
    rows = [
        {"tuner": tuner, "size": size, "pick": pick, "thinking": thinking}
        for repeat in range(arguments.first, arguments.repeats + 1)
        for tuner in arguments.tuners
        for size, (pick, thinking) in tuned(name, tuner, repeat, arguments.out).items()
    ]
    return pd.DataFrame([{"tuner": "default", "size": 0, "pick": scenario(name).default}, *rows])


def show(name, frame):
    groups = frame.groupby(["size", "tuner"])
    table = groups.agg(cost=("cost", "mean"), error=("cost", "sem"), thinking=("thinking", "mean"))
    costs = {key: group["cost"] for key, group in groups}
    for label, own_size in ("p, equal budgets", None), ("p, hybrid at 250", 250):
        table[label] = [
            stats.ttest_ind(costs[own], each, equal_var=False).pvalue
            if tuner not in ("hybrid", "default") and (own := (own_size or size, "hybrid")) in costs
            else None
            for (size, tuner), each in costs.items()
        ]
    print(f"\n{name}\n{table.reset_index().to_markdown(index=False, floatfmt='.5g')}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=lambda text: text.split(","), default=REPORTING)
    parser.add_argument(
        "--tuners", type=lambda text: text.split(","), default=["hybrid", "irace", "smac", "tpe"]
    )
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--first", type=int, default=1, help="the first repeat")
    parser.add_argument("--out", type=Path, default="results/configurators")
    parser.add_argument("--no-table", action="store_true", help="only tune")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.scenarios:
        frame = results_on(name, arguments)
        if not arguments.no_table:
            show(name, frame.assign(cost=held_out_costs(name, frame["pick"], arguments.out)))
