"""The polytope that a file describes."""

from typing import Any

import countwalk as cw
from countwalk.errors import InputError
from countwalk.formats.polytopes import read_polytope_file
from countwalk.formats.polytopes.common import Constraints, Vertices
from countwalk.formats.source import File, about
from countwalk.problems.metabolism import check_growth, flux_polytope, is_model


def read_polytope(
    path: File,
    *,
    format: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    growth: Any = None,
) -> Any:
    growth = check_growth(growth)
    with about(path):
        return _polytope(read_polytope_file(path, format, header=header, encoding=encoding), growth)


def _polytope(content: Constraints | Vertices, growth: float | None) -> Any:
    if is_model(content):
        return flux_polytope(content, growth)
    if growth is not None:
        raise InputError("growth applies to a metabolic model in SBML or JSON, which this is not; leave it out")
    if isinstance(content, Vertices):
        return cw.Polytope.from_vertices(content.points, names=content.names)
    return cw.Polytope(*content)
