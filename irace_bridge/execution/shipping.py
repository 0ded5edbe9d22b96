"""Send a value to another process, so that it runs the very code and data that the caller holds.

cloudpickle sends what is importable by name, and a child would then run whatever the file says by
now. Here the user's own modules go by value: the child gets copies, with the globals in use.
"""

import ctypes
import functools
import io
import marshal
import pickle
import sys
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from contextlib import suppress
from enum import EnumMeta
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    LazyImportType,
    MethodDescriptorType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import cloudpickle

# The public registry is shared by all threads, and takes a package's compiled parts along.
from cloudpickle.cloudpickle import (
    _class_setstate,
    _decompose_typevar,
    _dynamic_class_reduce,
    _make_typevar,
)

from irace_bridge.errors import UserError
from irace_bridge.execution import user_modules
from irace_bridge.execution.user_modules import Digests, Namespace, is_users, namespace_of

_CACHED_FUNCTION = type(functools.cache(print))
_IDENTITY = ("__name__", "__file__", "__package__")
_MADE_BY_IMPORT = ("__builtins__", "__spec__", "__loader__", "__path__")

Address = tuple[str, tuple[str, ...]]  # a module, and the names that lead from it to a value


def pack(value: object, what: str) -> bytes:
    """The bytes for `unpack`. `what` names the value in the error if it cannot be sent."""
    with suppress(Exception):  # the second way is slower, and seldom needed
        return _Packer().pack(value)
    try:
        return _PackerWithAddresses().pack(value)
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise UserError(
            f"{what} cannot be sent to a worker process ({cause}); create that object inside the "
            "function, or at the top level of a module that you import"
        ) from error


def unpack(data: bytes, *, install: bool = False) -> Any:
    """The value that was packed.

    With `install`, the copies of the user's modules enter `sys.modules`, where `import`, `pickle`
    and `multiprocessing` look. That is for a process that runs nothing else.
    """
    stream = io.BytesIO(data)
    path, digests = pickle.load(stream)
    sys.path.extend(folder for folder in path if folder not in sys.path)
    unpacker = _Unpacker(stream, digests)
    value, definitions = unpacker.load(), unpacker.load()
    for copy, defined in definitions:
        vars(copy).update(defined)
    if install:
        copies = [copy for copy, _ in definitions]
        user_modules.install(copies, digests)
        for copy in copies:
            if not unpacker.used_addresses and "__path__" not in vars(copy):
                cloudpickle.register_pickle_by_value(copy)  # for the user's own joblib workers
    return value


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.recipe = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.recipe


