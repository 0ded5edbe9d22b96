"""SIMD vectors for numba, so that the kernel can say `mean + sigma * y` and allocate nothing.

A vector is a value that lives in registers. Its lanes beyond the dimension hold zero. Sums are
taken in a fixed order and nothing is fused, so the width of a CPU's registers changes no result.
The Python classes and functions here only carry types; numba supplies their bodies.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

DOUBLE, INT32, INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)


class Vector(Protocol):
    def __add__(self, other: "Vector | float") -> "Vector": ...
    def __sub__(self, other: "Vector | float") -> "Vector": ...
    def __mul__(self, other: "Vector | float") -> "Vector": ...
    def __truediv__(self, other: "Vector | float") -> "Vector": ...
    def __radd__(self, other: float) -> "Vector": ...
    def __rmul__(self, other: float) -> "Vector": ...
    def __neg__(self) -> "Vector": ...
    def __abs__(self) -> "Vector": ...
    def __getitem__(self, lane: int) -> float: ...


def compiled_only(name: str) -> Any:
    def function(*arguments: object) -> None:
        raise TypeError(f"{name} exists only in compiled code")

    function.__name__ = function.__qualname__ = name
    return function


total: Callable[[Vector], float] = compiled_only("total")
floor: Callable[[Vector], Vector] = compiled_only("floor")
minimum: Callable[[Vector, Vector | float], Vector] = compiled_only("minimum")
maximum: Callable[[Vector, Vector | float], Vector] = compiled_only("maximum")
zeros_like: Callable[[Vector], Vector] = compiled_only("zeros_like")
with_lane: Callable[[Vector, int, float], Vector] = compiled_only("with_lane")
from_lane: Callable[[Vector, int], Vector] = compiled_only("from_lane")  # zero before that lane


def padded(dimension: int) -> int:
    return 4 if dimension <= 4 else -(-dimension // 8) * 8


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        self.bitwidth = 64 * width
        super().__init__(f"vector{width}")


register_model(VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(DOUBLE, kind.width))
)


def define(function: Any, kinds: tuple[Any, ...], returns: Any, lower: Callable[..., Any]) -> None:
    """Give `function` a compiled body for arguments of these kinds.

    `returns` maps the argument types to the result's; `lower` writes the LLVM instructions.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: tuple[Any, ...], keywords: Any) -> Any:
            if len(given) == len(kinds) and all(map(isinstance, given, kinds)):
                given = tuple(map(types.unliteral, given))
                return returns(*given)(*given)
            return None

    Typing.key = function
    infer_global(function, types.Function(Typing))
    lower_builtin(function, *kinds)(lower)


def _define(function: Any, kinds: tuple[Any, ...], returns: Any, emit: Callable[..., Any]) -> None:
    define(function, kinds, returns, lambda context, builder, _, values: emit(builder, *values))


def _the_vector(*kinds: Any) -> Any:
    return next(kind for kind in kinds if isinstance(kind, VectorType))


def _a_number(*kinds: Any) -> Any:
    return types.float64


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INT32, len(lanes))(list(lanes)))


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == kind:
        return value
    if value.type != kind.element:
        value = builder.sitofp(value, DOUBLE)
    return _shuffle(builder, builder.insert_element(kind(None), value, INT32(0)), [0] * kind.count)


def _lanewise(functions: tuple[Any, ...], instruction: Callable[[Any, Any, Any], Any]) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        kind = left.type if isinstance(left.type, ir.VectorType) else right.type
        return instruction(builder, _spread(builder, left, kind), _spread(builder, right, kind))

    for function in functions:
        for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
            _define(function, kinds, _the_vector, emit)


def _llvm(name: str) -> Callable[[Any, Any], Any]:
    def emit(builder: Any, vector: Any) -> Any:
        signature = ir.FunctionType(vector.type, [vector.type])
        symbol = f"llvm.{name}.v{vector.type.count}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, symbol), [vector]
        )

    return emit


def _total(builder: Any, vector: Any) -> Any:
    width = vector.type.count
    part = min(width, 8)
    sums = _shuffle(builder, vector, range(part))
    for start in range(part, width, part):
        sums = builder.fadd(sums, _shuffle(builder, vector, range(start, start + part)))
    while part := part // 2:
        halves = (_shuffle(builder, sums, range(start, start + part)) for start in (0, part))
        sums = builder.fadd(*halves)
    return builder.extract_element(sums, INT32(0))


def _where_lane(builder: Any, relation: str, lane: Any, chosen: Any, otherwise: Any) -> Any:
    kind = ir.VectorType(INT64, otherwise.type.count)
    lanes = kind(list(range(kind.count)))
    mask = builder.icmp_signed(relation, lanes, _spread(builder, lane, kind))
    return builder.select(mask, _spread(builder, chosen, otherwise.type), otherwise)


_lanewise((operator.add, operator.iadd), ir.IRBuilder.fadd)
_lanewise((operator.sub, operator.isub), ir.IRBuilder.fsub)
_lanewise((operator.mul, operator.imul), ir.IRBuilder.fmul)
_lanewise((operator.truediv, operator.itruediv), ir.IRBuilder.fdiv)
_lanewise((minimum,), lambda b, x, y: b.select(b.fcmp_ordered("<", y, x), y, x))
_lanewise((maximum,), lambda b, x, y: b.select(b.fcmp_ordered(">", y, x), y, x))
_define(operator.neg, (VectorType,), _the_vector, ir.IRBuilder.fneg)
_define(abs, (VectorType,), _the_vector, _llvm("fabs"))
_define(floor, (VectorType,), _the_vector, _llvm("floor"))
_define(zeros_like, (VectorType,), _the_vector, lambda builder, vector: vector.type(None))
_define(total, (VectorType,), _a_number, _total)
_define(operator.getitem, (VectorType, types.Integer), _a_number, ir.IRBuilder.extract_element)
_define(
    with_lane,
    (VectorType, types.Integer, types.Float),
    _the_vector,
    lambda builder, vector, lane, value: _where_lane(builder, "==", lane, value, vector),
)
_define(
    from_lane,
    (VectorType, types.Integer),
    _the_vector,
    lambda builder, vector, lane: _where_lane(builder, ">=", lane, vector, vector.type(None)),
)
