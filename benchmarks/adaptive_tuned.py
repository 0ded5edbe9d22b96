"""Tuned for one function: the adaptive CMA-ES beside modea's extended space, by ERT in 5-D.

python benchmarks/adaptive_tuned.py

Both are tuned by the hybrid tuner on instances 1 to 5, under the standard protocol, and judged on
instances 6 to 15. modea gets more runs, as they take less time.
"""

import pandas as pd
from scipy.stats import gmean

import irace_bridge

SETUPS = {
    "modea": {"space": "extended", "budget": 10_000},
    "adaptive": {"algorithm": "adaptive", "budget": 1_500},
}


def erts(function):
    tuned = {
        name: irace_bridge.tune(
            function,
            "hybrid",
            out=f"results/adaptive/tuned-{name}-{function}",
            progress=False,
            **setup,
        )
        for name, setup in SETUPS.items()
    }
    untuned = irace_bridge.run(function, algorithm="adaptive", instances="6-15", progress=False)
    row = {name: each.held_out.ert for name, each in tuned.items()} | {"untuned": untuned.ert}
    print(f"F{function}", {name: round(ert) for name, ert in row.items()}, flush=True)
    return row


def main():
    table = pd.DataFrame(map(erts, range(1, 25)))
    for name in "adaptive", "untuned":
        ratios = table[name] / table["modea"]
        print(f"{name} / modea: {gmean(ratios):.2f}; lower on {sum(ratios < 1)} of 24")


if __name__ == "__main__":
    main()
