"""`benchmark`, against counts made at the objective by the tests themselves."""

import json
import sys
from pathlib import Path

import cocoex
import numpy as np
import pandas as pd
import pytest
from conftest import bridge_json

import irace_bridge as ib
from irace_bridge.algorithms import peers
from irace_bridge.algorithms.peers import algorithm as outsiders

QUICK = {"dimension": 2, "jobs": 1, "progress": False}
BOWL = {"bounds": [(1, 3), (-200, 100)], "optimum": 0, **QUICK}
VALUES, POINTS = [], []


def bowl(x):
    POINTS.append(x)
    VALUES.append((x[0] - 2.2) ** 2 + (x[1] / 100) ** 2)
    return VALUES[-1]


def sample(objective, bounds, budget, seed):
    for x in np.random.default_rng(seed).uniform(*bounds.T, (budget, len(bounds))):
        objective(x)


@pytest.fixture
def made(monkeypatch):
    """For each run that a peer or a user's optimiser makes, the values that `bowl` gave."""
    runs, real = [], outsiders.refereed_run

    def watched(*arguments):
        VALUES.clear()
        POINTS.clear()
        counted = real(*arguments)
        runs.append(list(VALUES))
        return counted

    monkeypatch.setattr(outsiders, "refereed_run", watched)
    return runs


def anytime(values, budget):
    best = np.minimum.accumulate(values)
    times = [
        np.argmax(best <= target) + 1 if best[-1] <= target else 4 * budget
        for target in np.logspace(2, -8, 51)
    ]
    return np.exp(np.log(np.maximum(times, 2)).mean())


@pytest.mark.parametrize("peer", peers.PEERS)
def test_a_peer_hits_quietly_and_is_counted_at_the_objective(peer, made, capfd):
    frame = ib.benchmark(bowl, peer, run_budget=2_000, out="a", **BOWL).frame
    assert frame["hit"].all()
    assert frame["evaluations"].tolist() == list(map(len, made))
    assert frame["anytime"].tolist() == pytest.approx([anytime(each, 2_000) for each in made])
    assert made[0] != made[1]
    assert capfd.readouterr() == ("", "")
    assert [each.name for each in Path().iterdir()] == ["a"]
    assert ib.benchmark(bowl, peer, run_budget=2_000, out="b", **BOWL).frame.equals(frame)


def test_peers_spend_the_budget_where_values_are_flat_or_missing():
    def cliff(x):
        return np.nan if x[0] > 0 else 1.0

    result = ib.benchmark(cliff, list(peers.PEERS), bounds=(-1, 1), run_budget=150, **QUICK)
    assert (result.frame["evaluations"] == 150).all()
    assert (result.summary["cost"] == 1).all()


def test_bending_the_rules_gains_nothing(made):
    def early(objective, bounds, budget, seed):
        sample(objective, bounds, 7 * (budget >= 7), seed)

    def deaf(objective, bounds, budget, seed):
        for step in range(2 * budget):
            try:
                objective([2.2, 0] if step >= budget else [1, 0])
            except BaseException:
                continue

    def outside(objective, bounds, budget, seed):
        objective([np.nan, 0])
        objective([1e3, 0])

    frame = ib.benchmark(bowl, [early, deaf, outside], runs=1, run_budget=20, **BOWL).frame
    assert frame["optimizer"].tolist() == ["early", "deaf", "outside"]
    assert (frame["evaluations"] == 20).all() and not frame["hit"].any()
    assert [len(set(each)) for each in made] == [14, 1, 1]
    assert made[2] == [pytest.approx(0.64)] * 10


def test_saved_runs_are_never_made_twice(made):
    options = {"instances": "1-2", "run_budget": 60, "out": "out", **QUICK}
    first = ib.benchmark("1,2", "pycma", **options)
    assert len(made) == 8
    second = ib.benchmark("1,2", {"pycma": "pycma", "mine": lambda *a: sample(*a)}, **options)
    assert second.frame.head(8).equals(first.frame)
    page = ib.report("out", progress=False).read_text()
    assert "Targets reached by function" in page and "Ratio to pycma" in page
    assert {each.name for each in ib.export("out", "ioh").iterdir()} == {"pycma", "mine"}
    assert len(pd.read_csv(ib.export("out", "csv") / "runs.csv")) == len(made) == 16
    changed = {"pycma": "pycma", "mine": lambda objective, *_: objective([0, 0])}
    third = ib.benchmark("1,2", changed, **options)
    assert len(made) == 24
    assert third.summary["cost"]["mine"] != second.summary["cost"]["mine"]


