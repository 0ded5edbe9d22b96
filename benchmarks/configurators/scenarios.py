"""Six real algorithms to tune, each with 20 instances to tune on and 60 that are held out.

The hybrid tuner's design was chosen on DEVELOPMENT, and fixed before it met REPORTING.
"""

from functools import cache
from importlib import import_module

import irace_bridge

DEVELOPMENT = "modcma", "pyvrp", "cadical"
REPORTING = "highs", "pycma", "adaptive"
TUNED_ON, HELD_OUT = range(1, 21), range(21, 81)


@cache
def scenario(name):
    module = import_module(f"solvers.{name}_solver")
    return irace_bridge.Algorithm(
        module.solve,
        module.space(),
        TUNED_ON,
        HELD_OUT,
        measure=getattr(module, "MEASURE", "cost"),
        time_limit=module.TIME_LIMIT,
    ).as_asked(name=name)


def config_space(name):
    return import_module(f"solvers.{name}_solver").space()
