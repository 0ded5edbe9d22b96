"""Ask and tell: each step takes the values of one batch of points, and makes the next."""

import math

from irace_bridge.algorithms.adaptive.descent import ask_probes, ask_step, tell_probes, tell_step
from irace_bridge.algorithms.adaptive.evolution import ask_generation, tell_generation
from irace_bridge.algorithms.adaptive.linear import copy
from irace_bridge.algorithms.adaptive.model import has_model, remember
from irace_bridge.algorithms.adaptive.opening import (
    ask_opening,
    tell_opening,
    tell_sum_test,
)
from irace_bridge.algorithms.adaptive.policy import steer, switch_parts
from irace_bridge.algorithms.adaptive.restarts import ask_repeat, restart, start_first, tell_repeat
from irace_bridge.algorithms.adaptive.state import (
    GENERATION,
    OPENING,
    PROBES,
    REPEAT,
    STEP,
    SUM_TEST,
    SWEEP,
    Search,
)
from irace_bridge.algorithms.adaptive.sweep import ask_sum_test, ask_sweep, tell_sweep
from irace_bridge.algorithms.native.randomness import random_bits
from irace_bridge.compilation import EntryPoint, compiled


@compiled
def _record(s: Search) -> None:
    for k in range(s.count):
        if math.isnan(s.values[k]):
            s.values[k] = math.inf
        point, value = s.points[k], s.values[k]
        s.evaluations += 1
        if value < s.local_value:
            s.local_value = value
            copy(point, s.local_point, s.n)
        if value < s.best_value:
            s.best_value = value
            copy(point, s.best_point, s.n)
        if has_model(s) and value > -math.inf:
            remember(s, point, value)


@compiled
def _tell(s: Search) -> None:
    _record(s)
    if s.phase == STEP:
        tell_step(s)
    elif s.phase == PROBES:
        tell_probes(s)
    elif s.phase == GENERATION:
        tell_generation(s)
    elif s.phase == OPENING:
        tell_opening(s)
    elif s.phase == SUM_TEST:
        tell_sum_test(s)
    elif s.phase == REPEAT:
        tell_repeat(s)
    else:
        tell_sweep(s)


@compiled
def _ask(s: Search) -> None:
    """A phase that has nothing to ask names another."""
    s.count = 0
    while not s.count:
        if s.phase != PROBES:
            steer(s)
        if s.phase == STEP:
            ask_step(s)
        elif s.phase == PROBES:
            ask_probes(s)
        elif s.phase == GENERATION:
            ask_generation(s)
        elif s.phase == OPENING:
            ask_opening(s)
        elif s.phase == SUM_TEST:
            ask_sum_test(s)
        elif s.phase == SWEEP:
            ask_sweep(s)
        elif s.phase == REPEAT:
            ask_repeat(s)
        else:
            restart(s)


@compiled
def advance(s: Search) -> None:
    """With no points waiting, a run begins from `random`'s state as its seed."""
    if s.count:
        _tell(s)
    else:
        s.random.state = random_bits(s.random)
        s.evaluations = s.is_noisy = s.widenings = 0
        s.best_value = math.inf
        switch_parts(s)
        start_first(s)
    _ask(s)


@EntryPoint
def step(s: Search) -> tuple[int, int, int]:
    advance(s)
    return s.count, s.restarts.count, s.is_noisy
