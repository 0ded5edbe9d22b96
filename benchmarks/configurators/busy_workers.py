"""How busy a tuner keeps 16 workers, on runs that sleep for uneven times.

python benchmarks/configurators/busy_workers.py

A run takes 0.5 s on average, and the slowest in twenty ten times as long as the fastest in twenty.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import irace_bridge
from irace_bridge.core.budget import Budget
from irace_bridge.execution.executor import Executor
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.context import TuningContext

WORKERS, SECONDS, UNEVENNESS = 16, 0.5, 0.7


def solve(seconds, config, instance, seed):
    random = np.random.default_rng([seed, int(1e6 * config["x0"])])
    time.sleep(seconds * random.lognormal(-(UNEVENNESS**2) / 2, UNEVENNESS))
    return instance * (sum((x - 0.2) ** 2 for x in config.values()) + 0.1 * random.normal())


def tuned(tuner, runs, jobs, seconds):
    """The pick, and the share of the workers' time that went to runs, once they had started."""
    space = {f"x{place}": (0.0, 1.0) for place in range(8)}
    algorithm = irace_bridge.Algorithm(partial(solve, seconds), space, range(1, 21)).as_asked()
    with Executor.started(jobs) as executor, tempfile.TemporaryDirectory() as folder:
        with executor.evaluator(algorithm, {"purpose": "start"}, Budget(3 * jobs)) as evaluator:
            evaluator.run_grid([algorithm.default], np.arange(3 * jobs))
        context = TuningContext(
            algorithm, algorithm.space, Budget(runs), 1, executor, folder=Path(folder)
        )
        start = time.perf_counter()
        pick = tuner_named(tuner).search(context).candidate
        wall = time.perf_counter() - start
    return pick, sum(each.effort_spent for each in context.evaluators) / wall / jobs


if __name__ == "__main__":
    for runs in 300, 1_000:  # irace takes no fewer
        pick, busy = tuned("hybrid", runs, WORKERS, SECONDS)
        same = all(tuned("hybrid", runs, jobs, 0)[0] == pick for jobs in (1, 3))
        peer = tuned("irace", runs, WORKERS, SECONDS)[1]
        print(f"{runs} runs: hybrid {busy:.0%}, irace {peer:.0%}; same pick on 1 and 3: {same}")
