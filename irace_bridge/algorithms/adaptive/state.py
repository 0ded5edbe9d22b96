"""Everything a run remembers. The evolution's symbols follow Hansen's tutorial."""

from typing import TYPE_CHECKING, Annotated

from irace_bridge.algorithms.adaptive.parameters import PARTS, SETTINGS
from irace_bridge.algorithms.native.pointers import LANES, Floats, Ints, Matrix
from irace_bridge.algorithms.native.randomness import Generator
from irace_bridge.algorithms.native.structs import Struct

MODEL_DIMENSIONS = 48  # above these, a model would cost more than pycma's whole step
MODEL_POINTS = 288  # a fit takes time in their cube
SWEEP_POINTS = 256
FIRST_SURPRISE = 0.3

OPENING, SUM_TEST, STEP, PROBES, GENERATION, SWEEP, REPEAT, RESTART = range(8)  # `Search.phase`
CONTINUOUS, INTEGER, LOG_INTEGER = range(3)  # `Search.grid`
CONVERGED, FLAT, STAGNANT, HOPELESS, DIVERGED = range(1, 6)  # `Restarts.ending`

Point = Annotated[Floats, "n"]
Square = Annotated[Matrix, "n", "n"]
ModelPoint = Annotated[Floats, "model_n"]
ModelSquare = Annotated[Matrix, "model_n", "model_n"]
ForEachKept = Annotated[Floats, "kept"]
ForEachOffspring = Annotated[Floats, "offspring"]


def sizes(dimension: int) -> dict[str, int]:
    has_model = dimension <= MODEL_DIMENSIONS
    return {
        "n": dimension,
        "model_n": dimension * has_model,
        "kept": MODEL_POINTS * has_model,
        "kept_and_warps": (MODEL_POINTS + LANES) * has_model,
        "offspring": 2_048 if has_model else 1_024,
        "batch": 2_312 if has_model else 1_160,  # a generation, and an eighth more under noise
        "sweep": SWEEP_POINTS,
        "lanes": LANES,
        "row": len(SETTINGS) * (1 + LANES) + len(PARTS),
    }


class Settings(Struct):
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...
        def __setattr__(self, name: str, value: float) -> None: ...


class Parts(Struct):
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


Settings.__annotations__ = dict.fromkeys(SETTINGS, float)
Parts.__annotations__ = dict.fromkeys(PARTS, float)


class Shape(Struct):
    """A step is z A, for a row z of white noise. A is upper triangular, and C = A'A."""

    A: Square
    W: Square  # the inverse of A
    work: Square
    longest: float  # of the coordinates' deviations, in units of their `scale`
    stretch: float  # the logarithm of the longest axis over the shortest, roughly


class Model(Struct):
    """Points are columns here, so that the arithmetic runs along them in vectors."""

    count: int
    points: Annotated[Matrix, "model_n", "kept"]
    values: ForEachKept
    born: ForEachKept  # the evaluation that made each
    distances: ForEachKept  # the logarithm of each one's, at the last fit
    misfit: float
    followed_at: int  # the evaluation at which the shape last followed the Hessian

    # The last fit, in the coordinates z = (x - centre) W.
    is_fitted: int
    fitted: int  # the points in it
    centre: ModelPoint
    W: ModelSquare
    unit: float  # the length, under the shape, of a z of length 1
    z: Annotated[Matrix, "model_n", "kept"]
    moved: Annotated[Matrix, "model_n", "kept"]  # x - centre
    norms: ForEachKept  # squared
    noises: ForEachKept
    kernel: Annotated[Matrix, "kept", "kept_and_warps"]
    errors: ForEachKept  # of each point, given those before it, standardised
    alpha: ForEachKept
    row: ForEachKept
    weighted: ForEachKept
    cubic: float  # the prior variance of those terms
    gradient: ModelPoint
    hessian: ModelSquare

    # Its monotone transform of the values.
    lowest: float
    spread: float
    power: float
    offset: float
    warp_scores: Annotated[Floats, "lanes"]


