"""The feasible set of a linear program in MPS or CPLEX LP format, as HiGHS reads it."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from countwalk.formats.polytopes.common import Constraints
from countwalk.formats.polytopes.highs import read_file
from countwalk.formats.polytopes.mps import check_mps, is_fixed
from countwalk.formats.source import Source, shown
from countwalk.problems.ranges import Ranges
from countwalk.runtime.child import ChildFailed, in_child
from countwalk.runtime.job import Job

CHILD_BYTES = 2**24  # HiGHS holds the GIL while it reads, so Ctrl-C would wait for a larger file
MAX_COMPLAINT_LENGTH = 200

# HiGHS warns when it drops or guesses something, so a warning is a refusal, unless it loses no constraint.
_HARMLESS = re.compile("coefficients are summed|inconsistent bounds")
# A misspelt name also sends HiGHS to its fixed-format parser, which cuts lines at fixed columns whatever is there.
_SPACES_IN_NAMES = re.compile("with spaces")
_UNDERFLOW = re.compile(r"-(?<=[0-9.][eEdD]-)0*+(?:[3-9][0-9]{2}|[0-9]{4})")  # HiGHS reads 1e-999 as 0, unseen


def read_program(source: Source, format: str) -> Constraints:
    program = _parse(source, format)
    names = program.names
    if not names:
        raise source.error(None, f"there are no variables; check that this is an {format.upper()} file")
    for column in program.discrete[:1]:
        raise source.error(
            None,
            f"the variable {shown(names[column])} is integer or semi-continuous, so the feasible set is no polytope; "
            "for the relaxation, remove those declarations",
        )
    bounds, ends = program.bounds, program.ends
    matrix = sparse.csc_array((program.values, program.rows, program.starts), (len(ends), len(names)))
    if format == "mps" and (doubtful := (bounds[:, 0] == 0) & (bounds[:, 1] < 0)).any():
        raise source.error(
            None,
            f"the variable {shown(names[doubtful.argmax()])} has a negative upper bound and the lower bound 0, which "
            "some solvers then drop; give it a bound MI or LO",
        )
    return Constraints(*Ranges(matrix.tocsr(), ends, bounds).split(), names)


def _parse(source: Source, format: str) -> Any:
    if tiny := _UNDERFLOW.search(source.text):
        raise source.error(source.line_at(tiny.start()), "a number is too small for a float; scale its row")
    with tempfile.TemporaryDirectory() as folder:  # HiGHS reads only from a path, and goes by its extension
        path = Path(folder, f"file.{format}")
        path.write_text(source.text, "utf-8")
        try:
            with Job() as job:
                is_large = len(source.data) > CHILD_BYTES
                program, complaints = in_child(read_file, (str(path),), job) if is_large else read_file(str(path))
        except ChildFailed as failure:
            raise _refusal(source, format, f"it stopped with {failure}") from None
    for complaint in complaints:
        if not _HARMLESS.search(complaint) and not (_SPACES_IN_NAMES.search(complaint) and is_fixed(source)):
            raise _refusal(source, format, complaint)
    if program is None:
        raise _refusal(source, format, "it is malformed")
    if format == "mps":
        check_mps(source, program.names, any(map(_SPACES_IN_NAMES.search, complaints)))
    else:
        _check_names(source, program)
    return program


def _check_names(source: Source, program: Any) -> None:
    """The LP format declares nothing, so any slip makes a new variable."""
    names = program.names
    for name in names:
        if name.count("(") != name.count(")"):
            raise source.error(None, f"{shown(name)} would be the name of a variable; multiply the brackets out")
    unused = (np.diff(program.starts) == 0) & (program.costs == 0)
    if len(program.ends) and unused.any():
        note = f"the variable {shown(names[unused.argmax()])} is in no constraint, but adds a dimension"
        source.note(None, f"{note}; check its spelling")


def _refusal(source: Source, format: str, complaint: str) -> Exception:
    place, advice = re.search(r"--> file:(\d+)", complaint), re.search(r"= help: (.*)", complaint)
    cause = " ".join(complaint.partition("\n")[0].removeprefix("ERROR:").removeprefix("WARNING:").split())
    if _SPACES_IN_NAMES.search(cause):
        cause += ", or a name is misspelt"
    return source.error(
        int(place[1]) if place else None,
        f"HiGHS cannot read all of this as {format.upper()}: {cause[:MAX_COMPLAINT_LENGTH]}; "
        + (advice[1][:MAX_COMPLAINT_LENGTH] if advice else "correct it"),
    )
