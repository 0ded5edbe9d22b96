import os
import sys
from unittest.mock import patch

import numpy as np
import pytest
from conftest import program
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.spatial.distance import cdist, pdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from irace_bridge.algorithms.modea.algorithm import Modea
from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.spaces import make_space
from irace_bridge.core.budget import Budget
from irace_bridge.core.runs import CUT_OFF, FINISHED, RUN, finished
from irace_bridge.execution.evaluator import Evaluator
from irace_bridge.execution.executor import Executor
from irace_bridge.problems.create import make_problem
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.context import TuningContext
from irace_bridge.tuners.hybrid.cube import Cube
from irace_bridge.tuners.hybrid.effects import EffectsModel
from irace_bridge.tuners.hybrid.evidence import Evidence
from irace_bridge.tuners.hybrid.model import Model
from irace_bridge.tuners.hybrid.niches import Niches

seeds = st.integers(0, 10**6)
RUN_BUDGET, BUDGET = 2000, 4000
SPHERE = Modea(make_problem(1, run_budget=RUN_BUDGET))


def observations(generator, count=80):
    """Only the first of three parameters matters. The last has two features."""
    features, noise = generator.random((count, 4)), generator.uniform(0.001, 0.02, count)
    values = np.sin(5 * features[:, 0]) + np.sqrt(noise) * generator.normal(size=count)
    return Model(np.array([0, 1, 2, 2])), (features, values, noise)


def test_the_model_predicts_as_scikit_learn_does():
    generator = np.random.default_rng(1)
    model, (features, values, noise) = observations(generator)
    fitted, asked, signal = model.fit(features, values, noise), generator.random((9, 4)), 0.7**2
    kernel = signal * (0.85 * Matern(3**0.5, nu=1.5) + 0.15 * Matern(1, nu=0.5))
    peer = GaussianProcessRegressor(kernel, alpha=noise + 1e-4 * signal, optimizer=None)
    peer.fit(model.scaled(features), values - values.mean())
    mean, deviation = peer.predict(model.scaled(asked), return_std=True)
    assert np.allclose(model.predict(asked), [mean + values.mean(), deviation**2], atol=1e-3)
    assert np.allclose(fitted, peer.predict(model.scaled(features)) + values.mean(), atol=1e-3)
    draws = model.draws(asked, generator.normal(size=(20_000, 9)))
    assert np.allclose(draws.std(axis=0), deviation, rtol=0.05)


@pytest.mark.parametrize("has_effects", [False, True])
def test_the_model_learns_which_parameter_matters_by_a_true_gradient(has_effects):
    generator = np.random.default_rng(2)
    model, data = observations(generator)
    if has_effects:
        model = EffectsModel(np.array([0, 1, 2, 2]), np.arange(4) > 1, np.full(4, 0.5))
    with patch.object(optimize, "minimize", wraps=optimize.minimize) as minimize:
        model.learn_scales(*data, generator)
    relevance = model.scaled(np.ones(4))
    assert relevance[0] > (2 if has_effects else 5) * relevance[1:].max()
    loss, start = minimize.call_args.args
    slopes = optimize.approx_fprime(start, lambda logs: loss(logs)[0], 1e-5)
    assert np.allclose(loss(start)[1], slopes, rtol=0.01, atol=0.02)


def test_the_model_takes_one_point_many_times_with_no_noise():
    model, features = Model(np.arange(40)), np.full((200, 40), 2.0)
    data = features, np.full(200, 7.0), np.zeros(200)
    model.learn_scales(*data, np.random.default_rng(3))
    assert np.all(model.fit(*data) == 7)
    assert np.allclose(model.draws(features, np.ones((1, 200))), 7, atol=0.1)


@given(seeds, st.floats(0.01, 0.3))
def test_niches_lie_apart_and_hold_every_better_point(seed, radius):
    generator = np.random.default_rng(seed)
    points, ranking = generator.random((200, 3)), generator.permutation(200)
    niches = Niches.find(points, ranking, radius, 5)
    assert niches.leaders[0] == ranking[0]
    assert pdist(niches.centres).min() >= radius
    better = ranking[: ranking.tolist().index(niches.leaders[-1])]
    assert cdist(points[better], niches.centres).min(axis=1).max() < radius
    assert niches.first_entered(np.vstack([niches.centres, [9, 9, 9]])).tolist() == [*range(6)]


def test_niches_wider_than_the_space_still_have_different_leaders():
    assert sorted(Niches.find(np.zeros((3, 2)), np.arange(3), 1, 8).leaders) == [0, 1, 2]


