"""A user's Python function, from `Algorithm` to the verdict, the report and the export."""

import math
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import ConfigSpace as cs
import numpy as np
import pandas as pd
import psutil
import pytest
from ConfigSpace.exceptions import ActiveHyperparameterNotSetError
from conftest import bridge, bridge_json, hanging, has_ended, program, take_calls
from distributed import Client, LocalCluster

import irace_bridge as ib
from irace_bridge.errors import RunError, UserError

TUNERS = ("irace", "hybrid", "mipego", "random")
each_tuner = pytest.mark.parametrize("tuner", TUNERS)

SPACE = {"rate": (0.0, 1.0), "ants": (5, 100), "moves": ["2opt", "swap it"]}
DEFAULT = {"rate": 0.9, "ants": 10, "moves": "2opt"}
MODULE = f"""\
import os, random, subprocess, time
import irace_bridge

def solve(config, instance, seed):
    with open("calls", "a") as file:
        file.write(f"{{config}} {{instance}} {{seed}}\\n")
    if os.environ.get("HANG_AFTER") and len(open("calls").readlines()) > 40:
        subprocess.run("sleep 100 & echo $! > pid; mv pid hanging; wait", shell=True)
    return instance + config["rate"] + (config["moves"] == "2opt") + random.gauss(0, 0.01)

solver = irace_bridge.Algorithm(solve, {SPACE}, range(5), range(10, 22), {DEFAULT})
"""


def ant_colony():
    """A closure. Instances differ far more than candidates do."""
    best_rate = 0.2

    def solve(config, instance, seed):
        with Path("calls").open("a") as file:
            file.write(f"{instance}\n")
        miss = 10 * (config["rate"] - best_rate) ** 2 + abs(config["ants"] - 60) / 50
        return 100 * instance + miss + (config["moves"] == "2opt") + random.gauss(0, 0.05)

    return ib.Algorithm(solve, SPACE, range(5), range(10, 22), DEFAULT)


def tune(subject, tuner, budget, **options):
    return ib.tune(subject, tuner, budget=budget, **{"jobs": 1, "progress": False} | options)


@pytest.fixture(autouse=True)
def forgetting_the_module():
    yield
    sys.modules.pop("mine", None)


@each_tuner
def test_a_poor_default_is_beaten_on_instances_that_the_tuner_never_saw(tuner):
    result = tune(ant_colony(), tuner, 300)
    assert result.verdict == "better"
    assert result.candidate["moves"] == "swap it"
    assert result.verified.cost == pytest.approx(200, abs=3)
    assert 1550 - 0.1 < result.held_out.cost < result.default_held_out.cost
    assert 200 < result.runs == len(result.frame) <= 300
    assert set(result.frame["instance"]) == set("01234")
    assert len(take_calls()) <= 1 + result.runs + 300 / 5


@each_tuner
@pytest.mark.parametrize(
    ("space", "instances", "budget"),
    [
        ({"x": (0.0, 1.0)}, None, 60),
        ({"x": [1, 0]}, range(3), 60),
        ({"x": (0, 2), "y": ["a", "b"]}, range(1_000), 105),
        ({"x": (0.0, 1.0), "y": ["only"]}, range(1_000), 50),
    ],
    ids=["one real, one instance", "two candidates", "six candidates", "a thousand instances"],
)
def test_small_spaces_and_budgets(tuner, space, instances, budget):
    def solve(config, instance, seed):
        return config["x"] + (instance or 0)

    result = tune(ib.Algorithm(solve, space, instances, default={"x": 1}), tuner, budget)
    assert result.runs <= budget
    assert result.candidate["x"] < 0.5
    assert result.held_out is None


@each_tuner
def test_a_budget_too_small_is_refused_with_one_that_works(tuner):
    with pytest.raises(UserError, match="give at least") as refusal:
        tune(ant_colony(), tuner, 2)
    least = int(str(refusal.value).split()[-1])
    assert 0 < tune(ant_colony(), tuner, least).runs <= least


