"""A configuration with its hyperparameters."""

import math
from collections.abc import Mapping
from functools import cached_property

from irace_bridge.errors import UserError
from irace_bridge.space.configurations import config_id, digits_of, id_of, in_words
from irace_bridge.space.parameters import LEARNING_RATES, MODULES, PARAMETERS, parameter_named

_MODULE_NAMES = tuple(module.name for module in MODULES)


class Candidate:
    """One CMA-ES, ready to run. Equal settings make equal candidates.

    >>> candidate = Candidate(864, c1=0.1, restarts="bipop")
    >>> candidate.config, candidate.c1, candidate.cc
    (866, 0.1, None)

    A module given by name overrides `config`. What is left unset is modea's default.
    """

    def __init__(self, config: int | str = 0, **settings: object) -> None:
        values: dict[str, float] = dict(
            zip(_MODULE_NAMES, digits_of(config_id(config)), strict=True)
        )
        for name, value in settings.items():
            parameter = parameter_named(name)
            if value is not None:
                values[parameter.name] = parameter.parse(value)
        self.values: Mapping[str, float] = {n: values[n] for n in PARAMETERS if n in values}
        self.config = id_of([values[name] for name in _MODULE_NAMES])
        self._check()

    def _check(self) -> None:
        c1, cmu = self.values.get("c1", 0), self.values.get("cmu", 0)
        if c1 + cmu > 1:
            raise UserError(f"c1 + cmu must be at most 1, not {c1:g} + {cmu:g}; lower one of them")
        for name in self.values:
            module = PARAMETERS[name].needs
            if module and not self.values[module]:
                raise UserError(f"{name} has no effect while {module} is off; turn {module} on")

    @cached_property
    def hyperparameters(self) -> dict[str, float]:
        return {name: value for name, value in self.values.items() if name not in _MODULE_NAMES}

    @cached_property
    def row(self) -> tuple[float, ...]:
        """Every parameter in the order declared, NaN where unset."""
        return tuple(float(self.values.get(name, math.nan)) for name in PARAMETERS)

    def to_dict(self) -> dict[str, float | None]:
        """Keyword arguments that make this candidate again."""
        unset = dict.fromkeys(rate.name for rate in LEARNING_RATES)
        return {"config": self.config, **unset, **self.hyperparameters}

    def replace(self, **settings: object) -> "Candidate":
        """A copy with other settings, without those that belong to a module now off."""
        merged = {**self.values, **settings}
        for name in self.hyperparameters.keys() - settings.keys():
            module = PARAMETERS[name].needs
            if module and not PARAMETERS[module].parse(merged[module]):
                del merged[name]
        return Candidate(0, **merged)

    def in_words(self) -> str:
        settings = ", ".join(
            f"{name} = {levels[int(value)] if (levels := PARAMETERS[name].levels) else f'{value:.4g}'}"
            for name, value in self.hyperparameters.items()
        )
        return f"configuration {self.config}, {in_words(self.config)}" + (
            f"; {settings}" if settings else ""
        )

    def __getattr__(self, name: str) -> float | None:
        if name not in PARAMETERS:
            raise AttributeError(name)
        return self.values.get(name)

    @cached_property
    def _text(self) -> str:
        settings = "".join(f", {name}={value!r}" for name, value in self.hyperparameters.items())
        return f"Candidate({self.config}{settings})"

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Candidate) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)
