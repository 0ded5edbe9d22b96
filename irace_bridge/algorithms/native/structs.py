"""C structs for numba, declared as annotated classes and laid out for one width of vectors.

The width is part of a struct's type, so numba compiles the kernel once for each. numba's own
records would do that too, but their symbols are numbered by process, and two cached widths can
then collide.

Fields are `float`, `int`, `numpy.uint64`, `Vector`, a pointer (a class of `pointers`, or another
struct), or `Annotated[pointer, count]` for that many items held in place. `width` is a
constant, and a field `n` holds the dimension.

A struct that serves all dimensions has no width; see `sized`.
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
from irace_bridge.algorithms.native.vectors import (
    INT64,
    Vector,
    VectorType,
    least_dimension,
    padded,
)

N = -1  # as a count: room for the dimension, which is the width


class Struct:
    width: int

    @classmethod
    def allocate(cls, dimension: int) -> Any:
        """A zeroed struct, whose fields Python and the kernel can both read and write.

        Python sees vectors and what is held in place as arrays, and pointers as addresses.
        """
        declaration: Any = cls
        struct = _Allocation(*_layout(declaration, padded(dimension) if dimension else 0))
        if "n" in struct._numba_type_.fields:
            struct.n = dimension
        return struct


class _Field(NamedTuple):
    kind: Any
    offset: int
    in_place: bool


class StructType(AddressType):
    def __init__(self, name: str, width: int, fields: dict[str, _Field]) -> None:
        self.width, self.fields = width, fields
        super().__init__(f"{name}{width}")


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return np.frombuffer(memory.data, dtype, count, start)


class _Allocation:
    def __init__(self, kind: StructType, dtype: np.dtype) -> None:
        record = aligned_zeros(1, dtype)
        vars(self).update(
            width=kind.width, _numba_type_=kind, record=record[0], address=record.ctypes.data
        )

    def __getattr__(self, name: str) -> Any:
        if name not in self._numba_type_.fields:
            raise AttributeError(name)
        return self.record[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self.record[name] = value


def _field(hint: Any, width: int) -> tuple[Any, np.dtype, bool]:
    """A field's numba type, its numpy type, and whether what it points to is held in place."""
    address = np.dtype("i8")
    columns = width + 1  # or the rows of a matrix would compete for a few places in the cache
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
            PointerType(VectorType(LANES), columns),
            np.dtype(("f8", (columns, LANES))),
        ),
    }
    hint, count, *_ = get_args(hint) if get_origin(hint) is Annotated else (hint, 0)
    if hint in values:
        return *values[hint], False
    item: np.dtype
    if get_origin(hint) is Each:
        kind, item = PointerType(_layout(get_args(hint)[0], width)[0]), address
    else:
        kind, item = pointers.get(hint) or _layout(hint, width)
    if not count or isinstance(count, str):
        return kind, address, False
    return (
        kind,
        item if count == 1 else np.dtype((item, width * count // N if count < 0 else count)),
        True,
    )


@cache
def _layout(declaration: type, width: int) -> tuple[StructType, np.dtype]:
    fields, formats, offset = {}, [], 0
    for name, hint in get_type_hints(declaration, include_extras=True).items():
        if name == "width" and name not in declaration.__annotations__:
            continue
        kind, dtype, in_place = _field(hint, width)
        offset += -offset % (CACHE_LINE if dtype.itemsize > 8 else 8)
        fields[name] = _Field(kind, offset, in_place)
        formats.append(dtype)
        offset += dtype.itemsize
    offsets = [field.offset for field in fields.values()]
    dtype = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets})
    return StructType(declaration.__name__, width, fields), dtype


class _FieldTyping(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name == "width" and struct.width:
            return types.int64
        return struct.fields[name].kind if name in struct.fields else None


def _get_field(context: Any, builder: Any, struct: StructType, base: Any, name: str) -> Any:
    if name == "width" and struct.width:
        return INT64(struct.width)
    field = struct.fields[name]
    address = builder.gep(base, [INT64(field.offset)], inbounds=True)
    if field.in_place:
        return address
    value = load(context, builder, address, field.kind)
    if name == "n" and struct.width:  # so that loops over it are unrolled, and need no second look
        ends = least_dimension(struct.width), struct.width + 1
        value.set_metadata("range", builder.module.add_metadata(list(map(INT64, ends))))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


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