def random_space(seed):
    draw = random.Random(seed)
    while True:
        with suppress(ActiveHyperparameterNotSetError):  # ConfigSpace may refuse its own default
            return drawn_space(draw)


def drawn_space(draw):
    """Each parameter may depend on earlier ones. Only what spares the default is forbidden."""
    parameters = [
        cs.Categorical("kind", ["a", "b c", "d"]),
        cs.OrdinalHyperparameter("size", [2, 10, 30, 100]),
        cs.OrdinalHyperparameter("heat", ["low", "mild", "high"]),
        cs.Categorical("flag", [True, False]),
        cs.Integer("count", (1, 6)),
        cs.Integer("steps", (1, 1_000), log=True),
        cs.Float("rate", (1e-6, 0.1), log=True),
        cs.Float("shift", (-3.0, 5.0)),
    ]
    draw.shuffle(parameters)
    space = cs.ConfigurationSpace()
    space.add(parameters)

    def value_of(parameter):
        value = parameter.sample_value(seed=np.random.RandomState(draw.randrange(1_000)))
        return value.item() if isinstance(value, np.generic) else value

    def condition(child, parent):
        value, kinds = value_of(parent), []
        if not isinstance(parent, cs.CategoricalHyperparameter):
            kinds += [cs.LessThanCondition, cs.GreaterThanCondition]
        if parent.size < 10:
            kinds += [cs.EqualsCondition, cs.NotEqualsCondition, cs.InCondition]
        kind = draw.choice(kinds)
        return kind(child, parent, [value] if kind is cs.InCondition else value)

    for place, child in enumerate(parameters[3:], 3):
        parts = [condition(child, each) for each in draw.sample(parameters[:place], 2)]
        if draw.random() < 0.8:
            joined = draw.choice([cs.AndConjunction, cs.OrConjunction])(*parts)
            space.add(draw.choice([parts[0], joined]))
    discrete = [each for each in parameters if each.size < 10]
    clauses = [
        cs.ForbiddenAndConjunction(
            *(cs.ForbiddenEqualsClause(each, value_of(each)) for each in draw.sample(discrete, 2))
        )
        for _ in range(4)
    ]
    clauses += [
        cs.ForbiddenGreaterThanRelation(space["count"], space["steps"]),
        cs.ForbiddenLessThanRelation(space["shift"], space["rate"]),
        cs.ForbiddenGreaterThanClause(space["shift"], 4.0),
    ]
    default = dict(space.get_default_configuration())
    space.add([each for each in clauses if not each.is_forbidden_value(default)])
    return space


@pytest.mark.parametrize("seed", range(40))
def test_a_space_means_what_it_does_to_config_space(seed):
    space = random_space(seed)
    algorithm = ib.Algorithm(lambda config, instance, seed: 0, space)
    assert algorithm.default == pytest.approx(dict(space.get_default_configuration()))
    for candidate in algorithm.space.sample(np.random.default_rng(seed), 20):
        cs.Configuration(space, dict(candidate)).check_valid_configuration()
    space.seed(seed)
    for theirs in space.sample_configuration(20):
        try:
            theirs.check_valid_configuration()
        except ValueError:  # some of its own samples fail its check
            continue
        assert algorithm.space.allows(dict(theirs))
        assert algorithm.candidate(dict(theirs)).keys() == dict(theirs).keys()


@each_tuner
@pytest.mark.parametrize("seed", [0, 8])
def test_no_tuner_leaves_the_space(tuner, seed):
    space = random_space(seed)

    def solve(config, instance, seed):
        cs.Configuration(space, config).check_valid_configuration()
        assert all(type(config.get(name, 0)) is int for name in ("size", "count", "steps"))
        # The best lies among the forbidden.
        return config.get("steps", 3) - config.get("count", 0) - config.get("shift", 0)

    frame = tune(
        ib.Algorithm(solve, space), tuner, 330 if tuner == "irace" else 120, seed=seed
    ).frame
    assert set(frame["status"]) == {"finished"}


