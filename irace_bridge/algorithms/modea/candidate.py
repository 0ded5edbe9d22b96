"""A configuration with its hyperparameters, and perhaps a second to switch to."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

from irace_bridge.algorithms.modea.configurations import config_id, digits_of, id_of, in_words
from irace_bridge.algorithms.modea.parameters import (
    LEARNING_RATES,
    MODULES,
    PARAMETERS,
    RIVALS,
    STAGE,
    THEN,
    WHOLE_RUN,
    parameter_named,
)
from irace_bridge.core.candidate import BaseCandidate
from irace_bridge.errors import UserError

_MODULE_NAMES = tuple(module.name for module in MODULES)
_SETTING = r"(\w+)\s*=\s*([^,\s]+)"
_RATE_NAMES = tuple(rate.name for rate in LEARNING_RATES)


def _modules(config: int | str) -> dict[str, float]:
    return dict(zip(_MODULE_NAMES, digits_of(config_id(config)), strict=True))


def _as_second(values: Mapping[str, float]) -> dict[str, float]:
    return {THEN + name: value for name, value in values.items() if THEN + name in PARAMETERS}


class Origin(NamedTuple):
    """Of a winner that was tuned in one dimension."""

    dimension: int
    tuned: frozenset[str]  # the parameters that the tuner chose, and the user did not


class Candidate(BaseCandidate):
    """One CMA-ES, ready to run. Equal settings make equal candidates.

    >>> candidate = Candidate(864, c1=0.1, restarts="bipop")
    >>> candidate.config, candidate.c1, candidate.cc
    (866, 0.1, None)
    >>> Candidate(864, split=0.01, then_config="elitist", then_c1=0.2).second
    Candidate(1152, c1=0.2)

    Parameters
    ----------
    config
        The modules: an ID, 11 digits, or names such as "elitist-active".
    then_config
        The modules after a switch; by default those before it.
    settings
        Any parameter by name. A module overrides `config`. What is unset is modea's default.
    """

    origin: Origin | None = None

    def __init__(self, config: Any = 0, then_config: Any = None, **settings: object) -> None:
        values = _modules(config)
        for name, value in settings.items():
            parameter = parameter_named(name)
            if value is not None:
                values[parameter.name] = parameter.parse(value)
        self.config = id_of([values[name] for name in _MODULE_NAMES])
        if "split" in values:
            second = _modules(self.config if then_config is None else then_config)
            if second["restarts"] not in (0, values["restarts"]):
                raise UserError("restarts hold for the whole run; set them before the switch")
            values = _as_second(second) | values
        elif then_config is not None or any(name.startswith(THEN) for name in values):
            raise UserError("a second candidate needs a split point; give split")
        super().__init__({name: values[name] for name in PARAMETERS if name in values})
        self._check()

    @classmethod
    def parse(cls, text: Candidate | int | str | Mapping[str, Any]) -> Candidate:
        """A configuration and any settings: "864, c1=0.1", also inside `Candidate(...)`."""
        if isinstance(text, Candidate):
            return text
        if isinstance(text, Mapping):
            return cls(**{"config": 0, **{name: v for name, v in text.items() if v is not None}})
        if not isinstance(text, str | Real):
            raise UserError(
                "a candidate is an ID, a name or a Candidate, such as a result's `candidate`; "
                f"not a {type(text).__name__}"
            )
        if not isinstance(text, str):
            return cls(text)
        words = text.strip().removeprefix("Candidate(").removesuffix(")")
        settings = dict(re.findall(_SETTING, words))
        return cls(re.sub(_SETTING, "", words).strip(", ") or 0, **settings)

    def _check(self) -> None:
        for c1, cmu in ("c1", "cmu"), (THEN + "c1", THEN + "cmu"):
            if self.settings.get(c1, 0) + self.settings.get(cmu, 0) > 1:
                terms = f"{self.settings[c1]:g} + {self.settings[cmu]:g}"
                raise UserError(f"{c1} + {cmu} must be at most 1, not {terms}; lower one of them")
        for name in self.settings:
            if RIVALS.get(name) in self.settings:
                raise UserError(f"give {name} or {RIVALS[name]}, not both")
            module = PARAMETERS[name].needs
            if module and not self.settings[module]:
                raise UserError(f"{name} has no effect while {module} is off; turn {module} on")

    @cached_property
    def first(self) -> Candidate:
        """This candidate without its switch."""
        if "split" not in self.settings:
            return self
        return Candidate(0, **{name: self.settings.get(name) for name in STAGE if name != "split"})

    @cached_property
    def second(self) -> Candidate | None:
        if "split" not in self.settings:
            return None
        own = {name.removeprefix(THEN): v for name, v in self.settings.items() if THEN in name}
        return Candidate(0, **own, **{name: self.settings.get(name) for name in WHOLE_RUN})

    def switching_to(self, second: Candidate | int | str, split: float) -> Candidate:
        second = Candidate.parse(second).first
        for name in WHOLE_RUN:
            if second.settings.get(name) and second.settings[name] != self.settings.get(name):
                raise UserError(f"{name} holds for the whole run; set it before the switch")
        return Candidate(
            0, **{**self.first.settings, **_as_second(second.settings), "split": split}
        )

    @cached_property
    def hyperparameters(self) -> dict[str, float]:
        """What is set, apart from the modules."""
        items = self.settings.items()
        return {name: v for name, v in items if name.removeprefix(THEN) not in _MODULE_NAMES}

    @cached_property
    def row(self) -> tuple[float, ...]:
        """For the compiled engine: `STAGE` before the switch and after it, NaN where unset."""
        stages = (self.settings, (self.second or self).settings)
        return tuple(float(values.get(name, math.nan)) for values in stages for name in STAGE)

    def to_dict(self) -> dict[str, float | None]:
        """Keyword arguments that make this candidate again."""
        settings = {"config": self.config, **dict.fromkeys(_RATE_NAMES), **self.hyperparameters}
        return settings | ({"then_config": self.second.config} if self.second else {})

    def replace(self, **settings: object) -> Candidate:
        """A copy with other settings, without those that belong to a module now off."""
        overruled = {RIVALS.get(name) for name, value in settings.items() if value is not None}
        merged = {name: v for name, v in self.settings.items() if name not in overruled} | settings
        if settings.get("then_config") is not None:
            replaced = _as_second(_modules(0)).keys() - settings.keys()
            merged = {name: value for name, value in merged.items() if name not in replaced}
        for name in self.hyperparameters.keys() & merged.keys() - settings.keys():
            module = PARAMETERS[name].needs
            if module and not PARAMETERS[module].parse(merged.get(module, 1)):
                del merged[name]
        changed = Candidate(0, **merged)
        changed.origin = self.origin and self.origin._replace(
            tuned=self.origin.tuned - set(settings)
        )
        return changed

    def in_words(self) -> str:
        if self.second:
            switch = f"within {self.split:.4g} of the optimum it switches to"
            return f"{self.first.in_words()}; {switch} {self.second.in_words()}"
        settings = ", ".join(
            PARAMETERS[name].in_words(value) for name, value in self.hyperparameters.items()
        )
        return f"configuration {self.config}, {in_words(self.config)}; {settings}".rstrip("; ")

    def as_option(self) -> str:
        return repr(self)

    def __getattr__(self, name: str) -> float | None:
        if name not in PARAMETERS:
            raise AttributeError(name)
        value: float | None = self.settings.get(name)
        return value

    @cached_property
    def _text(self) -> str:
        config, *settings = (each for each in self.to_dict().items() if each[1] is not None)
        return f"Candidate({config[1]}{''.join(f', {name}={value!r}' for name, value in settings)})"
