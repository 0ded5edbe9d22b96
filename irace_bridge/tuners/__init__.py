"""Tuners. Each is the `TUNER` of a module, which is imported only when asked for."""

from importlib import import_module

from irace_bridge.errors import one_of
lazy from irace_bridge.tuners.base import Tuner

TUNERS = {
    "irace": "tuners.irace.tuner",
    "mipego": "tuners.mipego.tuner",
    "naive-sequential": "thesis.naive_sequential",
    "sequential": "thesis.sequential",
    "hybrid": "tuners.hybrid.tuner",
    "random": "tuners.random_search",
}


def tuner_named(name: str) -> Tuner:
    tuner: Tuner = import_module(f"irace_bridge.{TUNERS[one_of('tuner', name, TUNERS)]}").TUNER
    return tuner