@each_tuner
def test_not_equal_holds_for_an_inactive_parent_as_in_config_space_s_check(tuner):
    space = cs.ConfigurationSpace({"on": [1, 0], "kind": ["a", "b"], "x": (0.0, 1.0)})
    space.add(cs.EqualsCondition(space["kind"], space["on"], 1))
    space.add(cs.NotEqualsCondition(space["x"], space["kind"], "b"))

    def solve(config, instance, seed):
        cs.Configuration(space, config).check_valid_configuration()
        return config["on"] + config.get("x", 1)

    result = tune(ib.Algorithm(solve, space), tuner, 120)
    assert set(result.frame["status"]) == {"finished"}
    assert set(result.candidate) == {"on", "x"}


@each_tuner
def test_a_few_candidates_are_repeated_but_none_that_is_forbidden_is_run(tuner):
    space = cs.ConfigurationSpace({"a": [True, False], "b": [False, True], "c": [1, 0]})
    space.add(cs.ForbiddenEqualsRelation(space["a"], space["b"]))
    result = tune(ib.Algorithm(lambda config, *_: config["a"] + config["c"], space), tuner, 120)
    assert (result.frame["a"] != result.frame["b"]).all()
    assert result.candidate == {"a": False, "b": True, "c": 0}


@each_tuner
def test_a_space_that_allows_one_candidate(tuner):
    space = cs.ConfigurationSpace({"a": ["p", "q"], "b": ["p", "q"]})
    space.add([cs.ForbiddenEqualsClause(space[name], "q") for name in "ab"])
    result = tune(ib.Algorithm(lambda config, instance, seed: seed, space), tuner, 105)
    assert (result.frame[["a", "b"]] == "p").all(axis=None)


def test_integers_too_large_for_irace_are_refused_by_name():
    with pytest.raises(UserError, match="range of memory"):
        tune(ib.Algorithm(lambda config, instance, seed: 0, {"memory": (1, 2**40)}), "irace", 100)


@each_tuner
def test_a_log_scale_reaches_small_values(tuner):
    space = cs.ConfigurationSpace({"rate": cs.Float("rate", (1e-9, 1.0), log=True, default=0.5)})
    solver = ib.Algorithm(lambda config, *_: abs(math.log10(config["rate"]) + 7), space)
    assert 1e-9 < tune(solver, tuner, 100).candidate["rate"] < 1e-5


AWKWARD_NAMES = [
    "n", "x", "seed", "cost", "two words", 'a "quote"', "é", "if", "T", "1st", ".ID.", "a-b", "a_b",
    "instance", "status", "c", "p", "nx", "bound", "time", "param", "pname", "this_model",
]  # fmt: skip
AWKWARD_LEVELS = ["a b", "it's", '"', "", "NA", "a,b", "#", "é", None, True, math.sin, 2.5, (1, 2)]


@each_tuner
def test_awkward_names_and_levels_arrive_as_they_are(tuner):
    space = cs.ConfigurationSpace(dict.fromkeys(AWKWARD_NAMES, (1, 3)))
    space.add(cs.Categorical("level", AWKWARD_LEVELS), cs.Float("child", (0.0, 1.0)))
    space.add(cs.InCondition(space["child"], space["level"], [None, "it's", "NA", math.sin]))
    space.add(cs.ForbiddenAndConjunction(*(cs.ForbiddenEqualsClause(space[n], 3) for n in "nx")))

    def solve(config, instance, seed):
        level = config["level"]
        assert any(type(level) is type(each) and level == each for each in AWKWARD_LEVELS)
        assert ("child" in config) == (level in [None, "it's", "NA", math.sin])
        assert {config[name] for name in AWKWARD_NAMES} <= {1, 2, 3}
        assert config["n"] + config["x"] < 6
        return config["seed"] + config["cost"]

    result = tune(ib.Algorithm(solve, space), tuner, 550 if tuner == "irace" else 150)
    assert set(result.frame["status"]) == {"finished"}
    runs = pd.read_csv(ib.export(result.folder) / "runs.csv")
    assert (runs["cost"] == runs["parameter_seed"] + runs["parameter_cost"]).all()


