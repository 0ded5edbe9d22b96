"""Given the same samples, the two engines take the same steps and restart at the same moments."""

from unittest.mock import patch

import numba
import numpy as np
import pytest
from lockstep import normal, run_in_lockstep
from modea import Mutation, Parameters, Selection
from scipy import stats

from irace_bridge import Candidate
from irace_bridge.algorithms.modea.compiled.eigen import decompose
from irace_bridge.algorithms.modea.compiled.state import Eigen
from irace_bridge.algorithms.modea.parameters import FACTOR_OF, MODULES
from irace_bridge.algorithms.modea.spaces import make_space
from irace_bridge.algorithms.native.randomness import Generator
from irace_bridge.problems.create import make_problem

pytestmark = pytest.mark.xdist_group("lockstep")  # they share compiled code

LEVELS = [(module.name, level) for module in MODULES for level in module.levels[1:]]
EXTENSIONS = {
    "population": 13,
    "parent_share": 0.3,
    "sigma0": 2,
    "csigma": 0.2,
    "damping": 3,
    "bound_handling": "clip",
    "restart_tolerance": 0.5,
    "tpa_factor": 0.9,
    "tpa_alpha": 0.2,
    "tpa_rate": 0.6,
    "threshold_start": 0.1,
    "threshold_decay": 5,
    **dict.fromkeys(FACTOR_OF.values(), 1.7),
}
NEEDED = {"restart_tolerance": "ipop", "tpa": "tpa", "threshold": "threshold"}


def step_function(dimension=10):
    """F7's plateaus bring on restarts, and 10-D is enough for the active update to act."""
    return make_problem(7, dimension, 1, run_budget=3000)


@pytest.mark.parametrize(("module", "level"), LEVELS)
def test_each_module_agrees_and_is_missed_if_left_out(module, level):
    candidate = Candidate(cc=0.4, **{module: level})
    assert run_in_lockstep(candidate, step_function()).generations > 50
    with pytest.raises(AssertionError):
        run_in_lockstep(candidate, step_function(), kernel_candidate=Candidate(cc=0.4))


@pytest.mark.parametrize("name", EXTENSIONS)
def test_each_extension_agrees_and_is_missed_if_left_out(name):
    plain = Candidate(
        next((module for start, module in NEEDED.items() if name.startswith(start)), 0)
    )
    candidate, problem = plain.replace(**{name: EXTENSIONS[name]}), make_problem(5, 5, 1, 0, 600)
    assert run_in_lockstep(candidate, problem).generations > 20
    with pytest.raises(AssertionError):
        run_in_lockstep(candidate, problem, kernel_candidate=plain)


@pytest.mark.parametrize("space", ["thesis", "extended", "switching"])
def test_random_combinations(space):
    generator, generations, restarts = np.random.default_rng(len(space)), 0, 0
    for seed, candidate in enumerate(make_space(space).sample(generator, 70)):
        function, dimension = int(generator.integers(1, 25)), int(generator.choice([2, 5, 10]))
        problem = make_problem(
            function, dimension, 1, None, 1000, generator.choice(["standard", "2019"])
        )
        if seed % 3 == 0:
            candidate = Candidate(candidate.config)
        elif seed % 3 == 1 and candidate.restarts:
            candidate = candidate.replace(restart_tolerance=3)  # or few would restart this soon
        real = run_in_lockstep(candidate, problem, seed)
        generations, restarts = generations + real.generations, restarts + real.starts - 1
    assert generations > 2000
    assert restarts > 30


@pytest.mark.parametrize("restarts", ["ipop", "bipop"])
@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda x: float(np.sum((x - 1) ** 2)), id="tiny steps"),
        pytest.param(lambda x: float(np.sum((x - 1) ** 2) + 1), id="flat history"),
        pytest.param(lambda x: float((x[0] - x[1]) ** 2), id="condition"),
        pytest.param(lambda x: float(abs(x[0] - 4) ** 0.1), id="no effect"),
        pytest.param(lambda x: 1.0, id="flat"),
    ],
)
def test_restart_decisions(restarts, function):
    problem = make_problem(1, 2, 1, run_budget=8000)
    assert (
        run_in_lockstep(Candidate(restarts, population=24), problem, function=function).starts > 1
    )


