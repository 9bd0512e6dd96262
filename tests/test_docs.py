"""The examples of the manual and of the docstrings."""

import doctest
import importlib
import inspect
import os
import re
import runpy
import subprocess
import sysconfig
from pathlib import Path

import pytest
import typer

import countwalk as cw
from countwalk.cli.commands import app

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
MODULES = [path for path in sorted((ROOT / "src").rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]
SESSION = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:[^$].*\n)*)", re.MULTILINE)
VARYING = re.compile(r"[\d.e-]+ s$|\d\.\d+", re.MULTILINE)  # a time, or the last places of an estimate


def pages_with(text):
    return [pytest.param(page, id=page.name) for page in PAGES if text in page.read_text(encoding="utf-8")]


@pytest.fixture
def clone(monkeypatch, tmp_path):
    """A folder like the repository's root, in which examples may write."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def check_session(session):
    commands = COMMAND.findall(session)
    assert commands
    for command, shown in commands:
        printed = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
        assert VARYING.sub("#", printed).split() == VARYING.sub("#", shown).split(), command


@pytest.mark.parametrize("page", pages_with("```console"))
def test_the_commands_of_a_page_run(page, clone):
    for session in SESSION.findall(page.read_text(encoding="utf-8")):
        check_session(session)


@pytest.mark.parametrize("shown", ["94 proven 421.6", "93 exact 421.6", "93 proven 431.6", ""])
def test_wrong_output_is_noticed(shown):
    with pytest.raises(AssertionError):
        check_session(f"$ echo 93 proven 421.6\n{shown}\n")


@pytest.mark.parametrize("page", pages_with(">>> "))
def test_a_page_runs(page, clone):
    text = page.read_text(encoding="utf-8").replace("```", "")
    if ">>> import cobra" in text:  # the test extra lacks it on the newest Python
        pytest.importorskip("cobra")
    test = doctest.DocTestParser().get_doctest(text, {"__name__": "manual"}, page.name, str(page), 0)
    assert doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test).failed == 0


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_docstring_runs(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    assert doctest.testmod(importlib.import_module(name), verbose=False, optionflags=doctest.ELLIPSIS).failed == 0


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]*)?\)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_usage_names_every_option():
    usage = (DOCS / "usage.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts if flag[:2] == "--"}
    keywords = {
        f"`{name}=" for function in (cw.count, cw.sample) for name in inspect.getfullargspec(function).kwonlyargs
    }
    assert {name for name in flags | keywords if name not in usage} == set()


def test_the_api_page_has_every_public_name():
    assert set(re.findall(r"^::: countwalk\.(\w+)$", (DOCS / "api.md").read_text(encoding="utf-8"), re.M)) == set(
        cw.__all__
    )


def test_each_picture_has_been_drawn_and_is_shown():
    pytest.importorskip("matplotlib")
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = runpy.run_path(str(DOCS / "pictures" / "draw.py"))["pictures"]()
    assert [name for name in names if f"(pictures/{name}.png)" not in manual] == []
