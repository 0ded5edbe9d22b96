"""The hybrid tuner against official irace, in evaluations, on problems it was not developed on.

python benchmarks/hybrid_against_irace.py [--repeats 3] [--baseline-repeats 3] [--saved-only]

For each problem and seed, irace spends 25,000 runs, and the others get the evaluations it took.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

from irace_bridge.comparison.dispatch import carry_out_all
from irace_bridge.evaluation import Budget
from irace_bridge.measures import prediction_error
from irace_bridge.problems.create import make_problem
from irace_bridge.session import Session
from irace_bridge.space.space import make_space
from irace_bridge.tuning import Tuning

PROBLEMS = [(function, 5) for function in range(2, 25, 2)] + [(6, 10), (14, 10)]
VERIFICATION = 1_000


def rivals(irace, session, arguments):
    spent = Budget(irace.record(session).evaluations, "evaluations")
    methods = {"hybrid, quarter": ("hybrid", 0.25), "hybrid": ("hybrid", 1)}
    if irace.seed <= arguments.baseline_repeats:
        methods |= {"mipego": ("mipego", 1), "random": ("random", 1)}
    return {
        label: Tuning.checked(tuner, irace.problem, irace.space, spent.share(share), irace.seed)
        for label, (tuner, share) in methods.items()
    }


def row(label, tuning, session):
    record, problem = tuning.record(session), tuning.problem
    ert = session.verify(problem, record.candidate, VERIFICATION).loss
    name = problem.name + f", {problem.dimension}-D" * (problem.dimension != 5)
    error = prediction_error(record.predicted_ert, ert)
    return {
        "problem": name,
        "seed": tuning.seed,
        "method": label,
        "log_ert": np.log(ert),
        "error": error,
    }


def show(frame):
    logs = frame.pivot_table("log_ert", ["problem", "seed"], "method", sort=False)
    logs = logs.dropna(subset=["hybrid", "hybrid, quarter"])
    by_problem = logs.groupby("problem", sort=False)
    table = np.exp(by_problem.mean()).assign(repeats=by_problem.size())
    print(table.to_markdown(floatfmt=",.0f").replace("nan", "   "), "\n")
    for method, base in [(each, "irace") for each in logs if each != "irace"] + [
        ("hybrid", "mipego"),
        ("hybrid", "random"),
    ]:
        gaps = (logs[method] - logs[base]).dropna()
        by_problem = gaps.groupby("problem").mean()
        low, high = np.exp(stats.ttest_1samp(by_problem, 0).confidence_interval())
        print(
            f"{method} / {base}: {np.exp(by_problem.mean()):.3f} ({low:.3f} to {high:.3f}), "
            f"{len(gaps)} pairs"
        )
    print(
        "\nmean prediction error:",
        frame.groupby("method", sort=False)["error"].mean().round(3).to_dict(),
    )


def main(arguments):
    problems = [
        make_problem(function, dimension, protocol=2019) for function, dimension in PROBLEMS
    ]
    with Session(progress=True).saving(arguments.out, "", {"command": "benchmark"}) as session:
        seeds = range(1, arguments.repeats + 1)
        iraces = [
            Tuning.checked("irace", each, make_space(), None, seed)
            for each in problems
            for seed in seeds
        ]
        if not arguments.saved_only:
            carry_out_all(iraces, session)
        labelled = [
            pair
            for each in iraces
            if each.record(session)
            for pair in [("irace", each), *rivals(each, session, arguments).items()]
        ]
        if not arguments.saved_only:
            carry_out_all([tuning for label, tuning in labelled if label != "irace"], session)
        show(pd.DataFrame(row(*pair, session) for pair in labelled if pair[1].record(session)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline-repeats", type=int, default=3)
    parser.add_argument("--saved-only", action="store_true", help="show what has finished")
    parser.add_argument("--out", default="results/benchmarks")
    main(parser.parse_args())
