"""The problems that a DIMACS formula describes."""

from typing import Any

import countwalk as cw
from countwalk.formats.formulas import Formula, read_formula
from countwalk.formats.source import File, about, checked_format, load


def read_cnf(path: File, *, format: str | None = None, encoding: str | None = None) -> Any:
    with about(path):
        clauses, n_vars, weights, projection = _read(path, format, encoding, "cnf")
        return cw.CNF(clauses, n_vars, weights=weights, projection=projection)


def read_dnf(path: File, *, format: str | None = None, encoding: str | None = None) -> Any:
    with about(path):
        terms, n_vars, weights, _ = _read(path, format, encoding, "dnf")
        return cw.DNF(terms, n_vars, weights=weights)


def _read(path: File, format: str | None, encoding: str | None, kind: str) -> Formula:
    checked_format(format, ("dimacs", kind), kind.upper())
    return read_formula(load(path, encoding), kind)