class _FailedImport:
    """Stands for a lazy import, and raises only if the code comes to need it."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __reduce__(self) -> tuple[Any, ...]:
        return _FailedImport, (self._message,)

    def __call__(self, *_: Any, **__: Any) -> Any:
        raise ImportError(self._message)

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else self()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, digests: Digests | None = None) -> None:
        self.stream = io.BytesIO()
        super().__init__(self.stream)
        self.digests = user_modules.source_digests() if digests is None else digests
        self.copies: dict[int, tuple[Namespace, _Call]] = {}
        self.definitions: set[int] = set()  # the functions and classes sent by value

    def pack(self, value: object) -> bytes:
        path = [str(Path(folder).absolute()) for folder in sys.path]
        pickle.dump((path, self.digests), self.stream)
        self.dump(value)
        # A copy also lists its functions and classes that were reached without their name.
        self.dump([(copy, self._defined_in(original)) for original, copy in self.copies.values()])
        return self.stream.getvalue()

    def _defined_in(self, namespace: Namespace) -> Namespace:
        return {
            name: item for name, item in namespace.copy().items() if id(item) in self.definitions
        }

    def reducer_override(self, item: Any) -> Any:
        kind = type(item)
        if kind is FunctionType and (_is_copied(item.__globals__) or _is_users_definition(item)):
            return self._reduce_function(item)
        if kind is LazyImportType:
            try:
                return _same, (item.resolve(),)
            except ImportError as error:
                return _FailedImport, (str(error),)
        if kind is ForwardRef:  # it holds the whole scope that its name is to be found in
            return ForwardRef, (item.__forward_arg__,)
        if kind is CodeType:  # cloudpickle drops the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(item),)
        if issubclass(kind, type) and _goes_by_value(item):
            return self._reduce_class(item)
        if kind is TypeVar and _is_users_definition(item):
            return _make_typevar, _decompose_typevar(item)
        if issubclass(kind, ModuleType):
            return self._reduce_module(item)
        if kind is _CACHED_FUNCTION and (_is_users_definition(item) or not _is_importable(item)):
            self.definitions.add(id(item))
            return _cached, (item.__wrapped__, item.cache_parameters())
        if kind is WeakKeyDictionary:  # every functools.singledispatch function has one
            return WeakKeyDictionary, (dict(item),)
        if kind.__name__ == "_CustomPickled" and kind.__module__.startswith("numba."):
            return item._reduce()  # or numba's own pickler sends the user's modules by name
        if issubclass(kind, ctypes.CDLL):  # it may pickle, with a handle that is void elsewhere
            raise pickle.PicklingError("cannot pickle a ctypes library")
        return super().reducer_override(item)

    def _copy_of(self, namespace: Namespace) -> _Call:
        """The one module that stands for these globals in the child."""
        if id(namespace) not in self.copies:
            identity = {key: namespace[key] for key in _IDENTITY if key in namespace}
            identity["__global_names__"] = namespace.get("__global_names__") or list(namespace)
            if "__path__" in namespace:
                identity["__path__"] = list(namespace["__path__"])
            self.copies[id(namespace)] = namespace, _Call(user_modules.blank_module, identity)
            if is_users(package := namespace_of(identity["__name__"].rpartition(".")[0])):
                self._copy_of(package)
        return self.copies[id(namespace)][1]

    def _reduce_function(self, function: FunctionType) -> tuple[Any, ...]:
        self.definitions.add(id(function))
        make, (code, namespace, *others), state, *rest = self._dynamic_function_reduce(
            _with_readable_annotations(function)
        )
        if _is_copied(function.__globals__):
            namespace = _Call(vars, self._copy_of(function.__globals__))
            package = function.__globals__.get("__package__")
            if imports := list(user_modules.imported_inside(code, package)):
                state[0].setdefault("__imports__", imports)  # an attribute survives a second pack
        return make, (code, namespace, *others), state, *rest

    def _reduce_class(self, cls: type) -> tuple[Any, ...]:
        self.definitions.add(id(cls))
        if _is_importable(cls):
            self._copy_of(namespace_of(cls.__module__))
        make, arguments, state, *_ = _dynamic_class_reduce(cls)
        members: Any = cls.__members__ if isinstance(cls, EnumMeta) else {}
        attributes = {name: vars(member) for name, member in members.items()}
        return make, arguments, (state, attributes), None, None, _fill_class

    def _reduce_module(self, module: ModuleType) -> Any:
        if is_users(vars(module)):
            state = {key: item for key, item in vars(module).items() if key not in _MADE_BY_IMPORT}
            return _same, (self._copy_of(vars(module)),), state
        if module.__name__.partition(".")[0] in self.digests:  # compiled, in the user's package
            return user_modules.import_unchanged, (module.__name__, self.digests)
        return NotImplemented


class _PackerWithAddresses(_Packer):
    """Sends a global that cannot be pickled as its address, for the child to import."""

    def __init__(self) -> None:
        super().__init__()
        self.addresses = _addresses()
        self.picklable: dict[int, bool] = {}

    def persistent_id(self, item: object) -> tuple[Address, str] | None:
        if id(item) not in self.addresses:
            return None
        if id(item) not in self.picklable:
            self.picklable[id(item)] = _Trial(item, self).succeeds()
        return None if self.picklable[id(item)] else (self.addresses[id(item)], type(item).__name__)


class _Trial(_Packer):
    """Pickles one global without the others it refers to, so that only the culprit is blamed."""

    def __init__(self, subject: object, packer: _PackerWithAddresses) -> None:
        super().__init__(packer.digests)
        self.subject = subject
        self.addresses = packer.addresses

    def persistent_id(self, item: object) -> int | None:
        return 0 if item is not self.subject and id(item) in self.addresses else None

    def succeeds(self) -> bool:
        with suppress(Exception):
            self.dump(self.subject)
            return True
        return False


class _Unpacker(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, digests: Digests) -> None:
        super().__init__(stream)
        self.digests = digests
        self.used_addresses = False

    def find_class(self, module: str, name: str) -> Any:
        if module not in sys.modules or module in self.digests:
            user_modules.import_unchanged(module, self.digests)
        return super().find_class(module, name)

    def persistent_load(self, reference: tuple[Address, str]) -> Any:
        (module, names), kind = reference
        self.used_addresses = True
        item: Any = user_modules.import_unchanged(module, self.digests)
        for name in names:
            item = getattr(item, "__dict__", {}).get(name)
        if type(item).__name__ != kind:
            raise UserError(
                f"{'.'.join([module, *names])} cannot be pickled, and importing {module} does not "
                "create it; create it at the top level of that module, or inside the function"
            )
        return item


def _with_readable_annotations(function: FunctionType) -> FunctionType:
    """cloudpickle evaluates them, yet they may name what exists only for a type checker."""
    with suppress(Exception):
        _ = function.__annotations__
        return function
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    for name in (
        "__name__",
        "__qualname__",
        "__module__",
        "__doc__",
        "__defaults__",
        "__kwdefaults__",
        "__dict__",
    ):
        setattr(copy, name, getattr(function, name))
    copy.__annotations__ = get_annotations(function, format=Format.STRING)
    return copy


def _addresses() -> dict[int, Address]:
    """Where each global of an importable module, or attribute of a user's class, is found."""
    found: dict[int, Address] = {}
    for module in sys.modules.copy():
        namespace = namespace_of(module)
        if namespace.get("__name__") in ("__main__", "builtins") or not namespace.get("__spec__"):
            continue
        for name, item in namespace.copy().items():
            found.setdefault(id(item), (module, (name,)))
            if issubclass(type(item), type) and _is_users_definition(item):
                for attribute, value in vars(item).items():
                    # Python makes the rest, and a class that needs them must go whole.
                    if not attribute.startswith("__") and item.__module__ == module:
                        found.setdefault(id(value), (module, (name, attribute)))
    return found


