"""modea's `CustomizedES` for a candidate, with hooks for what its arguments cannot say."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from modea import Mutation
from modea.Algorithms import CustomizedES
from modea.Utils import getOpts

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.configurations import digits_of
from irace_bridge.algorithms.modea.package.mends import NUMPY, own_generator
from irace_bridge.algorithms.modea.parameters import (
    FACTORS,
    MAX_POPULATION,
    PARAMETERS,
    STAGE,
    STATIC,
)
from irace_bridge.problems.base import BOX, Objective, Problem


def mutation(candidate: Candidate, sampler: Any, has_walls: bool) -> Callable[[Any, Any], None]:
    def mutate(individual: Any, parameters: Any) -> None:
        mean = individual.genotype
        Mutation.CMAMutation(individual, parameters, sampler, bool(candidate.threshold))
        if candidate.bound_handling or not has_walls:
            unrepaired = mean + parameters.sigma * individual.mutation_vector
            individual.genotype = np.clip(unrepaired, -BOX, BOX) if has_walls else unrepaired

    return mutate


def _population(candidate: Candidate, dimension: int) -> float | None:
    if candidate.population_factor is None:
        return candidate.population
    scaled = (4 + math.floor(3 * math.log(dimension))) * candidate.population_factor
    return int(min(max(scaled + 0.5, 4), MAX_POPULATION))


def apply_factors(candidate: Candidate, parameters: Any) -> None:
    """Once, to the defaults that modea works out at each start."""
    if vars(parameters).setdefault("has_factors", False):
        return
    given, p = candidate.settings.get, parameters
    p.has_factors = True
    if "c1_factor" in candidate or "cmu_factor" in candidate:
        p.c_1 = given("c1", min(p.c_1 * given("c1_factor", 1), 1 - given("cmu", 0)))
        p.c_mu = given("cmu", min(p.c_mu * given("cmu_factor", 1), 1 - p.c_1))
    p.c_c = min(p.c_c * given("cc_factor", 1), 1)
    p.c_sigma = min(p.c_sigma * given("csigma_factor", 1), 1)
    p.damps *= given("damping_factor", 1)


class Optimizer(CustomizedES):  # type: ignore[misc]
    """Runs until the objective raises, which is how targets, caps and budgets end it."""

    parameters: Any
    mutate: Any

    def __init__(self, candidate: Candidate, problem: Problem, objective: Objective) -> None:
        self._first, self._normal_start = candidate.first, problem.normal_start
        self._start = problem.start
        self._tolerance = candidate.restart_tolerance or 0.0
        self._within_tolerance = False
        super().__init__(
            problem.dimension,
            objective,
            problem.run_budget,
            mu=candidate.parent_share,
            lambda_=_population(candidate, problem.dimension),
            opts=getOpts(digits_of(candidate.config)),
            values={
                key: value
                for name, value in candidate.first.hyperparameters.items()
                if (key := PARAMETERS[name].modea_name)
            },
        )
        self.parameters.sigma = self.parameters.sigma_mean = candidate.sigma0 or 1.0
        self.sampler = self.mutate.keywords["sampler"]
        self.mutate = mutation(candidate, self.sampler, problem.has_walls)

    def run(self) -> None:
        if self.parameters.local_restart == "IPOP":
            self.total_budget = math.inf  # modea counts IPOP's evaluations again at every restart
        if self.parameters.local_restart:
            self.runLocalRestartOptimizer()
        else:
            self.mutateParameters = self.parameters.adaptCovarianceMatrix
            self.initializePopulation()
            self.new_population = self.recombine(self.population, self.parameters)
            self.runOptimizer()

    def runOptimizer(self, **options: Any) -> None:
        # After exactly 11 evaluations, modea finds the empty history of every large population
        # flat, and IPOP would double it until memory ran out.
        if self.used_budget == self.parameters.nbin == 11:
            self.parameters.histfunevals[0] = 1.0
        super().runOptimizer(**options)

    def initializePopulation(self) -> None:
        apply_factors(self._first, self.parameters)
        super().initializePopulation()
        start = NUMPY.random.randn(self.n, 1) * 2 * BOX - BOX if self._normal_start else None
        if self._start and not self.total_used_budget + self.used_budget:
            start = np.array(self._start)[:, None]
        if start is not None:
            for parent in self.population:
                parent.genotype = start.copy()

    def evalPopulationSequentially(self) -> None:
        super().evalPopulationSequentially()
        values = [individual.fitness for individual in self.new_population]
        self._within_tolerance = max(values) - min(values) < self._tolerance

    def recordStatistics(self) -> None:
        super().recordStatistics()
        self.parameters.is_fitness_flat |= self._within_tolerance


def default_values(candidate: Candidate, problem: Problem) -> dict[str, float]:
    """The value that modea gives each hyperparameter at the start of a run."""
    with own_generator(0):
        parameters = Optimizer(candidate, problem, lambda x: 0.0).parameters
    values = {p.name: getattr(parameters, p.modea_name) for p in STATIC if p.modea_name}
    unnamed = {"population": parameters.lambda_, "parent_share": 0.5, "sigma0": parameters.sigma}
    unnamed |= {each.name: 1 for each in FACTORS}
    return {
        name: float(value) for name, value in (dict.fromkeys(STAGE, 0) | values | unnamed).items()
    }
