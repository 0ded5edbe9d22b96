"""The examples in docstrings and in the manual run as they are written."""

import doctest
import importlib
import inspect
import re
import shlex
import sys
from pathlib import Path

import pytest
import typer
from conftest import ROOT, program

import irace_bridge
from irace_bridge.cli.main import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_SLURM = "cluster.md"
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(ROOT.glob("irace_bridge/**/*.py"))
    if ">>> " in file.read_text()
]
# What a page takes for granted, from a command or a page before it.
GIVEN = {
    "results.md": "irace_bridge.tune(12, 'random', budget=200, run_budget=500, out='results/f12')"
}
# The pages' budgets would take minutes.
SMALL_BUDGETS = """
import functools, irace_bridge
def small(command, subject, tuner="irace", **options):
    options["budget"] = 1_000 if tuner == "irace" else 200
    if isinstance(subject, int | list):
        options["run_budget"] = 1_000
    if "repeats" in options:
        options["repeats"] = 1
    return command(subject, tuner, **options)
irace_bridge.tune = functools.partial(small, irace_bridge.tune)
irace_bridge.compare = functools.partial(small, irace_bridge.compare)
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings(module):
    failed, tried = doctest.testmod(importlib.import_module(module))
    assert tried > failed == 0


@pytest.mark.parametrize("name", sorted({*irace_bridge.__all__} - {"RunError", "UserError"}))
def test_a_public_name_has_an_example_and_explains_each_parameter(name):
    public = getattr(irace_bridge, name)
    example, _, parameters = inspect.getdoc(public).partition("Parameters\n----------\n")
    assert ">>> " in example + parameters
    explained = ", ".join(re.findall(r"^\w.*", parameters, re.MULTILINE)).split(", ")
    assert set(inspect.signature(public).parameters) <= set(explained)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name != NEEDS_SLURM],
    ids=lambda page: page.name,
)
def test_a_pages_python(page):
    code = [SMALL_BUDGETS, GIVEN.get(page.name, ""), *blocks(page, "python")]
    Path("page.py").write_text("\n".join(code))
    done = program(sys.executable, "page.py")
    assert done.returncode == 0, done.stderr


def test_every_command_in_the_manual_parses():
    text = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"(?:^|&& )irace-bridge (.*)", text, re.MULTILINE)
    assert len(lines) > 30
    commands = typer.main.get_command(app).commands
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        commands[name].make_context(name, arguments)


def test_every_link_in_the_manual_leads_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, (page.name, path, anchor)