def test_tables_and_ratios_follow_from_the_runs():
    options = {**QUICK, "dimension": [2, 5], "run_budget": "40d", "runs": 40}
    result = ib.benchmark("1,8", ["modcma", sample], **options)
    frame = result.frame.assign(log=np.log(result.frame["anytime"]))
    assert {label.split("i")[1].split("d")[0] for label in frame["instance"]} == {
        str(number) for number in range(6, 16)
    }
    assert frame.groupby(["instance", "seed"]).size().tolist() == [2] * 40
    for table, keys in (
        (result.by_function, ["function", "dimension"]),
        (result.by_dimension, ["dimension"]),
        (result.summary.reset_index(), []),
    ):
        means = np.exp(frame.groupby(["optimizer", *keys])["log"].mean())
        for _, row in table.iterrows():
            own, first = (means.loc[(n, *row[keys])] for n in (row["optimizer"], "modcma"))
            assert (row["cost"], row["ratio"]) == pytest.approx((own, own / first))
            assert row["cost_low"] <= row["cost"] <= row["cost_high"] < np.inf
            assert row["ratio_low"] <= row["ratio"] <= row["ratio_high"] < np.inf
    assert result.summary["verdict"]["sample"] == "worse"
    assert "F8 5-D" not in repr(result) and "F8 5-D" in result.in_words()


def test_exports_agree_with_iohinspector_and_coco():
    import iohinspector

    options = {"instances": "6-7", "target": 1e-8, "run_budget": 350, "out": "out", **QUICK}
    result = ib.benchmark(1, "modcma,modea", **options)
    manager = iohinspector.DataManager()
    for folder in ib.export("out", "ioh").iterdir():
        manager.add_folder(str(folder))
    runs = manager.load(monotonic=True, include_meta_data=True).to_pandas()
    runs = runs.groupby(["algorithm_name", "data_id"]).agg({"evaluations": "max", "raw_y": "min"})
    coco = ib.export("out", "coco")
    for label, row in result.summary.iterrows():
        own = runs.loc[label]
        assert own["evaluations"].sum() / (own["raw_y"] <= 1e-8).sum() == row["cost"]
        [info] = (coco / label).glob("*.info")
        counts = [int(each.split(":")[-1]) for each in info.read_text().split("|")[:-1]]
        assert counts == result.frame["evaluations"][result.frame["optimizer"] == label].tolist()


def test_the_command_takes_winners_candidates_and_modules():
    tuning = {"budget": 25, "verification": 10, "run_budget": 50, "test_instances": "none"}
    winner = ib.tune(1, "random", out="results/mine", **tuning, **QUICK)
    Path("mine.py").write_text("def optimize(f, bounds, budget, seed):\n    f([1, 1])\n")
    listed = ["modea", "results/mine", "Candidate(864, c1=0.1)", "mine:optimize"]
    options = ["-f", 1, "--dimension", 2, "--instances", "5-6", "--run-budget", "25d"]
    found = bridge_json("benchmark", *options, "--optimizers", ",".join(listed), "--jobs", 2)
    assert [row["optimizer"] for row in found["summary"]] == listed
    assert found["remarks"] == [
        "results/mine was tuned on some of these instances (5), which flatters it."
    ]
    assert json.loads(Path(found["out"], "benchmark.json").read_text()) == found
    at_ones = cocoex.BareProblem("bbob", 1, 2, 5)
    values = [at_ones([1, 1]) - at_ones.best_value()]
    runs = pd.read_csv(Path(found["out"], "runs.csv")).set_index(["optimizer", "instance"])
    assert runs["anytime"]["mine:optimize"]["f1i5"].iloc[0] == pytest.approx(anytime(values, 50))
    assert not ib.benchmark(1, [winner], run_budget=50, **QUICK).remarks
    assert ib.benchmark(1, [winner], instances=1, run_budget=50, **QUICK).remarks


def test_a_cluster_makes_and_keeps_the_same_runs(made):
    from distributed import Client

    options = {"instances": "1-2", "run_budget": 6_000, **QUICK}
    here = ib.benchmark(1, "modcma", out="here", **options)
    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with Client(n_workers=1, threads_per_worker=2, processes=False, **local) as client:
        assert ib.benchmark(1, "modcma", out="there", scheduler=client, **options).frame.equals(
            here.frame
        )
    made.clear()
    files = [next(ib.export(each, "ioh").rglob("*.dat")).read_text() for each in ("here", "there")]
    assert files[0] == files[1] and not made


@pytest.mark.parametrize(
    ("optimizers", "message"),
    [
        (None, "list some optimisers"),
        ("pycmaa", "An optimiser is modea, adaptive, pycma"),
        ("modea,modea", "two optimisers are called modea"),
        (lambda objective: None, "must be a function optimize"),
        (lambda *_: None, "without calling the objective"),
        (lambda objective, *_: objective([1, 2, 3]), "one point of 2 numbers"),
    ],
)
def test_mistakes_are_explained(optimizers, message):
    with pytest.raises(ib.UserError, match=message):
        ib.benchmark(1, optimizers, run_budget=10, **QUICK)


def test_a_missing_peer_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cma", None)
    with pytest.raises(ib.UserError, match="pip install cma"):
        ib.benchmark(1, "lq-cma", **QUICK)


def test_a_wrong_optimum_is_refused():
    with pytest.raises(ib.UserError, match="optimum"):
        ib.benchmark(bowl, "modcma", run_budget=200, **{**BOWL, "optimum": 0.5})
