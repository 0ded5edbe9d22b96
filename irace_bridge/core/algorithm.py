"""What is tuned: a space, a default, instances, a measure and a way to run."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from irace_bridge.core.budget import Budget
from irace_bridge.core.candidate import BaseCandidate, level_text, typed_settings
from irace_bridge.core.measures import Measure
from irace_bridge.core.restriction import Restriction
from irace_bridge.core.runs import Order, Outcome
from irace_bridge.core.seeds import R_LARGEST_INTEGER, Purpose, run_seeds, scrambled
from irace_bridge.core.space import Space
from irace_bridge.core.tally import Tally
from irace_bridge.errors import UserError, one_of

Values = Mapping[str, Any]
Checkpoint = Callable[[np.ndarray], None]  # takes the places of runs that have just ended
TakeOrder = Callable[[], Order | None]


class Engine(Protocol):
    def execute(
        self, candidates: Sequence[BaseCandidate], runs: np.ndarray, checkpoint: Checkpoint
    ) -> None:
        """Fill in the pending runs, and hand each to `checkpoint` soon after it ends."""

    def close(self) -> None: ...


class StreamingEngine(Engine, Protocol):
    def outcomes(self, take: TakeOrder) -> Generator[tuple[Order, Outcome]]:
        """Make runs as `take` gives them, until none is under way and it has none."""


class Reply(Protocol):
    """What became of one call of `BaseAlgorithm.job`."""

    @property
    def value(self) -> Any: ...
    @property
    def seconds(self) -> float: ...
    @property
    def error(self) -> BaseException | None: ...
    @property
    def timed_out(self) -> bool: ...


class BaseAlgorithm(ABC):
    name: str
    labels: Sequence[str]  # of its instances
    measure: Measure
    space: Space  # all that can be set
    default: BaseCandidate
    default_values: Values  # also of the parameters that are inactive in the default
    settings: Mapping[str, Any]  # JSON: its `kind`, and the options that make it again

    default_name = "default"
    effort_unit = "seconds"
    run_limit = math.inf  # the most effort that a run may take
    runs_are_cheap = False  # then tuning and verification take the thesis's many runs
    deterministic = False  # seeds change nothing
    block = 1  # it takes this many instances in a row to see one of each kind
    group_names: Sequence[str] = ()  # of the measure's groups
    cost_name = "cost"  # what a run's cost is
    chose_held_out = True  # the user did, so comparisons of tuners rest on them too
    irace_scenario: Path | None = None  # its own set-up for irace, if it came with one
    irace_reader = "irace::readScenario"  # the R function that reads that
    own_seed: int | None = None  # for a tuning, if it came with one

    @abstractmethod
    def options(self) -> dict[str, Any]:
        """The options of a command that choose it."""

    def instance_names(self) -> Sequence[str]:
        """As irace's files have them."""
        return self.labels

    # How it runs: a run at a time in worker processes, unless it has an engine of its own.

    needs_own_process = True  # even with one job, as a run may crash or hang
    default_must_work = False  # runs may fail, but if the default's do, that is the user's bug
    task_effort: float | None = None  # what a task on a cluster may take, for a second's work

    @property
    def seconds_per_effort(self) -> float | None:
        """Where a user's Python code takes nearly all the time, and can be timed without a run."""
        return None

    def own_engine(self, jobs: int) -> Engine | None:
        return None

    @abstractmethod
    def job(self) -> Callable[..., Any]:
        """What a worker calls with a candidate, an instance's place, a seed and a cap."""

    @abstractmethod
    def outcome(self, reply: Reply, cap: float) -> Outcome:
        """It raises if the work must stop."""

    def seconds_allowed(self, cap: float) -> float:
        """After these, the worker is stopped."""
        return math.inf

    @property
    def warms_up(self) -> bool:
        """Whether a new worker runs the default once before any run of its is timed."""
        return False

    def seeds(self, purpose: Purpose, seed: int, first: int, count: int) -> np.ndarray:
        return scrambled(run_seeds(purpose, seed, first, count))

    def fit(self, runs: np.ndarray) -> None:
        """Make caps and seeds such as it can take. Most programs' seeds have 31 bits."""
        np.minimum(runs["cap"], self.run_limit, out=runs["cap"])
        runs["seed"] = (runs["seed"] - 1) % R_LARGEST_INTEGER + 1

    def check_candidates(self, candidates: Sequence[BaseCandidate]) -> None:  # noqa: B027
        """Refuse those that it cannot run."""

    def check_runs(self, runs: np.ndarray) -> None:  # noqa: B027
        """Refuse to go on if these show that its settings are wrong."""

    # What tells whether saved runs are its own.

    @property
    def signature(self) -> str | None:
        """A hash of the user's code and data, as far as they can be seen without making runs."""
        return None

    @property
    def is_noisy(self) -> bool:
        """Whether it is known that a run made again gives another result."""
        return False

    @property
    def versions(self) -> Mapping[str, str]:
        """Of the packages and the code of ours that make its runs."""
        return {}

    # What tuners start from.

    def restricted(self, restriction: Restriction, **options: Any) -> Space:
        """The space to tune."""
        for name in options:
            raise UserError(f"{name} is an option of modea; here, use fix, drop and narrow")
        return restriction.of(self.space, self.default_values)

    def named_spaces(self) -> dict[str, Space]:
        """By the name that `--space` takes, if any."""
        return {"": self.space}

    def candidate(self, given: Any) -> BaseCandidate:
        """From a mapping, or from text such as "a=1, b=x". What it leaves out is the default's."""
        if isinstance(given, str) and "=" in given:
            return self.altered(BaseCandidate({}), typed_settings(given))
        if not isinstance(given, Mapping):
            raise UserError(
                f"a candidate of {self.name} is a dict, or text such as 'a=1, b=x'; not {given!r}"
            )
        ranges = self.space.by_name
        values = {
            name: ranges[one_of("parameter", name, ranges)].parse(value)
            for name, value in given.items()
        }
        return self.space.candidate({**self.default_values, **values})

    def settable(self) -> list[str]:
        return list(self.space.by_name)

    def altered(self, candidate: BaseCandidate, changes: Values) -> BaseCandidate:
        result = self.candidate({**candidate, **changes})
        for name in changes.keys() - result.keys():
            raise UserError(f"{name} has no effect with the other settings; change those too")
        if not self.space.allows(result):
            raise UserError(f"the space forbids {result.in_words()}")
        return result

    def as_winner(self, pick: BaseCandidate, space: Space) -> BaseCandidate:
        """A pick as it leaves its tuning, with what it must remember of that."""
        return pick

    def values_in(self, space: Space, candidate: BaseCandidate) -> dict[str, Any]:
        """A value for each of the space's ranges: the candidate's, moved into the range."""
        values = {**self.default_values, **candidate}
        return {
            each.name: values[each.name] if each.dependent_ends else each.nearest(values[each.name])
            for each in space.ranges
        }

    def default_in(self, space: Space) -> BaseCandidate:
        return space.candidate(self.values_in(space, self.default))

    def starts(self, space: Space, earlier: BaseCandidate | None) -> list[dict[str, Any]]:
        """Values for a tuner to try first. `earlier` is the result of a first stage."""
        values = self.values_in(space, earlier or self.default)
        return [values] if space.allows(values) else []

    def first_stage(self, space: Space) -> Space | None:
        """A part of the space to tune first, if the whole is searched around that result."""
        return None

    def default_budget(self, space: Space) -> Budget:
        return Budget(1_000)

    # What analyses ask.

    @cached_property
    def held_out(self) -> BaseAlgorithm | None:
        """The same algorithm on instances that no tuner sees."""
        return None

    def new_tally(self) -> Tally:
        return Tally(self.measure, len(self.labels), exact=self.deterministic)

    def description(self) -> str:
        count = len(self.labels)
        return f"{self.name}, {count:,} instance{'s' * (count > 1)}"

    def structure_of(self, candidate: Values) -> object:
        """What is left of a candidate's `to_dict` without its numbers."""
        choices = (each.name for each in self.space.ranges if each.is_choice)
        return tuple(level_text(candidate.get(name)) for name in choices)

    def changes(self, winner: BaseCandidate) -> dict[str, Values]:
        """The steps from the default to the winner, each under a label."""
        return {
            f"{name} = {level_text(value)}": {name: value}
            for name, value in winner.items()
            if value != self.default_values[name]
        }

    def changed(self, values: Values) -> BaseCandidate | None:
        """The default with these values, unless that is forbidden."""
        merged = {**self.default_values, **values}
        return self.space.candidate(merged) if self.space.allows(merged) else None

    def side_effects(self, winner: BaseCandidate) -> dict[str, tuple[str, Values]]:
        """For changes that also move a default: its name, and values that would hold it still."""
        return {}

    def baselines(self) -> dict[str, BaseCandidate]:
        """What tuners are set against in a comparison."""
        return {"default": self.default}

    def published(self, method: str) -> float:
        """A figure from the literature for this tuner or baseline."""
        return math.nan
