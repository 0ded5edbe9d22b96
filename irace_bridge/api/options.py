"""The keyword arguments that commands share."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypedDict

from irace_bridge.algorithms.loading import BUILT_IN, built_in, own_algorithm
from irace_bridge.api.winners import is_saved, load
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.restriction import Restriction
from irace_bridge.core.seeds import MAX_SEED
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError, one_of, whole_number
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.verification import MAX_RUNS
from irace_bridge.problems.create import Function, Numbers, separate_functions
from irace_bridge.problems.sets import recorded, split_problems
from irace_bridge.store.database import Store
lazy from irace_bridge.algorithms.program.algorithm import Program

Subject = Function | BaseAlgorithm | None  # what a command is about


class ProblemOptions(TypedDict, total=False):
    dimension: Numbers | None
    instances: Numbers | None
    target: float | None
    run_budget: int | str | None
    protocol: str | int
    bounds: Any
    optimum: float | Sequence[float] | None


class AlgorithmOptions(ProblemOptions, total=False):
    algorithm: str | BaseAlgorithm
    scenario: str | Path
    engine: str
    measure: str
    time_limit: float
    test_instances: Any


class WorkOptions(TypedDict, total=False):
    seed: int
    jobs: int | None
    progress: bool
    scheduler: Any
    resume: bool


class SpaceOptions(TypedDict, total=False):
    space: str
    config: int | str | None
    fix: Mapping[str, object]
    drop: Iterable[str]
    narrow: Mapping[str, Sequence[object]]


class TuningOptions(AlgorithmOptions, WorkOptions, SpaceOptions, total=False):
    pass


def check_names(options: Mapping[str, Any], known: Iterable[str]) -> None:
    for name in options:
        one_of("option", name, list(known))


def picked(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def _refuse(options: Mapping[str, Any], names: Iterable[str], whom: str) -> None:
    for name in picked(options, names):
        raise UserError(f"{name} is not an option for {whom}; leave it out")


def algorithms_from(
    subject: Subject, options: Mapping[str, Any], *, separate: bool = False
) -> list[BaseAlgorithm]:
    """One, or with `separate` one for each BBOB function."""
    given = picked(options, ("scenario", "algorithm"))
    name = given.pop("algorithm") if given.get("algorithm") in BUILT_IN else "modea"
    if name != "modea" and (given or subject is None or isinstance(subject, BaseAlgorithm)):
        raise UserError(f"say what {name} is to minimise: -f 12, or --problem module:name")
    if len(given) + (subject is not None) != 1:
        raise UserError(
            "say what to run, once: -f 12, --problem module:name, --algorithm module:name "
            "or --scenario FILE"
        )
    of_modea = [*ProblemOptions.__annotations__, "engine", "test_instances"]
    if "scenario" in given:
        _refuse(options, [*of_modea, "measure", "time_limit"], "a scenario, which has its own")
        return [Program(given["scenario"])]
    if given or isinstance(subject, BaseAlgorithm):
        _refuse(options, of_modea, "your own algorithm")
        own = given.get("algorithm", subject)
        return [own_algorithm(own, options.get("measure"), options.get("time_limit"))]
    assert subject is not None
    _refuse(options, ["time_limit"], f"{name}, whose runs have a run budget")
    asked = picked(options, [*ProblemOptions.__annotations__, "measure"])
    algorithms: list[BaseAlgorithm] = []
    for function in separate_functions(subject) if separate else [subject]:
        problems, tested = split_problems(function, options.get("test_instances"), asked)
        algorithms.append(built_in(name, problems, tested, options.get("engine")))
    return algorithms


def note_judging(
    store: Store, algorithm: BaseAlgorithm, options: Mapping[str, Any], verification: int | None
) -> None:
    """Save how picks are judged, for a report. That may change while a tuning stands."""
    tested = None
    if (given := options.get("test_instances")) is not None:
        tested = recorded(given, algorithm.held_out.settings if algorithm.held_out else None)
    store.save_record("verification", None, verification)
    store.save_record("test instances", None, tested)


def space_from(algorithm: BaseAlgorithm, options: Mapping[str, Any]) -> Space:
    restriction = Restriction.checked(**picked(options, ("fix", "drop", "narrow")))
    named = picked(options, ("space", "config"))
    if is_saved(named.get("config")):
        named["config"] = load(named["config"]).candidate.to_dict().get("config")
    return algorithm.restricted(restriction, **named)


def seed_from(algorithm: BaseAlgorithm, options: Mapping[str, Any]) -> int:
    default = 1 if algorithm.own_seed is None else algorithm.own_seed
    return whole_number("the seed", options.get("seed", default), 0, MAX_SEED)


def executor_from(options: Mapping[str, Any]) -> AbstractContextManager[Executor]:
    return Executor.started(
        **{"progress": True, **picked(options, ("jobs", "scheduler", "progress"))}
    )


def verification_from(runs: int | None) -> int | None:
    return None if runs is None else whole_number("verification", runs, 1, MAX_RUNS)


def own_subject(function: Subject, options: Mapping[str, Any]) -> Any:
    """The user's objective or algorithm, where a results folder cannot import it by name."""
    algorithm = options.get("algorithm")
    return function or (None if algorithm in BUILT_IN else algorithm)


def log_options(path: Path, subject: Subject, options: Mapping[str, Any]) -> dict[str, Any]:
    """What the user adds to a log of stock irace."""
    known = [*ProblemOptions.__annotations__, "engine", "measure", "algorithm"]
    check_names(options, known)
    if not path.is_file():
        _refuse(options, known[:-1], "a results folder, which has its own")
    kind = "algorithm" if isinstance(subject, BaseAlgorithm) else "function"
    return picked({kind: subject, **options}, [*known, "function"])
