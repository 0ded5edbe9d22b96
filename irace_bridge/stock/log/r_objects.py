"""R's values as inert Python data."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

NA_INTEGER = -(2**31)

Kind = Literal[
    "null", "logical", "integer", "double", "character", "list", "symbol", "function", "opaque"
]


@dataclass(eq=False, repr=False)
class RObject:
    """Environments, pairlists and calls are lists too. A function's value is its body."""

    kind: Kind
    value: Any = ()
    attributes: dict[str, RObject] = field(default_factory=dict)

    def __getitem__(self, name: str) -> RObject:
        """The list's element of that name, or NULL, as with R's `[[`."""
        return self.entries().get(name, NULL)

    @property
    def is_atomic(self) -> bool:
        return self.kind in ("logical", "integer", "double", "character")

    def attribute(self, name: str) -> RObject:
        return self.attributes.get(name, NULL)

    def elements(self) -> list[RObject]:
        return list(self.value) if self.kind == "list" else []

    def entries(self) -> dict[str, RObject]:
        names = self.attribute("names").texts()
        return {name: each for name, each in zip(names, self.elements(), strict=False) if name}

    def numbers(self) -> NDArray[np.float64]:
        """With NaN for NA. Empty for what is not a vector of numbers."""
        if self.kind in ("logical", "integer"):
            return np.where(self.value == NA_INTEGER, np.nan, self.value)
        return np.array(self.value if self.kind == "double" else (), dtype=float)

    def texts_or_none(self) -> list[str | None]:
        """What R's `paste` gives, with None for NA. Empty for what is not atomic."""
        if self.kind == "character":
            return list(self.value)
        distinct, places = np.unique(self.numbers(), return_inverse=True)
        texts = [None if math.isnan(each) else self._text(each) for each in distinct.tolist()]
        return [texts[place] for place in places.tolist()]

    def texts(self) -> list[str]:
        return ["NA" if text is None else text for text in self.texts_or_none()]

    def symbols(self) -> set[str]:
        """The names that a function's body, or a call, mentions."""
        found, seen, waiting = set(), set(), [self.value if self.kind == "function" else self]
        while waiting:
            each = waiting.pop()
            if each.kind == "symbol":
                found.add(each.value)
            elif each not in seen:
                seen.add(each)
                waiting += each.elements()
        return found

    def _text(self, number: float) -> str | None:
        if self.kind == "logical":
            return "TRUE" if number else "FALSE"
        if self.kind == "double":
            return _double_text(number)
        if "levels" in self.attributes:  # a factor
            level: str | None = self.attributes["levels"].value[int(number) - 1]
            return level
        return str(int(number))


NULL = RObject("null")


def _double_text(number: float) -> str:
    """R keeps 15 significant digits, and uses an exponent only where that is shorter."""
    if math.isinf(number):
        return "Inf" if number > 0 else "-Inf"
    if number == 0:
        return "0"
    mantissa, exponent = f"{number:.14e}".split("e")
    mantissa = mantissa.rstrip("0")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    return min(f"{number:.{decimals}f}", f"{mantissa.rstrip('.')}e{exponent}", key=len)
