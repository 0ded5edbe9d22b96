"""`minimize`, `Optimizer` and `scipy_method`, as their users call them."""

import math
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import program
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.optimize import Bounds, rosen

from irace_bridge import Optimizer, UserError, minimize, scipy_method

BOTH = pytest.mark.parametrize("candidate", [None, "mirrored-pairwise"], ids=["adaptive", "modea"])
START = [0.0, 0.0, 0.0]


def sphere(x):
    return np.sum((x - 1) ** 2)


def recorded(objective, calls):
    return lambda x, *args: (calls.append(x.copy()), objective(x, *args))[1]


@BOTH
def test_it_starts_at_x0_stops_by_itself_and_keeps_a_history(candidate):
    calls = []
    found = minimize(recorded(rosen, calls), candidate, x0=START)
    assert found.success
    assert found.message.startswith("Converged")
    assert found.x == pytest.approx([1, 1, 1], abs=1e-6)
    assert (calls[0].tolist(), found.fun) == (START, rosen(found.x))
    assert found.nfev == len(calls) < 6_000
    lowest = np.minimum.accumulate(list(map(rosen, calls)))
    (improved,) = np.nonzero(np.diff(lowest, prepend=np.inf))
    assert found.history.tolist() == np.c_[improved + 1, lowest[improved]].tolist()


@pytest.mark.parametrize("engine", ["compiled", "modea"])
def test_modea_leaves_its_box_and_takes_sigma0_on_both_engines(engine):
    calls = []
    objective = recorded(lambda x: sphere(x - [50, -70]), calls)
    found = minimize(objective, engine=engine, x0=[5, 5], sigma0=[0.01, 1], target=1e-8)
    assert found.success
    assert np.all(np.abs(np.array(calls[:7]) - 5).max(axis=0) < [0.05, 5])


def test_sigma0_is_the_size_of_the_first_steps():
    steps = Optimizer([5, 5], [0.01, 1]).ask()[1:] - 5
    assert np.all(np.abs(np.log(np.abs(steps.diagonal()) / [0.01, 1])) < 1)


ENDS = st.sampled_from(
    [(None, None), (2, None), (None, -3), (-np.inf, 4), (0.25, 0.25), (-2, 0.5), (0, 7), (1, 1e9)]
)


@BOTH
@given(st.lists(ENDS, min_size=1, max_size=2), st.integers(0, 99))
def test_any_bounds_hold_and_give_the_nearest_point(candidate, bounds, seed):
    bounds, calls = [(-1, 3), (0, None), *bounds][:3] if candidate else bounds, []
    if candidate and bounds[2] == (0.25, 0.25):
        bounds.append((0, 7))
    lower, upper = np.nan_to_num(np.array(bounds, float), nan=[-np.inf, np.inf], neginf=-np.inf).T
    x0 = np.clip(3, lower, upper)
    found = minimize(recorded(sphere, calls), candidate, x0=x0, bounds=bounds, seed=seed)
    assert np.all((lower <= calls) & (calls <= upper))
    assert found.success
    assert found.x == pytest.approx(np.clip(1, lower, upper), abs=1e-5)


def test_an_optimum_on_the_bounds_of_a_rotated_valley():
    generator = np.random.default_rng(1)
    matrix, right = generator.normal(size=(12, 8)) * np.logspace(0, 2, 8), generator.normal(size=12)
    exact, _ = optimize.nnls(matrix, right)
    bounds = Bounds(0, np.inf)
    found = minimize(lambda x: np.sum((matrix @ x - right) ** 2), x0=np.ones(8), bounds=bounds)
    assert 0 < np.sum(exact == 0) < 8
    assert found.x == pytest.approx(exact, abs=1e-6)


@BOTH
def test_log_scales_integers_and_args(candidate):
    def objective(x, rate, count):
        return (
            math.log(x[0] / rate) ** 2 + (x[1] - count + 0.2 * x[2]) ** 2 + math.log(x[2] / 9) ** 2
        )

    calls = []
    found = minimize(
        recorded(objective, calls),
        candidate,
        bounds=[(1e-12, 1), (-20.5, 20.5), (1, 1000)],
        log_scale=[True, False, True],
        integrality=[False, True, True],
        args=(3e-10, 5.8),
    )
    assert found.x == pytest.approx([3e-10, 4, 9], rel=1e-5, abs=0)
    calls = np.array(calls)
    assert np.all(calls[:, 1:] % 1 == 0)
    assert np.all((calls >= [1e-12, -20, 1]) & (calls <= [1, 20, 1000]))


