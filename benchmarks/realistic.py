"""Eight realistic problems, set aside: nothing is designed or trained on them.

Each maker takes an instance's number, and returns an objective and its lowest value. That value
is known from theory, or found from the true parameters by a method that uses the problem's form.
"""

import numba
import numpy as np
from scipy import linalg, optimize

TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}


def least_squares(model, truth, noise, bounds, generator):
    clean = model(truth)
    data = clean + generator.normal(0, noise, clean.shape)
    best = optimize.least_squares(
        lambda x: model(x) - data, truth, bounds=np.transpose(bounds), **TIGHT
    )
    return lambda x: float(np.sum((model(x) - data) ** 2)), 2 * best.cost


def polished(objective, start, bounds):
    for _ in range(12):
        options = {"xatol": 1e-12, "fatol": 1e-15, "adaptive": True, "maxfev": 4_000}
        start = optimize.minimize(
            objective, start, method="Nelder-Mead", bounds=bounds, options=options
        ).x
    return objective, objective(start)


EPIDEMIC = [(0.1, 2.0), (0.05, 1.0), (0.05, 1.0), (0.0, 0.05), (1e-4, 0.02)]


@numba.njit
def infected(rates):
    """An SEIRS model's infectious share in per cent, every third day."""
    contact, onset, recovery, waning, first = rates
    s, e, i, shares = 1 - first, 0.0, first, np.empty(40)
    for sample in range(40):
        for _ in range(12):
            caught, ill, well, lost = contact * s * i, onset * e, recovery * i, 1 - s - e - i
            s += 0.25 * (waning * lost - caught)
            e, i = e + 0.25 * (caught - ill), i + 0.25 * (ill - well)
        shares[sample] = 100 * i
    return shares


def epidemic(number):
    generator = np.random.default_rng(number)
    truth = generator.uniform([0.6, 0.2, 0.1, 0.01, 0.001], [1.2, 0.5, 0.25, 0.03, 0.01])
    return least_squares(infected, truth, 0.1, EPIDEMIC, generator)


SPECTRUM = [(0.0, 5.0), (0.0, 10.0), (0.2, 3.0)] * 3 + [(-1.0, 1.0)]


@numba.njit
def peaks(x):
    at = np.linspace(0, 10, 80)
    heights = np.full(80, x[9])
    for first in range(0, 9, 3):
        heights += x[first] * np.exp(-0.5 * ((at - x[first + 1]) / x[first + 2]) ** 2)
    return heights


def spectrum(number):
    """Three overlapping peaks on a baseline."""
    generator = np.random.default_rng(number)
    lows, highs = [1, 2, 0.5, 1, 4.5, 0.5, 1, 7, 0.5, -0.5], [4, 3, 1, 4, 5.5, 1, 4, 8, 1, 0.5]
    return least_squares(peaks, generator.uniform(lows, highs), 0.03, SPECTRUM, generator)


FILTER = [(-2.0, 2.0)] * 3 + [(0.0, 0.99), (0.0, np.pi)] * 2


@numba.njit
def impulse_response(x):
    signal = np.zeros(50)
    signal[2:5] = x[:3]
    for first in 3, 5:
        radius, angle = x[first], x[first + 1]
        for t in range(2, 50):
            signal[t] += 2 * radius * np.cos(angle) * signal[t - 1] - radius**2 * signal[t - 2]
    return signal


def iir_filter(number):
    """Identify a recursive filter with two pairs of poles."""
    generator = np.random.default_rng(number)
    truth = generator.uniform([0.5, -1, -1, 0.6, 0.4, 0.6, 1.7], [1.5, 1, 1, 0.9, 1.2, 0.9, 2.7])
    return least_squares(impulse_response, truth, 0.01, FILTER, generator)


PID = [(0.0, 10.0), (0.0, 5.0), (0.0, 10.0), (0.0, 1.0)]


@numba.njit
def step_cost(gains, lags):
    """Time-weighted squared error and effort, for three lags behind an actuator that saturates."""
    a = b = y = integral = smooth = cost = 0.0
    for step in range(600):
        slope = (y - smooth) / 0.2
        u = 2 * np.tanh((gains[0] * (gains[3] - y) + gains[1] * integral - gains[2] * slope) / 2)
        integral, smooth = integral + 0.05 * (1 - y), smooth + 0.05 * slope
        a += 0.05 * (u - a) / lags[0]
        b += 0.05 * (a - b) / lags[1]
        y += 0.05 * (b - y) / lags[2]
        cost += 0.05 * (0.05 * step * (1 - y) ** 2 + 0.5 * (u - 1) ** 2)
    return cost