@pytest.mark.parametrize("level", AWKWARD_LEVELS, ids=repr)
def test_an_awkward_level_is_read_back_from_what_is_saved(level):
    solver = ib.Algorithm(lambda config, instance, seed: 0, {"level": AWKWARD_LEVELS})
    saved = solver.candidate({"level": level}).to_dict()
    assert solver.candidate(saved)["level"] is level


def test_run_scores_the_default_or_what_is_asked():
    default = ib.run(ant_colony(), runs=10, progress=False)
    assert (default.candidate, default.runs) == (DEFAULT, 10)
    assert default.cost == pytest.approx(200 + 4.9 + 1 + 1, abs=0.1)
    changed = ib.run(ant_colony(), {"moves": "swap it"}, ants=60, runs=10, progress=False)
    assert changed.cost == pytest.approx(default.cost - 2)


def test_runs_go_to_other_processes_and_their_number_changes_nothing():
    solver = ib.Algorithm(lambda config, instance, seed: os.getpid(), SPACE)
    pids = set(ib.run(solver, runs=20, jobs=2, progress=False).frame["cost"])
    assert len(pids) == 2 and os.getpid() not in pids
    one, two = (tune(ant_colony(), "hybrid", 100, jobs=jobs, out=f"{jobs}") for jobs in (1, 2))
    assert one.frame.drop(columns="seconds").equals(two.frame.drop(columns="seconds"))


def test_a_comparison_and_its_report():
    options = {"budget": 105, "verification": 4 * 12, "jobs": 1, "progress": False}
    compared = ib.compare(ant_colony(), TUNERS, repeats=2, **options)
    assert compared.is_held_out
    assert sorted(compared.frame["tuner"]) == sorted(2 * TUNERS)
    assert (compared.frame["cost"] < 1556).all()
    page = ib.report(compared.folder, progress=False).read_text()
    assert all(tuner in page for tuner in TUNERS)


def test_the_report_of_a_closure_has_an_ablation_within_a_fifth_of_the_budget(capsys):
    result = tune(ant_colony(), "random", 500)
    assert "and then 98 to verify" in capsys.readouterr().err
    take_calls()
    page = ib.report(result.folder, jobs=1, progress=False)
    assert "The ablation of 3 changes takes up to" in capsys.readouterr().err
    assert 4 < len(take_calls()) <= 4 + 500 / 5  # the audit repeats four
    [ablation] = (pd.read_csv(path) for path in page.parent.rglob("*ablation*.csv"))
    assert ablation["change"][1].startswith("rate = ")
    assert ablation.set_index("change")["verdict"]["moves = swap it"] == "helps"
    assert bridge("export", result.folder, "--format", "csv").returncode == 0
    assert len(pd.read_csv(result.folder / "export-csv" / "runs.csv")) > 500


def test_a_cluster_gives_the_local_result():
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    solver = ib.Algorithm(lambda config, *_: config["rate"] + random.random(), SPACE, range(5))
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **scheduler, **loopback) as cluster,
        Client(cluster) as client,
    ):
        remote = tune(solver, "random", 100, scheduler=client, out="remote")
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    local = tune(solver, "random", 100, out="local")
    assert remote.frame["cost"].equals(local.frame["cost"])
    assert (remote.candidate, remote.verified.cost) == (local.candidate, local.verified.cost)


def test_the_stock_program_tunes_a_function_and_its_log_runs_it_only_if_asked():
    Path("mine.py").write_text(MODULE)
    ib.scenario(algorithm="mine:solver", budget=120, out="stock")
    stock = program("irace", "--scenario", "scenario.txt", cwd="stock")
    assert stock.returncode == 0, stock.stdout + stock.stderr
    winner = stock.stdout.split("as commandlines")[1].splitlines()[1].split()
    ours = tune(None, "irace", 120, algorithm="mine:solver").pick
    assert (float(winner[2]), int(winner[4])) == (ours["rate"], ours["ants"])
    take_calls()
    ib.report("stock/irace.Rdata", progress=False)
    assert not Path("calls").exists()
    verified = bridge("report", "stock/irace.Rdata", "--verify")
    assert verified.returncode == 0, verified.stderr
    [page] = Path("stock").rglob("report.html")
    assert "Verdict: better" in page.read_text() and "held-out" in page.read_text()


