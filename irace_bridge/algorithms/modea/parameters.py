"""The one declaration of everything that can be set on modea's CMA-ES.

irace's parameter file, MIP-EGO's search space, the command-line options and the compiled
engine's settings all derive from `PARAMETERS`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from irace_bridge.errors import UserError, one_of

ENGINES = ("compiled", "modea")
MAX_POPULATION = 256


@dataclass(frozen=True)
class Parameter:
    """A choice among `levels`, coded 0, 1, ..., or a number. Unset means modea's default."""

    name: str
    help: str
    levels: tuple[str, ...] = ()
    span: tuple[float, float] = (0, 1)  # what tuners search unless told otherwise
    limits: tuple[float, float] = (0, 1)  # what the engines accept
    integer: bool = False
    log: bool = False
    needs: str | None = None  # the module without which it has no effect
    modea_name: str | None = None  # its key in modea's `values` argument

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    def in_words(self, value: float) -> str:
        return f"{self.name} = {self.levels[int(value)] if self.levels else f'{value:.4g}'}"

    def parse(self, value: object) -> float:
        """Check a value, given as a number, as text or by a level's name."""
        if isinstance(value, str) and value.lower() in self.levels:
            return self.levels.index(value.lower())
        try:
            number = float(value)  # type: ignore[arg-type]
        except TypeError, ValueError:
            number = math.nan
        if self.levels:
            if number not in range(len(self.levels)):
                choices = ", ".join(f"{code} ({level})" for code, level in enumerate(self.levels))
                raise UserError(f"{self.name} must be one of {choices}, not {value!r}")
            return int(number)
        low, high = self.limits
        if not low <= number <= high or (self.integer and not number.is_integer()):
            kind = "a whole number" if self.integer else "a number"
            raise UserError(f"{self.name} must be {kind} from {low:g} to {high:g}, not {value!r}")
        return int(number) if self.integer else number


_SWITCH = ("off", "on")

# In the order of the thesis's Table 1, which is the order of a configuration's digits.
MODULES = (
    Parameter("active", "active update", _SWITCH),
    Parameter("elitist", "elitism", _SWITCH),
    Parameter("mirrored", "mirrored sampling", _SWITCH),
    Parameter("orthogonal", "orthogonal sampling", _SWITCH),
    Parameter("sequential", "sequential selection", _SWITCH),
    Parameter("threshold", "threshold convergence", _SWITCH),
    Parameter("tpa", "two-point step-size adaptation", _SWITCH),
    Parameter("pairwise", "pairwise selection", _SWITCH),
    Parameter("weights", "recombination weights", ("log", "equal")),
    Parameter("sampler", "sampler", ("gaussian", "sobol", "halton")),
    Parameter("restarts", "restarts", ("off", "ipop", "bipop")),
)

LEARNING_RATES = (
    Parameter("c1", "rank-one learning rate", span=(0, 0.35), modea_name="c_1"),
    Parameter("cc", "evolution-path learning rate", span=(0, 1), modea_name="c_c"),
    Parameter("cmu", "rank-mu learning rate", span=(0, 0.35), modea_name="c_mu"),
)

EXTENSIONS = (
    Parameter(
        "population",
        "offspring in a generation, before any restart",
        span=(4, 128),
        limits=(4, MAX_POPULATION),
        integer=True,
        log=True,
    ),
    # Above a half, modea's logarithmic weights turn negative.
    Parameter("parent_share", "parents per offspring", span=(0.1, 0.5), limits=(0.05, 0.5)),
    Parameter("sigma0", "initial step size", span=(0.1, 5), limits=(0.01, 100), log=True),
    Parameter(
        "csigma", "step-size learning rate", span=(0.05, 1), limits=(0.001, 1), modea_name="c_sigma"
    ),
    Parameter(
        "damping",
        "step-size damping",
        span=(0.2, 10),
        limits=(0.01, 1000),
        log=True,
        modea_name="damps",
    ),
    Parameter("bound_handling", "repair of points outside the box", ("reflect", "clip")),
    Parameter(
        "restart_tolerance",
        "restart when a generation's values span less than this",
        span=(1e-10, 10),
        limits=(0, 1e12),
        log=True,
        needs="restarts",
    ),
    Parameter(
        "tpa_factor",
        "length of TPA's probes, in steps of the mean",
        span=(0.05, 2),
        limits=(0, 10),
        log=True,
        needs="tpa",
        modea_name="tpa_factor",
    ),
    Parameter(
        "tpa_alpha",
        "TPA's change of the log step size",
        span=(0.05, 1.5),
        limits=(0, 10),
        log=True,
        needs="tpa",
        modea_name="alpha",
    ),
    Parameter(
        "tpa_rate", "TPA's smoothing rate", span=(0.05, 1), needs="tpa", modea_name="c_alpha"
    ),
    Parameter(
        "threshold_start",
        "first threshold, as a share of the box's diameter",
        span=(0.01, 0.4),
        log=True,
        needs="threshold",
        modea_name="init_threshold",
    ),
    Parameter(
        "threshold_decay",
        "exponent of the threshold's decay",
        span=(0.5, 100),
        limits=(0, 1000),
        log=True,
        needs="threshold",
        modea_name="decay_factor",
    ),
)

# These defaults change with the dimension, so only a multiple of one can suit several.
FACTORS = tuple(
    Parameter(
        f"{name}_factor",
        f"{name}, as a multiple of its default",
        span=span,
        limits=limits,
        log=True,
    )
    for name, span, limits in (
        ("c1", (0.2, 8), (0, 1_000)),
        ("cc", (0.1, 4), (0, 1_000)),
        ("cmu", (0.2, 8), (0, 1_000)),
        ("population", (0.5, 8), (0.1, 100)),
        ("csigma", (0.2, 3), (0.001, 1_000)),
        ("damping", (0.25, 4), (0.001, 1_000)),
    )
)
FACTOR_OF = {each.name.removesuffix("_factor"): each.name for each in FACTORS}

HYPERPARAMETERS = LEARNING_RATES + EXTENSIONS + FACTORS
STATIC = MODULES + HYPERPARAMETERS

SPLIT = Parameter(
    "split",
    "distance to the optimum at which the second candidate takes over",
    span=(1e-8, 1e3),
    limits=(0, 1e30),
    log=True,
)
THEN = "then_"
WHOLE_RUN = ("restarts", "restart_tolerance", "sigma0")  # a switch leaves these as they are


def after_switch(parameters: Iterable[Parameter]) -> tuple[Parameter, ...]:
    """The second candidate's copies of these parameters."""
    return tuple(
        replace(
            each,
            name=THEN + each.name,
            help=f"{each.help}, after the switch",
            needs=each.needs and THEN + each.needs,
        )
        for each in parameters
        if each.name not in WHOLE_RUN
    )


PARAMETERS = {each.name: each for each in (*STATIC, SPLIT, *after_switch(STATIC))}
STAGE = tuple(each.name for each in (*STATIC, SPLIT))  # what an engine needs of each candidate


# Each of these pairs sets one thing in two ways.
RIVALS = {
    prefix + first: prefix + second
    for prefix in ("", THEN)
    for pair in FACTOR_OF.items()
    for first, second in (pair, pair[::-1])
}


def parameter_named(name: str) -> Parameter:
    return PARAMETERS[one_of("parameter", name.replace("-", "_"), PARAMETERS)]