@pytest.mark.parametrize("n", [6, 60])
def test_coupled_integers_do_not_get_stuck(n):
    best = np.arange(n) % 7 - 3
    found = minimize(
        lambda x: np.sum((x - best) ** 2) + np.sum(x - best) ** 2 / n,
        bounds=[(-50, 50)] * n,
        integrality=np.arange(n) % 2,
        target=1e-8,
    )
    assert found.success


@pytest.mark.parametrize("n", [1, 2, 49, 500])
def test_from_1_to_500_variables(n):
    found = minimize(lambda x: np.logspace(0, 6, n) @ (x - 1) ** 2, x0=np.zeros(n))
    assert found.success
    assert found.x == pytest.approx(np.ones(n))
    assert found.nfev < 200 * n


def test_a_new_dimension_compiles_nothing():
    minimize(sphere, x0=START)
    calls = "[b.minimize(sum, bounds=[(1, 2)] * n).fun for n in (7, 77)]"
    code = f"import irace_bridge as b; print({calls})"
    done = program(sys.executable, "-c", code)
    assert (done.stdout, done.stderr) == ("[7.0, 77.0]\n", "")


@BOTH
@pytest.mark.parametrize(
    ("objective", "options", "words"),
    [
        (rosen, {"run_budget": 30}, "without converging"),
        (rosen, {"target": -1, "run_budget": 3_000}, "without reaching the target"),
        (lambda x: math.nan, {}, "no finite value"),
        (lambda x: 7, {}, "the same value"),
        (lambda x: -math.inf if x[0] > 0.3 else sphere(x), {}, "no lower bound"),
        (lambda x: -np.exp(np.minimum(x.sum(), 800)), {}, "no lower bound"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_no_success_without_convergence(candidate, objective, options, words):
    found = minimize(objective, candidate, x0=START, **options)
    assert not found.success
    assert found.status
    assert words in found.message
    assert found.nfev == options.get("run_budget", found.nfev)


@pytest.mark.parametrize("objective", [np.sum, lambda x: -np.log1p(x @ x), lambda x: -(x @ x)])
def test_an_endless_slope_is_noticed(objective):
    assert "no lower bound" in minimize(objective, x0=START).message


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "objective",
    [
        lambda x: np.abs(x - 1).max(),
        lambda x: 1e12 * (x[0] - 1) ** 2 + rosen(x[1:]),
        lambda x: 100 * abs(x[0] - x[1]) + np.abs(x - 1).sum(),
    ],
    ids=["maximum", "one large term", "ridge"],
)
def test_what_only_looks_separable_is_still_solved(objective, seed):
    assert minimize(objective, x0=[-1, 0.5, 3, 0], seed=seed).fun < 1e-8


def test_restarts_find_the_best_of_many_optima_unless_forbidden():
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]

    def rastrigin(x):
        return np.sum((turn @ x) ** 2 + 10 * (1 - np.cos(2 * np.pi * turn @ x)))

    setup = {"x0": [3, 3, 3], "bounds": (-4, 6)}
    local, whole = (
        minimize(rastrigin, sigma0=0.01, restarts=0, **setup),
        minimize(rastrigin, **setup),
    )
    assert (local.success, local.restarts) == (True, 0)
    assert local.fun > 5
    assert whole.success
    assert whole.fun < 1e-10


@BOTH
@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e300])
def test_a_region_without_values_is_avoided(candidate, bad):
    found = minimize(lambda x: rosen(x) if -0.5 < x[0] < 1.01 else bad, candidate, x0=[-0.6, 0, 0])
    assert found.x == pytest.approx([1, 1, 1], abs=1e-5)


@pytest.mark.parametrize(("candidate", "error"), [(None, 0.02), ("ipop", 0.1)])
def test_under_noise_the_result_is_no_lucky_value(candidate, error):
    generator = np.random.default_rng(1)
    found = minimize(lambda x: sphere(x) + generator.normal(0, 0.3), candidate, x0=START)
    assert "noisy" in found.message
    assert sphere(found.x) < error
    assert abs(found.fun) < 0.25 < -found.history[-1, 1] / 3


