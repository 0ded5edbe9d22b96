"""The values that one parameter may take."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from irace_bridge.core.candidate import level_text
from irace_bridge.core.conditions import Condition, DependentEnds
from irace_bridge.errors import UserError

Kind = Literal["real", "integer", "categorical", "ordinal"]


@dataclass(frozen=True)
class Range:
    """Some levels, or the numbers between two ends. A single value makes a fixed parameter."""

    name: str
    kind: Kind
    values: tuple[Any, ...]
    log: bool = False
    condition: Condition | None = None
    dependent_ends: DependentEnds | None = None  # in place of `values`
    digits: int = 4  # significant ones, so that a winner as printed is the winner as run
    decimals: int | None = None  # in place of `digits`

    @property
    def is_choice(self) -> bool:
        """Among levels that have no order."""
        return self.kind == "categorical"

    @property
    def has_levels(self) -> bool:
        return self.kind in ("categorical", "ordinal")

    @property
    def is_fixed(self) -> bool:
        return len(self.values) == 1

    def value_at(self, position: float) -> Any:
        """The value at a position in [0, 1]. Uniform positions give the usual random search."""
        if self.has_levels:
            return self.values[min(int(position * len(self.values)), len(self.values) - 1)]
        low, high = self.values
        value = low * (high / low) ** position if self.log else low + (high - low) * position
        if self.kind == "integer":
            value = round(value)
        elif self.decimals is None:
            value = float(f"{value:.{self.digits}g}")
        else:
            value = round(value, self.decimals)
        return min(max(value, low), high)

    def nearest(self, value: Any) -> Any:
        if self.has_levels:
            return value if value in self.values else self.values[0]
        value = min(max(value, self.values[0]), self.values[-1])
        return round(value) if self.kind == "integer" else value

    def position_of(self, value: Any) -> float:
        value = self.nearest(value)
        if self.has_levels:
            return (self.values.index(value) + 0.5) / len(self.values)
        low, high = self.values
        if low == high:
            return 0.5
        if self.log:
            return math.log(value / low) / math.log(high / low)
        return float((value - low) / (high - low))

    def parse(self, value: object) -> Any:
        """A value of this kind, given as it is or as text. A number may lie outside the ends."""
        if self.has_levels:
            return self._level(value)
        try:
            number = float(value)  # type: ignore[arg-type]
        except TypeError, ValueError:
            number = math.nan
        if not math.isfinite(number) or (self.kind == "integer" and not number.is_integer()):
            kind = "a whole number" if self.kind == "integer" else "a number"
            raise UserError(f"{self.name} must be {kind}, not {value!r}")
        return int(number) if self.kind == "integer" else number

    def _level(self, value: object) -> Any:
        if value in self.values:
            return self.values[self.values.index(value)]
        texts = list(map(level_text, self.values))
        if level_text(value) not in texts:
            raise UserError(f"{self.name} must be one of {', '.join(texts)}, not {value!r}")
        return self.values[texts.index(level_text(value))]
