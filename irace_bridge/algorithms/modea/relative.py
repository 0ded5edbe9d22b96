"""A winner's numbers in a dimension that it was not tuned in."""

from collections.abc import Sequence

from irace_bridge.algorithms.modea.candidate import Candidate
from irace_bridge.algorithms.modea.parameters import FACTOR_OF, PARAMETERS, THEN
from irace_bridge.notices import say
from irace_bridge.problems.create import make_problem
lazy from irace_bridge.algorithms.modea.package.optimizer import default_values


def _factors(stage: Candidate, names: Sequence[str], dimension: int) -> dict[str, float | None]:
    problem = make_problem(1, dimension)
    # The default rates follow from the population, so that stays as the winner has it.
    rates = dict.fromkeys(name for name in names if name != "population")
    defaults = default_values(stage.replace(**rates), problem)
    defaults["population"] = default_values(stage.replace(population=None), problem)["population"]
    factors: dict[str, float | None] = {}
    for name in names:
        low, high = PARAMETERS[FACTOR_OF[name]].limits
        factor = min(max(stage[name] / defaults[name], low), high) if defaults[name] else 1
        factors |= {name: None, FACTOR_OF[name]: float(f"{factor:.4g}")}
    return factors


def carried_over(candidate: Candidate, dimensions: Sequence[int]) -> Candidate:
    """What a tuner chose for one dimension becomes a multiple of the default in any other."""
    if candidate.origin is None or list(dimensions) == [candidate.origin.dimension]:
        return candidate
    origin, changes = candidate.origin, dict[str, float | None]()
    for prefix, stage in ("", candidate.first), (THEN, candidate.second):
        names = [n for n in FACTOR_OF if prefix + n in origin.tuned and prefix + n in candidate]
        if stage and names:
            changes |= {prefix + n: v for n, v in _factors(stage, names, origin.dimension).items()}
    if not changes:
        return candidate
    carried = candidate.replace(**changes)
    say(
        f"This candidate was tuned in {origin.dimension}-D. Here its numbers become the same "
        f"multiples of their defaults: {carried}. One tuned in several dimensions holds better."
    )
    return carried
