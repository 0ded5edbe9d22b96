"""Reads the optimisers that a user lists for a benchmark."""

import inspect
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from irace_bridge.algorithms.adaptive.candidate import is_adaptive
from irace_bridge.algorithms.loading import BUILT_IN, built_in, is_importable
from irace_bridge.algorithms.peers import PEERS, load_peer
from irace_bridge.algorithms.peers.algorithm import Outsider
from irace_bridge.analysis.benchmark import Contender
from irace_bridge.api.winners import candidate_from, is_saved, load
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.errors import UserError
from irace_bridge.problems import own
from irace_bridge.problems.base import Problem
from irace_bridge.problems.sets import joint_settings

_CHOICES = f"{', '.join([*BUILT_IN, *PEERS])}, a winner's folder, a candidate, or module:name"


def _split(text: str) -> list[str]:
    """At commas, but not those before a candidate's settings or inside its brackets."""
    parts = re.split(r",(?![^()]*\))(?!\s*\w+\s*=)", text)
    return [part.strip() for part in parts if part.strip()]


def _labelled(optimizers: Any) -> list[tuple[str | None, Any]]:
    if isinstance(optimizers, Mapping) and not isinstance(optimizers, BaseCandidate):
        return [(str(label), each) for label, each in optimizers.items()]
    if isinstance(optimizers, str):
        optimizers = _split(optimizers)
    listed = optimizers if isinstance(optimizers, list | tuple) else [optimizers]
    return [(None, each) for each in listed if each is not None]


def _as_set(value: Any) -> set[Any]:
    return set(value) if isinstance(value, list) else {value}


def _overlap(label: str, tuned_on: Mapping[str, Any], problems: Sequence[Problem]) -> str:
    settings = joint_settings(problems)
    shared = [
        _as_set(tuned_on.get(name)) & _as_set(settings[name])
        for name in ("function", "dimension", "instances")
    ]
    # Two lists of closures may have one name, so their places say nothing.
    is_named = not problems[0].bounds or is_importable(settings["function"])
    if not (all(shared) and is_named):
        return ""
    numbers = ", ".join(map(str, sorted(shared[-1])))
    return f"{label} was tuned on some of these instances ({numbers}), which flatters it."


class _Reader:
    def __init__(self, problems: Sequence[Problem], engine: str) -> None:
        self._problems = problems
        self._built_in = {
            name: built_in(name, problems, [], engine if name == "modea" else None)
            for name in BUILT_IN
        }
        self._own_names: list[str] = []

    def contender(self, label: str | None, given: Any) -> Contender:
        name = given if isinstance(given, str) else None
        if name in self._built_in:
            return Contender(
                label or name, self._built_in[name], self._built_in[name].default, name
            )
        if name in PEERS:
            peer = Outsider(self._problems, name, load_peer(name))
            return Contender(label or name, peer, peer.default, name)
        if name and ":" in name and not is_saved(name):
            return self._own(label or name, name.replace(".py:", ":"), own.load(name))
        if callable(given):
            name = own.name_of([given])
            return self._own(label or name.partition(":")[2].rpartition(">.")[2], name, given)
        return self._winner(label, given)

    def _own(self, label: str, name: str, optimize: Any) -> Contender:
        try:
            inspect.signature(optimize).bind(*range(4))
        except TypeError:
            raise UserError(
                f"{label} must be a function optimize(objective, bounds, budget, seed)"
            ) from None
        except ValueError:  # compiled code may not show its signature
            pass
        # Lambdas and closures can share a name, and must not share their runs.
        unique = f"{name}<{label}>" if "<" in name or name in self._own_names else name
        self._own_names.append(name)
        minimizer = Outsider(self._problems, unique, optimize)
        return Contender(label, minimizer, minimizer.default, name)

    def _winner(self, label: str | None, given: Any) -> Contender:
        named = str(given) if isinstance(given, str | Path) else None
        winner = load(given) if is_saved(given) else given
        tuned_on = getattr(winner, "tuned_on", {})
        if hasattr(winner, "verdict") and hasattr(winner, "algorithm"):
            tuned_on = winner.algorithm.settings
        kind = tuned_on.get("kind", "adaptive" if is_adaptive(winner) else "modea")
        if kind not in self._built_in:
            raise UserError(f"{label or named or 'a winner'} was not tuned to minimise a function")
        minimizer = self._built_in[kind]
        try:
            candidate = candidate_from(minimizer, winner)
        except UserError as error:
            raise UserError(
                f"cannot read the optimiser {given!r}: {error}. An optimiser is {_CHOICES}"
            ) from None
        minimizer.check_candidates([candidate])
        label = label or named or repr(candidate)
        remark = _overlap(label, tuned_on, self._problems)
        return Contender(label, minimizer, candidate, named or repr(candidate), remark)


def contenders_from(optimizers: Any, problems: Sequence[Problem], engine: str) -> list[Contender]:
    reader = _Reader(problems, engine)
    contenders = [reader.contender(*each) for each in _labelled(optimizers)]
    if not contenders:
        raise UserError(f"list some optimisers, as in --optimizers pycma,modea; each is {_CHOICES}")
    labels = [each.label for each in contenders]
    for label in labels:
        if labels.count(label) > 1:
            raise UserError(f"two optimisers are called {label}; drop one, or label them in a dict")
    return contenders
