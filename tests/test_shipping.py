import functools
import importlib
import shutil
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import cloudpickle
import pytest

from irace_bridge.core.signatures import source_signature
from irace_bridge.errors import UserError, whole_number
from irace_bridge.execution.shipping import pack, unpack

CHILD = """
import sys
from irace_bridge.execution.shipping import pack, unpack
data = sys.stdin.buffer.read()
if sys.argv[1] == "relay":
    sys.stdout.buffer.write(pack(unpack(data), "it"))
else:
    print(repr(unpack(data, install=sys.argv[1] == "install")()))
"""


def child(data, mode):
    command = [sys.executable, "-P", "-B", "-c", CHILD, mode]
    return subprocess.run(command, input=data, capture_output=True, timeout=120)


def result(data, mode="plain"):
    done = child(data, mode)
    assert done.returncode == 0, done.stderr.decode()
    return eval(done.stdout)


def refusal(data):
    last_line = child(data, "plain").stderr.decode().splitlines()[-1]
    assert "UserError" in last_line
    return last_line


def write(name, source):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(source))


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes and imports a module of the user's."""
    monkeypatch.syspath_prepend(tmp_path)

    def make(name, source):
        write(f"{name.replace('.', '/')}.py", source)
        importlib.invalidate_caches()
        return importlib.import_module(name.removesuffix(".__init__"))

    yield make
    for name in list(sys.modules):
        if name.partition(".")[0] in ("mine", "helper", "kit"):
            del sys.modules[name]


EVERY_KIND = """
    import contextlib, dataclasses, enum, functools, typing
    import helper, kit.part
    WEIGHT = 1
    @functools.singledispatch
    def generic(_): return WEIGHT
    def closure(offset): return lambda: WEIGHT + offset
    @functools.cache
    def cached(n): return cached(n - 1) if n else WEIGHT
    @contextlib.contextmanager
    def decorated(): yield WEIGHT
    class Size(enum.Enum):
        BIG = (2, 3)
        def __init__(self, width, height): self.area = width * height
    T = typing.TypeVar("T")
    class Pair(typing.NamedTuple, typing.Generic[T]):
        left: T
    @dataclasses.dataclass(frozen=True, slots=True)
    class Solver:
        size: Size
        def __call__(self): return WEIGHT if self.size is Size.BIG and self.size.area == 6 else 0
    def shares_globals():
        helper.WEIGHT += 1
        return helper.weight() - 1
    def everything(solver):
        with decorated() as weight:
            return [generic(0), closure(0)(), cached(2), weight, solver(), Pair(WEIGHT).left,
                    shares_globals(), kit.part.weight()]
"""
HELPER = "WEIGHT = 1\ndef weight(): return WEIGHT"


def test_the_child_runs_what_the_caller_holds_and_not_the_files(module):
    helper, part = module("helper", HELPER), module("kit.part", HELPER)
    mine = module("mine", EVERY_KIND)
    mine.WEIGHT = helper.WEIGHT = part.WEIGHT = 7
    data = pack(functools.partial(mine.everything, mine.Solver(mine.Size.BIG)), "solve")
    for file in ("mine.py", "helper.py", "kit/part.py"):
        write(file, "raise SystemExit('read from the file')")
    assert result(data) == [7] * 8
    assert result(child(data, "relay").stdout, "install") == [7] * 8


def test_jitted_functions_see_the_callers_data(module):
    helper = module("helper", HELPER)
    source = """
        import helper, numba
        @numba.njit
        def inner(): return helper.WEIGHT
        @numba.njit(cache=True)
        def outer(): return inner() + 1
    """
    mine = module("mine", source)
    helper.WEIGHT = 7
    assert result(pack(mine.outer, "solve")) == 8


def test_imports_and_pickle_inside_the_function_find_the_copies(module):
    module("kit.__init__", "")
    part = module("kit.part", HELPER)
    write("helper.py", "from kit.main import UNUSED")
    source = """
        import pickle
        UNUSED = 3
        def solve():
            from . import part
            import helper
            return part.weight(), pickle.loads(pickle.dumps(solve)) is solve, helper.UNUSED
    """
    main = module("kit.main", source)
    part.WEIGHT = 7
    assert result(pack(main.solve, "solve"), "install") == (7, True, 3)


def test_a_notebook_function_travels():
    cell = {"__name__": "__main__"}
    exec("import functools\nW = 7\n@functools.cache\ndef f(): return W", cell)
    assert result(pack(cell["f"], "solve")) == 7


