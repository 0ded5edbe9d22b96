"""Raw memory for numba: arrays without reference counts, shapes or strides to carry around."""

import operator
from collections.abc import Callable
from typing import Any, Protocol, overload

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

from irace_bridge.algorithms.native.vectors import (
    DOUBLE,
    INT64,
    Vector,
    VectorType,
    compiled_only,
    define,
)

ADDRESS = ir.IntType(8).as_pointer()
CACHE_LINE = 64
LANES = 8


class Rows(Protocol):
    """Vectors side by side in memory: `C[i]` is a vector, `C[i, j]` a number."""

    @overload
    def __getitem__(self, index: int) -> Vector: ...
    @overload
    def __getitem__(self, index: tuple[int, int]) -> float: ...
    def __setitem__(self, index: int | tuple[int, int], value: Vector | float) -> None: ...


class Lanes(Rows, Protocol):
    """A list of numbers for each of `LANES` runs: `d[i]` is a vector, `d[i, lane]` a number."""


class LaneMatrix(Protocol):
    """An n x n matrix for each of `LANES` runs: `a[i, j]` is a vector, `a[i, j, lane]` a number."""

    @overload
    def __getitem__(self, index: tuple[int, int]) -> Vector: ...
    @overload
    def __getitem__(self, index: tuple[int, int, int]) -> float: ...
    def __setitem__(self, index: tuple[int, ...], value: Vector | float) -> None: ...


class Each[Item](Protocol):
    """The addresses of structs."""

    def __getitem__(self, index: int) -> Item: ...


class Floats(Protocol):
    def __getitem__(self, index: int) -> float: ...
    def __setitem__(self, index: int, value: float) -> None: ...


class Ints(Protocol):
    def __getitem__(self, index: int) -> int: ...
    def __setitem__(self, index: int, value: int) -> None: ...


class Matrix(Protocol):
    """The addresses of rows, whose length is known only at run time: `A[i][j]` is a number."""

    def __getitem__(self, index: int) -> Floats: ...


# call_objective(function, context, x, i) calls C's function(context, x[i], &y) and returns y.
call_objective: Callable[[int, int, Rows | Floats, int], float] = compiled_only("call_objective")
fetch_and_increment: Callable[[Ints], int] = compiled_only("fetch_and_increment")
load_lanes: Callable[[Floats, int], Vector] = compiled_only("load_lanes")
store_lanes: Callable[[Floats, int, Vector], None] = compiled_only("store_lanes")
as_floats: Callable[[Any], Floats] = compiled_only("as_floats")  # a struct that has only floats
# The same rows, cut into vectors of at most `LANES`. Two long rows do not fit in the registers.
in_pieces: Callable[[Rows], Rows] = compiled_only("in_pieces")
aligned_alloc = types.ExternalFunction("aligned_alloc", types.intp(types.intp, types.intp))
free = types.ExternalFunction("free", types.void(types.intp))


class AddressType(types.Type):  # type: ignore[misc]
    """An address, which an integer converts to."""

    bitwidth = 64

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.unsafe if isinstance(other, types.Integer) else None


class PointerType(AddressType):
    def __init__(self, item: Any, columns: int = 0) -> None:
        self.item = item
        size = item.bitwidth // 8
        self.strides = (columns * size, size) if columns else (size,)
        super().__init__(f"pointer{columns}_to_{item}")


register_model(PointerType)(models.OpaqueModel)
lower_cast(types.Integer, AddressType)(
    lambda context, builder, source, target, value: builder.inttoptr(value, ADDRESS)
)


def load(context: Any, builder: Any, address: Any, kind: Any) -> Any:
    pointer = builder.bitcast(address, context.get_value_type(kind).as_pointer())
    return builder.load(pointer, align=8)


def store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=8)


def _item_type(pointer: PointerType, index: Any) -> Any:
    one_index_more = isinstance(index, types.BaseTuple) and len(index) > len(pointer.strides)
    return types.float64 if one_index_more else pointer.item


def _item_address(builder: Any, kind: PointerType, pointer: Any, index: Any) -> Any:
    indices = [index] if index.type == INT64 else cgutils.unpack_tuple(builder, index)
    for position, size in zip(indices, (*kind.strides, 8), strict=False):
        pointer = builder.gep(pointer, [builder.mul(position, INT64(size))], inbounds=True)
    return pointer


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _item_address(builder, signature.args[0], *values)
    return load(context, builder, address, signature.return_type)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> None:
    pointer, index, given = signature.args
    value = context.cast(builder, values[2], given, _item_type(pointer, index))
    store(builder, _item_address(builder, pointer, *values[:2]), value)


def _store_lanes(context: Any, builder: Any, signature: Any, values: Any) -> None:
    store(builder, _item_address(builder, signature.args[0], *values[:2]), values[2])


def _call_objective(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    function, problem, rows, index = values
    kind = ir.FunctionType(ir.VoidType(), [INT64, ADDRESS, DOUBLE.as_pointer()])
    x = _item_address(builder, signature.args[2], rows, index)
    y = cgutils.alloca_once(builder, DOUBLE)
    builder.call(builder.inttoptr(function, kind.as_pointer()), [problem, x, y])
    return builder.load(y)


def _fetch_and_increment(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    counter = builder.bitcast(values[0], INT64.as_pointer())
    return builder.atomic_rmw("add", counter, INT64(1), "seq_cst")


for _index in types.Integer, types.BaseTuple:
    define(operator.getitem, (PointerType, _index), _item_type, _get_item)
    define(operator.setitem, (PointerType, _index, types.Type), lambda *_: types.none, _set_item)
define(
    call_objective,
    (types.Integer, types.Integer, PointerType, types.Integer),
    lambda *_: types.float64,
    _call_objective,
)
define(load_lanes, (PointerType, types.Integer), lambda *_: VectorType(LANES), _get_item)
define(store_lanes, (PointerType, types.Integer, VectorType), lambda *_: types.none, _store_lanes)
define(as_floats, (AddressType,), lambda _: PointerType(types.float64), lambda *given: given[3][0])
define(
    in_pieces,
    (PointerType,),
    lambda rows: PointerType(VectorType(min(rows.item.width, LANES))),
    lambda *given: given[3][0],
)
define(fetch_and_increment, (PointerType,), lambda _: types.int64, _fetch_and_increment)
