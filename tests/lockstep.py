"""Runs real modea and the kernel side by side, and compares them after every generation.

Both get the same random numbers and objective values. After each comparison modea takes over the
kernel's numbers, so that rounding errors do not grow, but it makes every decision for itself.
"""

import contextlib
import ctypes
from unittest.mock import patch

import numba
import numpy as np
from modea import Sampling
from numpy.testing import assert_allclose

from irace_bridge.algorithms.modea.compiled.engine import LaneWorkspace
from irace_bridge.algorithms.modea.compiled.run import start_run
from irace_bridge.algorithms.modea.compiled.state import HALTON, NORMALS_AHEAD, SOBOL
from irace_bridge.algorithms.modea.compiled.worker import IDLE, advance_all
from irace_bridge.algorithms.modea.package.optimizer import Optimizer
from irace_bridge.algorithms.modea.package.switching import SwitchingOptimizer
from irace_bridge.algorithms.native import randomness
from irace_bridge.problems.counting import RunOver

GRAM_SCHMIDT = "_OrthogonalSampling__gramSchmidt"
ORTHOGONALISE = getattr(Sampling.OrthogonalSampling, GRAM_SCHMIDT)
NEXT_SOBOL_POINT = Sampling.QuasiGaussianSobolSampling.next
DRAW_START = Optimizer.initializePopulation
DOUBLES = ctypes.POINTER(ctypes.c_double)
start = numba.njit(lambda state, row, seed: start_run(state, row, seed))
step = numba.njit(lambda worker: advance_all(worker))
normal = numba.njit(lambda generator: randomness.normal(generator))
uniform = numba.njit(lambda generator: randomness.uniform(generator))
random_bits = numba.njit(lambda generator: randomness.random_bits(generator))


class Kernel:
    """One run in the kernel, a step at a time, with a list of what it has evaluated."""

    def __init__(self, candidate, problem, seed, function):
        def objective(_, x, y):
            point = np.array(x[: problem.dimension])
            y[0] = function(point)
            self.evaluated.append((point, y[0]))

        self.evaluated = []
        self._objective = ctypes.CFUNCTYPE(None, ctypes.c_void_p, DOUBLES, DOUBLES)(objective)
        self._control, self._row = np.zeros(2, np.int64), np.array(candidate.row)
        self._workspace = LaneWorkspace(problem, self._control, print)
        self._workspace.load_tables({SOBOL, HALTON})
        self._workspace.worker.run_in_lane = [0] + 7 * [IDLE]
        es = self.es = self._workspace.states[0]
        es.objective = ctypes.cast(self._objective, ctypes.c_void_p).value
        es.cap, es.target = problem.run_budget, -np.inf
        es.optimum = problem.instances[0].optimum
        start(es, self._row.ctypes.data, seed)

    def step(self):
        step(self._workspace.worker)


