"""Time per evaluation on one thread: the compiled engine beside modea, modcma and the objective.

python benchmarks/engine_speed.py [DIMENSION ...]

Every figure is a geometric mean over the 24 functions of whole runs of random configurations.
modea takes part in 5-D only.
"""

import sys
from dataclasses import dataclass, field, replace

import ioh
import numba
import numpy as np
import pandas as pd
from modcma import c_maes
from scipy.stats import gmean
from timing import seconds

from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.configurations import COUNT
from irace_bridge.algorithms.native.pointers import Rows, call_objective
from irace_bridge.algorithms.native.structs import Struct, aligned_zeros
from irace_bridge.algorithms.native.vectors import padded
from irace_bridge.core.runs import PENDING, new_runs
from irace_bridge.execution.engines import local_engine
from irace_bridge.problems.bbob import BbobInstance
from irace_bridge.problems.create import make_problem

CONFIGURATIONS = 6  # for each function
SEEDS = 4  # for each configuration, on the compiled engine
RUN_BUDGETS = {5: 25_000, 10: 12_000}


class Points(Struct):
    rows: Rows


@dataclass
class RecordingInstance(BbobInstance):
    points: list = field(default_factory=list)

    def python(self):
        function = super().python()
        return lambda x: (self.points.append(x), function(x))[1]


@numba.njit
def evaluate_all(points, count, address, context):
    for i in range(count):
        call_objective(address, context, points.rows, i)


def engine_time(name, problem, candidates, seeds=1):
    engine = local_engine(Modea(problem, name), jobs=1)
    places = np.arange(len(candidates))
    engine.execute(candidates, new_runs(places, 0, 0, 50), lambda places: None)
    runs = new_runs(places, 0, places + 100 * np.arange(seeds)[:, None], problem.run_budget)

    def execute():
        runs["status"] = PENDING
        engine.execute(candidates, runs, lambda places: None)

    return seconds(execute, 2 if name == "compiled" else 1) / runs["effort"].sum()


def objective_time(instance, points):
    """COCO's C function in a bare compiled loop. Its cost depends on the points."""
    table = aligned_zeros(len(points), ("f8", padded(instance.dimension)))
    table[:, : instance.dimension] = points
    holder, native = Points.allocate(instance.dimension), instance.native(print)
    holder.rows = table.ctypes.data
    arguments = (holder, len(points), native.address, native.context)
    return seconds(lambda: evaluate_all(*arguments), 3) / len(points)


def modcma_modules(candidate):
    options, modules = c_maes.options, c_maes.parameters.Modules()
    modules.active, modules.elitist = bool(candidate.active), bool(candidate.elitist)
    modules.orthogonal = bool(candidate.orthogonal)
    modules.sequential_selection = bool(candidate.sequential)
    modules.threshold_convergence = bool(candidate.threshold)
    modules.bound_correction = options.CorrectionMethod.MIRROR
    if candidate.mirrored:
        modules.mirrored = (
            options.Mirror.PAIRWISE if candidate.pairwise else options.Mirror.MIRRORED
        )
    if candidate.tpa:
        modules.ssa = options.StepSizeAdaptation.TPA
    if candidate.weights:
        modules.weights = options.RecombinationWeights.EQUAL
    modules.sampler = getattr(
        options.BaseSampler, ("UNIFORM", "SOBOL", "HALTON")[candidate.sampler]
    )
    restarts = ("NONE", "IPOP", "BIPOP")[candidate.restarts]
    modules.restart_strategy = getattr(options.RestartStrategy, restarts)
    return modules


def modcma_run(problem, modules, wrap=lambda function: function):
    instance = problem.instances[0]
    function = ioh.get_problem(instance.function, instance.number, problem.dimension)
    settings = c_maes.Settings(
        problem.dimension,
        modules,
        target=instance.optimum + instance.target,
        budget=problem.run_budget,
        sigma0=1.0,
    )
    c_maes.set_seed(1)
    optimizer = c_maes.ModularCMAES(c_maes.Parameters(settings))
    return seconds(lambda: optimizer.run(wrap(function))), function.state.evaluations


def modcma_time(problem, all_modules):
    elapsed, evaluations = np.sum([modcma_run(problem, each) for each in all_modules], axis=0)
    return elapsed / evaluations


def modcma_objective_time(problem, modules):
    """Points that modcma visits, and what ioh takes for each in one call from Python."""
    points = []
    modcma_run(
        problem, modules, lambda function: lambda x: (points.append(x.copy()), function(x))[1]
    )
    instance = problem.instances[0]
    function = ioh.get_problem(instance.function, instance.number, problem.dimension)
    sample = np.array(points[:: len(points) // 2000 + 1])
    as_lists = sample.tolist()
    return sample, seconds(lambda: function(as_lists), 2) / len(sample)


def measure(function, dimension, generator):
    problem = make_problem(function, dimension, 1, run_budget=RUN_BUDGETS.get(dimension, 6_000))
    count = CONFIGURATIONS if dimension <= 10 else 2
    candidates = [Candidate(int(config)) for config in generator.integers(COUNT, size=count)]
    all_modules = [modcma_modules(candidate) for candidate in candidates]
    points, ioh_time = modcma_objective_time(problem, all_modules[0])
    instance = problem.instances[0]
    times = {
        "compiled": engine_time("compiled", problem, candidates, SEEDS * CONFIGURATIONS // count),
        "modcma": modcma_time(problem, all_modules),
        "compiled default": engine_time("compiled", problem, [Candidate(0)], 16),
        "compiled alone": engine_time("compiled", problem, [Candidate(0)]),
        "modcma default": modcma_time(problem, [c_maes.parameters.Modules()]),
        "ioh objective": ioh_time,
    }
    if dimension == 5:
        recording = RecordingInstance(function, dimension, 1, instance.target)
        times["modea"] = engine_time("modea", replace(problem, instances=(recording,)), candidates)
        points = recording.points
    return times | {"objective": objective_time(instance, points)}


def main(dimensions):
    generator = np.random.default_rng(2019)
    for dimension in dimensions:
        rows = {f: measure(f, dimension, generator) for f in range(1, 25)}
        times = pd.DataFrame(rows).T * 1e6
        print(f"\n{dimension}-D, microseconds an evaluation\n{times.round(3).to_string()}")
        ratios = {"compiled / objective": times["compiled"] / times["objective"]}
        if dimension == 5:
            ratios["modea / compiled"] = times["modea"] / times["compiled"]
            print(f"modea / compiled on F12: {ratios['modea / compiled'][12]:.0f}")
        for kind in "", " default":
            theirs, ours = times["modcma" + kind], times["compiled" + kind]
            ratios[f"modcma / compiled{kind}"] = theirs / ours
            beyond = (theirs - times["ioh objective"]) / (ours - times["objective"])
            ratios[f"  beyond the objective ({(beyond > 0).sum()} functions){kind}"] = beyond[
                beyond > 0
            ]
        ratios["modcma / compiled default, one run alone"] = (
            times["modcma default"] / times["compiled alone"]
        )
        for name, ratio in ratios.items():
            print(f"{name}: {gmean(ratio):.2f}")


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]] or [5, 10, 20, 40])
