"""The hybrid tuner on costly runs. Costs and times are made up, so that the truth is known."""

import itertools
import math
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from conftest import wait_until
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import irace_bridge as ib
from irace_bridge.core.budget import Budget
from irace_bridge.core.measures import MeanCost
from irace_bridge.core.runs import CUT_OFF, FAILED, FINISHED, Outcome, new_runs
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.run_queue import RunQueue
from irace_bridge.tuners import tuner_named
from irace_bridge.tuners.context import TuningContext
from irace_bridge.tuners.hybrid.evidence import Estimates
from irace_bridge.tuners.hybrid.final import Final
from irace_bridge.tuners.hybrid.scores import mean_above, normal_scores

SPACE = {f"x{place}": (0.0, 1.0) for place in range(8)} | {"kind": ["a", "b", "c"]}
seeds = st.integers(0, 10**6)


def loss(config):
    """1.14 for the default, and 0 at best."""
    return 4 * (config["x0"] - 0.1) ** 2 + abs(config["x1"] - 0.8) + 0.2 * (config["kind"] != "c")


def noisy(config, instance, seed):
    noise = np.random.default_rng([seed, int(1e6 * config["x0"])]).normal()
    return 10.0 ** (instance % 4) * (instance + loss(config) + 0.2 * noise)


class Instant:
    """An engine whose runs take no time. Under a running time, a run reports its made-up cost."""

    def __init__(self, cost, is_timed):
        self.cost, self.is_timed, self.orders = cost, is_timed, []

    def outcomes(self, take):
        for order in iter(take, None):
            self.orders.append(order)
            cost = self.cost(order.candidate, order.instance, order.seed)
            if not self.is_timed:
                yield order, Outcome(FINISHED if cost < math.inf else FAILED, cost, 0.0)
            elif cost < order.cap:
                yield order, Outcome(FINISHED, cost, cost)
            else:
                yield order, Outcome(CUT_OFF, math.inf, order.cap)

    def close(self):
        pass


def search(cost, budget, seed=1, space=SPACE, instances=12, deterministic=False, **options):
    algorithm = ib.Algorithm(noisy, space, range(instances), **options).as_asked()
    engine = Instant(cost, algorithm.measure.of_effort)
    algorithm.own_engine, algorithm.deterministic = lambda jobs: engine, deterministic
    algorithm.default_must_work = False
    with Executor.started(1) as executor:
        context = TuningContext(algorithm, algorithm.space, budget, seed, executor)
        return tuner_named("hybrid").search(context), engine.orders


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_model_leads_to_the_best_settings_whatever_the_instances_scales(seed):
    choice, orders = search(noisy, Budget(200), seed)
    assert len(orders) == 200
    assert np.median([loss(order.candidate) for order in orders[120:160]]) < 0.4
    assert loss(choice.candidate) < 0.25


def test_fifty_runs_improve_on_the_default():
    assert np.mean([loss(search(noisy, Budget(50), seed)[0].candidate) for seed in range(5)]) < 0.6


def test_instances_offsets_and_the_costs_unit_leave_the_search_as_it_is():
    def other(config, instance, seed):
        return 2.0**-300 * (noisy(config, instance, seed) - 512 * instance)

    first, second = (search(cost, Budget(100))[1][:80] for cost in (noisy, other))
    assert first == second


@pytest.mark.parametrize("seed", [1, 2])
def test_the_instances_that_rule_the_mean_rule_the_pick(seed):
    def cost(config, instance, seed):
        return 1_000 * (config["x"] - 0.1) ** 2 if instance % 5 == 0 else (config["x"] - 0.9) ** 2

    choice, _ = search(cost, Budget(300), seed, {"x": (0.0, 1.0)}, instances=10)
    assert choice.candidate["x"] < 0.25


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("disaster", [math.inf, 500])
def test_what_is_best_but_for_a_disaster_in_five_is_not_picked(disaster, seed):
    def cost(config, instance, seed):
        if config["kind"] == "risky" and seed % 5 == 0:
            return disaster
        return {"default": 2, "safe": 1, "risky": 0}[config["kind"]] + config["x"] / 2

    space = {"kind": ["default", "safe", "risky"], "x": (0.0, 1.0)}
    assert search(cost, Budget(300), seed, space)[0].candidate["kind"] == "safe"


