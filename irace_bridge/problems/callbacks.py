"""Python and numba functions as C functions that the compiled engine can call."""

import ctypes
import math
import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import types

from irace_bridge.errors import UserError
from irace_bridge.problems.base import NativeObjective, as_number, exit_error

_DOUBLES = ctypes.POINTER(ctypes.c_double)


class _Caller:
    def __init__(
        self, function: Any, dimension: int, fail: Callable[[BaseException], None]
    ) -> None:
        self.function, self.fail = function, fail
        self._point_type = ctypes.c_double * dimension
        self.view = lru_cache(maxsize=64)(
            self._view
        )  # the engine uses a few addresses again and again

    def _view(self, address: int) -> np.ndarray:
        return np.frombuffer(self._point_type.from_address(address))


_CALLERS: weakref.WeakValueDictionary[int, _Caller] = weakref.WeakValueDictionary()


def _call_in_python(context: int, x: int, y: Any) -> None:
    caller = _CALLERS[context]
    try:
        y[0] = as_number(caller.function(caller.view(x).copy()))
    except BaseException as error:
        y[0] = math.nan
        caller.fail(exit_error(error) if isinstance(error, SystemExit) else error)


_CALL_IN_PYTHON = ctypes.CFUNCTYPE(None, ctypes.c_ssize_t, ctypes.c_void_p, _DOUBLES)(
    _call_in_python
)


@lru_cache(maxsize=1024)
def _compiled_caller(function: Any, dimension: int) -> Any:
    returned = function.typingctx.resolve_function_type(
        types.Dispatcher(function), [types.float64[::1]], {}
    )
    if returned and not isinstance(returned.return_type, types.Float | types.Integer):
        raise UserError(f"the objective must return one number, not {returned.return_type}")

    def call(context: int, x: Any, y: Any) -> None:
        try:
            y[0] = function(numba.carray(x, dimension, np.float64))
        except Exception:  # compiled code keeps no traceback, so Python raises it again
            _CALL_IN_PYTHON(context, x, y)

    return numba.cfunc(types.void(types.intp, types.voidptr, types.CPointer(types.float64)))(call)


def is_compiled(function: Any) -> bool:
    """In object mode a numba function is still Python, and compiled code cannot call it."""
    return bool(numba.extending.is_jitted(function) and not function.targetoptions.get("forceobj"))


def native_objective(
    function: Any, dimension: int, fail: Callable[[BaseException], None]
) -> NativeObjective:
    if is_compiled(function):
        compiled = _compiled_caller(function, dimension)
        # The source as Python gives the better traceback, if it raises too.
        caller = _Caller(lambda x: (function.py_func(x.copy()), function(x))[1], dimension, fail)
        address = compiled.address
    else:
        compiled, caller = None, _Caller(function, dimension, fail)
        address = ctypes.cast(_CALL_IN_PYTHON, ctypes.c_void_p).value
    _CALLERS[id(caller)] = caller
    return NativeObjective(address, id(caller), keep_alive=(caller, compiled))
