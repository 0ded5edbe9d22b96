"""What the policy reads, and what it sets."""

import math
from typing import Any, NamedTuple

import numpy as np

POLICY_FILE = "policy.json"
MAX_DIMENSION = 500
NOISE = 1e-11  # of a value: a repeat that differs by less may have added up in another order
USUAL_BATCH = 2  # the least: a step and a probe share a fit of the model, and can run side by side
SCALE_OF_WIDTH = 0.2  # `sigma0` between bounds, as a share of their distance


class Setting(NamedTuple):
    low: float
    start: float  # where training starts
    high: float
    # The features that it reads beside the dimension, and any weight that training starts from.
    # With all of them, training would learn mostly noise.
    reads: str = ""

    @property
    def log(self) -> bool:
        return self.low > 0

    @property
    def ends(self) -> tuple[float, float]:
        return (math.log(self.low), math.log(self.high)) if self.log else (self.low, self.high)

    def position_of(self, value: float) -> float:
        low, high = self.ends
        return ((math.log(value) if self.log else value) - low) / (high - low)

    def value_at(self, position: float) -> float:
        low, high = self.ends
        value = low + (high - low) * min(max(position, 0), 1)
        return math.exp(value) if self.log else value


# At most 8, as they fill one vector. Each lies roughly in [-1, 1].
FEATURES = (
    "dimension",  # its logarithm
    "misfit",  # how much of the landscape a quadratic leaves unexplained
    "surprise",  # how often the model has ranked offspring wrongly
    "success",  # how often the model's steps have improved of late
    "wide",  # whether this is a wide search
    "depth",  # how far the step size has fallen
    "stretch",  # how far the shape is from round
    "restarts",  # how many there have been
)

SETTINGS = {
    # The start of a search. Lengths are in units of `sigma0`.
    "opening": Setting(0.3, 1.8, 4),  # the length of its steps
    "first_radius": Setting(0.1, 0.45, 3),  # of the descent that follows, over the opening's
    # The model.
    "model_size": Setting(1, 1.6, 3, "misfit wide"),  # its points, over a quadratic's terms
    "model_generations": Setting(0.5, 3, 8),  # its least points, over the population
    "forgetting": Setting(0.2, 2.5, 30),  # how much age counts beside distance in dropping a point
    "cubic_prior": Setting(0.1, 4, 200),  # the variance of cubic terms, over the noise
    "noise": Setting(1e-6, 5e-4, 0.3, "misfit success wide"),  # over the variance of curvature
    "noise_floor": Setting(0.005, 0.1, 5, "misfit"),  # at the centre, over that at the radius
    "warp_offset": Setting(0.005, 0.14, 3),  # of its monotone transforms
    "warp_doubt": Setting(0, 0.3, 1.5),  # the gain in fit that a transform must bring
    # Descent by the model's steps.
    "patience": Setting(0.5, 10, 60, "misfit surprise success wide depth"),  # in failed steps
    "growth": Setting(1.2, 4, 10, "success"),  # the radius after a good step, over its length
    "keep": Setting(0.05, 0.3, 1, "success"),  # the least share of the radius that such a one keeps
    "shrink": Setting(0.4, 1.05, 1.6, "misfit success"),  # the share that a failed step keeps
    "probes": Setting(0.02, 0.2, 1.5, "misfit success"),  # with each step, for each dimension
    "probe_radius": Setting(0.1, 0.55, 3, "misfit success"),  # over the radius
    "descent_hessian": Setting(0.1, 2, 30, "misfit surprise-.2 stretch"),  # C's rate towards it
    "descent_radius": Setting(0.1, 0.5, 3),  # a later descent's first, over a mutation's length
    "pause": Setting(0.02, 0.35, 20, "misfit surprise+.3"),  # generations to the next, over n
    "step_pull": Setting(0, 0.4, 1, "misfit surprise-.25 wide depth"),  # on the step size
    "handover": Setting(0.2, 1.1, 10),  # the mutation length it pulls to, over its good steps'
    "smoothness": Setting(1e-6, 6e-4, 0.3),  # the misfit below which a wide search descends
    # Evolution. Factors are on CMA-ES's usual values.
    "population_factor": Setting(0.35, 0.7, 6),
    "parent_share": Setting(0.2, 0.55, 0.75),
    "evaluated": Setting(0.1, 1, 10, "misfit wide"),  # the share of offspring, at a surprise of 0.5
    "least_evaluated": Setting(0.03, 0.25, 1),
    "c1_factor": Setting(0.1, 0.7, 8, "wide"),
    "cmu_factor": Setting(0.15, 0.8, 8, "misfit surprise wide"),
    "active": Setting(0, 0.6, 1.3, "wide"),  # the weight of the worst offspring
    "csigma_factor": Setting(0.3, 0.8, 2.5, "wide"),
    "damping_factor": Setting(0.2, 0.6, 4, "misfit surprise wide"),
    "path_target": Setting(0.7, 1.1, 1.4, "misfit surprise wide depth"),  # that keeps the step size
    "evolution_hessian": Setting(0.01, 0.25, 10, "misfit surprise-.2 stretch"),
    "memory": Setting(2, 12, 100),  # the evaluations that the surprise is an average over
    # Restarts.
    "local_share": Setting(0.03, 1.2, 30, "misfit surprise restarts"),  # of evaluations, over wide
    "favour": Setting(1, 3, 20),  # a factor on that for the kind that has done better
    "near_share": Setting(0, 0.2, 1, "misfit restarts"),  # of local searches, near the best point
    "near_radius": Setting(0.02, 0.35, 2),
    "local_sigma": Setting(0.2, 1.6, 4, "restarts"),
    "wide_sigma": Setting(0.1, 1.3, 3, "restarts"),
    "sigma_spread": Setting(0.05, 1.2, 6, "restarts"),  # how far its logarithm is drawn below that
    "wide_from_best": Setting(0, 0.6, 1, "restarts"),  # how far a wide search starts towards it
    "first_growth": Setting(0.7, 2.3, 30),  # the first wide population, over the usual
    "population_growth": Setting(1.4, 1.9, 4),
    "local_hope": Setting(1, 20, 300, "misfit"),  # how far behind a search goes on, over its pace
    "wide_hope": Setting(0.5, 5, 300),
    "stagnation": Setting(0.2, 1.4, 6, "misfit wide depth"),  # a factor on the usual generations
    "sweep_patience": Setting(8, 40, 150),  # the rounds without progress that end a sweep
}

# What a tuner searches unless it is asked for all, beside the parts and the policy's strength.
MAIN = (
    "opening", "model_size", "noise", "patience", "descent_hessian", "step_pull",
    "population_factor", "evaluated", "cmu_factor", "damping_factor", "local_share", "near_share",
    "wide_sigma", "first_growth", "population_growth",
)  # fmt: skip

# Each part can be turned off, to see what it brings.
PARTS = ("model", "descent", "hessian", "warps", "sweep", "local_restarts", "giving_up")


def as_row(policy: np.ndarray, parts: Any = 1) -> np.ndarray:
    """As the kernel reads a candidate."""
    return np.hstack([policy[:, 0], np.broadcast_to(parts, len(PARTS)), policy[:, 1:].ravel()])