def test_unpicklable_globals_go_by_name_and_the_rest_by_value(module):
    source = """
        import ctypes, sqlite3, threading
        LIBC, LOCKS, DB = ctypes.CDLL(None), [threading.Lock()], sqlite3.connect(":memory:")
        WEIGHT = 1
        class Solver:
            lock = threading.Lock()
            def __call__(self):
                with LOCKS[0], self.lock:
                    return LIBC.abs(-WEIGHT) + DB.execute("select 1").fetchone()[0]
    """
    mine = module("mine", source)
    mine.WEIGHT = 7
    data = pack(mine.Solver(), "solve")
    assert result(data) == result(child(data, "relay").stdout, "install") == 8
    write("mine.py", dedent(source) + "# saved again")
    assert "mine, but its source has changed" in refusal(data)


def test_a_function_that_must_go_by_name_is_checked_with_its_imports(module):
    module("helper", HELPER)
    source = "import helper, threading\ndef f(lock=threading.Lock()): return helper.weight()"
    data = pack(module("mine", source).f, "solve")
    assert result(data) == 1
    write("helper.py", HELPER + " + 1")
    assert "helper, but its source has changed" in refusal(data)


def test_an_unpicklable_global_that_import_does_not_create_is_refused(module):
    mine = module("mine", "LOCK = None\ndef solve(): return LOCK")
    mine.LOCK = threading.Lock()
    assert "mine.LOCK cannot be pickled" in refusal(pack(mine.solve, "solve"))


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs a C compiler")
def test_a_package_with_a_compiled_extension(module):
    source = """
        #include <Python.h>
        static PyTypeObject Box = {PyVarObject_HEAD_INIT(NULL, 0) .tp_name = "kit.Box",
            .tp_basicsize = sizeof(PyObject), .tp_new = PyType_GenericNew};
        static PyObject *two(PyObject *m, PyObject *a) { return PyLong_FromLong(2); }
        static PyMethodDef methods[] = {{"two", two, METH_NOARGS}, {NULL}};
        static PyModuleDef fast = {PyModuleDef_HEAD_INIT, "kit.fast", NULL, -1, methods};
        PyMODINIT_FUNC PyInit_fast(void) {
            PyObject *m = PyModule_Create(&fast); PyModule_AddType(m, &Box); return m; }
    """
    write("kit/fast.c", source)
    build = ["gcc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "kit/fast.c"]
    subprocess.run([*build, "-o", "kit/fast.so"], check=True)
    source = """
        from . import fast
        from .fast import Box, two
        WEIGHT = 1
        def solve(): return Box is fast.Box and WEIGHT * fast.two() * two()
    """
    kit = module("kit.__init__", source)
    kit.WEIGHT = 7
    assert result(pack(kit.solve, "solve"), "install") == 28


def test_anything_else_unpicklable_gets_one_line():
    lock = threading.Lock()
    with pytest.raises(UserError, match=r"^my solver cannot be sent.*lock.*; create that .*\Z"):
        pack(lambda: lock, "my solver")


def test_libraries_and_irace_bridge_go_by_name():
    for function in (whole_number, dedent, cloudpickle.dumps):
        assert unpack(pack(function, "it")) is function


def test_the_callers_process_is_left_as_it_was(module):
    mine = module("mine", "WEIGHT = 1\nclass Solver:\n  def __call__(self): return WEIGHT")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: unpack(pack(mine.Solver(), "solve")), range(8)))
    mine.WEIGHT = 7
    assert mine.Solver()() == 7
    assert sys.modules["mine"] is mine
    assert not cloudpickle.list_registry_pickle_by_value()


def test_what_a_lazy_import_names_is_sent_and_signed_like_any_other(module):
    write("helpers_of_late.py", "def half(x): return x / 2")
    late = module(
        "late",
        """
        lazy import fractions
        lazy import not_installed
        lazy from helpers_of_late import half
        def solve(rare=False):
            return not_installed.x if rare else half(fractions.Fraction(3)).denominator
        """,
    )
    before, data = source_signature(late.solve), pack(late.solve, "it")
    assert late.solve() == 2
    assert source_signature(late.solve) == before
    Path("helpers_of_late.py").unlink()
    assert result(data) == 2
    rare = child(pack(functools.partial(late.solve, True), "it"), "plain")
    assert b"No module named 'not_installed'" in rare.stderr
    late.half = lambda x: x
    assert source_signature(late.solve) != before


@pytest.mark.parametrize("options", ["frozen=True", "frozen=True, slots=True"])
def test_annotations_may_name_what_does_not_exist_yet_or_at_all(module, options):
    linked = module(
        f"linked_{len(options)}",
        f"""
        from dataclasses import dataclass
        @dataclass({options})
        class Node:
            value: float
            after: Node | None = None
        def last(node: OnlyForTypeCheckers = Node(1, Node(2)), *, times=3) -> Unknown:
            return times * node.after.value
        """,
    )
    assert result(pack(linked.last, "it")) == 6
