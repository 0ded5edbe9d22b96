"""A smaller space: parameters fixed, left at their default, or given other ranges."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from irace_bridge.core.ranges import Range
from irace_bridge.core.space import Space
from irace_bridge.errors import UserError, one_of


@dataclass(frozen=True)
class Restriction:
    fix: Mapping[str, object] = field(default_factory=dict)
    drop: Sequence[str] = ()
    narrow: Mapping[str, Sequence[object]] = field(default_factory=dict)

    @classmethod
    def checked(
        cls,
        fix: Mapping[str, object] | None = None,
        drop: Iterable[str] = (),
        narrow: Mapping[str, Sequence[object]] | None = None,
    ) -> Restriction:
        if not all(isinstance(each or {}, Mapping) for each in (fix, narrow)):
            raise UserError(
                "fix and narrow are dicts, as in fix={'tpa': 0}, narrow={'c1': (0, 0.1)}"
            )
        return cls(fix or {}, [drop] if isinstance(drop, str) else list(drop), narrow or {})

    def of(self, space: Space, defaults: Mapping[str, Any]) -> Space:
        named = [*self.fix, *self.drop, *self.narrow]
        check_named_once([one_of("parameter", name, space.by_name) for name in named])
        ranges = dict(space.by_name)
        for name, value in ({name: defaults[name] for name in self.drop} | dict(self.fix)).items():
            ranges[name] = replace(
                ranges[name], values=(ranges[name].parse(value),), dependent_ends=None
            )
        for name, given in self.narrow.items():
            ranges[name] = narrowed(ranges[name], [ranges[name].parse(each) for each in given])
        return check_free(replace(space, parameters=tuple(ranges.values())))


def narrowed(whole: Range, values: Sequence[Any]) -> Range:
    if whole.has_levels and values:
        return replace(whole, values=tuple(each for each in whole.values if each in values))
    if len(values) != 2 or values[0] >= values[1]:
        raise UserError(
            f"the range of {whole.name} needs a low end and a higher one, not {list(values)}"
        )
    return replace(
        whole, values=tuple(values), log=whole.log and values[0] > 0, dependent_ends=None
    )


def check_named_once(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise UserError(
                f"{name} is set by more than one of config, fix, drop and narrow; keep one"
            )


def check_free(space: Space) -> Space:
    if not space.ranges:
        raise UserError("every parameter is fixed, so nothing is left to tune; use `run` instead")
    return space
