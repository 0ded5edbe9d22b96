"""The share of the hybrid tuner's time that is not spent on runs, at 25,000 runs on all cores.

python benchmarks/hybrid_thinking.py
"""

import tempfile
from unittest.mock import patch

from timing import seconds, timed

import irace_bridge
from irace_bridge.execution.evaluator import Evaluator
from irace_bridge.tuners.hybrid.tuner import Search


def less_its_runs(search, total):
    def wrapper(self):
        whole, running = [], []
        with patch.object(Evaluator, "run", timed(Evaluator.run, running)):
            choice = timed(search, whole)(self)
        total.append(whole[0] - sum(running))
        return choice

    return wrapper


if __name__ == "__main__":
    irace_bridge.run(1, "halton", runs=1)
    for function in 1, 8, 12:
        thinking = []
        with (
            tempfile.TemporaryDirectory() as folder,
            patch.object(Search, "run", less_its_runs(Search.run, thinking)),
        ):
            whole = seconds(
                lambda f=function, out=folder: irace_bridge.tune(
                    f, "hybrid", protocol=2019, out=out
                )
            )
        share = thinking[0] / whole
        print(f"F{function}: {whole:.1f} s, of which thinking {thinking[0]:.1f} s ({share:.0%})")