@given(st.sampled_from(["thesis", "extended"]), seeds)
def test_offspring_are_candidates_of_the_space(name, seed):
    space, generator = make_space(name, narrow={"c1": (0.1, 0.2)}), np.random.default_rng(seed)
    cube = Cube(space, SPHERE.values_in(space, Candidate()))
    for candidate in cube.candidates(cube.offspring(cube.fresh(generator, 5), generator, 10)):
        assert 0.1 <= candidate.c1 <= 0.2
        assert candidate.cmu <= {"thesis": 0.35, "extended": 0.65}[name]


@given(seeds, st.integers(200, 5000))
def test_capped_costs_rank_a_candidate_against_the_reference_as_its_ert_does(seed, cap):
    times = np.random.default_rng(seed).integers(1, 2000, 100)
    runs = np.zeros(100, RUN)
    runs["effort"], runs["status"] = (
        np.minimum(times, cap),
        np.where(times <= cap, FINISHED, CUT_OFF),
    )
    evidence = Evidence(Modea(make_problem(1)))
    evidence.add(runs)
    evidence.reference, evidence.spread = 1200.0, 0.0
    ert = runs["effort"].sum() / finished(runs).sum()
    assert (evidence.estimates(guided=False).log_cost[0] < np.log(1200)) == (ert < 1200)


def test_where_nothing_hits_the_nearer_miss_costs_less():
    runs = np.zeros(3, RUN)
    runs["candidate"], runs["effort"], runs["cost"] = range(3), 500, [1e-3, 1e-6, 10]
    runs["status"] = CUT_OFF
    evidence = Evidence(Modea(make_problem(1)))
    evidence.add(runs)
    assert np.argsort(evidence.estimates().log_cost).tolist() == [1, 0, 2]


@pytest.fixture(
    scope="module",
    params=[pytest.param(seed, marks=pytest.mark.xdist_group("hybrid")) for seed in (1, 2)],
)
def search(request):
    """A search's choice, and the field and the runs of each of its heats."""
    heats, run = [], Evaluator.run

    def recorded(self, candidates, runs):
        try:
            return run(self, candidates, runs)
        finally:
            heats.append((candidates, runs.copy()))

    with Executor.started(1) as executor, patch.object(Evaluator, "run", recorded):
        context = TuningContext(SPHERE, make_space(), Budget(BUDGET), request.param, executor)
        return tuner_named("hybrid").search(context), heats


def test_late_proposals_are_faster_than_nearly_all_random_draws(search):
    tried = list(dict.fromkeys(candidate for field, _ in search[1] for candidate in field))
    with Executor().evaluator(SPHERE, {"purpose": "test"}, Budget(1000)) as evaluator:
        drawn, proposed = (
            SPHERE.measure.for_a_model(evaluator.run_grid(each, np.arange(5)))
            for each in (tried[:100], tried[-100:])
        )
    assert np.median(proposed) < np.quantile(drawn, 0.1)


def test_slow_runs_are_capped_near_what_the_pick_takes(search):
    choice, heats = search
    runs = np.concatenate([runs for _, runs in heats[len(heats) // 2 :]])
    misses = runs[~finished(runs)]
    assert len(misses) > 0.05 * len(runs)
    assert np.median(misses["effort"]) < 2 * SPHERE.measure.of(choice.runs) < RUN_BUDGET / 2


def test_an_uncapped_last_race_makes_the_pick_and_its_estimate(search):
    choice, heats = search
    fields, runs = zip(*heats[-4:], strict=True)
    assert list(map(len, fields)) == [8, 4, 2, 1]
    assert set(fields[0]) > set(fields[1]) > set(fields[2]) > set(fields[3]) == {choice.candidate}
    last_race = np.concatenate(runs)
    assert len(last_race) > 0.1 * BUDGET
    assert np.all(last_race["cap"] == RUN_BUDGET)
    assert set(choice.runs["seed"]) < set(last_race["seed"])


def test_the_model_stays_small_where_runs_are_very_short():
    with (
        Executor.started(1) as executor,
        patch.object(Model, "fit", autospec=True, side_effect=Model.fit) as fit,
    ):
        context = TuningContext(SPHERE, make_space(), Budget(12_000), 1, executor)
        choice = tuner_named("hybrid").search(context)
    assert len(fit.call_args.args[1]) < 150
    assert SPHERE.measure.of(choice.runs) < 300


def test_a_processor_that_rounds_otherwise_tries_the_same_candidates(tmp_path):
    code = (
        "import sys, irace_bridge\n"
        "result = irace_bridge.tune(1, 'hybrid', budget=10_000, run_budget=1000, out=sys.argv[1])\n"
        "print(result.pick, result.evaluations)"
    )
    first, second = (
        program(sys.executable, "-c", code, tmp_path / name, env=os.environ | env)
        for name, env in {"own": {}, "old": {"OPENBLAS_CORETYPE": "Nehalem"}}.items()
    )
    assert first.stdout.startswith("Candidate"), first.stderr
    assert first.stdout == second.stdout
