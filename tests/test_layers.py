"""Imports go one way, down the table of layers in docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

import countwalk as cw

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "countwalk"
SECTION = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("## Layers")[1].split("\n## ")[0]
LAYERS = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", SECTION, re.MULTILINE)


def imported_names(source, package):
    """Late imports and those for type checkers too. A name that the package exports stands for its home."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                module = resolve_name("." * level + (module or ""), package)
                yield from (home(alias.name) if module == "countwalk" else module for alias in names)
            case ast.Attribute(value=ast.Name(id="cw" | "countwalk"), attr=name):
                yield home(name)


def home(name):
    return getattr(getattr(cw, name, None), "__module__", f"countwalk.{name}")


def upward_imports(source, package, layer):
    above = tuple(f"countwalk.{name}." for name in LAYERS[: LAYERS.index(layer)])
    return sorted({name for name in imported_names(source, package) if f"{name}.".startswith(above)})


def test_the_page_lists_every_layer():
    assert sorted(LAYERS) == sorted(path.stem for path in PACKAGE.glob("[!_]*") if path.suffix in ("", ".py"))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    found = {}
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
        package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
        if names := upward_imports(path.read_text(encoding="utf-8"), package, layer):
            found[path.relative_to(PACKAGE).as_posix()] = names
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        "import countwalk.api",
        "from countwalk import api",
        "from countwalk import count",
        "from ..api import count",
        "def late():\n    from countwalk.api import count",
        "import countwalk as cw\ncw.count",
    ],
)
def test_an_upward_import_is_found(source):
    assert upward_imports(source, "countwalk.methods", "methods") == ["countwalk.api"]
    assert upward_imports(source, "countwalk.cli", "cli") == []
