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


class Mask(Protocol):
    """True or false in each lane."""


class Vector(Protocol):
    def __lt__(self, other: Vector | float) -> Mask: ...
    def __le__(self, other: Vector | float) -> Mask: ...
    def __gt__(self, other: Vector | float) -> Mask: ...
    def __rtruediv__(self, other: float) -> Vector: ...
    def __add__(self, other: Vector | float) -> Vector: ...
    def __sub__(self, other: Vector | float) -> Vector: ...
    def __mul__(self, other: Vector | float) -> Vector: ...
    def __truediv__(self, other: Vector | float) -> Vector: ...
    def __radd__(self, other: float) -> Vector: ...
    def __rmul__(self, other: float) -> Vector: ...
    def __neg__(self) -> Vector: ...
    def __abs__(self) -> Vector: ...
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
sqrt: Callable[[Vector], Vector] = compiled_only("sqrt")
copysign: Callable[[Vector, Vector], Vector] = compiled_only("copysign")
where: Callable[[Mask, Vector | float, Vector | float], Vector] = compiled_only("where")
any_lane: Callable[[Mask], bool] = compiled_only("any_lane")


def padded(dimension: int) -> int:
    return 4 if dimension <= 4 else -(-dimension // 8) * 8


def least_dimension(width: int) -> int:
    return {4: 2, 8: 5}.get(width, width - 7)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        self.bitwidth = 64 * width
        super().__init__(f"vector{width}")


class MaskType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"mask{width}")


def _held_as(element: Any) -> Any:
    return lambda manager, kind: models.PrimitiveModel(
        manager, kind, ir.VectorType(element, kind.width)
    )


register_model(VectorType)(_held_as(DOUBLE))
register_model(MaskType)(_held_as(ir.IntType(1)))


def define(function: Any, kinds: tuple[Any, ...], returns: Any, lower: Callable[..., Any]) -> None:
    """Give `function` a compiled body for arguments of these kinds.

    `returns` maps the argument types to the result's; `lower` writes the LLVM instructions.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: tuple[Any, ...], keywords: Any) -> Any:
            if len(given) == len(kinds) and all(map(isinstance, given, kinds, strict=True)):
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


def _a_mask(*kinds: Any) -> Any:
    return MaskType(_the_vector(*kinds).width)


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


def _lanewise(functions: tuple[Any, ...], instruction: Any, returns: Any = _the_vector) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        kind = left.type if isinstance(left.type, ir.VectorType) else right.type
        return instruction(builder, _spread(builder, left, kind), _spread(builder, right, kind))

    for function in functions:
        for kinds in (
            (VectorType, VectorType),
            (VectorType, types.Number),
            (types.Number, VectorType),
        ):
            _define(function, kinds, returns, emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        signature, symbol = (
            ir.FunctionType(kind, [kind] * len(vectors)),
            f"llvm.{name}.v{kind.count}f64",
        )
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, symbol), vectors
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


def _where(builder: Any, mask: Any, *choices: Any) -> Any:
    kind = ir.VectorType(DOUBLE, mask.type.count)
    return builder.select(mask, *(_spread(builder, choice, kind) for choice in choices))


def _with_lane(builder: Any, vector: Any, lane: Any, value: Any) -> Any:
    kind = ir.VectorType(INT64, vector.type.count)
    mask = builder.icmp_signed("==", kind(list(range(kind.count))), _spread(builder, lane, kind))
    return _where(builder, mask, value, vector)


def _any_lane(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(mask.type.count))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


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
_define(sqrt, (VectorType,), _the_vector, _llvm("sqrt"))
_define(copysign, (VectorType, VectorType), _the_vector, _llvm("copysign"))
_define(with_lane, (VectorType, types.Integer, types.Float), _the_vector, _with_lane)
_define(where, (MaskType, types.Type, types.Type), lambda mask, *_: VectorType(mask.width), _where)
_define(any_lane, (MaskType,), lambda _: types.boolean, _any_lane)
_lanewise((operator.lt,), lambda b, x, y: b.fcmp_ordered("<", x, y), _a_mask)
_lanewise((operator.le,), lambda b, x, y: b.fcmp_ordered("<=", x, y), _a_mask)
_lanewise((operator.gt,), lambda b, x, y: b.fcmp_ordered(">", x, y), _a_mask)
