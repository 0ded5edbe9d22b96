"""Results as text for people."""

import shlex

lazy from tabulate import tabulate

from irace_bridge.algorithms.modea.configurations import COMMON, digits_of, in_words, name_of
from irace_bridge.algorithms.modea.parameters import MODULES
from irace_bridge.cli.output import show
from irace_bridge.core.formats import effort_text, estimate_sentence, gain_text, score_text, to_json
lazy from irace_bridge.analysis.comparison.display import heading, remarks, table4, table5
lazy from irace_bridge.analysis.comparison.tables import Comparison
lazy from irace_bridge.api.run import RunResult
lazy from irace_bridge.api.tune_result import TuneResult
lazy from irace_bridge.thesis.studies.results import StudyResult


def print_json(value: object) -> None:
    show(to_json(value))


def print_configuration(config: int, as_json: bool) -> None:
    digits = digits_of(config)
    levels = {
        module.name: module.levels[digit] for module, digit in zip(MODULES, digits, strict=True)
    }
    common = next((name for name, each in COMMON.items() if each == config), None)
    text = "".join(map(str, digits))
    if as_json:
        print_json(
            {
                "config": config,
                "digits": text,
                "name": name_of(config),
                "common": common,
                "modules": levels,
            }
        )
        return
    show(f"ID      {config}\ndigits  {text}\nname    {name_of(config)}\n\n{in_words(config)}")
    if common:
        show(f"It is the common variant {common!r} of the thesis's Table 2.")
    show("", *(f"  {name:11} {level}" for name, level in levels.items()), sep="\n")


def print_run(result: RunResult) -> None:
    algorithm = result.algorithm
    show(algorithm.description(), result.candidate.in_words(), "", sep="\n")
    show(f"{algorithm.measure.label} (95% interval): {score_text(result)}")
    for name, score in result.by_function.items():
        show(f"  {name:9} {score_text(score)}")
    if result.penalized_aht and algorithm.measure.of_effort:
        show(f"penalized AHT: {result.penalized_aht:,.0f}")
    if result.evaluations:
        show(f"evaluations: {result.evaluations:,}")


def _python_lines(result: TuneResult) -> list[str]:
    options = {**result.algorithm.options(), "seed": result.tuning.seed}
    function = options.pop("function", None)
    given = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
    field = next(
        (n for n in ("best_value", "ert") if getattr(result.verified, n) is not None), "cost"
    )
    call = f"irace_bridge.run({function!r}, candidate, runs={result.verified.runs}, **options)"
    return [
        "import irace_bridge",
        f"candidate = irace_bridge.load({str(result.folder)!r}).candidate",
        f"options = dict({given})",
        f"print({call}.{field})",
    ]


def print_tuning(result: TuneResult) -> None:
    algorithm, judged = result.algorithm, result.judgement
    effort = effort_text(result.effort, algorithm.effort_unit)
    show(algorithm.description())
    show(f"Tuned with {result.runs:,} runs and {effort}, saved in {result.folder}\n")
    show(f"{judged.title.capitalize()}: {result.pick.in_words()}")
    width = max(len(judged.title), len(algorithm.default_name))
    for where, pick, default in (
        ("fresh seeds", judged.verified, judged.default),
        ("held-out instances", judged.held_out, judged.held_out_default),
    ):
        if pick and default:
            show(f"\n{algorithm.measure.label} on {where} (95% interval)")
            show(f"  {judged.title:{width}}  {score_text(pick)}")
            show(f"  {algorithm.default_name:{width}}  {score_text(default)}")
    if judged.by_group:
        show(f"\nBy function, on {judged.covers}")
        show(tabulate(judged.rows(algorithm.default_name), "keys", "plain", disable_numparse=True))
    show(f"\n{result.gain.label}, on the same runs: {gain_text(result.gain)}")
    show(
        judged.sentence,
        estimate_sentence(result.predicted_cost, not algorithm.runs_are_cheap),
        sep="\n",
    )
    show(
        "\nRun it from Python:\n"
        if result.candidate is result.pick
        else "\nRun the default from Python:\n"
    )
    show(*_python_lines(result), sep="\n")


def print_comparison(comparison: Comparison) -> None:
    show(heading(comparison))
    show(table5(comparison).to_string(), table4(comparison).to_string(), "", sep="\n\n", end="")
    show(*remarks(comparison), f"Saved as CSV and JSON in {comparison.folder}", sep="\n")


def print_study(result: StudyResult) -> None:
    for name in ("table5", "table4") if result.name == "thesis" else ():
        show(result.tables[name].to_string(index=False), end="\n\n")
    show(*result.findings, sep="\n")
    show(f"\nFor figures and tables: irace-bridge report {shlex.quote(str(result.folder))}")
