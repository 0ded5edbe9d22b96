"""The parts of modea's parameters that a tuner searches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.configurations import COUNT, config_id, digits_of
from irace_bridge.algorithms.modea.parameters import (
    EXTENSIONS,
    LEARNING_RATES,
    MODULES,
    PARAMETERS,
    RIVALS,
    SPLIT,
    THEN,
    Parameter,
    after_switch,
    parameter_named,
)
from irace_bridge.core.conditions import OneOf
from irace_bridge.core.ranges import Kind, Range
from irace_bridge.core.restriction import Restriction, check_free, check_named_once, narrowed
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError, one_of

_THESIS = MODULES + LEARNING_RATES
# Large populations need a higher rate. With c1 at its highest, the two add up to 1.
_WIDE_CMU = replace(PARAMETERS["cmu"], span=(0, 0.65))
SPACES = {
    "thesis": _THESIS,
    "extended": (*_THESIS[:-1], _WIDE_CMU, *EXTENSIONS),
    "switching": (*_THESIS, SPLIT, *after_switch(_THESIS)),
}


def _range(parameter: Parameter) -> Range:
    kind: Kind = "categorical" if parameter.levels else "integer" if parameter.integer else "real"
    values = tuple(map(parameter.parse, range(len(parameter.levels)) or parameter.span))
    condition = OneOf(parameter.needs, (0,), negated=True) if parameter.needs else None
    return Range(parameter.name, kind, values, parameter.log, condition)


_WHOLE = {name: _range(parameter) for name, parameter in PARAMETERS.items()}


class ModeaSpace(Space):
    """What it leaves out is left at modea's default."""

    @classmethod
    def of(cls, ranges: Iterable[Range], fixed: Mapping[str, float]) -> ModeaSpace:
        """Without whatever belongs to a module that stays off."""
        given = {each.name: each for each in ranges}
        given |= {name: replace(_WHOLE[name], values=(value,)) for name, value in fixed.items()}
        usable = {None, *(name for name, each in given.items() if any(each.values))}
        return cls(
            tuple(given[n] for n in PARAMETERS if n in given and PARAMETERS[n].needs in usable)
        )

    def _make(self, values: Mapping[str, Any]) -> Candidate:
        return Candidate(0, **values)

    @property
    def has_structure(self) -> bool:
        return self.switches or any(PARAMETERS[each.name] in MODULES for each in self.ranges)

    @property
    def switches(self) -> bool:
        return "split" in self.by_name

    def configurations(self) -> list[int]:
        """The IDs that the space allows."""
        allowed = [self.by_name[m.name].values if m.name in self.by_name else [0] for m in MODULES]
        return [
            config
            for config in range(COUNT)
            if all(
                map(lambda digit, levels: digit in levels, digits_of(config), allowed, strict=True)
            )
        ]

    def with_configuration(self, config: int) -> ModeaSpace:
        """What is left to tune once the modules are chosen."""
        return self.of(self.parameters, _modules(config))

    def without_switch(self) -> ModeaSpace:
        static = (e for e in self.parameters if e.name != "split" and not e.name.startswith(THEN))
        return ModeaSpace(tuple(static))

    def splitting_above(self, target: float) -> ModeaSpace:
        """Without the split points that no run reaches before it ends."""
        split = self.by_name["split"]
        if split.is_fixed:
            return self
        low, high = max(split.values[0], float(f"{target:.1e}")), split.values[1]
        if low >= high:
            raise UserError(f"every split is below the target; narrow split to above {low:g}")
        return self.of([*self.parameters, narrowed(_WHOLE["split"], [low, high])], {})


EVERYTHING = ModeaSpace(tuple(_WHOLE.values()))


def _modules(config: int) -> dict[str, float]:
    return dict(zip((module.name for module in MODULES), digits_of(config), strict=True))


def _narrowed(parameter: Parameter, given: Sequence[object]) -> Range:
    values = [parameter.parse(value) for value in np.ravel(np.array(given, object))]
    return narrowed(_WHOLE[parameter.name], values)


def make_space(
    space: str = "thesis", config: int | str | None = None, relative: bool = False, **changes: Any
) -> ModeaSpace:
    """A named space, with `fix`, `drop` and `narrow` applied to it.

    In a `relative` space, what depends on the dimension is tuned as a multiple of its default.

    >>> len(make_space(config=864, fix={"cc": 0.5}, narrow={"c1": (0, 0.1)}).ranges)
    2
    """
    asked = Restriction.checked(**changes)
    named = SPACES[one_of("space", space, SPACES)]
    ranges = [_WHOLE[RIVALS[p.name]] if relative and p.name in RIVALS else _range(p) for p in named]
    fixed = {parameter_named(n).name: parameter_named(n).parse(v) for n, v in asked.fix.items()}
    others = [_narrowed(parameter_named(name), given) for name, given in asked.narrow.items()]
    dropped = [parameter_named(name).name for name in asked.drop]
    modules = {} if config is None else _modules(config_id(config))
    wanted = [*fixed, *(each.name for each in others), *modules]
    check_named_once([*wanted, *dropped])
    left_out = {*dropped, *map(RIVALS.get, [*dropped, *wanted])}
    kept = [each for each in ranges if each.name not in left_out]
    result = ModeaSpace.of([*kept, *others], fixed | modules)
    for name in wanted:
        if name not in result.by_name:
            module = PARAMETERS[name].needs
            raise UserError(
                f"{name} has no effect while {module} is off; free {module} or turn it on"
            )
    check_free(result)
    # This refuses ranges in which c1 + cmu can pass 1.
    result.candidate({each.name: each.values[-1] for each in result.ranges})
    return result