def test_a_restart_after_eleven_evaluations_is_not_followed_by_endless_others():
    candidate = Candidate(
        "sequential", restarts="ipop", population=100, parent_share=0.1, restart_tolerance=1e12
    )
    assert 2 < run_in_lockstep(candidate, make_problem(1, 2, 1, run_budget=500)).starts < 10


def test_a_degenerate_step_size_resets_both():
    sigmas = run_in_lockstep(
        Candidate("tpa"), make_problem(1, 2, 1, run_budget=3000), function=lambda x: 1.0
    ).sigma_over_time
    assert 1 in sigmas[10:]


def test_a_population_too_large_to_rank_by_counting():
    real = run_in_lockstep(
        Candidate("ipop", population=256, restart_tolerance=1e12),
        make_problem(1, 2, 1, run_budget=4100),
    )
    assert real.parameters.lambda_ == 4096


def slightly_wrong_weights(self, option, right=Parameters.Parameters.getWeights):
    return right(self, option) * (1 + 1e-6)


@pytest.mark.parametrize(
    ("config", "owner", "name", "broken"),
    [
        ("default", Parameters.Parameters, "getWeights", slightly_wrong_weights),
        (
            "threshold",
            Mutation,
            "_scaleWithThreshold",
            lambda z, t: z * max(1, t / np.linalg.norm(z)),
        ),
        ("pairwise", Selection, "pairwise", Selection.best),
        ("ipop", Parameters.Parameters, "checkLocalRestartConditions", lambda *_: False),
    ],
)
def test_a_broken_module_fails(config, owner, name, broken):
    with patch.object(owner, name, broken), pytest.raises(AssertionError):
        run_in_lockstep(Candidate(config), step_function(5))


@pytest.mark.parametrize("dimension", [2, 5, 10])
def test_eigenvectors_have_lapacks_order_and_signs(dimension):
    solve, eigen = numba.njit(lambda eigen: decompose(eigen)), Eigen.allocate(dimension)
    generator, same = np.random.default_rng(0), []
    for _ in range(40):
        roots = generator.normal(size=(8, dimension, dimension + 3))
        roots *= 10 ** generator.uniform(-1, 1, (8, dimension, 1))
        matrices = roots @ roots.transpose(0, 2, 1)
        eigen.matrix[:dimension, :dimension] = matrices.transpose(1, 2, 0)
        eigen.size = np.abs(matrices).sum((1, 2))
        solve(eigen)
        for lane, (values, vectors) in enumerate(map(np.linalg.eigh, matrices)):
            order = np.argsort(eigen.ranks[:dimension, lane])
            assert eigen.values[order, lane] == pytest.approx(values, rel=1e-9)
            own = eigen.vectors[lane * eigen.width + order, :dimension]
            same.append(np.allclose(own, vectors.T, atol=1e-6))
    assert np.mean(same) > 0.95  # rounding now and then adds or saves a sweep


def test_normals_are_normal_into_the_tails():
    generator = Generator.allocate(2)
    draws = numba.njit(lambda generator: np.array([normal(generator) for _ in range(2_000_000)]))(
        generator
    )
    edges = np.r_[-np.inf, np.linspace(-4.2, 4.2, 85), np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * len(draws)
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 0.001


@pytest.mark.parametrize("seed", range(12))
def test_switches_agree_also_across_restarts_and_population_sizes(seed):
    space = make_space(
        "extended",
        fix={"restarts": 1 + seed % 2, "restart_tolerance": 0.1, "sigma0": 1},
        narrow={"population": (4, 12), "sampler": (0, 2)},
        drop=["csigma", "damping", "c1", "cmu"],
    )
    first, second = space.sample(np.random.default_rng(seed), 2)
    switch, problem = first.switching_to(second, 20), make_problem(1, 5, 1, run_budget=1200)
    assert run_in_lockstep(switch, problem, seed).switched_generations > 0
    with pytest.raises(AssertionError):
        run_in_lockstep(switch, problem, seed, kernel_candidate=first)