def _is_copied(namespace: Namespace) -> bool:
    return namespace.get("__name__") == "__main__" or is_users(namespace)


def _is_users_definition(definition: Any) -> bool:
    return _is_copied(namespace_of(getattr(definition, "__module__", None)))


def _is_importable(definition: Any) -> bool:
    item: Any = sys.modules.get(definition.__module__)
    for name in getattr(definition, "__qualname__", "").split("."):
        item = getattr(item, name, None)
    return item is definition


def _goes_by_value(cls: type) -> bool:
    if _is_users_definition(cls):
        return not _is_compiled(cls)
    return isinstance(cls, EnumMeta) and not _is_importable(cls)  # a copy that is sent on


def _is_compiled(cls: type) -> bool:
    """An extension's class may give the Python package around it as its module."""
    return getattr(vars(cls).get("__new__"), "__self__", None) is cls or any(
        isinstance(item, MethodDescriptorType | WrapperDescriptorType) and item.__objclass__ is cls
        for item in vars(cls).values()
    )


def _fill_class(cls: Any, contents: tuple[Any, dict[str, Namespace]]) -> None:
    if _is_importable(cls):  # unpacked where it was packed: this is the caller's own class
        return
    state, enum_attributes = contents
    _class_setstate(cls, state)
    for member, attributes in enum_attributes.items():  # cloudpickle drops what __init__ set
        vars(cls[member]).update(attributes)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _same[Item](item: Item) -> Item:
    return item
