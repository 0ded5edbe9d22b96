"""Paths, covariance matrix and step size: modea's `Parameters.adaptCovarianceMatrix`."""

import math

from irace_bridge.algorithms.modea.compiled.state import Eigen, State
from irace_bridge.algorithms.modea.compiled.strategy import given
from irace_bridge.algorithms.native.vectors import sqrt, total, with_lane, zeros_like
from irace_bridge.compilation import compiled, inlined


@inlined
def update_paths(es: State) -> bool:
    """The cumulation of steps. Returns h_sigma, which is false while the step size grows fast."""
    step = (es.mean - es.old_mean) / es.sigma
    whitened = zeros_like(step)
    for i in range(es.n):
        whitened += total(es.whitening[i] * step) * es.whitening[i]
    cs, cc = es.c_sigma, es.c_c
    es.p_sigma = (1 - cs) * es.p_sigma + math.sqrt(cs * (2 - cs) * es.mu_eff) * whitened
    forgotten = 2 * es.used / es.lambda_ * es.log_sigma_decay
    warmed_up = 1.0 if forgotten < -38 else 1 - math.exp(forgotten)  # 1 - e^-38 rounds to 1
    h_sigma = total(es.p_sigma * es.p_sigma) < (2 + 4 / (es.n + 1)) * es.n * warmed_up
    es.p_c = (1 - cc) * es.p_c + h_sigma * math.sqrt(cc * (2 - cc) * es.mu_eff) * step
    return h_sigma


@inlined
def _add_rank_mu(es: State, first_rank: int, rate: float) -> None:
    for k in range(es.mu):
        slot = es.ranked[first_rank + k]
        y = es.y[slot]
        for i in range(es.n):
            es.C[i] += (rate * es.weights[k]) * (es.y[slot, i] * y)


@inlined
def update_covariance(es: State, h_sigma: bool, pool_size: int) -> None:
    kept = 1 - es.c_1 - es.c_mu + es.c_1 * (1 - h_sigma) * es.c_c * (2 - es.c_c)
    p_c = es.p_c
    for i in range(es.n):
        es.C[i] = kept * es.C[i] + es.c_1 * (p_c[i] * p_c)
    _add_rank_mu(es, 0, es.c_mu)
    # modea means to compare the pool's size with 2 mu, but compares the dimension.
    if es.settings.active and es.n >= 2 * es.mu:
        _add_rank_mu(es, pool_size - es.mu, -es.c_mu)


@inlined
def cumulative_step_size(es: State) -> None:
    length = math.sqrt(total(es.p_sigma * es.p_sigma))
    exponent = (length / es.chi_n - 1) * es.c_sigma / es.damping
    if exponent < 1000:
        es.sigma *= math.exp(exponent)


@inlined
def two_point_step_size(es: State, longer_is_better: bool) -> None:
    change = given(es.settings.tpa_alpha, 0.5) * (2 * longer_is_better - 1)
    es.tpa_signal += given(es.settings.tpa_rate, 0.3) * (change - es.tpa_signal)
    es.sigma *= math.exp(es.tpa_signal)


@inlined
def submit_covariance(es: State, eigen: Eigen, lane: int) -> None:
    sizes = zeros_like(es.mean)
    for i in range(es.n):
        sizes += abs(es.C[i])
        for j in range(i, es.n):
            eigen.matrix[i, j, lane] = es.C[i, j]
    eigen.size[0, lane] = total(sizes)


@inlined
def update_axes(es: State, eigen: Eigen, lane: int) -> None:
    """Take up C's decomposition, or forget C if it or the step size has degenerated."""
    lengths, sound = zeros_like(es.mean), (1e-16 < es.sigma < 1e6) & (eigen.size[0, lane] > 0)
    for i in range(es.n):
        sound &= eigen.values[i, lane] >= 0
    if not sound:
        reset_shape(es, 1.0)  # modea leaves p_c and the whitening as they were
        return
    for i in range(es.n):
        rank = int(eigen.ranks[i, lane])
        lengths = with_lane(lengths, rank, eigen.values[i, lane])
        es.axes[rank] = eigen.vectors[lane * es.width + i]
    lengths = sqrt(lengths)
    inverse_roots = 1.0 / sqrt(lengths)
    for rank in range(es.n):
        es.whitening[rank] = inverse_roots[rank] * es.axes[rank]
        es.axes[rank] *= lengths[rank]
    es.shortest_axis, es.longest_axis = lengths[0], lengths[es.n - 1]


@compiled
def reset_shape(es: State, sigma: float) -> None:
    es.sigma = sigma
    es.p_sigma = zeros_like(es.mean)
    for i in range(es.n):
        es.C[i] = es.axes[i] = with_lane(zeros_like(es.mean), i, 1.0)
    es.shortest_axis = es.longest_axis = 1.0
