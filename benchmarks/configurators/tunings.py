"""One tuning by any tuner, and its picks' costs on held-out instances, kept as JSON."""

import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from peers import PEERS, Runner

from irace_bridge.core.budget import Budget
from irace_bridge.errors import UserError
from irace_bridge.execution.evaluator import BudgetSpent
from irace_bridge.execution.executor import Executor
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.context import TuningContext
from irace_bridge.tuners.plan import Tuning
from scenarios import DEVELOPMENT, REPORTING, config_space, scenario

SIZES = 50, 250, 1_000
SECONDS_FOR_A_RUN = 0.012  # makes budgets of 1, 3 and 12 s for running time
SEEDS_HELD_OUT = 2


def budget_of(name, size):
    timed = scenario(name).measure.of_effort
    return Budget(round(size * SECONDS_FOR_A_RUN), "seconds") if timed else Budget(size)


def _by_peer(name, tuner, seed, executor, sizes):
    picks, algorithm = {}, scenario(name)
    best, start = dict(algorithm.default), time.process_time()
    with (
        executor.evaluator(algorithm, {"purpose": "tuning"}, budget_of(name, sizes[-1])) as spender,
        suppress(BudgetSpent),
    ):
        for best in PEERS[tuner](Runner(spender), config_space(name), seed):
            size = sizes[len(picks)]
            if spender.spent >= budget_of(name, size).amount:
                picks[size] = algorithm.candidate(best), time.process_time() - start
            if len(picks) == len(sizes):
                break
    return picks


def _by_our_tuner(name, tuner, seed, executor, sizes):
    picks, algorithm = {}, scenario(name)
    for size in sizes:
        # irace refuses a budget that is too small for the space.
        with suppress(UserError), tempfile.TemporaryDirectory() as folder:
            budget, start = budget_of(name, size), time.process_time()
            Tuning.checked(tuner, algorithm, algorithm.space, budget, seed)
            context = TuningContext(
                algorithm, algorithm.space, budget, seed, executor, folder=Path(folder)
            )
            picks[size] = tuner_named(tuner).search(context).candidate, time.process_time() - start
    return picks


def tuned(name, tuner, repeat, folder, sizes=SIZES):
    """By size: the pick, and the processor time of the tuner's own process."""
    path = folder / f"{name}-{tuner}-{repeat}.json"
    if not path.exists():
        seed = 1_000 * (DEVELOPMENT + REPORTING).index(name) + repeat
        with Executor.started(jobs=1) as executor:
            search = _by_peer if tuner in PEERS else _by_our_tuner
            picks = search(name, tuner, seed, executor, sizes)
        rows = {size: (pick.to_dict(), thinking) for size, (pick, thinking) in picks.items()}
        path.write_text(json.dumps(rows))
    return {int(size): row for size, row in json.loads(path.read_text()).items()}


def held_out_costs(name, picks, folder):
    """A failed run counts as the worst on its instance among these picks.

    The picks take turns, so that a change in the machine's speed falls on all alike.
    """
    algorithm, path = scenario(name).held_out, folder / f"{name}-held-out.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    candidates = list(map(algorithm.candidate, picks))
    new = [each for each in dict.fromkeys(candidates) if repr(each) not in known]
    if new and algorithm.measure.of_effort:
        new = list(dict.fromkeys(candidates))
    if new:
        count, budget = len(algorithm.labels), Budget(10**6)
        with (
            Executor.started(jobs=1) as executor,
            executor.evaluator(algorithm, {"purpose": "verification"}, budget) as evaluator,
        ):
            turns = [
                evaluator.run_grid(new, np.array([seed + 1]), seed % count)
                for seed in range(SEEDS_HELD_OUT * count)
            ]
        losses = algorithm.measure.penalized(np.hstack(turns))
        known |= dict(zip(map(repr, new), losses.tolist(), strict=True))
        path.write_text(json.dumps(known))
    losses = np.array([known[repr(each)] for each in candidates])
    worst = np.where(np.isfinite(losses), losses, -np.inf).max(axis=0)
    return np.minimum(losses, worst).mean(axis=1)
