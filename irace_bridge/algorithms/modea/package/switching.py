"""A switch between two candidates in real modea, by exchanging the parts of its optimizer."""

from copy import copy
from typing import Any

from modea.Parameters import Parameters

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.package.mends import NUMPY
from irace_bridge.algorithms.modea.package.optimizer import Optimizer, apply_factors, mutation
from irace_bridge.problems.base import Objective, Problem

_CARRIED_OVER = (
    "wcm", "wcm_old", "C", "B", "D", "sqrt_C", "sigma", "sigma_mean", "p_c", "p_sigma", "alpha_s",
    "is_fitness_flat", "tolx", "tolupx",
)  # fmt: skip


class SwitchingOptimizer(Optimizer):
    """Without a split, this is its base class."""

    def __init__(
        self, candidate: Candidate, problem: Problem, objective: Objective, optimum: float
    ) -> None:
        super().__init__(candidate, problem, objective)
        self._candidate, self._problem, self._optimum = candidate, problem, optimum
        self._first_lambda, self._switched = self.parameters.lambda_, False
        self._sampler_kind = self._kind_of_sampler(candidate, self.parameters)

    @staticmethod
    def _kind_of_sampler(candidate: Candidate, parameters: Any) -> tuple[object, ...]:
        return candidate.sampler, candidate.orthogonal, candidate.mirrored, parameters.eff_lambda

    def _take_modules_of(self, candidate: Candidate) -> Any:
        """Returns the candidate's parameters as they are at the start of a run."""
        random_state = NUMPY.random.get_state()
        other = Optimizer(candidate, self._problem, self.fitnessFunction)
        kind = self._kind_of_sampler(candidate, other.parameters)
        if kind == self._sampler_kind:
            NUMPY.random.set_state(random_state)  # the sampler goes on as if nothing had happened
        else:
            self.sampler, self._sampler_kind = other.sampler, kind
        self.select = other.select
        self.mutate = mutation(candidate, self.sampler, self._problem.has_walls)
        return other.parameters

    def recordStatistics(self) -> None:
        super().recordStatistics()
        second, split = self._candidate.second, self._candidate.split
        reached = split is not None and self.population[0].fitness - self._optimum <= split
        if second and reached and not self._switched and self.used_budget < self.budget:
            self._switch(second)

    def _switch(self, second: Candidate) -> None:
        old, options = self.parameters, self._take_modules_of(second).getParameterOpts()
        lambda_ = old.lambda_ * options["lambda_"] // self._first_lambda
        new = Parameters(**options | {"lambda_": lambda_, "budget": old.budget})
        apply_factors(second, new)
        vars(new).update({name: getattr(old, name) for name in _CARRIED_OVER})
        if new.lambda_ == old.lambda_:
            new.histfunevals = old.histfunevals
        new.updateThreshold(self.used_budget - 2 * old.tpa)  # as of before TPA's probes
        self.parameters, self.mutateParameters = new, new.adaptCovarianceMatrix
        self.seq_cutoff = new.mu_int * new.seq_cutoff
        self.new_population: list[Any] = [copy(self.new_population[0]) for _ in range(lambda_)]
        self._switched = True

    def initializePopulation(self) -> None:
        if self._switched:  # modea has just restarted with the first candidate's parameters
            self._take_modules_of(self._candidate.first)
            self._switched = False
        super().initializePopulation()
