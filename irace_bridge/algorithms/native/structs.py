"""C structs for numba, declared as annotated classes and laid out for one dimension.

The dimension is part of a struct's type, so numba compiles the kernel once for each, with loop
lengths known. numba's own records would do that too, but their symbols are numbered by process,
and two cached dimensions can then collide.

Fields are `float`, `int`, `numpy.uint64`, `Vector`, a pointer (a class of `pointers`, or another
struct), or `Annotated[pointer, count]` for that many items held in place. `n` and `width` are
constants: the dimension and the lanes of a vector.

A struct that serves all dimensions has no constants; see `sized`.
"""

from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from irace_bridge.algorithms.native.pointers import (
    CACHE_LINE,
    LANES,
    AddressType,
    Each,
    Floats,
    Ints,
    LaneMatrix,
    Lanes,
    Matrix,
    PointerType,
    Rows,
    load,
    store,
)
from irace_bridge.algorithms.native.vectors import INT64, Vector, VectorType, padded

N = -1  # as a count: the dimension


class Struct:
    n: int
    width: int

    @classmethod
    def allocate(cls, dimension: int) -> Any:
        """A zeroed struct, whose fields Python and the kernel can both read and write.

        Python sees vectors and what is held in place as arrays, and pointers as addresses.
        """
        declaration: Any = cls
        return _Allocation(*_layout(declaration, dimension))


class _Field(NamedTuple):
    kind: Any
    offset: int
    in_place: bool


class StructType(AddressType):
    def __init__(self, name: str, dimension: int, fields: dict[str, _Field]) -> None:
        self.constants = {"n": dimension, "width": padded(dimension)} if dimension else {}
        self.fields = fields
        super().__init__(f"{name}{dimension}")


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return np.frombuffer(memory.data, dtype, count, start)


class _Allocation:
    def __init__(self, kind: StructType, dtype: np.dtype) -> None:
        record = aligned_zeros(1, dtype)
        vars(self).update(
            kind.constants, _numba_type_=kind, record=record[0], address=record.ctypes.data
        )

    def __getattr__(self, name: str) -> Any:
        if name not in self._numba_type_.fields:
            raise AttributeError(name)
        return self.record[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self.record[name] = value


def _field(hint: Any, dimension: int) -> tuple[Any, np.dtype, bool]:
    """A field's numba type, its numpy type, and whether what it points to is held in place."""
    width, address = padded(dimension), np.dtype("i8")
    values = {
        float: (types.float64, np.dtype("f8")),
        int: (types.int64, address),
        np.uint64: (types.uint64, np.dtype("u8")),
        Vector: (VectorType(width), np.dtype(("f8", width))),
    }
    pointers = {
        Floats: (PointerType(types.float64), np.dtype("f8")),
        Ints: (PointerType(types.int64), address),
        Matrix: (PointerType(PointerType(types.float64)), address),
        Rows: (PointerType(VectorType(width)), np.dtype(("f8", width))),
        Lanes: (PointerType(VectorType(LANES)), np.dtype(("f8", LANES))),
        LaneMatrix: (
            PointerType(VectorType(LANES), dimension),
            np.dtype(("f8", (dimension, LANES))),
        ),
    }
    hint, count, *_ = get_args(hint) if get_origin(hint) is Annotated else (hint, 0)
    if hint in values:
        return *values[hint], False
    item: np.dtype
    if get_origin(hint) is Each:
        kind, item = PointerType(_layout(get_args(hint)[0], dimension)[0]), address
    else:
        kind, item = pointers.get(hint) or _layout(hint, dimension)
    if not count or isinstance(count, str):
        return kind, address, False
    return kind, item if count == 1 else np.dtype((item, dimension if count == N else count)), True


@cache
def _layout(declaration: type, dimension: int) -> tuple[StructType, np.dtype]:
    fields, formats, offset = {}, [], 0
    for name, hint in get_type_hints(declaration, include_extras=True).items():
        if name in Struct.__annotations__ and name not in declaration.__annotations__:
            continue
        kind, dtype, in_place = _field(hint, dimension)
        offset += -offset % (CACHE_LINE if dtype.itemsize > 8 else 8)
        fields[name] = _Field(kind, offset, in_place)
        formats.append(dtype)
        offset += dtype.itemsize
    offsets = [field.offset for field in fields.values()]
    dtype = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets})
    return StructType(declaration.__name__, dimension, fields), dtype


class _FieldTyping(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.constants:
            return types.int64
        return struct.fields[name].kind if name in struct.fields else None


def _get_field(context: Any, builder: Any, struct: StructType, base: Any, name: str) -> Any:
    if name in struct.constants:
        return INT64(struct.constants[name])
    field = struct.fields[name]
    address = builder.gep(base, [INT64(field.offset)], inbounds=True)
    return address if field.in_place else load(context, builder, address, field.kind)


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    struct, given = signature.args
    field = struct.fields[name]
    address = builder.gep(values[0], [INT64(field.offset)], inbounds=True)
    store(builder, address, context.cast(builder, values[1], given, field.kind))


def _unbox(struct: StructType, allocation: Any, unboxer: Any) -> Any:
    number = unboxer.pyapi.object_getattr_string(allocation, "address")
    address = unboxer.pyapi.long_as_voidptr(number)
    unboxer.pyapi.decref(number)
    return NativeValue(address)


register_model(StructType)(models.OpaqueModel)
infer_getattr(_FieldTyping)
lower_getattr_generic(StructType)(_get_field)
lower_setattr_generic(StructType)(_set_field)
unbox(StructType)(_unbox)
