"""A hash of what a user's function does, as far as its source shows it."""

import ast
import contextlib
import dis
import hashlib
import importlib
import importlib.util
import linecache
import sys
import sysconfig
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, lru_cache, partial, partialmethod
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType
from typing import Any

import numpy as np

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_THIS_PACKAGE = Path(__file__).resolve().parent.parent
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_TELLING_OPERATIONS = ("BINARY_OP", "COMPARE_OP", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT")

_Fact = tuple[str, object]


def source_signature(function: object, with_data: bool = False) -> str:
    """A hash of the source of a callable, and of the user's own code that it reaches.

    Immutable values count where they are partial arguments, defaults or closure cells. Comments
    and layout do not count. Global variables and containers count only `with_data`, which suits
    a function that runs in other processes, and so cannot change them here.
    """
    first_walk = _Walk(set())
    first_walk.facts_from(function)  # finds the variables that the code assigns to
    return _digest(_Walk(first_walk.reassigned, with_data).facts_from(function))


def plain_text(value: object) -> str | None:
    """The same text in every process for a number, a string or a tuple of them; else None."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, int) and value.bit_length() > 1_000:  # repr refuses very long ones
        return hex(value)
    if value is None or type(value) in (bool, int, float, complex, str, bytes, range):
        return repr(value)
    if isinstance(value, tuple | frozenset):
        parts = [plain_text(each) or "..." for each in value]
        return f"({', '.join(parts if isinstance(value, tuple) else sorted(parts))})"
    return None


def _data_digest(value: object, depth: int = 8) -> str | None:
    """Of plain values, arrays, and containers of them; None for anything else."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return f"{value.shape} {value.dtype} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, dict | list | tuple | set) and depth:  # a container may hold itself
        members = value.items() if isinstance(value, dict) else value
        parts = [_data_digest(each, depth - 1) or "..." for each in members]
        return _digest(sorted(parts) if isinstance(value, set) else parts)
    return plain_text(value)


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


class _Walk:
    """Lists facts about each object reached. Objects refer to each other by their place."""

    def __init__(self, reassigned: set[Hashable], with_data: bool = False) -> None:
        self._with_data = with_data
        self.reassigned = reassigned  # cells and globals that are state, such as call counters
        self._reached: list[tuple[object, bool]] = []
        self._places: dict[int, int] = {}

    def facts_from(self, function: object) -> list[list[_Fact]]:
        self._place(function, is_root=True)
        # The list grows while it is read.
        return [
            [fact for fact in self._facts(value, is_root) if fact[1] is not None]
            for value, is_root in self._reached
        ]

    def _place(self, value: object, is_root: bool = False) -> int:
        """The root is the callable itself, under whatever wraps it."""
        if id(value) not in self._places:
            self._places[id(value)] = len(self._reached)
            self._reached.append((value, is_root))
        return self._places[id(value)]

    def _code_in(self, value: object) -> object:
        """A reference to the code that a variable holds; for data, its digest or None."""
        if callable(value) or _is_own_class(type(value)):
            return self._place(value)
        if isinstance(value, tuple | list | dict):
            members = value.values() if isinstance(value, dict) else value
            if members and all(map(callable, members)):
                return [self._place(member) for member in members]
        return _data_digest(value) if self._with_data else None

    def _held(self, value: object) -> object:
        if isinstance(value, tuple):
            return [self._held(member) for member in value]
        return plain_text(value) or self._code_in(value)

    def _facts(self, value: object, is_root: bool) -> Iterator[_Fact]:
        if isinstance(value, partial | partialmethod):
            yield "partial", self._place(value.func, is_root)
            yield "arguments", self._held(value.args)
            yield from ((name, self._held(value.keywords[name])) for name in sorted(value.keywords))
        elif isinstance(value, MethodType):
            yield "method", self._place(value.__func__, is_root)
            yield "self", self._code_in(value.__self__)
        elif isinstance(value, FunctionType):
            yield from self._function_facts(value, is_root)
        elif isinstance(value, type):
            yield from self._class_facts(value)
        else:
            yield from self._object_facts(value, is_root)

    def _function_facts(self, function: FunctionType, is_root: bool) -> Iterator[_Fact]:
        code = function.__code__
        is_own, wrapped = _is_own_file(code.co_filename), vars(function).get("__wrapped__")
        if wrapped is not None:
            yield "wraps", self._place(wrapped, is_root)
        is_installed_root = is_root and wrapped is None and _is_installed(code.co_filename)
        if not (is_own or is_installed_root):
            yield "library", _library_name(function)
            for _, _, value in _closure(function):  # a library's decorator holds the user's code
                if _is_own_code(value):
                    yield "holds", self._place(value)
            return
        node = _function_node(code.co_filename, code)
        yield "source", _tree_digest(node) if node else _outline(code)
        yield "defaults", self._held(function.__defaults__ or ())
        for name, value in sorted((function.__kwdefaults__ or {}).items()):
            yield name, self._held(value)
        variables = {}
        for name, cell, value in _closure(function):
            if name in _names(code, "STORE_DEREF"):
                self.reassigned.add(cell)
            if cell not in self.reassigned:
                variables[name] = value
                yield name, self._held(value)
        if is_own:
            namespace = function.__globals__
            self.reassigned |= {(id(namespace), name) for name in _names(code, "STORE_GLOBAL")}
            modules = {name: each for name, each in variables.items() if type(each) is ModuleType}
            if node:
                modules |= _own_imports(node, namespace.get("__package__"))
            used = {name for each in _nested(code) for name in each.co_names}
            yield from self._named(namespace, _names(code, "LOAD_GLOBAL", "LOAD_NAME"), used, set())
            yield from self._named(modules, modules, used, set())

    def _named(
        self, namespace: Mapping[str, Any], names: Iterable[str], used: set[str], seen: set[int]
    ) -> Iterator[_Fact]:
        """The code under `names`, and under any of the `used` names in the user's modules."""
        for name in sorted(names):
            value = namespace.get(name)
            if type(value) is LazyImportType:
                with contextlib.suppress(Exception):  # the code may never come to need it
                    value = value.resolve()
            if (id(namespace), name) in self.reassigned:
                continue
            if not isinstance(value, ModuleType):
                yield name, self._code_in(value)
            elif not _is_own_module(value):
                yield name, value.__name__.partition(".")[0]
            elif id(value) not in seen:
                seen.add(id(value))
                yield from self._named(vars(value), used, used, seen)

    def _class_facts(self, kind: type) -> Iterator[_Fact]:
        if not _is_own_class(kind):
            yield "library", _library_name(kind)
            return
        yield "bases", [self._place(base) for base in kind.__bases__]
        members = dict(vars(kind))
        if node := _class_node(kind):
            yield "source", _tree_digest(node)
            # What dataclasses and the like add to a class differs between versions of Python.
            written = {each.name for each in node.body if isinstance(each, _DEFINITIONS)}
            for statement in node.body:
                if isinstance(statement, ast.Assign):
                    written |= {each.id for each in statement.targets if isinstance(each, ast.Name)}
            members = {name: members[name] for name in written & members.keys()}
        for name in sorted(members):
            yield name, self._code_in(_underlying(members[name]))

    def _object_facts(self, value: object, is_root: bool) -> Iterator[_Fact]:
        attributes, is_own = _attributes(value), _is_own_class(type(value))
        if "__wrapped__" in attributes:  # numba's dispatchers, and caches
            yield "wraps", self._place(attributes["__wrapped__"], is_root)
            if not is_own:
                return
        yield "class", self._place(type(value))
        if not is_own:
            yield "library", _library_name(value)
            if is_root and isinstance(type(value).__call__, FunctionType):
                yield "call", self._place(type(value).__call__, is_root)
        for name in sorted(attributes, key=str):
            if callable(attributes[name]) and (is_own or _is_own_code(attributes[name])):
                yield name, self._place(attributes[name])