def pid_controller(number):
    lags = np.random.default_rng(number).uniform(0.5, 2.5, 3)
    return polished(lambda x: step_cost(x, lags), [2.0, 0.5, 2.0, 0.5], PID)


FEEDBACK = [(-3.0, 3.0)] * 12


@numba.njit
def regulator_cost(x, a, b):
    closed, gains = a - b @ x.reshape(2, 6), x.reshape(2, 6)
    states, cost = np.eye(6), 0.0
    for _ in range(40):
        cost += np.sum(states**2) + np.sum((gains @ states) ** 2)
        states = closed @ states
    return cost


def state_feedback(number):
    """A linear-quadratic regulator. Most gains make the plant unstable, and its cost huge."""
    generator = np.random.default_rng(number)
    a, b = generator.normal(size=(6, 6)), generator.normal(0, 0.5, (6, 2))
    a *= 1.05 / np.abs(np.linalg.eigvals(a)).max()
    p = linalg.solve_discrete_are(a, b, np.eye(6), np.eye(2))
    gains = np.linalg.solve(np.eye(2) + b.T @ p @ b, b.T @ p @ a).ravel()
    return polished(lambda x: regulator_cost(np.ascontiguousarray(x), a, b), gains, FEEDBACK)


CLUSTER = [(-1.5, 1.5)] * 15


@numba.njit
def lennard_jones(x):
    energy = 0.0
    for i in range(0, len(x), 3):
        for j in range(0, i, 3):
            square = (x[i] - x[j]) ** 2 + (x[i + 1] - x[j + 1]) ** 2 + (x[i + 2] - x[j + 2]) ** 2
            sixth = 1 / max(square, 1e-12) ** 3
            energy += 4 * sixth * (sixth - 1)
    return energy


def atom_cluster(number):
    """Five atoms, whose best shape is two pyramids on one triangle. Instances are all alike."""
    ring = [(0.65 * np.cos(t), 0.65 * np.sin(t), 0) for t in np.arange(3) * 2 * np.pi / 3]
    best = optimize.minimize(lennard_jones, np.ravel([*ring, (0, 0, 0.9), (0, 0, -0.9)]), tol=1e-12)
    return lambda x: lennard_jones(x), best.fun


VOLATILITY = [(-1.0, 1.0), (0.001, 1.0), (0.0, 0.6), (0.0, 0.6), (0.0, 0.99)]


@numba.njit
def garch_loss(x, returns):
    variance, loss = returns.var(), 0.0
    for value in returns:
        shock = value - x[0]
        loss += 0.5 * (np.log(variance) + shock**2 / variance)
        variance = x[1] + (x[2] + x[3] * (shock < 0)) * shock**2 + x[4] * variance
    return loss


def volatility(number):
    """The likelihood of an asymmetric GARCH model, whose best fit may lie on a bound."""
    generator = np.random.default_rng(number)
    truth = generator.uniform([-0.1, 0.05, 0.02, 0.05, 0.6], [0.1, 0.2, 0.1, 0.2, 0.75])
    variance, returns = 1.0, np.empty(500)
    for day in range(500):
        shock = np.sqrt(variance) * generator.normal()
        returns[day] = truth[0] + shock
        variance = truth[1] + (truth[2] + truth[3] * (shock < 0)) * shock**2 + truth[4] * variance
    start = optimize.minimize(garch_loss, truth, (returns,), bounds=VOLATILITY, tol=1e-14).x
    return polished(lambda x: garch_loss(x, returns), start, VOLATILITY)


SENSORS = [(0.0, 10.0)] * 6


@numba.njit
def ranges(x, anchors):
    places = np.vstack((x.copy().reshape(3, 2), anchors))
    return np.array(
        [np.linalg.norm(places[i] - places[j]) for i in range(3) for j in range(i + 1, 6)]
    )


def sensor_network(number):
    """Place three sensors from their distances, by absolute errors: kinks all the way down."""
    generator = np.random.default_rng(number)
    anchors, truth = generator.uniform(0, 10, (3, 2)), generator.uniform(1, 9, 6)
    data = ranges(truth, anchors)
    return lambda x: float(np.abs(ranges(x, anchors) - data).sum()), 0.0


PROBLEMS = {
    "epidemic": (epidemic, EPIDEMIC),
    "spectrum": (spectrum, SPECTRUM),
    "iir-filter": (iir_filter, FILTER),
    "pid-controller": (pid_controller, PID),
    "state-feedback": (state_feedback, FEEDBACK),
    "atom-cluster": (atom_cluster, CLUSTER),
    "volatility": (volatility, VOLATILITY),
    "sensor-network": (sensor_network, SENSORS),
}
