from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

from irace_bridge.analysis.comparison.dispatch import carry_out_all
from irace_bridge.analysis.comparison.plan import plan, tuner_list
from irace_bridge.analysis.comparison.tables import Comparison, summarise
from irace_bridge.api.options import (
    Subject,
    TuningOptions,
    algorithms_from,
    check_names,
    executor_from,
    note_judging,
    seed_from,
    space_from,
    verification_from,
)
from irace_bridge.core.budget import make_budget
from irace_bridge.errors import UserError
from irace_bridge.execution.saving import saving
from irace_bridge.tuners import tuner_named


def compare(
    function: Subject = None,
    tuners: str | Iterable[str] = ("irace", "mipego"),
    *,
    repeats: int = 5,
    budget: int | None = None,
    evaluations: int | None = None,
    thesis_budgets: bool = False,
    verification: int | None = None,
    out: str | Path | None = None,
    **options: Unpack[TuningOptions],
) -> Comparison:
    """Run each tuner on each function several times, and verify all on the same fresh seeds.

    >>> small = {"budget": 200, "run_budget": 1_000, "progress": False}
    >>> compare(1, ["hybrid", "random"], repeats=1, **small).frame["tuner"].tolist()
    ['hybrid', 'random']

    Parameters
    ----------
    function
        As for `tune`, but each function is tuned by itself.
    tuners
        Their names, as a list or as text with commas.
    repeats
        The tunings of each function by each tuner.
    budget, evaluations
        The same for every tuner; by default that of `tune`.
    thesis_budgets
        Give each tuner its own default budget instead.
    verification, out, options
        As for `tune`. The same call resumes.

    Returns
    -------
    Comparison
        With the tables `summary`, `by_function`, `pairs` and `frame`. A failed tuning is a row of
        `frame`, and raises nothing.
    """
    check_names(options, TuningOptions.__annotations__)
    algorithms, names = algorithms_from(function, options, separate=True), tuner_list(tuners)
    subjects = [(algorithm, space_from(algorithm, options)) for algorithm in algorithms]
    seed, each = seed_from(algorithms[0], options), make_budget(budget, evaluations)
    verification = verification_from(verification)
    if thesis_budgets and each:
        raise UserError("give a budget or ask for the thesis's budgets, not both")
    if not thesis_budgets:
        each = each or algorithms[0].default_budget(subjects[0][1])
    tunings = plan(subjects, names, repeats, each, seed)
    for name in () if options.get("scheduler") else names:
        tuner_named(name).require_tools()
    settings = {
        "command": "compare",
        "algorithms": {algorithm.name: algorithm.settings for algorithm in algorithms},
        "tuners": names,
        "repeats": repeats,
        "space": subjects[0][1].settings(),
        "budget": each and asdict(each),
        "seed": seed,
    }
    title, resume = f"compare {' '.join(names)}", options.get("resume", False)
    with (
        executor_from(options) as unsaved,
        saving(unsaved, algorithms, settings, out, title, resume=resume) as executor,
    ):
        store = executor.require_store()
        note_judging(store, algorithms[0], options, verification)
        if len(plans := store.records("plan")) == len(tunings):  # it goes on with its own seeds
            tunings = [
                replace(tuning, seed=saved["seed"])
                for tuning, saved in zip(tunings, plans, strict=True)
            ]
        carry_out_all(tunings, executor)
        comparison = summarise(
            [tuning.records(store) for tuning in tunings],
            lambda records: records.judge(executor, seed, verification).between_tuners,
            store.folder,
        )
        comparison.save()
    return comparison