class Descent(Struct):
    radius: float
    length: float  # of the last step
    forecast: float  # of its gain
    good_length: float  # a running mean of the good steps'
    value_before: float  # the search's best when this descent began
    from_value: float  # and before the last step
    failures: float
    success: float
    pace: float  # the recent gains
    probes_due: float
    met_plateau: int
    is_level: int  # the last probes differed by little more than rounding
    futile_steps: int  # in a row, whose forecast was lost in rounding
    wait: float  # generations until the next descent
    vain: int  # descents in a row that gained nothing
    step: ModelPoint
    slope: ModelPoint
    moves: ModelSquare
    directions: ModelSquare


class Evolution(Struct):
    mean: Point
    sigma: float
    p_c: Point
    p_sigma: Point
    pending: Square  # changes to C, in white coordinates, that are not yet in the shape
    pending_rate: float
    generation: int
    lambda_: int
    mu: int
    mu_eff: float
    weights: ForEachOffspring
    z: Annotated[Matrix, "offspring", "n"]
    x: Annotated[Matrix, "offspring", "n"]
    forecasts: ForEachOffspring
    merits: ForEachOffspring
    rates: ForEachOffspring
    chosen: Annotated[Ints, "offspring"]
    ranked: Annotated[Ints, "offspring"]
    guess: Point  # the lowest point of the model, which joins the next offspring
    has_guess: int
    surprise: float  # 0 if the model ranks offspring rightly, and 1 if no better than chance
    noise_share: float
    typical: float  # a running mean of the generations' median values
    best_typical: float
    best_seen: float
    stale: int
    flat: int  # evaluations in a row
    escapes: int  # from plateaus, since it last improved


class Sweep(Struct):
    """For each coordinate, the values along the line through `base`, by position."""

    is_due: int
    base: Point
    base_value: float
    counts: Annotated[Ints, "n"]
    asked: Annotated[Ints, "n"]
    first_line: int  # in the batch, which may begin with their best points combined
    positions: Annotated[Matrix, "n", "sweep"]
    values: Annotated[Matrix, "n", "sweep"]
    promised: float  # by the combination
    size: float  # of the changes that make it up
    has_news: int
    idle: int
    rounds: int
    is_telling: int  # the test of whether changes add up
    is_polishing: int  # the passes through the best point so far


class Restarts(Struct):
    count: int
    ending: int
    is_wide: int
    started_at: int
    rival: float  # the best value of the searches before this one
    spent: Annotated[Floats, 2]  # by local and by wide searches
    best: Annotated[Floats, 2]
    wide_lambda: float
    gained_at: int  # the last search to beat those before it
    is_holding: int  # an integer, by making its bounds equal for this search
    held: int
    held_bounds: Annotated[Floats, 2]
    ended_wide: int  # these four are of the search that ended last
    was_swept: int
    ended_value: float
    ended_point: Point


class Search(Struct):
    # The problem.
    n: int
    lower: Point
    upper: Point
    scale: Point
    narrow_scale: Point  # as a small start suggests it
    wide_scale: Point  # in case that start only stands for 0
    start: Point
    has_start: int  # or else the first search starts anywhere
    is_boxed: Annotated[Ints, "n"]  # anywhere between its bounds is as good a start
    grid: Annotated[Ints, "n"]
    has_grid: int
    least_batch: int
    checks: int  # restarts that start anywhere and go on to their end, to show if they all agree
    most_offspring: int

    # The policy, and what it has set.
    row: Annotated[Floats, "row"]  # the candidate's: positions in ranges, parts, and weights
    parts: Annotated[Parts, 1]
    features: Annotated[Floats, "lanes"]
    settings: Annotated[Settings, 1]

    # The points that wait for their values.
    phase: int
    count: int
    points: Annotated[Matrix, "batch", "n"]
    values: Annotated[Floats, "batch"]

    evaluations: int
    best_value: float
    best_point: Point
    local_value: float  # the best of this search
    local_point: Point
    is_noisy: int
    may_widen: int  # the scale, in the first opening
    widenings: int
    first: Point  # scratch
    second: Point
    third: Point

    random: Annotated[Generator, 1]
    shape: Annotated[Shape, 1]
    model: Annotated[Model, 1]
    descent: Annotated[Descent, 1]
    evolution: Annotated[Evolution, 1]
    sweep: Annotated[Sweep, 1]
    restarts: Annotated[Restarts, 1]
