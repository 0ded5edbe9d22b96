"""BBOB's noiseless functions, always evaluated by COCO's own C code."""

import ctypes
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import cast

import cocoex

from irace_bridge.problems.base import Instance, NativeObjective, Objective

# As IOHprofiler spells them.
NAMES = (
    "Sphere", "Ellipsoid", "Rastrigin", "BuecheRastrigin", "LinearSlope", "AttractiveSector",
    "StepEllipsoid", "Rosenbrock", "RosenbrockRotated", "EllipsoidRotated", "Discus", "BentCigar",
    "SharpRidge", "DifferentPowers", "RastriginRotated", "Weierstrass", "Schaffers10",
    "Schaffers1000", "GriewankRosenbrock", "Schwefel", "Gallagher101", "Gallagher21", "Katsuura",
    "LunacekBiRastrigin",
)  # fmt: skip


@cache
def _coco() -> ctypes.CDLL:
    library = ctypes.CDLL(cocoex.bare_problem.__file__)
    library.coco_get_bbob_problem.argtypes = [ctypes.c_size_t] * 3
    library.coco_get_bbob_problem.restype = ctypes.c_void_p
    library.coco_problem_free.argtypes = [ctypes.c_void_p]
    return library


@dataclass
class BbobInstance(Instance):
    """COCO ends the process on a bad number, so only `make_problem` creates these."""

    function: int
    dimension: int
    number: int
    target: float

    def __post_init__(self) -> None:
        self.label, self.kind = f"f{self.function}i{self.number}", f"F{self.function}"

    def _bare(self) -> cocoex.BareProblem:
        return cocoex.BareProblem("bbob", self.function, self.dimension, self.number)

    @cached_property
    def optimum(self) -> float:  # type: ignore[override]
        return float(self._bare().best_value())

    def python(self) -> Objective:
        return cast(Objective, self._bare())

    def native(self, fail: Callable[[BaseException], None]) -> NativeObjective:
        coco = _coco()
        problem = coco.coco_get_bbob_problem(self.function, self.dimension, self.number)
        address = ctypes.cast(coco.coco_evaluate_function, ctypes.c_void_p).value
        objective = NativeObjective(address or 0, problem)
        weakref.finalize(objective, coco.coco_problem_free, problem).atexit = False
        return objective
