"""Errors that a user can act on, apart from bugs, which keep their traceback."""

from collections.abc import Collection
from numbers import Integral


class UserError(ValueError):
    """Wrong input. The message is one line that names the cause and the fix."""


class RunError(RuntimeError):
    """The input was fine but the work could not go on: a full disk, a dead worker."""


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():  # as in 2e7
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UserError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
    return value
