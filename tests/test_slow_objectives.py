"""Forecasts, time limits, worker processes and larger budgets."""

import os
import pty
import select
import time
from pathlib import Path

import pytest
from conftest import bridge_json, start
from test_store import query

import irace_bridge
from irace_bridge import UserError

PLANE = {"bounds": (-5, 5), "dimension": 2}
MODULE = """
import time

def slow(x):
    time.sleep(0.001)
    return x @ x
"""
SLOW = ["--problem", "mine:slow", "--bounds=-5:5", "--dimension", 2]


def sleeping(seconds, log=None):
    def objective(x):
        if log and x[0] > 4:
            (log / str(os.getpid())).touch()
        time.sleep(seconds)
        return x @ x

    return objective


def test_a_dry_run_tells_the_cost_and_saves_nothing():
    Path("mine.py").write_text(MODULE)
    cost = bridge_json("tune", *SLOW, "--dry-run", "--jobs", 2)
    assert (cost["runs"], cost["verification_runs"]) == (25_000, 500)
    assert cost["seconds"] >= 25_500 * 10_000 * 0.001 / 2
    assert not Path("results").exists()


def test_the_time_left_and_a_bar_show_before_any_run_has_ended():
    Path("mine.py").write_text(MODULE)
    ours, theirs = pty.openpty()
    start(
        "sh",
        "-c",
        'stty cols 100 rows 24 <&2; exec "$@"',
        "sh",
        "irace-bridge",
        "tune",
        *SLOW,
        "--tuner",
        "random",
        "--run-budget",
        10**6,
        stderr=theirs,
    )
    shown = b""
    while b"0/25000" not in shown:
        assert select.select([ours], [], [], 120)[0], shown
        shown += os.read(ours, 4096)
    assert b"days of runs" in shown


def test_a_python_objective_uses_all_cores_with_the_same_results(tmp_path):
    options = {**PLANE, "run_budget": 20, "runs": 40}
    (log := tmp_path / "pids").mkdir()
    spread = irace_bridge.run(sleeping(0.005, log), jobs=2, **options)
    assert len({each.name for each in log.iterdir()} - {str(os.getpid())}) == 2
    assert spread.frame.equals(irace_bridge.run(sleeping(0), jobs=1, **options).frame)


@pytest.mark.parametrize("tuner", ["hybrid", "random", "irace"])
def test_a_time_sets_the_budget_and_the_same_call_gives_the_same_result(tuner):
    irace_bridge.run(1, dimension=2, runs=1)
    options = {**PLANE, "run_budget": 5, "time": "4s", "jobs": 1}
    first, again = (irace_bridge.tune(sleeping(0), tuner, out="here", **options) for _ in range(2))
    assert first.to_dict() == again.to_dict()
    assert first.runs == len(first.frame) > 20


def test_a_deadline_stops_runs_that_are_slower_than_planned():
    def solve(config, instance, seed):
        time.sleep(0.001 if config["x"] == 0.5 else 0.05)
        return config["x"]

    result = irace_bridge.tune(
        irace_bridge.Algorithm(solve, {"x": (0.0, 1.0)}),
        "hybrid",
        time=3,
        jobs=1,
        verification=None,
    )
    assert result.runs == len(result.frame)
    assert (result.frame["x"] != 0.5).sum() <= 3 / 0.05 < result.tuning.budget.amount


def test_too_little_time_is_refused_with_the_least():
    with pytest.raises(UserError, match=r"too few runs for irace; give it \d+ (min|h)"):
        irace_bridge.tune(sleeping(0.001), time="10s", jobs=1, **PLANE)


@pytest.mark.parametrize("tuner", ["hybrid", "irace", "mipego", "random"])
def test_a_larger_budget_goes_on_from_a_finished_tuning(tuner):
    options = {"dimension": 2, "run_budget": 500, "out": "here"}
    small = irace_bridge.tune(1, tuner, budget=700, **options)
    earlier, saved = small.frame, set(query("here", "SELECT * FROM runs"))
    with pytest.raises(UserError, match="takes a budget of at least"):
        irace_bridge.tune(1, tuner, budget=701, **options)
    large = irace_bridge.tune(1, tuner, budget=1500, **options)
    assert 1300 < large.runs == len(large.frame) <= 1500
    assert large.frame.head(small.runs).equals(earlier)
    assert large.frame.iloc[small.runs][["config", "c1"]].tolist() == pytest.approx(
        [small.pick.config, small.pick.c1], rel=1e-3
    )
    assert saved < set(query("here", "SELECT * FROM runs"))
    assert irace_bridge.tune(1, tuner, budget=1500, **options).to_dict() == large.to_dict()
    assert irace_bridge.load("here").pick == large.pick
    with pytest.raises(UserError, match="other settings"):
        irace_bridge.tune(1, tuner, budget=700, **options)