@each_tuner
def test_running_time_is_penalized_and_capped(tuner):
    def solve(config, instance, seed):
        time.sleep(100 if config["way"] == "slow" else 0.001)

    space = {"way": ["slow", "quick"], "x": (0.0, 1.0)}
    solver = ib.Algorithm(solve, space, measure="runtime", time_limit=0.1)
    result = tune(solver, tuner, 105 if tuner == "irace" else 50)
    assert (result.verdict, result.candidate["way"]) == ("better", "quick")
    assert result.default.cost == pytest.approx(10 * 0.1)
    slow = result.frame.query("way == 'slow'")
    assert set(slow["status"]) == {"cut off"}
    assert (slow["seconds"] == slow["cap"]).all()
    assert (result.frame["cap"].min() < 0.1) == (tuner in ("irace", "hybrid"))


def troubled(config, instance, seed):
    match config["way"]:
        case "raises":
            raise ValueError("no good")
        case "exits":
            raise SystemExit(0)
        case "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hangs":
            subprocess.run("sleep 100 & echo $! >> children; wait", shell=True)
    return {"text": "1", "nan": math.nan, "none": None, "-inf": -math.inf}.get(config["way"], 1.0)


@pytest.mark.parametrize("way", ["raises", "exits", "dies", "hangs", "text", "nan", "none", "-inf"])
def test_a_run_without_a_number_is_recorded_as_failed(way):
    solver = ib.Algorithm(troubled, {"way": ["works", way]}, time_limit=0.5)
    score = ib.run(solver, way=way, runs=1, jobs=1, progress=False)
    assert (score.failures, score.cost) == (1, math.inf)
    if way == "hangs":
        with suppress(psutil.NoSuchProcess):
            assert has_ended(int(Path("children").read_text()))


@each_tuner
def test_failures_do_not_stop_a_tuning_or_win_it(tuner, capsys):
    def solve(config, instance, seed):
        return config["x"] if config["x"] > 0.4 else 1 / 0

    result = tune(ib.Algorithm(solve, {"x": (0.0, 1.0)}, default={"x": 1.0}), tuner, 100)
    assert 0.4 < result.candidate["x"] < 0.8
    frame = result.frame
    assert (frame["status"] == "failed").equals(frame["x"] <= 0.4)
    assert capsys.readouterr().err.count("ZeroDivisionError") == 1


def test_a_failing_default_gives_its_traceback_at_once():
    Path("mine.py").write_text(MODULE.replace('config["rate"]', 'config["typo"]'))
    done = bridge("tune", "--algorithm", "mine:solver")
    assert done.returncode == 1
    assert 'mine.py", line 9, in solve' in done.stderr and "KeyError: 'typo'" in done.stderr
    assert len(take_calls()) <= 3


@each_tuner
def test_a_default_that_fails_on_a_later_instance_stops_the_tuning(tuner):
    solver = ib.Algorithm(lambda config, instance, seed: 1 / instance, SPACE, [1, 2, 0])
    with pytest.raises(ZeroDivisionError, match="fail on instance 0"):
        tune(solver, tuner, 105)


def test_a_default_that_returns_nothing_is_named():
    with pytest.raises(RunError, match="did not return a finite number; it gave None"):
        tune(ib.Algorithm(lambda config, instance, seed: None, SPACE), "random", 50)


def test_ctrl_c_ends_the_whole_process_tree():
    Path("mine.py").write_text(MODULE)
    with hanging("tune", "--algorithm", "mine:solver", "--jobs", 1, HANG_AFTER="40") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in process.stderr.read()


