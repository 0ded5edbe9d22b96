"""The small file that keeps a tuning's result, and reading it back."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irace_bridge.algorithms.adaptive.candidate import AdaptiveCandidate
from irace_bridge.algorithms.modea.candidate import Candidate, Origin
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.core.formats import to_json
from irace_bridge.core.tally import Score
from irace_bridge.errors import UserError
from irace_bridge.store.database import FILE_NAME as STORE
from irace_bridge.store.folder import folder_path, readable_store

FILE_NAME, FORMAT = "winner.json", 1


@dataclass(frozen=True, repr=False)
class Winner:
    """The fields of `tune`'s result of the same names, and the settings of its algorithm."""

    candidate: Any
    pick: Any
    verdict: str | None  # None for a tuning of release 0.1
    verified: Score | None
    held_out: Score | None
    tuned_on: Mapping[str, Any]

    def __repr__(self) -> str:
        settings = ", ".join(f"{n}={v}" for n, v in self.tuned_on.items() if v is not None)
        lines = [repr(self.candidate), f"tuned on: {settings}", f"verdict: {self.verdict}"]
        scores = {"verified": self.verified, "held out": self.held_out}
        return "\n".join([*lines, *(f"{name}: {score}" for name, score in scores.items() if score)])


def save(folder: Path, result: Mapping[str, Any], plan: Mapping[str, Any]) -> None:
    kept = "candidate", "pick", "verdict", "gain", "gain_interval", "verified", "held_out"
    content = {"format": FORMAT, **{name: result[name] for name in kept}, "tuning": plan}
    unfinished = folder / f".{FILE_NAME}"
    unfinished.write_text(to_json(content) + "\n", encoding="utf-8")
    unfinished.replace(folder / FILE_NAME)


def _from_store(folder: Path) -> dict[str, Any]:
    with readable_store(folder) as store:
        settings, plans, results = (
            store.record("settings"),
            store.records("plan"),
            store.records("result"),
        )
    if not settings or settings["command"] != "tune":
        raise UserError(f"{folder} holds no single winner; give the folder of a `tune` command")
    # Only release 0.1 left a finished tuning with no file, and no versions in its result.
    finished = [each for each in results if not each["versions"]]
    if not finished or not plans:
        raise UserError(f"the tuning in {folder} has not finished; its command resumes it")
    return {
        "format": FORMAT,
        "tuning": plans[0],
        **dict.fromkeys(("candidate", "pick"), finished[-1]["pick"]),
    }


def _candidate(values: Mapping[str, Any], plan: Mapping[str, Any]) -> BaseCandidate:
    if plan["algorithm"]["kind"] == "adaptive":
        return AdaptiveCandidate(values)
    if plan["algorithm"]["kind"] != "modea":
        return BaseCandidate(values)
    candidate, dimension = Candidate.parse(values), plan["algorithm"]["dimension"]
    if isinstance(dimension, int):
        tuned = frozenset(name for name, each in plan["space"].items() if isinstance(each, list))
        candidate.origin = Origin(dimension, tuned)
    return candidate


def _score(fields: Mapping[str, Any] | None) -> Score | None:
    def number(value: Any) -> Any:
        return (
            tuple(map(number, value))
            if isinstance(value, list)
            else math.inf
            if value is None
            else value
        )

    return None if fields is None else Score(**{name: number(v) for name, v in fields.items()})


def load(results: str | Path) -> Winner:
    """The winner of a tuning. Commands also take its folder wherever they take a candidate.

    >>> import irace_bridge
    >>> tuned = irace_bridge.tune(1, "random", budget=200, run_budget=1_000, progress=False)
    >>> load(tuned.folder).candidate == tuned.candidate
    True

    Parameters
    ----------
    results
        The tuning's folder, or the `winner.json` in it.

    Returns
    -------
    Winner
        With `candidate`, `pick`, `verdict`, `verified`, `held_out` and `tuned_on`.
    """
    path = folder_path(results)
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file() and not (path / STORE).is_file():
        raise UserError(f"there is no {FILE_NAME} at {path}; give the folder of a `tune` command")
    try:
        saved = json.loads(file.read_bytes()) if file.is_file() else _from_store(path)
        if saved["format"] > FORMAT:
            raise UserError(f"{file} is from a later release; upgrade irace-bridge")
        plan = saved["tuning"]
        candidates = (_candidate(saved[name], plan) for name in ("candidate", "pick"))
        candidate, pick = candidates
        scores = _score(saved.get("verified")), _score(saved.get("held_out"))
        return Winner(candidate, pick, saved.get("verdict"), *scores, plan["algorithm"])
    except UserError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{file} is not a winner that `tune` saved ({error!r})") from None


def is_saved(given: object) -> bool:
    """Whether this names a winner's folder or file. Settings and module names have no slash."""
    if not isinstance(given, str) or "=" in given:
        return isinstance(given, Path)
    is_folder = not given.isdecimal() and Path(given, FILE_NAME).is_file()
    return "/" in given or given.endswith(".json") or is_folder


def unwrapped(given: Any) -> Any:
    """The candidate of a tuning's result, folder or file. Anything else stays as it is."""
    if is_saved(given):
        given = load(given)
    return given.candidate if hasattr(given, "verdict") else given


def candidate_from(algorithm: BaseAlgorithm, given: Any) -> BaseCandidate:
    return algorithm.candidate(unwrapped(given))