def _attributes(value: object) -> dict[str, Any]:
    """Read past `__getattr__`, which may run anything."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError, TypeError:
        return {}


def _underlying(member: object) -> object:
    if isinstance(member, staticmethod | classmethod):
        return member.__func__
    if isinstance(member, property):
        return member.fget
    return member.func if isinstance(member, cached_property | partialmethod) else member


def _closure(function: FunctionType) -> Iterator[tuple[str, int, object]]:
    """The name, the cell's identity and the value of each variable that has one."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield name, id(cell), cell.cell_contents
        except ValueError:
            continue


def _library_name(value: object) -> str | None:
    """Without its module, which libraries rearrange between releases."""
    with contextlib.suppress(AttributeError):
        name = value.__name__ if isinstance(value, type) else None
        return str(name or object.__getattribute__(value, "__name__"))
    return None


def _is_installed(file: str) -> bool:
    path = Path(file)
    is_in_site = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_in_site and not path.resolve().is_relative_to(_THIS_PACKAGE)


@cache
def _is_own_file(file: str) -> bool:
    if file.startswith("<"):
        return not file.startswith("<frozen")
    path = Path(file).resolve()
    is_ours_or_pythons = any(map(path.is_relative_to, (_THIS_PACKAGE, _STANDARD_LIBRARY)))
    return not (is_ours_or_pythons or _is_installed(file))


def _is_own_module(module: ModuleType) -> bool:
    namespace = vars(module)
    if file := namespace.get("__file__") or next(iter(namespace.get("__path__") or ()), None):
        return _is_own_file(str(file))
    return namespace.get("__name__") == "__main__"


def _methods(kind: type) -> list[CodeType]:
    members = map(_underlying, vars(kind).values())
    return [each.__code__ for each in members if isinstance(each, FunctionType)]


def _is_own_class(kind: type) -> bool:
    module = sys.modules.get(str(kind.__module__))
    if isinstance(module, ModuleType):
        return _is_own_module(module)
    return any(_is_own_file(code.co_filename) for code in _methods(kind))


