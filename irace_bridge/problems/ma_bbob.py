"""MA-BBOB: mixtures of BBOB functions that `ioh` draws and COCO's own C code evaluates."""

import ctypes
import math
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import ioh
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from irace_bridge.compilation import EntryPoint
from irace_bridge.errors import UserError
from irace_bridge.problems.base import MAX_DIMENSION, Instance, NativeObjective, Objective
from irace_bridge.problems.bbob import _coco

MAX_NUMBER = 100_000

_LEAST_PRECISION, _GREATEST_PRECISION = 1e-12, 1e20

# On F7's lowest step ioh is flat, where COCO slopes up to 5e-7. The next step is at 1e-3 or more.
_STEP_ELLIPSOID, _LOWEST_STEP = 7, 1e-6

_COMPONENT = np.dtype(
    [
        ("function", "i8"),
        ("instance", "i8"),
        ("weight", "f8"),
        ("scale", "f8"),
        ("best_value", "f8"),
        ("best_point", "f8", MAX_DIMENSION),
        ("coco_problem", "i8"),
    ]
)
_CONTEXT = np.dtype(
    [
        ("open", "i8"),  # a C function that fills in `components`, `count` and `best_point`
        ("coco_evaluate", "i8"),
        ("dimension", "i8"),
        ("components", "i8"),
        ("count", "i8"),
        ("best_point", "f8", MAX_DIMENSION),
        ("shifted_point", "f8", MAX_DIMENSION),
    ]
)

