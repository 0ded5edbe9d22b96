"""Everything a run remembers. Symbols follow Hansen's tutorial (arXiv:1604.00772)."""

from typing import TYPE_CHECKING, Annotated

from irace_bridge.algorithms.modea.parameters import MAX_POPULATION, PARAMETERS, STAGE
from irace_bridge.algorithms.native.curves import Progress
from irace_bridge.algorithms.native.pointers import (
    LANES,
    Each,
    Floats,
    Ints,
    LaneMatrix,
    Lanes,
    Rows,
)
from irace_bridge.algorithms.native.randomness import Generator
from irace_bridge.algorithms.native.structs import N, Struct
from irace_bridge.algorithms.native.vectors import Vector
from irace_bridge.problems.base import MAX_DIMENSION

NORMALS_AHEAD = 16
SOBOL, HALTON = (PARAMETERS["sampler"].levels.index(name) for name in ("sobol", "halton"))
IPOP, BIPOP = (PARAMETERS["restarts"].levels.index(name) for name in ("ipop", "bipop"))
CLIP = PARAMETERS["bound_handling"].levels.index("clip")


class Settings(Struct):
    """Half of a candidate's row: its parameters before or after the switch, NaN where unset."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


Settings.__annotations__ = dict.fromkeys(STAGE, float)
SETTINGS_BYTES = 8 * len(STAGE)


class Sampler(Struct):
    """The chain base points -> orthogonal -> mirrored. It outlives restarts, as in modea."""

    noise: Annotated[Generator, 1]
    points: Rows  # `normals`, or a shared quasi-random table
    point_count: int
    next_point: int
    block_size: int
    next_in_block: int
    mirror_next: int
    last: Annotated[Rows, 1]
    lengths: Annotated[Floats, N]
    residuals: Annotated[Floats, N]
    normals: Annotated[Rows, NORMALS_AHEAD]
    block: Annotated[Rows, MAX_POPULATION]


class State(Progress):
    # The problem, set once by the engine.
    normal_start: int
    has_bounds: int
    lower: Vector
    upper: Vector
    has_start: int
    start: Vector
    has_walls: int
    prepare: int  # if not 0, a C function that is shown points before they are evaluated
    sobol_points: Rows
    halton_points: Rows
    table_rows: int
    control: Ints  # its worker's

    # The run.
    first: Settings
    second: Settings
    settings: Settings  # whichever of the two is in force
    switched: int
    samplers_differ: int
    finished: int
    awaits_axes: int
    latest_point: Vector
    best_point: Vector
    starts: Annotated[Generator, 1]  # its own, so that a seed starts all candidates alike

    # Constants until the next restart.
    lambda_: int
    offspring: int  # lambda, less TPA's two probes
    mu: int
    weights: Floats
    mu_eff: float
    c_1: float
    c_c: float
    c_mu: float
    c_sigma: float
    log_sigma_decay: float
    damping: float
    chi_n: float
    first_sigma: float

    # The search distribution.
    sigma: float
    tpa_signal: float
    threshold: float
    mean: Vector
    old_mean: Vector
    p_c: Vector
    p_sigma: Vector
    shortest_axis: float
    longest_axis: float
    C: Annotated[Rows, N]
    axes: Annotated[Rows, N]  # the columns of B D, shortest first
    whitening: Annotated[Rows, N]  # W with W'W = C^(-1/2)

    # The population: two banks of parents, used in turn, and then the offspring.
    memory: int
    x: Rows
    y: Rows  # the mutation before sigma and the bounds
    fitness: Floats
    bank_size: int
    parents_at: int
    parent_count: int
    pool: Ints  # who takes part in selection
    pool_fitness: Floats
    pool_order: Ints
    ranked: Ints
    best_parent: float
    probe: Annotated[Rows, 2]
    mapped: Annotated[Rows, 1]

    # modea's own count and budget, which BIPOP starts again at each restart.
    used: int
    local_budget: int
    first_lambda: int
    large_lambda: int
    regime: int
    regime_budgets: Annotated[Ints, 2]
    stalled: int
    history_length: int
    history: Annotated[Floats, 10 + 30 * MAX_DIMENSION // 4]

    sampler: Annotated[Sampler, 1]


class Eigen(Struct):
    """The eigen-solver's input, workspace and result, a lane for each run."""

    n: int
    matrix: Annotated[LaneMatrix, N]  # the upper triangle
    size: Annotated[Lanes, 1]  # 0 in a lane with nothing to solve, or with no solution
    values: Annotated[Lanes, N]
    ranks: Annotated[Lanes, N]
    vectors: Annotated[Rows, N * LANES]  # a row each; a lane's start at `lane * width`
    cosines: Annotated[Lanes, N]  # of a sweep's rotations
    sines: Annotated[Lanes, N]
    off_diagonal: Annotated[Lanes, N]
    betas: Annotated[Lanes, N]
    product: Annotated[Lanes, N]


class Worker(Struct):
    """A thread's runs under way. They take turns, so as to share each call of the eigen-solver."""

    threads: int
    control: Ints  # shared between threads: the next run to take, and a flag to stop
    runs_done: Annotated[Ints, 1]
    states: Annotated[Each[State], LANES]
    run_in_lane: Annotated[Ints, LANES]
    eigen: Annotated[Eigen, 1]
