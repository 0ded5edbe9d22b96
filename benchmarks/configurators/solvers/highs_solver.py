"""HiGHS by running time, on set cover problems of 50 to 90 elements."""

from functools import cache

import highspy
import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float, Integer

MEASURE, TIME_LIMIT = "runtime", 0.5
SWITCHES = "detect_symmetry", "allow_cut_separation_at_nodes", "allow_restart"
HEURISTICS = {
    "feasibility_jump": True, "rins": True, "rens": True, "root_reduced_cost": True,
    "zi_round": False, "shifting": False,
}  # fmt: skip


def space():
    whole = ConfigurationSpace()
    whole.add(
        Categorical("presolve", ["choose", "off"]),
        *(Categorical(f"mip_{name}", [True, False]) for name in SWITCHES),
        *(
            Categorical(f"mip_heuristic_run_{name}", [default, not default])
            for name, default in HEURISTICS.items()
        ),
        Float("mip_heuristic_effort", (0.001, 1.0), default=0.05, log=True),
        Integer("mip_pscost_minreliable", (0, 16), default=8),
        Integer("mip_pool_soft_limit", (1, 10_000), default=10_000, log=True),
        Integer("mip_pool_age_limit", (1, 100), default=30, log=True),
        Integer("mip_lp_age_limit", (1, 100), default=10, log=True),
        Categorical("simplex_scale_strategy", [2, 0, 3, 4]),
        Categorical("simplex_dual_edge_weight_strategy", [-1, 0, 1, 2]),
    )
    whole.add(EqualsCondition(whole["mip_allow_restart"], whole["presolve"], "choose"))
    return whole


@cache
def set_cover(number):
    random = np.random.default_rng(number)
    elements, each = int(random.integers(50, 91)), 8
    sets, model = elements * 5 // 4, highspy.HighsLp()
    model.num_col_, model.num_row_ = sets, elements
    model.col_cost_ = random.integers(1, 101, sets).astype(float)
    model.col_lower_, model.col_upper_ = np.zeros(sets), np.ones(sets)
    model.row_lower_, model.row_upper_ = np.ones(elements), np.full(elements, np.inf)
    model.integrality_ = [highspy.HighsVarType.kInteger] * sets
    matrix = model.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_ = np.arange(elements + 1) * each
    matrix.index_ = random.random((elements, sets)).argsort()[:, :each].ravel()
    matrix.value_ = np.ones(elements * each)
    return model


def solve(config, instance, seed):
    solver = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "random_seed": seed, **config}
    for name, value in options.items():
        assert solver.setOptionValue(name, value) == highspy.HighsStatus.kOk, name
    solver.passModel(set_cover(instance))
    solver.run()
    return solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
