"""The adaptive CMA-ES: its numerics, what each part brings, and tuning it."""

import json
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
from conftest import ROOT, bridge_json
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from test_irace import stock

import irace_bridge
from irace_bridge import Optimizer, UserError
from irace_bridge.algorithms.adaptive import linear
from irace_bridge.algorithms.adaptive.candidate import AdaptiveCandidate
from irace_bridge.algorithms.native.pointers import Floats, Matrix
from irace_bridge.algorithms.native.sized import Sized
from irace_bridge.algorithms.native.structs import Struct
from irace_bridge.compilation import EntryPoint

ADAPTIVE = {"algorithm": "adaptive", "progress": False}


class System(Struct):
    n: int
    matrix: Annotated[Matrix, "n", "n"]
    inverse: Annotated[Matrix, "n", "n"]
    right: Annotated[Floats, "n"]
    solution: Annotated[Floats, "n"]


@EntryPoint
def solve(system):
    if not linear.cholesky(system.matrix, system.n, system.n):
        return False
    linear.invert(system.matrix, system.n, system.inverse)
    linear.solve_left(system.matrix, system.right, system.n)
    linear.solve_right(system.matrix, system.right, system.n, system.solution)
    return True


@given(st.integers(1, 90), st.booleans())
def test_the_linear_algebra_is_numpys_at_every_size(n, is_positive):
    generator, system = np.random.default_rng(n), Sized(System, {"n": n})
    factor, right = generator.normal(size=(2 * n, n)), generator.normal(size=n)
    matrix = factor.T @ factor
    matrix[-1, -1] *= 1 if is_positive else -1
    system.struct.n, system.arrays["matrix"][:], system.arrays["right"][:] = n, matrix, right
    assert solve.call("a test", system.struct) == is_positive
    if is_positive:
        upper = np.linalg.cholesky(matrix, upper=True)
        assert np.triu(system.arrays["matrix"]) == pytest.approx(upper)
        assert system.arrays["inverse"] == pytest.approx(np.linalg.inv(upper))
        assert system.arrays["solution"] == pytest.approx(np.linalg.solve(matrix, right))


def anytime(function, runs=40, **options):
    setup = {"instances": "201-220", "measure": "anytime", "run_budget": "1000d"} | options
    return irace_bridge.run(function, runs=runs, **ADAPTIVE, **setup).cost


@pytest.mark.parametrize(
    ("setting", "function", "gain"),
    [
        ("model", 10, 3),
        ("hessian", 10, 1.5),
        ("descent", "1,5,13,14", 1.2),
        ("warps", 13, 1.3),
        ("sweep", 3, 5),
        ("local_restarts", "21,22", 1.15),
    ],
)
def test_each_part_pays_where_it_should(setting, function, gain):
    assert anytime(function, 120, **{setting: 0}) > gain * anytime(function, 120)


def test_giving_up_leaves_time_for_more_searches():
    def restarts(**settings):
        setup = {"instances": 1, "target": 0, "run_budget": 5_000}
        return irace_bridge.minimize(24, {"policy": 1, **settings}, **setup).restarts

    assert restarts() > restarts(giving_up=0)


def test_the_policy_changes_settings_as_it_goes():
    assert anytime(6, dimension=10, policy=0) > 1.2 * anytime(6, dimension=10)


def test_it_needs_far_fewer_evaluations_than_modea_on_all_of_bbob():
    table = irace_bridge.benchmark(
        "1-24", "modea,adaptive", run_budget="1000d", runs=240, progress=False
    )
    assert table.summary.loc["adaptive", "ratio"] < 0.18
    assert "adaptive" in irace_bridge.report(table.folder, progress=False).read_text()


@pytest.mark.parametrize("dimension", [2, 10, 40])
def test_a_corner_takes_a_few_steps(dimension):
    assert irace_bridge.run(5, dimension=dimension, runs=10, **ADAPTIVE).ert < dimension + 20


@pytest.mark.parametrize("function", [15, 17, 20, 22])
def test_restarts_solve_what_has_many_optima(function):
    setup = {"target": 1e-7, "run_budget": 300_000, "runs": 5}
    assert irace_bridge.run(function, **setup, **ADAPTIVE).successes == 5


