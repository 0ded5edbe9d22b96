"""The page for one tuning."""

from dataclasses import replace

import pandas as pd

from irace_bridge.analysis.reports import curves, tuning_figures
from irace_bridge.analysis.reports.page import Page, Section
from irace_bridge.analysis.reports.trace_figures import trace_sections
from irace_bridge.analysis.reports.tuning_figures import Panel
from irace_bridge.analysis.reports.what_mattered import what_mattered
from irace_bridge.analysis.results import Results
from irace_bridge.core.algorithm import BaseAlgorithm
from irace_bridge.core.formats import (
    cost_text,
    effort_text,
    estimate_sentence,
    gain_text,
    score_text,
)
from irace_bridge.execution.judgement import Judgement


def _key_figure(label: str, text: str) -> tuple[str, str, str]:
    value, _, around = text.partition(" (")
    return label, value, around and f"95% interval: {around.removesuffix(')')}"


def _key_figures(algorithm: BaseAlgorithm, judged: Judgement) -> list[tuple[str, str, str]]:
    pick, default = judged.held_out or judged.verified, judged.held_out_default or judged.default
    how = "held out" if judged.held_out else "verified"
    return [
        _key_figure(f"{algorithm.measure.label}, {how}", cost_text(pick)),
        _key_figure(algorithm.default_name, cost_text(default)),
        _key_figure(judged.gain.label.lower(), gain_text(judged.gain)),
    ]


def _by_function(algorithm: BaseAlgorithm, judged: Judgement) -> Section:
    table = pd.DataFrame(judged.rows(algorithm.default_name))
    text = f"{algorithm.measure.label} (95% interval) on {judged.covers}. Rows count equally."
    return Section("By function", [text], tables={"scores": table}, shown_rows=len(table))


def tuning_page(results: Results, ablation_runs: int | None) -> Page:
    tunings = results.tunings()
    if not tunings:
        return Page("No runs yet", answer=["The tuning has not started."])
    [tuning] = tunings
    algorithm, (candidates, runs) = tuning.algorithm, tuning.history()
    page = Page(f"{tuning.tuner} on {algorithm.name}", algorithm.description())
    pick = tuning.pick
    if pick is None and len(runs):
        pick = candidates[curves.leader(algorithm.measure, runs)]
    if pick is None:
        return replace(page, answer=["The tuning is unfinished, and no run is saved yet."])
    judged = tuning.judge.judge(pick)
    page.key_figures = _key_figures(algorithm, judged)
    opening = judged.title if tuning.finished else "tuning is unfinished. The best so far"
    page.answer = [f"The {opening} is {pick.in_words()}.", judged.sentence]
    if judged.held_out or judged.verified.failures:
        page.answer.append(
            f"On the tuning's own instances with fresh seeds, it has {score_text(judged.verified)} "
            f"and the default {score_text(judged.default)}."
        )
    if len(runs):
        effort = effort_text(runs["effort"].sum(), algorithm.effort_unit)
        page.answer.append(
            f"Tuning took {len(runs):,} runs" + f" and {effort}" * bool(runs["effort"].any()) + "."
        )
        if pick in candidates:
            own = algorithm.measure.of(runs[runs["candidate"] == candidates.index(pick)])
            estimate = own if tuning.estimate is None else tuning.estimate
            page.answer[-1] += f" {estimate_sentence(estimate, not algorithm.runs_are_cheap)}"
    histories = {tuning.tuner: (candidates, runs)} if len(runs) else {}
    verified = Panel(tuning.judge.fresh, {tuning.tuner: [pick]}, histories)
    anew = replace(verified, verifier=results.for_new_runs(verified.verifier))
    if judged.by_group:
        page.sections.append(_by_function(algorithm, judged))
    decisive = replace(verified, verifier=tuning.judge.decisive)
    page.sections += [*trace_sections([decisive], pick), tuning_figures.distributions([verified])]
    if len(runs):
        is_cheap = algorithm.runs_are_cheap
        page.sections.append(tuning_figures.progress([anew if is_cheap else verified], is_cheap))
        if algorithm.space.has_structure:
            page.sections.append(tuning_figures.exploration([verified]))
    page.sections.append(what_mattered(anew.verifier, pick, ablation_runs or tuning.judge.allowed))
    return page
