"""Recognises `ioh` and `cocoex` problems, and names them so that they can be opened again.

A name such as `ioh:BBOB/f1,8/i1-3/d5` lists each function on each instance. Several join with `+`.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby, islice
from typing import Any

from irace_bridge.errors import UserError, whole_number
from irace_bridge.problems.base import MAX_DIMENSION, MAX_INSTANCES
lazy from irace_bridge.problems.copies import Address, LibraryObjective

_PROBLEM_CLASSES = {
    "ioh": {"RealSingleObjective", "IntegerSingleObjective"},
    "cocoex": {"Problem", "BareProblem", "Noisifier"},
}
_SUITE_CLASSES = {"ioh": {"RealBase", "IntegerBase"}, "cocoex": {"Suite"}}
_NUMBERS = r"\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*"
_NAME = re.compile(rf"(ioh|cocoex):([\w-]+)/f({_NUMBERS})/i({_NUMBERS})/d(\d{{1,9}})")


def _library_of(value: object, classes: dict[str, set[str]]) -> str | None:
    """By the names of its classes, so that neither library has to be imported."""
    for kind in type(value).__mro__:
        library = str(kind.__module__).partition(".")[0]
        if kind.__name__ in classes.get(library, ()):
            return library
    return None


def _reader(library: str) -> Any:
    if not find_spec(library):
        raise UserError(f"this problem needs the package {library}; install it")
    return import_module(f"irace_bridge.problems.from_{library}")


def is_suite(value: object) -> bool:
    return _library_of(value, _SUITE_CLASSES) is not None


def problems_in(suite: Any) -> list[Any]:
    if len(suite) > MAX_INSTANCES:
        raise UserError(
            f"the suite has {len(suite):,} problems; select one dimension and at most "
            f"{MAX_INSTANCES:,} problems when you make it"
        )
    if _library_of(suite, _SUITE_CLASSES) == "cocoex":  # iterating would free each in turn
        return [suite.get_problem(index) for index in range(len(suite))]
    return list(suite)


def adopted(objective: Any) -> Any:
    """A stand-in for a library's problem, if it is supported. Any other objective as it is."""
    library = _library_of(objective, _PROBLEM_CLASSES)
    return _reader(library).adopted(objective) if library else objective


def bbob_numbers(objective: Any) -> tuple[int, int, int] | None:
    """The function, instance and dimension of an adopted problem from cocoex's bbob suite."""
    address = objective.address if isinstance(objective, LibraryObjective) else None
    return address[2:] if address and address[:2] == ("cocoex", "bbob") else None


def name_of(objectives: Sequence[LibraryObjective]) -> str:
    addresses = [each.address for each in objectives if each.address]
    if len(addresses) < len(objectives):
        titles = [each.title for each in objectives]
        digest = hashlib.sha256(repr(titles).encode()).hexdigest()[:8]
        others = f" and others, {digest}" if len(titles) > 1 else ""
        return f"{objectives[0].library}:<{titles[0]}{others}>"
    rows = [
        (f"{library}:{suite}", function, f"i{_ranges([each.instance for each in group])}/d{size}")
        for (library, suite, function, size), group in groupby(
            addresses, lambda each: (*each[:3], each.dimension)
        )
    ]
    return "+".join(
        f"{suite}/f{_ranges([function for _, function, _ in group])}/{rest}"
        for (suite, rest), group in groupby(rows, lambda row: (row[0], row[2]))
    )


def _ranges(numbers: Sequence[int]) -> str:
    steps = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    spans = [[number for _, number in group] for _, group in steps]
    return ",".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in spans)


def is_address(name: str) -> bool:
    return name.startswith(("ioh:", "cocoex:")) and "/" in name and "<" not in name


def load(name: str) -> list[Any]:
    """The problems that `name_of` gave this name."""
    addresses = list(islice(_addresses(name), MAX_INSTANCES + 1))
    if len(addresses) > MAX_INSTANCES:
        raise UserError(f"{name} is more than {MAX_INSTANCES:,} problems; give fewer")
    return [_reader(address.library).open_problem(address) for address in addresses]


def _addresses(name: str) -> Iterator[Address]:
    for part in name.split("+"):
        match = _NAME.fullmatch(part)
        if not match:
            raise UserError(f"cannot read the problem {part!r}; write it as ioh:BBOB/f1,8/i1-5/d5")
        dimension = whole_number("dimension", int(match[5]), 2, MAX_DIMENSION)
        for function in _numbers(match[3]):
            for instance in _numbers(match[4]):
                yield Address(match[1], match[2], function, instance, dimension)


def _numbers(ranges: str) -> Iterator[int]:
    for span in ranges.split(","):
        ends = sorted(map(int, span.split("-")))
        yield from range(ends[0], ends[-1] + 1)
