"""A tuned switch against a tuned static candidate, at the same total of evaluations.

python benchmarks/switching_gain.py [PROTOCOL] [DIR]

The hybrid tuner does both, by default under the standard protocol. For the switch, half of the
total goes to finding the static candidate that it starts from.
"""

import sys

import numpy as np
from benchmark_store import FOLDER, SEED, benchmark_executor, result_of
from scipy import stats

from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.analysis.comparison.dispatch import carry_out_all
from irace_bridge.core.budget import Budget
from irace_bridge.core.formats import cost_text
from irace_bridge.core.gains import paired_gain
from irace_bridge.core.restriction import Restriction
from irace_bridge.execution.verification import Verifier
from irace_bridge.problems.create import make_problem
from irace_bridge.tuners.plan import Tuning

FUNCTIONS, BUDGET, VERIFICATION = (
    (1, 6, 7, 8, 10, 12, 13, 14),
    Budget(40_000_000, "evaluations"),
    1_000,
)


def tunings(function, protocol):
    algorithm = Modea(make_problem(function, protocol=protocol))
    spaces = (
        algorithm.restricted(Restriction.checked(), space=name) for name in ("thesis", "switching")
    )
    return [Tuning.checked("hybrid", algorithm, space, BUDGET, 1) for space in spaces]


def main(protocol="standard", folder=FOLDER):
    pairs, logs = [tunings(function, protocol) for function in FUNCTIONS], []
    with benchmark_executor([static.algorithm for static, _ in pairs], folder) as executor:
        carry_out_all([tuning for pair in pairs for tuning in pair], executor)
        print("| function | static | switch | switch / static | split |\n" + "|---" * 5 + "|")
        for pair in pairs:
            algorithm, winners = (
                pair[0].algorithm,
                [result_of(each, executor).pick for each in pair],
            )
            static, switch = map(Verifier(executor, algorithm, SEED, VERIFICATION).tally, winners)
            high, low = 1 - np.array(paired_gain(switch, static).interval)
            logs.append(np.log(switch.value / static.value))
            erts = " | ".join(cost_text(each.score()) for each in (static, switch))
            print(
                f"| {algorithm.name} | {erts} | {np.exp(logs[-1]):.2f} ({low:.2f} to {high:.2f}) "
                f"| {winners[1].split:.2g} |"
            )
    low, high = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
    print(f"\ngeometric mean of the ratios: {np.exp(np.mean(logs)):.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
