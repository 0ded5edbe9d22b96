"""A parameter file's R expressions, evaluated in R. They hold only text, so they pickle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from irace_bridge.algorithms.program.scenario import r_source
from irace_bridge.core.conditions import INACTIVE, Columns
from irace_bridge.core.ranges import Kind
from irace_bridge.embedded_r import r_interface, require_irace
from irace_bridge.errors import UserError

Row = tuple[Any, ...]
Numbers = tuple[float, ...]  # TRUE is 1 and NA is NaN


@dataclass(frozen=True)
class RExpression:
    text: str
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]

    def numbers(self, columns: Columns, width: int) -> list[Numbers]:
        """So many for each candidate."""
        rows = list(zip(*(columns[name] for name in self.names), strict=True))
        if len(rows) == 1:
            return [_evaluate_one(self, rows[0], width)]
        distinct = list(dict.fromkeys(rows))
        results = dict(zip(distinct, _evaluate(self, distinct, width), strict=True))
        return [results[row] for row in rows]


class RCondition(RExpression):
    def holds(self, columns: Columns) -> list[bool]:
        """As in irace, NA does not hold, but `is.na(x)` and `!(x %in% y)` do for an inactive x."""
        return [bool(value) and not math.isnan(value) for (value,) in self.numbers(columns, 1)]


@dataclass(frozen=True)
class REnds:
    parameter: str
    ends: RExpression
    active: RCondition  # the ends need not make sense elsewhere
    kind: Kind

    @property
    def names(self) -> Sequence[str]:
        return self.active.names

    def at(self, columns: Columns) -> list[tuple[float, float] | None]:
        pairs = zip(self.ends.numbers(columns, 2), self.active.holds(columns), strict=True)
        return [self._checked(*ends) if active else None for ends, active in pairs]

    def _checked(self, low: float, high: float) -> tuple[float, float]:
        if not -math.inf < low <= high < math.inf:
            raise UserError(
                f"the range of {self.parameter} comes to ({low:g}, {high:g}) for some values of "
                f"{', '.join(self.ends.names)}; mend it in the parameter file"
            )
        return (int(low), int(high)) if self.kind == "integer" else (low, high)


@lru_cache(maxsize=10_000)  # one candidate is asked about many times over
def _evaluate_one(expression: RExpression, row: Row, width: int) -> Numbers:
    return _evaluate(expression, [row], width)[0]


def _evaluate(expression: RExpression, rows: list[Row], width: int) -> list[Numbers]:
    if not rows:
        return []
    require_irace()
    columns = map(_r_vector, zip(*rows, strict=True), expression.kinds, strict=True)
    reply = _r_function(expression)(*columns)
    if isinstance(reply, r_interface().StrSexpVector):
        raise UserError(f"R cannot evaluate {expression.text}: {' '.join(reply[0].split())}")
    if len(reply) != width * len(rows):
        raise UserError(f"{expression.text} must give one value for a configuration")
    numbers = reply.memoryview().tolist()
    return list(zip(*(numbers[place::width] for place in range(width)), strict=True))


def _r_vector(column: Row, kind: Kind) -> Any:
    r = r_interface()
    if kind in ("real", "integer"):
        return r.FloatSexpVector([math.nan if each is INACTIVE else each for each in column])
    return r.StrSexpVector([r.NA_Character if each is INACTIVE else each for each in column])


@cache
def _r_function(expression: RExpression) -> Any:
    texts = r_interface().StrSexpVector
    return _r_function_maker()(expression.text, texts(expression.names), texts(expression.kinds))


@cache
def _r_function_maker() -> Any:
    return r_interface().evalr(r_source("evaluate"))