@BOTH
def test_callbacks_as_in_scipy(candidate):
    points, results = [], []

    def stop_at_five(intermediate_result):
        results.append(intermediate_result)
        if len(results) == 5:
            raise StopIteration

    whole = minimize(rosen, candidate, x0=START, callback=points.append)
    cut = minimize(rosen, candidate, x0=START, callback=stop_at_five)
    assert (len(points), points[-1].tolist()) == (whole.nit, whole.x.tolist())
    assert (cut.nit, cut.nfev, cut.success) == (5, results[-1].nfev, False)
    assert minimize(rosen, candidate, x0=START, callback=lambda x: True).nit == 1


@BOTH
def test_workers_and_vectorized_change_no_result(candidate):
    def elsewhere(x):
        Path(f"{os.getpid()}.pid").touch()
        return rosen(x)

    shapes, setup = [], {"x0": START, "run_budget": 200}
    plain = minimize(rosen, candidate, **setup)
    others = [
        minimize(elsewhere, candidate, workers=2, **setup),
        minimize(rosen, candidate, workers=map, **setup),
        minimize(recorded(rosen, shapes), candidate, vectorized=True, **setup),
    ]
    assert all(np.array_equal(each.history, plain.history) for each in others)
    assert len({each.stem for each in Path().glob("*.pid")} - {str(os.getpid())}) == 2
    assert len(shapes) <= 100


def test_a_larger_batch_fills_more_workers():
    found = minimize(rosen, x0=START, batch=16, target=1e-8)
    assert found.success
    assert found.nfev > 12 * found.nit


@BOTH
def test_seeds(candidate):
    first, second = (minimize(rosen, candidate, x0=START, seed=None, run_budget=99) for _ in "ab")
    assert first.fun != second.fun
    assert minimize(rosen, candidate, x0=START, seed=first.seed, run_budget=99).fun == first.fun


@BOTH
@pytest.mark.parametrize("kind", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interruption_keeps_the_best_point(candidate, kind):
    calls = []

    def objective(x):
        if len(calls) == 37:
            raise kind
        return recorded(rosen, calls)(x)

    with pytest.raises(kind) as caught:
        minimize(objective, candidate, x0=START)
    result = caught.value.result
    assert (result.nfev, result.success) == (37, False)
    assert result.x.tolist() == min(calls, key=rosen).tolist()
    assert str(result.x.tolist()) in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give a start point"),
        ({"candidate": np.zeros(3)}, "as x0="),
        ({"x0": [0, math.nan]}, "x0 must be finite"),
        ({"x0": np.zeros((2, 2))}, "flat list"),
        ({"x0": np.zeros(501)}, "500"),
        ({"x0": [0], "candidate": 0}, "modea takes 2 to 40"),
        ({"x0": np.zeros(41), "candidate": 0}, "modea takes 2 to 40"),
        ({"x0": START, "bounds": [(0, 1)] * 2}, "x0 has 3, bounds has 2"),
        ({"x0": [0, 5], "bounds": (0, 1)}, r"x\[1\] starts outside"),
        ({"bounds": [(0, 1), (0, None)]}, r"x\[1\] lacks a finite bound"),
        ({"bounds": [(0, 1), (2, 1)]}, "low at or below high"),
        ({"bounds": [(0, 1), (0, math.nan)]}, "low at or below high"),
        ({"bounds": (0, 1)}, "dimension"),
        ({"bounds": [(-1, 1)] * 2, "log_scale": True}, "above 0"),
        ({"bounds": [(0.2, 0.8)] * 2, "integrality": True}, "none lies within"),
        ({"x0": START, "integrality": [0, 2]}, "not positions"),
        ({"x0": START, "sigma0": 0}, "sigma0 above 0"),
        ({"x0": START, "workers": 0}, "workers"),
        ({"x0": START, "vectorized": True}, "a column for each point"),
        ({"x0": START, "vectorized": True, "workers": 2}, "not both"),
    ],
)
def test_wrong_input_is_named(options, cause):
    with pytest.raises(UserError, match=cause):
        minimize(sphere, **options)


def test_a_vectorized_function_of_rows_is_noticed_on_a_square_batch():
    with pytest.raises(UserError, match="a column for each point"):
        minimize(lambda x: x.sum(axis=1), "0, population=5", bounds=[(0, 1)] * 5, vectorized=True)


def test_ask_and_tell_make_minimizes_run_whatever_is_pickled_or_shuffled():
    optimizer, generator = Optimizer(x0=START, sigma0=0.5), np.random.default_rng(1)
    while not optimizer.stop:
        points = optimizer.ask()
        assert np.array_equal(points, optimizer.ask())
        if generator.random() < 0.1:
            optimizer = pickle.loads(pickle.dumps(optimizer))
        points = generator.permutation(points).tolist()
        optimizer.tell(points, map(rosen, points))
    expected = minimize(rosen, x0=START, sigma0=0.5)
    assert (optimizer.stop, optimizer.result.nfev) == (expected.message, expected.nfev)
    assert np.array_equal(optimizer.result.history, expected.history)