@pytest.mark.parametrize(("tuner", "resume"), [("hybrid", True), ("random", False)])
def test_after_a_kill_no_finished_run_is_repeated(tuner, resume):
    Path("mine.py").write_text(MODULE)
    whole = tune(None, tuner, 105, algorithm="mine:solver", out="whole")
    all_calls = take_calls()
    command = "tune", "--algorithm", "mine:solver", "--tuner", tuner, "--budget", 105, "--jobs", 1
    with hanging(*command, HANG_AFTER="40") as process:
        process.kill()
    assert take_calls() == all_calls[:41]
    resumed = bridge_json(*command, *["--resume"] * resume)
    assert take_calls()[0 if resume else 4 :] == all_calls[40:]
    assert (resumed["pick"], resumed["gain"]) == (whole.pick, whole.gain.value)


PENALTIES = {"a": 0.5, "b": 0.0, "c": 1.0}


def test_changed_data_is_not_served_old_runs(monkeypatch):
    """The change is to a level that no run has, so only the data itself can show it."""
    solver = ib.Algorithm(lambda config, instance, seed: PENALTIES[config["k"]], {"k": ["a", "b"]})
    tune(solver, "random", 50, out="here")
    monkeypatch.setitem(PENALTIES, "c", -5)
    with pytest.raises(UserError, match="has changed"):
        tune(solver, "random", 50, out="here")


@pytest.mark.parametrize("level", "cfj")
def test_a_change_outside_python_that_shows_at_one_level_is_found(level):
    def solve(config, instance, seed):
        return config["x"] + (config["k"] != "a") - 5 * Path(config["k"]).exists()

    solver = ib.Algorithm(solve, {"x": (0.0, 1.0), "k": list("abcdefghij")}, range(3))
    assert level in tune(solver, "random", 600, out="here").frame["k"].tolist()
    Path(level).touch()
    with pytest.raises(UserError, match="has changed"):
        tune(solver, "random", 600, out="here")


def test_figures_hold_where_instances_differ_in_level():
    def solve(config, instance, seed):
        return instance + config["x"] + seed % 100 / 1000

    solver = ib.Algorithm(solve, {"x": (0.0, 1.0)}, [0, 10, 20], range(6, 18))
    result = tune(solver, "hybrid", 500, verification=192)
    assert result.predicted_cost == pytest.approx(result.verified.cost, abs=0.05)
    low, high = result.default_held_out.cost_interval
    assert high - low == pytest.approx(4.7, abs=0.3)  # of a sample of 12 instances
    seeds = ib.run(solver, runs=30, progress=False).frame["seed"]
    assert seeds.sort_values().diff().min() > 1


def test_a_held_out_instance_that_fails_does_not_cost_the_result():
    def solve(config, instance, seed):
        return config["x"] / (instance != 9)

    result = tune(ib.Algorithm(solve, {"x": (0.0, 1.0)}, [1, 2], [4, 5, 9]), "hybrid", 300)
    assert result.verdict == "better"
    assert result.held_out.failures == result.held_out.runs / 3


def test_a_verdict_that_failures_decide_says_so():
    def solve(config, instance, seed):
        return 1 if config["k"] == "a" else 0 / (instance < 5 or seed % 2)

    result = tune(ib.Algorithm(solve, {"k": ["a", "b"]}, [1, 2], [5, 6]), "hybrid", 600)
    assert (result.gain.value, result.verdict) == (pytest.approx(1), "worse")
    assert "Failed runs decide it" in result.judgement.sentence


def test_a_pick_that_never_finishes_on_an_instance_is_worse():
    def solve(config, instance, seed):
        return 1 if config["k"] == "a" else 0 / (instance != 9)

    solver = ib.Algorithm(solve, {"k": ["a", "b"]}, [1, 2], range(3, 13))
    result = tune(solver, "hybrid", 50, verification=50)
    assert (result.pick["k"], result.verdict, result.candidate["k"]) == ("b", "worse", "a")
