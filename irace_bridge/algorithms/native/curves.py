"""The twins of `problems.curves`, which add up as a run goes."""

import math

from irace_bridge.algorithms.native.pointers import Floats
from irace_bridge.algorithms.native.structs import Struct
from irace_bridge.compilation import compiled, inlined
from irace_bridge.core.measures import MISS_PENALTY
from irace_bridge.problems.curves import DECADES, FINAL_TARGET, FIRST_TARGET, TARGETS

ANYTIME, AOCC = 1, 2  # in `measure`, where 0 stands for the precision itself


class Progress(Struct):
    """What each kernel keeps of the run under way."""

    n: int
    measure: int
    budget: int
    objective: int
    context: int
    optimum: float
    target: float
    cap: int
    evaluations: int
    precision: float
    curve_sum: float
    targets_reached: int
    tracing: int
    trace: Floats  # evaluation and precision at each improvement
    trace_length: int


def measure_code(measure: str) -> int:
    return {"anytime": ANYTIME, "aocc": AOCC}.get(measure, 0)


@compiled
def _add_to_curve(es: Progress, precision: float) -> None:
    if es.measure == ANYTIME:
        while es.targets_reached < len(TARGETS) and precision <= TARGETS[es.targets_reached]:
            es.curve_sum += math.log(max(es.evaluations, es.n))
            es.targets_reached += 1
    else:  # what it gains holds until the end of the run budget
        before = min(max(es.precision, FINAL_TARGET), FIRST_TARGET)
        after = min(max(precision, FINAL_TARGET), FIRST_TARGET)
        es.curve_sum += math.log10(before / after) * (es.budget + 1 - es.evaluations)


@inlined
def note_improvement(es: Progress, precision: float) -> None:
    if es.tracing:
        es.trace[2 * es.trace_length], es.trace[2 * es.trace_length + 1] = es.evaluations, precision
        es.trace_length += 1
    if es.measure:
        _add_to_curve(es, precision)
    es.precision = precision


@compiled
def cost_of(es: Progress) -> float:
    if es.measure == ANYTIME:
        missed = (len(TARGETS) - es.targets_reached) * math.log(max(MISS_PENALTY * es.budget, es.n))
        return math.exp((es.curve_sum + missed) / len(TARGETS))
    return es.curve_sum / DECADES / es.budget if es.measure == AOCC else es.precision