# Addresses pass as integers, which numba can cache and C passes as it does pointers.
_C_OBJECTIVE = ctypes.CFUNCTYPE(None, ctypes.c_ssize_t, ctypes.c_ssize_t, ctypes.c_ssize_t)


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _call_c(typing_context: Any, function: Any, context: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(types.voidptr)
        kind = ir.FunctionType(ir.VoidType(), [pointer] * 3)
        callee = builder.inttoptr(arguments[0], kind.as_pointer())
        builder.call(callee, [builder.inttoptr(each, pointer) for each in arguments[1:]])
        return context.get_dummy_value()

    return types.void(*[types.intp] * 4), generate


def _evaluate(context_address: int, x_address: int, y_address: int) -> None:
    context = numba.carray(_pointer(context_address), 1, _CONTEXT)[0]
    x = numba.carray(_pointer(x_address), context.dimension, np.float64)
    y = numba.carray(_pointer(y_address), 1, np.float64)
    y[0] = math.nan
    if context.count == 0:
        _call_c(context.open, context_address, x_address, y_address)
        if context.count == 0:
            return
    for coordinate in x:
        if math.isinf(coordinate):  # NaN in ioh; COCO's infinity would be clipped to a number
            return
    shifted = context.shifted_point
    mixed = 0.0
    for component in numba.carray(_pointer(context.components), context.count, _COMPONENT):
        for i in range(len(x)):
            # In ioh's order: near the optimum the rounding shows in the value.
            shifted[i] = x[i] + component.best_point[i] - context.best_point[i]
        _call_c(context.coco_evaluate, component.coco_problem, shifted.ctypes.data, y_address)
        precision = y[0] - component.best_value
        is_flat = component.function == _STEP_ELLIPSOID and precision < _LOWEST_STEP
        if is_flat or precision < _LEAST_PRECISION:
            precision = _LEAST_PRECISION
        elif precision > _GREATEST_PRECISION:
            precision = _GREATEST_PRECISION
        mixed += (math.log10(precision) + 8) / component.scale * component.weight
    y[0] = 10.0 ** (10 * mixed - 8)


class _CEntryPoint(EntryPoint):
    """An entry point that C can call too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._dispatcher.targetoptions["no_cfunc_wrapper"] = False

    def address(self, what: str, *arguments: object) -> int:
        self.ready(what, *arguments)
        code = self._dispatcher.overloads[tuple(map(numba.typeof, arguments))]
        return int(code.library.get_pointer_to_function(code.fndesc.llvm_cfunc_wrapper_name))


_ENTRY_POINT = _CEntryPoint(_evaluate)


@cache
def _evaluate_address() -> int:
    return _ENTRY_POINT.address("MA-BBOB", 0, 0, 0)


def _address_of(c_function: Any) -> int:
    return ctypes.cast(c_function, ctypes.c_void_p).value or 0


@dataclass(frozen=True)
class _Recipe:
    best_point: np.ndarray
    components: np.ndarray  # those of non-zero weight, with no COCO problem yet


def _draw(number: int, dimension: int) -> _Recipe:
    drawn = ioh.problem.ManyAffine(number, dimension)
    (places,) = np.nonzero(drawn.weights)
    parts = drawn.sub_problems
    # ioh's optima, not COCO's: F20's is 2e-10 apart.
    optima = [parts[place].optimum for place in places]
    components = np.zeros(len(places), _COMPONENT)
    components["function"] = places + 1
    components["instance"] = drawn.instances[places]
    components["weight"] = drawn.weights[places]
    components["scale"] = drawn.scale_factors[places]
    components["best_value"] = [optimum.y for optimum in optima]
    components["best_point"][:, :dimension] = [optimum.x for optimum in optima]
    return _Recipe(np.array(drawn.optimum.x), components)


_OPENING = threading.Lock()  # COCO does not promise that two threads can make problems at once


class _Mixture:
    """One thread's context. It opens at the first call, as a draw takes 30 ms in 40-D."""

    def __init__(self, instance: MaBbobInstance, fail: Callable[[BaseException], None]) -> None:
        self._instance, self.fail = instance, fail
        self._context = np.zeros(1, _CONTEXT)
        self._context["open"] = _address_of(_OPEN_MIXTURE)
        self._context["coco_evaluate"] = _address_of(_coco().coco_evaluate_function)
        self._context["dimension"] = instance.dimension
        self.address = self._context.ctypes.data
        _MIXTURES[self.address] = self

    def open(self) -> None:
        coco, dimension = _coco(), self._instance.dimension
        with _OPENING:
            recipe = self._instance.recipe
            self._components = recipe.components.copy()
            for component in self._components:
                component["coco_problem"] = problem = coco.coco_get_bbob_problem(
                    int(component["function"]), dimension, int(component["instance"])
                )
                weakref.finalize(self, coco.coco_problem_free, problem).atexit = False
        self._context["best_point"][0, :dimension] = recipe.best_point
        self._context["components"] = self._components.ctypes.data
        self._context["count"] = len(self._components)


_MIXTURES: weakref.WeakValueDictionary[int, _Mixture] = weakref.WeakValueDictionary()


def _open_mixture(context: int, x: int, y: int) -> None:
    mixture = _MIXTURES[context]
    try:
        mixture.open()
    except BaseException as error:
        mixture.fail(error)


_OPEN_MIXTURE = _C_OBJECTIVE(_open_mixture)


@dataclass
class MaBbobInstance(Instance):
    """`ioh.problem.ManyAffine(number, dimension)`."""

    dimension: int
    number: int
    target: float

    optimum = 0.0  # ioh's own is 1e-10 or less, and would take a draw to learn

    def __post_init__(self) -> None:
        if not 2 <= self.dimension <= MAX_DIMENSION:
            raise UserError(f"MA-BBOB has 2 to {MAX_DIMENSION} dimensions, not {self.dimension}")
        if not 1 <= self.number <= MAX_NUMBER:
            raise UserError(f"MA-BBOB has instances 1 to {MAX_NUMBER:,}, not {self.number}")
        self.label = f"ma{self.number}"

    @cached_property
    def recipe(self) -> _Recipe:
        return _draw(self.number, self.dimension)

    def python(self) -> Objective:
        mixture = _Mixture(self, fail=lambda error: None)
        mixture.open()  # now, so that an error is raised and never comes to `fail`
        evaluate = _C_OBJECTIVE(_evaluate_address())
        point, value = np.empty(self.dimension), ctypes.c_double()
        point_address, value_address = point.ctypes.data, ctypes.addressof(value)

        def objective(x: np.ndarray) -> float:
            if len(x) != len(point):
                raise UserError(f"{self.label} takes {len(point)} numbers, not {len(x)}")
            point[:] = x
            evaluate(mixture.address, point_address, value_address)
            return value.value

        return objective

    def native(self, fail: Callable[[BaseException], None]) -> NativeObjective:
        mixture = _Mixture(self, fail)
        return NativeObjective(_evaluate_address(), mixture.address, keep_alive=mixture)
