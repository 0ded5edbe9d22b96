"""modcma's C++ CMA-ES, with IPOP and the active update."""

import numpy as np
from modcma import c_maes

from irace_bridge.algorithms.peers.box import SIGMA, START, on_box
from irace_bridge.problems.base import BOX, Objective


def ipop(objective: Objective, bounds: np.ndarray, budget: int, seed: int) -> None:
    dimension, modules = len(bounds), c_maes.parameters.Modules()
    modules.active = True
    modules.restart_strategy = c_maes.options.RestartStrategy.IPOP
    modules.center_placement = c_maes.options.CenterPlacement.UNIFORM
    modules.bound_correction = c_maes.options.CorrectionMethod.SATURATE
    c_maes.set_seed(seed)
    settings = c_maes.parameters.Settings(
        dim=dimension,
        modules=modules,
        budget=2 * budget + 1_000,  # it stops a generation short of its own; the objective ends it
        sigma0=SIGMA,
        x0=np.random.default_rng(seed).uniform(-START, START, dimension),
        lb=np.full(dimension, -BOX),
        ub=np.full(dimension, BOX),
    )
    c_maes.ModularCMAES(c_maes.Parameters(settings)).run(on_box(objective, bounds))
