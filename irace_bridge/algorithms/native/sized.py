"""Structs whose arrays get their sizes at run time, so that one compilation serves them all.

A field `Annotated[Floats, "n"]` or `Annotated[Matrix, "points", "n"]` names its sizes. Rows are
padded with zeros to whole vectors.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from irace_bridge.algorithms.native.pointers import LANES, Ints, Matrix
from irace_bridge.algorithms.native.structs import Struct, aligned_zeros

Path = tuple[str, ...]


@cache
def _arrays_in(declaration: type) -> list[tuple[Path, Any, list[str]]]:
    def found() -> Iterator[tuple[Path, Any, list[str]]]:
        for name, hint in get_type_hints(declaration, include_extras=True).items():
            if get_origin(hint) is Annotated:
                kind, *sizes = get_args(hint)
                if isinstance(sizes[0], str):
                    yield (name,), kind, sizes
                elif issubclass(kind, Struct):
                    for path, item, inner in _arrays_in(kind):
                        yield (name, *path), item, inner

    return list(found())


class Sized:
    """A struct with its arrays. It can be pickled, and goes on in its copy as it would have."""

    def __init__(self, declaration: Any, sizes: Mapping[str, int]) -> None:
        self._declaration, self._sizes = declaration, dict(sizes)
        self.struct = declaration.allocate(0)
        self.arrays: dict[str, np.ndarray] = {}  # by dotted name, without the padding
        self._owned: list[np.ndarray] = []
        self._addresses: dict[Path, int] = {}
        for path, kind, names in _arrays_in(declaration):
            *rows, length = (sizes[name] for name in names)
            width = max(-(-length // LANES), 1) * LANES
            whole = aligned_zeros(math.prod([*rows, width]), int if kind is Ints else float)
            self.arrays[".".join(path)] = whole.reshape(*rows, width)[..., :length]
            self._owned.append(whole)
            self._addresses[path] = whole.ctypes.data
            if kind is Matrix:
                self._owned.append(whole.ctypes.data + 8 * width * np.arange(rows[0]))
                self._addresses[path] = self._owned[-1].ctypes.data
        self._link()

    def _link(self) -> None:
        for (*parents, name), address in self._addresses.items():
            holder = self.struct.record
            for parent in parents:
                holder = holder[parent]
            holder[name] = address

    def __getstate__(self) -> dict[str, Any]:
        used = {name: np.trim_zeros(each, "b") for name, each in self.arrays.items()}
        made_of = self._declaration, self._sizes
        return {"made_of": made_of, "fields": self.struct.record.tobytes(), "arrays": used}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Sized.__init__(self, *state["made_of"])
        record = self.struct.record
        record.base[:] = np.frombuffer(state["fields"], record.dtype)
        for name, used in state["arrays"].items():
            self.arrays[name][tuple(map(slice, used.shape))] = used
        self._link()
