"""The adaptive CMA-ES's ERT to 1e-7 with 100,000 evaluations for each dimension, beside records.

python benchmarks/adaptive_records.py

records.csv has ERTs from COCO's public archive (numbbo/ppdata-archive), each from 15 runs by the
solver's authors, with budgets of their own. `best-2023` is the lowest of 242 solvers in each cell.
"""

from pathlib import Path

import pandas as pd
from scipy.stats import gmean

import irace_bridge

SETUP = {"instances": "131-145", "target": 1e-7, "run_budget": "100000d", "runs": 24 * 15}
SHOWN = ["BIPOP-CMA-ES", "lq-CMA-ES", "best-2023"]


def main():
    records = pd.read_csv(Path(__file__).with_name("records.csv"))
    for dimension, table in records.groupby("dimension"):
        out = f"results/adaptive/records-{dimension}"
        ours = irace_bridge.benchmark("1-24", "adaptive", dimension=dimension, out=out, **SETUP)
        table = table.set_index("function")[SHOWN]
        table.insert(0, "adaptive", ours.by_function["cost"].where(lambda e: e < 1e99).to_numpy())
        print(
            f"{dimension}-D",
            table.assign(hits=ours.by_function["hits"].to_numpy()).round(),
            sep="\n",
        )
        print("solved:", table.count().to_dict())
        for name in SHOWN:
            ratios = (table["adaptive"] / table[name]).dropna()
            print(f"over {name}: {gmean(ratios):.2f}, on the {len(ratios)} that both solve")


if __name__ == "__main__":
    main()
