import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from conftest import bridge, program
from hypothesis import given
from hypothesis import strategies as st
from modea import Sampling
from scipy import stats

import irace_bridge
from irace_bridge import Candidate
from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.algorithms.modea.compiled.worker import work_through
from irace_bridge.algorithms.modea.configurations import COUNT
from irace_bridge.algorithms.modea.package.optimizer import Optimizer
from irace_bridge.algorithms.modea.spaces import make_space
from irace_bridge.core.runs import finished, new_runs
from irace_bridge.execution.workers import Workers
from irace_bridge.problems.create import make_problem


def execute(engine, problem, candidates, runs, jobs=1):
    with closing(Workers(jobs)) as workers:
        workers.engine(Modea(problem, engine)).execute(candidates, runs, lambda places: None)
    return runs


def hitting_times(engine, candidate, function, runs, seed, **options):
    result = irace_bridge.run(
        function, candidate, runs=runs, engine=engine, seed=seed, jobs=1, **options
    )
    return np.where(
        result.frame["hit"], -1 / result.frame["evaluations"], result.frame["precision"]
    )


def test_distributions_agree_on_a_sample_of_configurations():
    generator, p_values = np.random.default_rng(0), []
    for seed, config in enumerate(generator.integers(COUNT, size=16).tolist()):
        options = {"dimension": (2, 5)[seed % 2], "run_budget": 800, "target": 1e-3}
        real, twin = (
            hitting_times(engine, config, (1, 8, 14, 21)[seed // 4], runs, seed, **options)
            for engine, runs in (("modea", 15), ("compiled", 300))
        )
        p_values.append(stats.mannwhitneyu(real, twin).pvalue)
    assert stats.combine_pvalues(p_values).pvalue > 0.01


def test_halton_in_10_d_agrees_and_gaussian_in_its_place_would_not():
    real = hitting_times("modea", "halton", 1, 30, 1, dimension=10)
    assert (
        stats.mannwhitneyu(
            real, hitting_times("compiled", "halton", 1, 300, 1, dimension=10)
        ).pvalue
        > 0.01
    )
    assert (
        stats.mannwhitneyu(
            real, hitting_times("compiled", "default", 1, 300, 1, dimension=10)
        ).pvalue
        < 1e-4
    )


@pytest.mark.parametrize("engine", ["compiled", "modea"])
@given(seed=st.integers(0, 2**40), cap=st.integers(1, 300))
def test_a_capped_run_is_a_prefix(engine, seed, cap):
    problem = make_problem(7, 5, 1, run_budget=300)
    [candidate] = make_space("extended").sample(np.random.default_rng(seed), 1)
    trace = Modea(problem, engine).trace(candidate, 0, seed).improvements
    [capped] = execute(engine, problem, [candidate], new_runs(0, 0, seed, cap))
    assert capped["cost"] == trace[trace[:, 0] <= cap][-1, 1]
    assert capped["effort"] == (trace[-1, 0] if finished(capped) else cap)


def test_all_configurations_finish_and_none_depends_on_its_neighbours():
    problem, candidates = (
        make_problem(7, run_budget=600),
        [Candidate(each) for each in range(COUNT)],
    )
    asked = new_runs(np.arange(COUNT), np.arange(COUNT) % 5, np.arange(COUNT), 600)
    runs = execute("compiled", problem, candidates, asked.copy())
    assert np.all(finished(runs) | (runs["effort"] == 600))
    order = np.random.default_rng(0).permutation(COUNT)
    assert np.array_equal(
        execute("compiled", problem, candidates, asked[order], jobs=3), runs[order]
    )
    assert execute("compiled", problem, candidates, asked[77:78].copy())[0] == runs[77]


def test_modea_gives_the_same_runs_in_worker_processes():
    one, two = (
        irace_bridge.run(1, "sobol", runs=4, engine="modea", jobs=jobs).frame for jobs in (1, 2)
    )
    assert one.equals(two)


def test_modeas_halton_is_halton():
    optimizer = Optimizer(Candidate("halton"), make_problem(1, 2), lambda x: 0.0)
    sampler = optimizer.sampler
    assert isinstance(sampler, Sampling.QuasiGaussianHaltonSampling)
    points = stats.norm.cdf(np.hstack([sampler.next(), sampler.next()]))
    assert pytest.approx(np.array([[1 / 2, 1 / 3], [1 / 4, 2 / 3]])) == points.T


@pytest.mark.parametrize("engine", ["compiled", "modea"])
def test_ipop_gets_its_whole_budget_and_numpy_is_left_alone(engine):
    np.random.seed(5)
    result = irace_bridge.run(
        24, "ipop", runs=1, dimension=2, target=0, run_budget=6000, engine=engine, jobs=1
    )
    assert result.evaluations == 6000
    assert np.random.random() == np.random.RandomState(5).random()
    assert not hasattr(np, "int")


def test_the_active_update_is_inert_in_5_d_without_pairwise_selection():
    on, off = (
        irace_bridge.run(10, config, cc=0.4, runs=20).frame["evaluations"]
        for config in ("active", 0)
    )
    assert on.equals(off)


def test_the_thesis_figure_for_f1_under_its_protocol():
    assert irace_bridge.run(1, 3227, protocol=2019, runs=1000).ert == pytest.approx(445, rel=0.05)


def test_the_largest_dimension():
    assert irace_bridge.run(1, dimension=40, runs=2).successes == 2


# The engine's kernel is an `EntryPoint` too, but takes many times as long to compile.
SMALL_KERNEL = """
from irace_bridge.compilation import EntryPoint

def double(x):
    return 2 * x

print(EntryPoint(double).call("a kernel", 21))
"""


def test_processes_that_start_together_compile_once(tmp_path, monkeypatch):
    monkeypatch.setenv("IRACE_BRIDGE_CACHE", str(tmp_path / "cache"))
    Path("kernel.py").write_text(SMALL_KERNEL)
    done = program("sh", "-c", 'for i in 1 2 3; do "$0" kernel.py & done; wait', sys.executable)
    assert done.stdout.count("42") == 3
    assert done.stderr.count("Compiling") == 1


def test_another_process_loads_the_engine_from_the_cache():
    irace_bridge.run(1, runs=1)
    done = bridge("run", "-f", 1)
    assert "250 of 250 runs hit" in done.stdout
    assert "Compiling" not in done.stderr


def test_with_nowhere_to_cache_it_still_runs(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("IRACE_BRIDGE_CACHE", str(tmp_path / "file" / "cache"))
    Path("kernel.py").write_text(SMALL_KERNEL)
    done = program(sys.executable, "kernel.py")
    assert done.stdout == "42\n"
    assert "IRACE_BRIDGE_CACHE" in done.stderr


def test_one_compilation_serves_eight_dimensions():
    for dimension in 9, 16:
        irace_bridge.run(1, dimension=dimension, runs=1, run_budget=50)
    workers = [str(signature[0]) for signature in work_through._dispatcher.signatures]
    assert [name for name in workers if 8 < int(name.removeprefix("Worker")) <= 16] == ["Worker16"]
