"""A value for each parameter that has an effect."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any


def level_text(level: object) -> str:
    """A name for any value that stays the same from one process to the next."""
    name = getattr(level, "__name__", "<lambda>")
    return name if name != "<lambda>" else re.sub(r" at 0x\w+", "", str(level))


def plain(value: object) -> Any:
    """The value as JSON can hold it."""
    is_plain = value is None or isinstance(value, str | int)
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if is_plain or is_finite else level_text(value)


def typed_settings(text: str) -> dict[str, str]:
    """From "a=1, b=x"."""
    return dict(re.findall(r"([^=,\s][^=,]*?)\s*=\s*(.*?)\s*(?=,[^=,]+=|$)", text))


class BaseCandidate(Mapping[str, Any]):
    """A read-only mapping from parameters to values. Equal settings make equal candidates."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings: Mapping[str, Any] = dict(settings)

    def __getitem__(self, name: str) -> Any:
        return self.settings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.settings)

    def __len__(self) -> int:
        return len(self.settings)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, from which its algorithm makes this candidate again."""
        return {name: plain(value) for name, value in self.settings.items()}

    def in_words(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.to_dict().items())

    def as_option(self) -> str:
        """As `--config` takes it."""
        return self.in_words().replace(" = ", "=")

    @cached_property
    def _text(self) -> str:
        """Also the candidate's name in the store, so its form is part of the store's format."""
        return repr(dict(sorted(self.to_dict().items())))

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        if isinstance(other, BaseCandidate):
            return self._text == other._text
        return self.settings == other

    def __hash__(self) -> int:
        return hash(self._text)