def test_failures_that_are_mere_luck_do_not_mislead():
    def cost(config, instance, seed):
        return math.inf if (seed + int(1e6 * config["x0"])) % 7 == 0 else loss(config)

    assert (
        np.median([loss(search(cost, Budget(200), seed)[0].candidate) for seed in range(3)]) < 0.25
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_without_noise_the_best_levels_are_picked(seed):
    def cost(config, instance, seed):
        return sum(level != "c" for level in config.values())

    space = {name: list("abcd") for name in "vwxyz"}
    assert {*search(cost, Budget(200), seed, space)[0].candidate.values()} == {"c"}


def test_where_nothing_matters_the_default_stays():
    choice, orders = search(lambda config, instance, seed: instance, Budget(60))
    assert choice.candidate == orders[0].candidate


def test_slow_runs_are_capped_by_their_instance():
    def seconds(config, instance, seed):
        noise = np.random.default_rng([seed, int(1e6 * config["x0"])]).normal()
        return 10.0 ** (instance % 2 - 2) * math.exp(3 * loss(config) + 0.2 * noise)

    choice, orders = search(seconds, Budget(300), measure="runtime", time_limit=1_000)
    late = orders[150:230]
    easy, hard = (np.median([o.cap for o in late if o.instance % 2 == kind]) for kind in (0, 1))
    assert 0.01 < easy < 0.1 < hard < 1
    assert loss(choice.candidate) < 0.2
    assert np.all(choice.runs["cap"] == 1_000)


def test_a_budget_in_seconds_is_spent_and_ends_in_a_last_race():
    def seconds(config, instance, seed):
        return 0.02 * math.exp(loss(config))

    choice, orders = search(seconds, Budget(8, "seconds"), measure="runtime", time_limit=1)
    assert sum(min(seconds(*o[1:4]), o.cap) for o in orders) == pytest.approx(8, rel=0.05)
    assert len(choice.runs) >= 3


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_pick_has_run_even_if_the_last_race_is_cut_short(seed):
    calls = itertools.count()

    def seconds(config, instance, seed):
        return 5.0 if next(calls) > 50 and config["x0"] == 0.5 else 0.01 * math.exp(loss(config))

    choice, _ = search(seconds, Budget(2, "seconds"), seed, measure="runtime", time_limit=9)
    assert len(choice.runs)


def test_the_last_race_overrules_the_search():
    _, orders = search(noisy, Budget(200))
    race = [order for order in orders if sum(each.seed == order.seed for each in orders) > 1]
    assert len(race) >= 15
    for favourite in dict.fromkeys(order.candidate for order in race):

        def rigged(config, instance, seed, favourite=favourite):
            is_racing = seed in {order.seed for order in race}
            return instance + (config != favourite) if is_racing else noisy(config, instance, seed)

        choice, _ = search(rigged, Budget(200))
        assert choice.candidate == favourite
        assert set(choice.runs["seed"]) <= {order.seed for order in race}


def test_a_deterministic_algorithm_stops_once_all_is_known():
    def cost(config, instance, seed):
        return instance + (config["kind"] != "c")

    space = {"kind": ["a", "b", "c"]}
    choice, orders = search(cost, Budget(500), space=space, instances=2, deterministic=True)
    assert choice.candidate["kind"] == "c"
    assert len(orders) <= 12


@given(seeds)
def test_normal_scores_are_ranks_within_an_instance(seed):
    generator = np.random.default_rng(seed)
    costs, instances = generator.integers(9, size=60), generator.integers(4, size=60)
    scores = normal_scores(costs * 10.0**instances, instances)
    for own in (instances == each for each in range(4)):
        shares = (stats.rankdata(costs[own]) - 3 / 8) / (own.sum() + 1 / 4)
        assert np.allclose(scores[own], stats.norm.ppf(shares))


@given(st.floats(-30, 30))
def test_a_capped_run_counts_as_the_mean_of_what_it_might_have_taken(bound):
    expected = stats.truncnorm.mean((bound - 1) / 2, np.inf, 1, 2)
    assert mean_above(np.array(bound), np.array(1.0), 2) == pytest.approx(expected, rel=1e-6)


def test_a_finalist_that_fails_loses_to_a_slower_one():
    runs = new_runs(np.arange(3), np.arange(6)[:, None], 1, np.inf)
    runs["status"], runs["cost"] = FINISHED, runs["candidate"] + 100 * runs["instance"]
    runs[0]["status"], runs[0]["cost"] = FAILED, np.inf
    final = Final(MeanCost(), np.arange(3), Estimates(np.zeros(3), np.ones(3)))
    final.keep_best(1, runs)
    assert final.field.tolist() == [1]


def held_back(folder, config, instance, seed):
    """The first run ends only once ten later ones have."""
    if seed == 1:
        wait_until(lambda: len(list(folder.glob("ended-*"))) >= 10)
    (folder / f"ended-{seed}").touch()
    return seed


def test_later_runs_go_on_past_a_slow_one_and_show_in_order():
    algorithm = ib.Algorithm(partial(held_back, Path.cwd()), SPACE, [0]).as_asked()
    with (
        Executor.started(2) as executor,
        executor.evaluator(algorithm, {"purpose": "test"}, Budget(12)) as evaluator,
    ):
        queue = RunQueue(evaluator, [algorithm.default])
        queue.add(new_runs(0, 0, np.arange(1, 20), np.inf))
        queue.wait(ahead=9)
        assert queue.shown["cost"].tolist() == [1, 2, 3]
        queue.wait()
        assert queue.shown["cost"].tolist() == list(range(1, 13))


def uneven(config, instance, seed):
    time.sleep(seed % 7 / 500)
    if config["x2"] > 0.9:
        raise ValueError("too large")
    return noisy(config, instance, seed)


def test_the_runs_do_not_depend_on_the_workers():
    algorithm = ib.Algorithm(uneven, SPACE, range(6))
    tune = partial(ib.tune, algorithm, "hybrid", budget=80, verification=12)
    with Client(processes=False, n_workers=1, threads_per_worker=3, dashboard_address=None) as dask:
        results = tune(jobs=1, out="1"), tune(jobs=3, out="3"), tune(scheduler=dask, out="dask")
    first, *others = (each.frame[[*SPACE, "instance", "seed", "cost"]] for each in results)
    assert not np.isfinite(first["cost"]).all()
    assert all(first.equals(each) for each in others)
    assert len({each.pick for each in results}) == 1