def test_a_pickled_optimizer_goes_on_in_another_process():
    optimizer = Optimizer(x0=np.zeros(5))
    for _ in range(40):
        optimizer.tell(points := optimizer.ask(), rosen(points.T))
    Path("saved").write_bytes(pickle.dumps(optimizer))
    code = "import pickle; o = pickle.load(open('saved', 'rb')); p = o.ask(); o.tell(p, p[:, 0])"
    done = program(sys.executable, "-c", f"{code}; print(o.ask().tolist())")
    optimizer.tell(points := optimizer.ask(), points[:, 0])
    assert done.stdout.strip() == str(optimizer.ask().tolist()), done.stderr
    assert Path("saved").stat().st_size < 200_000


def test_a_wrong_tell_is_refused_and_loses_nothing():
    optimizer = Optimizer(x0=START)
    with pytest.raises(UserError, match="call ask"):
        optimizer.tell([START], [1])
    points = optimizer.ask()
    for wrong, values in (points + 1e-9, [1, 2, 3, 4]), (points, [1, 2]), (points, [1, 2, 3, None]):
        with pytest.raises(UserError):
            optimizer.tell(wrong, values)
    optimizer.tell(points, [4, 3, math.nan, 5])
    assert (optimizer.result.nfev, optimizer.result.x.tolist()) == (4, points[1].tolist())


def test_scipy_method():
    seen = []
    found = optimize.minimize(
        lambda x, shift: rosen(x - shift),
        START,
        args=(1,),
        method=scipy_method,
        bounds=[(None, None), (0, 5), (0, None)],
        callback=seen.append,
        tol=1e-6,
        options={"seed": 3, "maxfev": 4_000},
    )
    assert (found.success, found.seed, len(seen)) == (True, 3, found.nit)
    assert found.x == pytest.approx([2, 2, 2])
    with pytest.raises(UserError, match="no other constraints"):
        optimize.minimize(rosen, START, method=scipy_method, constraints={"type": "eq", "fun": sum})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("objective", "options"),
    [
        (lambda x: rosen(x / 1e-12), {"x0": [2e-12] * 3}),
        (lambda x: rosen(x / 1e-9), {"x0": [3e-9] * 3, "bounds": (0, 1)}),
        (lambda x: rosen(x / [1, 1e-7, 1e5]), {"x0": [2, 2e-7, 2e5]}),
        (rosen, {"x0": [1e-20, 1e-7, 2]}),
        (lambda x: (x[0] / 1e15 - 1) ** 2 + (x[1] - 1) ** 2, {"x0": [1, 1]}),
        (lambda x: (x[0] - 1e14) ** 2, {"x0": [1]}),
        (
            lambda x: (x[0] - 20) ** 2 / 100 + 100 * (x[1] - x[0]) ** 2,
            {"x0": [0, 0], "integrality": [True, False]},
        ),
    ],
)
def test_a_start_of_any_size_and_a_valley_of_integers(objective, options, seed):
    found = minimize(objective, seed=seed, **options)
    assert found.success
    assert found.fun < 1e-10


@pytest.mark.parametrize("seed", range(1, 7))
def test_an_optimum_at_the_edge_of_the_region_with_values(seed):
    def objective(x):
        return np.sum((x - 9) ** 2) if x.sum() < 25.5 else math.nan

    assert minimize(objective, bounds=[(0, 10)] * 3, seed=seed).fun == pytest.approx(0.75, abs=1e-6)


def test_checking_an_optimum_is_counted_and_keeps_to_the_budget():
    generator, calls = np.random.default_rng(1), []
    objective = recorded(lambda x: sphere(x) + generator.normal(), calls)
    assert minimize(objective, x0=START, optimum=0, run_budget=50).nfev == len(calls) <= 50


def test_basinhopping_may_hop_out_of_bounds():
    inner = {"method": scipy_method, "bounds": [(-1, 1)] * 2, "options": {"maxiter": 150}}
    assert optimize.basinhopping(rosen, [0, 0], 4, minimizer_kwargs=inner, rng=1).fun < 1e-10
    assert minimize(rosen, x0=START, maxiter=7).nit == 7