def _is_own_code(value: object) -> bool:
    if isinstance(value, FunctionType) and _is_own_file(value.__code__.co_filename):
        return True
    if isinstance(value, partial | MethodType) or "__wrapped__" in _attributes(value):
        return True  # it may hold the user's code
    return callable(value) and _is_own_class(type(value))


def _own_imports(node: ast.AST, package: str | None) -> dict[str, ModuleType]:
    """The user's modules that a function imports in its body, whether or not it has run yet."""
    names = []
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            names += [alias.name for alias in each.names]
        elif isinstance(each, ast.ImportFrom):
            parent = "." * each.level + (each.module or "")
            prefix = f"{parent}." if each.module else parent
            names += [parent, *(prefix + alias.name for alias in each.names)]
    modules = {}
    for name in names:
        # Some names are not modules, and the function may never take the branch that imports one.
        with contextlib.suppress(Exception, SystemExit):
            absolute = importlib.util.resolve_name(name, package)
            top = importlib.util.find_spec(absolute.partition(".")[0])
            if top and (
                _is_own_file(str(top.origin))
                if top.has_location
                else any(map(_is_own_file, top.submodule_search_locations or ()))
            ):
                modules[name] = importlib.import_module(absolute)
    return modules


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(maxsize=4_096)
def _names(code: CodeType, *operations: str) -> frozenset[str]:
    return frozenset(
        instruction.argval
        for each in _nested(code)
        for instruction in dis.get_instructions(each)
        if instruction.opname in operations
    )


def _outline(code: CodeType) -> list[object]:
    """The names, constants and operators in compiled code: all there is without its source."""
    outline: list[object] = []
    for each in _nested(code):
        outline += [each.co_names, [plain_text(constant) for constant in each.co_consts]]
        for instruction in dis.get_instructions(each):
            if instruction.opname in _TELLING_OPERATIONS:
                outline.append(instruction.argrepr or instruction.arg)
    return outline


@lru_cache(maxsize=64)
def _parsed(source: str) -> tuple[list[ast.AST], list[CodeType]]:
    """All nodes and all code objects of a file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in a notebook
            code = compile(tree, "<source>", "exec", flags, dont_inherit=True)
    except SyntaxError, ValueError, RecursionError:
        return [], []
    return list(ast.walk(tree)), list(_nested(code))


def _read(file: str) -> tuple[list[ast.AST], list[CodeType]]:
    linecache.checkcache(file)
    return _parsed("".join(linecache.getlines(file)))


@lru_cache(maxsize=4_096)
def _function_node(file: str, code: CodeType) -> ast.AST | None:
    """None if there is no source, or if the file was edited after Python had read it."""
    nodes, compiled = _read(file)
    line, outline = code.co_firstlineno, _outline(code)
    if not any(each.co_firstlineno == line and _outline(each) == outline for each in compiled):
        return None
    if code.co_name == "<lambda>":
        return _lambda_node(nodes, code)
    for node in nodes:
        if isinstance(node, _DEFINITIONS) and node.name == code.co_name:
            first = node.decorator_list[0] if node.decorator_list else node
            if first.lineno == line:
                return node
    return None


def _lambda_node(nodes: list[ast.AST], code: CodeType) -> ast.AST | None:
    """Of the lambdas on a line, the innermost whose body holds the most of this code."""
    starts = [(line, column) for line, _, column, _ in code.co_positions() if line and column]

    def held(node: ast.Lambda) -> int:
        body = node.body
        first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return sum(first <= start < last for start in starts)

    on_line = [
        node
        for node in nodes
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno
    ]
    best = max(reversed(on_line), key=held, default=None)
    return best if best and (len(on_line) == 1 or held(best)) else None


def _class_node(kind: type) -> ast.ClassDef | None:
    # A notebook's classes have no file, but their methods know their cell.
    places = [(code.co_filename, code.co_firstlineno) for code in _methods(kind)]
    module_file = _attributes(sys.modules.get(str(kind.__module__))).get("__file__")
    for file, line in [*places, (str(module_file), 0)]:
        for node in _read(file)[0] if _is_own_file(file) else ():
            if (
                isinstance(node, ast.ClassDef)
                and node.name == kind.__name__
                and (not line or node.lineno <= line <= (node.end_lineno or 0))
            ):
                return node
    return None


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@lru_cache(maxsize=4_096)
def _tree_digest(root: ast.AST) -> str:
    """Unlike `ast.dump`, this skips empty fields, which new versions of Python add."""
    facts: list[object] = []
    waiting: list[object] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Constant):
            facts.append(plain_text(node.value))
        elif isinstance(node, ast.AST):
            fields = {name: each for name, each in ast.iter_fields(node) if each not in (None, [])}
            facts.append((type(node).__name__, sorted(fields)))
            waiting += [fields[name] for name in sorted(fields)]
        elif isinstance(node, list):
            members = [each for each in node if not _is_docstring(each)]
            facts.append(len(members))
            waiting += members
        else:
            facts.append(repr(node))
    return _digest(facts)
