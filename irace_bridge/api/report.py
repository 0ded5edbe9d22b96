from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib import rc_context

from irace_bridge.analysis.log_results import locate, open_log
from irace_bridge.analysis.reports.canvas import STYLE
from irace_bridge.analysis.reports.page import Page, write
from irace_bridge.analysis.reports.reproduction import commands, reproduction, versions_table
from irace_bridge.analysis.results import open_results
from irace_bridge.api.options import Subject, log_options, own_subject, verification_from
from irace_bridge.core.versions import package_versions
from irace_bridge.execution.executor import Executor
from irace_bridge.execution.progress import Progress
from irace_bridge.stock.log import read_log
from irace_bridge.stock.logged import may_run
from irace_bridge.stock.server import runs_folder
from irace_bridge.store.folder import make_folder
lazy from irace_bridge.analysis.reports.benchmark_page import benchmark_page
lazy from irace_bridge.analysis.reports.comparison_page import comparison_page
lazy from irace_bridge.analysis.reports.log_page import log_page
lazy from irace_bridge.analysis.reports.tuning_page import tuning_page
lazy from irace_bridge.thesis.studies.page import studies_page


def _folder_page(
    path: Path, executor: Executor, given: Subject, tests: Any, runs: int | None
) -> Page:
    with open_results(path, executor, given, tests) as results:
        if results.settings["command"] == "study":
            return studies_page(results)
        if results.settings["command"] == "benchmark":
            return benchmark_page(results)
        is_comparison = results.settings["command"] == "compare"
        page = (comparison_page if is_comparison else tuning_page)(results, runs)
        page.sections.append(reproduction(results, commands(results)))
        return page


def _log_page(
    path: Path, executor: Executor, options: dict[str, Any], verify: bool, runs: int | None
) -> Page:
    log = read_log(path)
    unverified = log_page(log)
    if not (may_run(log, options, verify) and (log.elites or verify or options)):
        return unverified
    with open_log(log, executor, options, runs) as results:
        page = tuning_page(results, runs)
        of_irace = {"irace": log.version, "R": log.r_version}
        ours = package_versions("irace-bridge", "scipy"), results.logged.algorithm.versions
    unverified.sections[-1].tables["versions"] = versions_table(of_irace, *ours)
    titles = {section.title for section in page.sections}
    page.sections += [section for section in unverified.sections if section.title not in titles]
    return page


def report(
    results: str | Path,
    function: Subject = None,
    *,
    test_instances: Any = None,
    verify: bool = False,
    verification: int | None = None,
    jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Path:
    """Write `report.html`, with its figures and tables, and return its path.

    >>> import irace_bridge
    >>> _ = irace_bridge.run(1, runs=10, out="sphere")
    >>> report("sphere", progress=False).name
    'report.html'

    Parameters
    ----------
    results
        A results folder, or a log of irace 4.
    function, test_instances
        Your objectives or algorithm, if they cannot be imported by name.
    verify
        Allow it to run the code that a log names.
    verification
        The runs that the ablation may take.
    jobs, progress
        The cores to use, and whether to show a progress bar.
    options
        What a log does not say, such as `dimension`.
    """
    path, runs = locate(results), verification_from(verification)
    asked = log_options(path, function, options)
    with (
        Executor.started(jobs) as quiet,
        Progress(progress).counting("report", None, "runs") as count,  # one bar for all its runs
        rc_context(STYLE),
    ):
        executor = replace(quiet, progress=Progress(counter=count))
        if path.is_file():
            page, folder = (
                _log_page(path, executor, asked, verify or bool(runs), runs),
                runs_folder(path),
            )
        else:
            page, folder = (
                _folder_page(path, executor, own_subject(function, options), test_instances, runs),
                path,
            )
        make_folder(folder)
        return write(page, folder)
