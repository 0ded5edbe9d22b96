"""Random model fits to train the adaptive CMA-ES on, with the faults that real ones have.

Each is a loss of the residuals `mix @ (link(layer @ u + bias) - link(bias))`, where u is the
point's offset from the optimum. They differ in link, loss, conditioning, rank and scale. In some,
coordinates act by their logarithm, the optimum lies on bounds, or part of the box has no value
or a penalty.
"""

import math

import numba
import numpy as np
from numba import types
from scipy.stats import ortho_group

from irace_bridge.problems.base import BOX, Instance, NativeObjective, Problem

MOST = 20  # dimensions
RECIPE = np.dtype(
    [
        *((name, "i8") for name in ("n", "units", "residuals", "link", "loss")),
        *((name, "f8") for name in ("power", "factor", "cliff", "penalty")),
        *((name, "f8", MOST) for name in ("best", "is_log", "push", "normal", "u")),
        *((name, "f8", 2 * MOST) for name in ("bias", "at_best", "hidden")),
        ("layer", "f8", (2 * MOST, MOST)),
        ("mix", "f8", (2 * MOST, 2 * MOST)),
    ]
)


@numba.njit(cache=True)
def link(kind, t):
    if kind == 0:
        return math.tanh(t) + 0.05 * t
    if kind == 1:
        return math.exp(min(t, 50.0))
    if kind == 2:
        return math.sin(t) + 0.7 * t
    return t + 0.3 * t * t if kind == 3 else 1 / (1 + t * t) + 0.05 * t


@numba.njit(cache=True)
def value(recipe, x):
    pushed = side = total = 0.0
    for j in range(recipe.n):
        offset = recipe.u[j] = x[j] - recipe.best[j]
        if recipe.is_log[j]:
            recipe.u[j] = 3 * math.log((x[j] + 1.01 * BOX) / (recipe.best[j] + 1.01 * BOX))
        pushed, side = pushed + recipe.push[j] * abs(offset), side + recipe.normal[j] * offset
    if side > recipe.cliff:
        return recipe.penalty
    for k in range(recipe.units):
        t = 0.0
        for j in range(recipe.n):
            t += recipe.layer[k, j] * recipe.u[j]
        recipe.hidden[k] = link(recipe.link, t + recipe.bias[k]) - recipe.at_best[k]
    for i in range(recipe.residuals):
        residual = 0.0
        for k in range(recipe.units):
            residual += recipe.mix[i, k] * recipe.hidden[k]
        if recipe.loss == 0:
            total += residual**2
        elif recipe.loss == 1:
            total += math.log1p(10 * residual**2)
        else:
            total = total + abs(residual) if recipe.loss == 2 else max(total, abs(residual))
    return recipe.factor * math.expm1(recipe.power * math.log1p(total + pushed))


@numba.cfunc(types.void(types.voidptr, *[types.CPointer(types.float64)] * 2), cache=True)
def evaluate(context, x, y):
    y[0] = value(numba.carray(context, 1, RECIPE)[0], numba.carray(x, MOST))


def draw(generator, n):
    recipes = np.zeros(1, RECIPE)
    recipe, units = recipes[0], generator.integers(n, 2 * n + 1)
    recipe["n"], recipe["units"], recipe["link"] = n, units, generator.integers(5)
    recipe["residuals"] = max(n - 2, 1) if generator.random() < 0.15 else units
    recipe["loss"] = generator.choice(4, p=[0.7, 0.15, 0.1, 0.05])
    recipe["power"] = generator.choice([1, 0.3, 4], p=[0.7, 0.15, 0.15])
    on_bound = generator.random(n) < generator.choice([0, 0.3], p=[0.7, 0.3])
    best = generator.uniform(-BOX, BOX, n)
    recipe["best"][:n] = np.where(on_bound, BOX * np.sign(best), best)
    recipe["push"][:n] = on_bound * 10 ** generator.uniform(-3, -0.5, n)
    recipe["is_log"][:n] = generator.random(n) < generator.choice([0, 0.5])
    recipe["normal"][:n] = generator.normal(size=n) / math.sqrt(n)
    sensitivity = 10 ** generator.uniform(-generator.uniform(0, 1.5), 0, n)
    steepness = 10 ** generator.uniform(-0.7, 0.2) / np.linalg.norm(sensitivity)
    recipe["layer"][:units, :n] = generator.normal(size=(units, n)) * sensitivity * steepness
    recipe["bias"][:units] = generator.normal(0, 0.7, units)
    recipe["at_best"][:units] = [link(recipe["link"], each) for each in recipe["bias"][:units]]
    weights = np.logspace(0, -generator.uniform(0, 2.5), units)[:, None]
    recipe["mix"][:units, :units] = weights * ortho_group.rvs(units, random_state=generator)
    recipe["factor"], recipe["cliff"] = 1, math.inf
    values = [value(recipe, point) for point in generator.uniform(-BOX, BOX, (30, MOST))]
    recipe["factor"] = 10 ** generator.uniform(1, 4) / np.quantile(values, 0.2)
    if generator.random() < 0.08:
        recipe["cliff"] = generator.uniform(0.2, 3)
        recipe["penalty"] = generator.choice([math.nan, 1e10])
    return recipes


class Generated(Instance):
    optimum, target = 0.0, 1e-8

    def __init__(self, dimension, number):
        self.label = str(number)
        self.recipes = draw(np.random.default_rng([dimension, number]), dimension)

    def python(self):
        return lambda x: value(self.recipes[0], x)

    def native(self, fail):
        own = self.recipes.copy()  # it holds scratch space
        return NativeObjective(evaluate.address, own.ctypes.data, own)


def generated_problem(dimension, numbers, run_budget):
    instances = tuple(Generated(dimension, number) for number in numbers)
    return Problem("generated", instances, dimension, run_budget, "standard", {}, measure="anytime")