class Lockstep(SwitchingOptimizer):
    def __init__(self, candidate, problem, kernel):
        self.kernel = kernel
        self.starts = self.generations = self.switched_generations = 0
        super().__init__(candidate, problem, self.replay, problem.instances[0].optimum)

    def replay(self, x):
        assert self.kernel.evaluated, "modea evaluates more points"
        point, value = self.kernel.evaluated.pop(0)
        assert_allclose(x, point, rtol=0, atol=1e-13 + 1e-9 * self.reach)
        if self.kernel.es.finished and not self.kernel.evaluated:
            raise RunOver
        return value

    def initializePopulation(self):
        super().initializePopulation()
        if self.starts:
            self.kernel.step()
            assert not self.kernel.evaluated, "only modea restarts"
        self.starts += 1
        es, real = self.kernel.es, self.parameters
        assert_allclose(self.population[0].genotype.ravel(), es.mean[: self.n], atol=1e-13)
        assert (real.lambda_, real.mu_int, self.budget) == (es.lambda_, es.mu, es.local_budget)
        assert_allclose(real.sigma, es.sigma)

    def runOneGeneration(self):
        real = self.parameters
        self.reach = real.sigma * real.D.max()
        # A step is a difference of two means, so it is only as exact as they are.
        self.noise = (
            1e-9 + 1e-13 * (1 + self.reach) * max(np.abs(real.sqrt_C).max(), 1) / real.sigma
        )
        self.noise += 1e-13 * self.reach + 1e-13 * real.D.max() / real.D.min()
        self.path_length = np.abs(real.p_sigma).max()
        self.scale = np.abs(real.C).max()
        self.kernel.step()
        assert self.kernel.evaluated, "only the kernel restarts"
        super().runOneGeneration()
        assert not self.kernel.evaluated, "the kernel evaluates more points"
        assert self.used_budget == self.kernel.es.used
        self.generations += 1

    def recordStatistics(self):
        super().recordStatistics()
        assert self._switched == self.kernel.es.switched
        self.switched_generations += self._switched
        if self.kernel.es.awaits_axes:
            self.compare_and_take_over()

    def compare_and_take_over(self):
        es, real, n = self.kernel.es, self.parameters, self.n
        vectors = {"wcm": es.mean, "p_c": es.p_c, "p_sigma": es.p_sigma}
        twin = {name: vector[:n, None].copy() for name, vector in vectors.items()}
        axes, whitening = es.axes[:n, :n], es.whitening[:n, :n]
        lengths = np.linalg.norm(axes, axis=1)
        twin |= {"C": es.C[:n, :n].copy(), "D": lengths[:, None], "sqrt_C": whitening.T @ whitening}
        twin |= {"sigma": es.sigma, "alpha_s": es.tpa_signal}
        if not np.all(lengths > 0) or 0.99e7 < lengths.max() / lengths.min() < 1.01e7:
            raise RunOver  # singular, or at the very limit of condition: rounding decides those
        condition = max(lengths.max() / lengths.min(), real.D.max() / real.D.min()) ** 2
        if self.noise < 1e-4 and condition < 1e12:  # beyond that, rounding decides
            for name, value in twin.items():
                size = np.abs(value).max() + (self.scale if name == "C" else 0)
                error = self.noise * (condition if name in ("D", "sqrt_C") else 1)
                floor = {"C": 0, "D": 0, "sigma": 0, "p_sigma": 1 + self.path_length}.get(name, 1)
                assert_allclose(getattr(real, name), value, 0, error * (size + floor), err_msg=name)
            assert_allclose(axes.T @ axes, twin["C"], 0, 1e-12 * np.abs(twin["C"]).max())
        vars(real).update(twin, B=(axes / lengths[:, None]).T, sigma_mean=es.sigma)
        rows = np.ctypeslib.as_array(ctypes.cast(int(es.x), DOUBLES), (2 * es.bank_size, es.width))
        for parent, row in zip(self.population, rows[es.parents_at :], strict=False):
            parent.genotype = row[:n, None].copy()
        for individual in self.new_population:
            individual.genotype = twin["wcm"].copy()


def stop_at_dependent_samples(sampler, vectors):
    """Early Sobol points can be linearly dependent; Gram-Schmidt then returns rounding errors."""
    if np.linalg.cond(np.hstack(vectors)) > 1e10:
        raise RunOver
    return ORTHOGONALISE(sampler, vectors)


def run_in_lockstep(candidate, problem, seed=1, kernel_candidate=None, function=None):
    """Raises AssertionError at the first difference. Returns modea's optimizer."""
    function = function or problem.instances[0].python()
    kernel = Kernel(kernel_candidate or candidate, problem, seed, function)
    starts, noise = randomness.Generator.allocate(2), randomness.Generator.allocate(2)
    starts.state = seed
    noise.state = random_bits(starts)
    starts.state = random_bits(starts)

    def column(draw, generator):
        return lambda *_: np.array([[draw(generator)] for _ in range(problem.dimension)])

    def next_normal(sampler):
        """Drawn ahead, as in the kernel, where a switch of samplers drops what is left."""
        if not vars(sampler).get("ahead"):
            sampler.ahead = [column(normal, noise)() for _ in range(NORMALS_AHEAD)]
        return sampler.ahead.pop(0)

    def next_sobol_point(sampler):
        if not vars(sampler).setdefault("started", False):
            sampler.seed, sampler.started = 2 + int(uniform(noise) * (sampler.n**2 - 2)), True
        return NEXT_SOBOL_POINT(sampler)

    def draw_start(optimizer):
        name, draw = ("randn", normal) if problem.normal_start else ("rand", uniform)
        with patch.object(np.random, name, column(draw, starts)):
            DRAW_START(optimizer)

    optimizer = Lockstep(candidate, problem, kernel)
    with (
        patch.object(Optimizer, "initializePopulation", draw_start),
        patch.object(Sampling.GaussianSampling, "next", next_normal),
        patch.object(Sampling.QuasiGaussianSobolSampling, "next", next_sobol_point),
        patch("numpy.random.random", lambda: uniform(starts)),
        patch.object(Sampling.OrthogonalSampling, GRAM_SCHMIDT, stop_at_dependent_samples),
        np.errstate(all="ignore"),
        contextlib.suppress(RunOver),
    ):
        optimizer.run()
        raise AssertionError("modea gave up before its budget was spent")
    return optimizer
