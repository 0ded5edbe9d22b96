"""CaDiCaL by running time, on random 3-SAT formulas at the threshold, of 130 to 160 variables."""

from functools import cache

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Integer
from pysat.solvers import Cadical195

MEASURE, TIME_LIMIT = "runtime", 0.5
SWITCHES = {  # each one's default, and the range and default of the numbers that it turns on
    "restart": (1, {"restartint": (1, 10_000, 2), "restartmargin": (1, 100, 10)}),
    "reduce": (1, {"reduceint": (10, 10_000, 300), "reducetarget": (10, 100, 75)}),
    "stabilize": (1, {"stabilizeinit": (10, 100_000, 1_000)}),
    "rephase": (1, {"rephaseint": (10, 100_000, 1_000)}),
    "minimize": (1, {"minimizedepth": (1, 1_000, 1_000)}),
    "score": (1, {"scorefactor": (500, 1_000, 950)}),
    "elim": (1, {"elimint": (10, 100_000, 2_000)}),
    "probe": (1, {"probeint": (10, 100_000, 5_000)}),
    "subsume": (1, {"subsumeint": (10, 100_000, 10_000)}),
    **{name: (1, {}) for name in ("bump", "bumpreason", "eagersubsume", "walk", "lucky", "phase")},
    "stabilizeonly": (0, {}),
    "forcephase": (0, {}),
}


def space():
    whole = ConfigurationSpace()
    for name, (default, numbers) in SWITCHES.items():
        whole.add(switch := Categorical(name, [0, 1], default=default))
        for child, (low, high, usual) in numbers.items():
            whole.add(number := Integer(child, (low, high), default=usual, log=high > 20 * low))
            whole.add(EqualsCondition(number, switch, 1))
    whole.add(Categorical("shrink", [3, 0, 1, 2]), Categorical("chrono", [1, 0, 2]))
    return whole


@cache
def formula(number):
    random = np.random.default_rng(number)
    variables = int(random.integers(130, 161))
    chosen = random.random((int(4.26 * variables), variables)).argsort()[:, :3] + 1
    return chosen * random.choice([-1, 1], chosen.shape)


def solve(config, instance, seed):
    with Cadical195() as solver:
        solver.configure({name: int(value) for name, value in config.items()})
        solver.append_formula(np.random.default_rng(seed).permutation(formula(instance)).tolist())
        solver.solve()