def valley(x):
    return np.sum(10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def first_points(objective, batches=12, **options):
    optimizer, seen = Optimizer(**options), []
    for _ in range(batches):
        seen.append(optimizer.ask())
        optimizer.tell(seen[-1], list(map(objective, seen[-1])))
    return np.vstack(seen)


@pytest.mark.parametrize(("factor", "offset"), [(1e-100, 0), (1e100, 0), (3, -1e3)])
def test_the_objectives_offset_and_scale_change_nothing(factor, offset):
    plain = first_points(valley, x0=[0, 0, 0])
    other = first_points(lambda x: factor * valley(x) + offset, x0=[0, 0, 0])
    assert other == pytest.approx(plain, abs=1e-4)


def test_nor_do_the_variables_units_and_origin():
    units, origin = np.array([1e-6, 1, 1e5]), np.array([1e-5, -40, 0])
    bounds = np.array([(-3, 2)] * 3)
    plain = first_points(valley, bounds=bounds)
    moved = bounds * units[:, None] + origin[:, None]
    other = first_points(lambda x: valley((x - origin) / units), bounds=moved)
    assert (other - origin) / units == pytest.approx(plain, abs=1e-4)


def test_starts_do_not_favour_the_centre():
    starts = [Optimizer(bounds=[(0, 1)] * 4, seed=seed).ask()[0] for seed in range(250)]
    assert np.histogram(starts, 5, (0, 1))[0] == pytest.approx([200] * 5, abs=45)


def test_without_a_model_it_still_learns_a_rotated_shape():
    turn = np.logspace(0, 2, 60)[:, None] * ortho_group.rvs(60, random_state=1)
    found = irace_bridge.minimize(lambda x: np.sum((turn @ x) ** 2), x0=np.ones(60), target=1e-8)
    assert found.success
    assert found.nfev < 70_000


def test_runs_depend_neither_on_threads_nor_on_the_runs_before():
    one, two = (irace_bridge.run("7,16,21", runs=30, jobs=jobs, **ADAPTIVE) for jobs in (1, 2))
    assert one.frame.equals(two.frame)


def test_minimize_makes_the_first_of_runs_runs():
    for function in 3, 8, 17:
        first = irace_bridge.run(function, instances=1, runs=1, **ADAPTIVE)
        assert irace_bridge.minimize(function, instances=1).nfev == first.evaluations


@pytest.mark.parametrize("tuner", ["irace", "hybrid", "mipego", "random"])
def test_every_tuner_tunes_it(tuner):
    result = irace_bridge.tune(10, tuner, dimension=2, budget=1_000, verification=200, **ADAPTIVE)
    assert isinstance(result.pick, AdaptiveCandidate)
    assert result.frame["patience"].nunique() > 10
    assert result.verified.ert < 1.5 * result.default.ert


def test_a_winner_is_better_and_goes_wherever_a_candidate_does():
    common = "-f", 2, "--algorithm", "adaptive"
    tuned = bridge_json("tune", *common, "--tuner", "hybrid", "--budget", 1_500, "--out", "won")
    assert tuned["verdict"] == "better"
    again = bridge_json("run", *common, "--config", "won")
    assert again["ert"] == tuned["verified"]["ert"]
    winner = irace_bridge.load("won").candidate
    by_folder, by_text, default = (
        irace_bridge.minimize(2, each, instances=1) for each in ("won", winner.as_option(), None)
    )
    assert by_folder.nfev == by_text.nfev != default.nfev
    table = irace_bridge.benchmark(2, {"won": "won", "typed": winner.as_option()}, progress=False)
    assert table.summary["cost"].nunique() == 1
    page = irace_bridge.report("won", progress=False).read_text()
    assert "--algorithm=adaptive" in page
    assert list(irace_bridge.export("won", "ioh").rglob("*.json"))


def test_stock_irace_tunes_it():
    scenario = irace_bridge.scenario(10, algorithm="adaptive", dimension=2, budget=1_000, out="s")
    done = stock(scenario)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    assert "--patience" in done.stdout
    page = irace_bridge.report("irace.Rdata", progress=False).read_text()
    assert "adaptive CMA-ES" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"engine": "modea"}, "option of modea"),
        ({"config": 864}, "a candidate of adaptive"),
        ({"config": "pateince=3"}, "patience"),
        ({"noise": 7}, "noise must be from"),
        ({"sweep": 2}, "sweep must be one of"),
    ],
)
def test_wrong_settings_are_refused(options, cause):
    with pytest.raises(UserError, match=cause):
        irace_bridge.run(1, **ADAPTIVE, **options)


def test_training_repeats_from_its_seed_and_learns(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import train_policy

    monkeypatch.setattr(train_policy, "PLAN", {("generated", 3): (150, 1)})
    for name, value in ("GENERATED", 50), ("STEPS", 4), ("AVERAGED", 1):
        monkeypatch.setattr(train_policy, name, value)
    spoilt = train_policy.SETTINGS["descent_hessian"]._replace(start=0.15)
    monkeypatch.setitem(train_policy.SETTINGS, "descent_hessian", spoilt)
    for jobs in 1, 2:
        Path(f"{jobs}").mkdir()
        monkeypatch.setattr(sys, "argv", ["", f"--jobs={jobs}", f"--out=../{jobs}.json"])
        with monkeypatch.context() as inside:
            inside.chdir(f"{jobs}")
            train_policy.main()
    assert Path("1.json").read_text() == Path("2.json").read_text()
    position = json.loads(Path("1.json").read_text())["settings"]["descent_hessian"][0]
    assert position > spoilt.position_of(0.15) + 0.1
