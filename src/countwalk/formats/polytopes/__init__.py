"""Polytope files and metabolic models. Each reader is imported when it is used."""

import re
from typing import Any

from countwalk.formats.source import File, Source, checked_format, load

POLYTOPE_FORMATS = ("ine", "ext", "mps", "lp", "npz", "csv", "inequalities", "vertices", "sbml", "json")
_SUFFIXES = {"xml": "sbml", **{name: name for name in ("ine", "ext", "mps", "lp", "npz", "sbml", "json")}}
_SIGNS = {
    "sbml": r"\A\s*<",
    "json": r"\A\s*\{",
    "ine": r"^[ \t]*begin[ \t]*$",
    "mps": r"^ROWS[ \t]*$",
    "lp": r"^[ \t]*(?:subject to|such that|s\.?t\.?|bounds)[ \t]*$",
}


def read_polytope_file(
    path: File, format: str | None = None, *, header: bool | None = None, encoding: str | None = None
) -> Any:
    """The `Constraints`, `Vertices` or `cobra.Model` of a file, which may be compressed; "-" is standard input.

    `format` is one of `POLYTOPE_FORMATS`. If it is None the extension says, and failing that the content.
    """
    format = checked_format(format, POLYTOPE_FORMATS, "polytope")
    source = load(path, encoding)
    return _read(
        source, format or ("npz" if source.arrays else _SUFFIXES.get(source.suffix[1:]) or _detect(source)), header
    )


def _detect(source: Source) -> str:
    if source.suffix in (".mat", ".npy", ".yml", ".yaml"):
        raise source.error(None, f"{source.suffix} files are not read; save a model as SBML, or arrays as .npz")
    signs = _SIGNS.items()
    return next((name for name, sign in signs if re.search(sign, source.text, re.IGNORECASE | re.MULTILINE)), "csv")


def _read(source: Source, format: str, header: bool | None) -> Any:
    match format:
        case "ine" | "ext":
            from countwalk.formats.polytopes.cdd import read_cdd

            return read_cdd(source, vertices=format == "ext")
        case "mps" | "lp":
            from countwalk.formats.polytopes.programs import read_program

            return read_program(source, format)
        case "npz":
            from countwalk.formats.polytopes.npz import read_npz

            return read_npz(source)
        case "sbml" | "json":
            from countwalk.formats.polytopes.models import read_model

            return read_model(source, format)
        case _:
            from countwalk.formats.polytopes.tables import read_table

            return read_table(source, format, header)
