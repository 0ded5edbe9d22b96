"""Tables of modea's quasi-random normal points, shared by all runs and threads."""

from functools import lru_cache

import numpy as np
lazy from scipy.special import ndtri
lazy from sobol_seq import sobol_seq

from irace_bridge.algorithms.modea.compiled.state import SOBOL
from irace_bridge.algorithms.modea.parameters import MAX_POPULATION
from irace_bridge.algorithms.native.structs import aligned_zeros
from irace_bridge.algorithms.native.vectors import padded
lazy from irace_bridge.algorithms.modea.halton import Halton

# Enough for the default budget in 40-D. A longer run starts the sequence again.
MAX_ROWS = 2**18


def rows_needed(dimension: int, budget: int) -> int:
    return min(MAX_ROWS, budget + dimension**2 + 2 * MAX_POPULATION)


def _sobol(dimension: int, rows: int) -> np.ndarray:
    """Points 2, 3, ... of `sobol_seq`, whose direction numbers are not SciPy's."""
    sobol_seq.i4_sobol(dimension, 0)  # fills the module's table of directions
    directions = sobol_seq.v[:dimension].T.astype(np.uint32)
    index = np.arange(1, rows + 2)
    flipped_bit = np.bitwise_count((index & -index) - 1)
    points: np.ndarray = np.bitwise_xor.accumulate(directions[flipped_bit])[1:] * sobol_seq.recipd
    return points


def _halton(dimension: int, rows: int) -> np.ndarray:
    return Halton(dimension).get(rows)


@lru_cache(maxsize=4)
def normal_points(sampler: int, dimension: int, rows: int) -> np.ndarray:
    table = aligned_zeros(rows, ("f8", padded(dimension)))
    ndtri((_sobol if sampler == SOBOL else _halton)(dimension, rows), out=table[:, :dimension])
    return table
