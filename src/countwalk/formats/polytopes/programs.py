"""The feasible set of a linear program in MPS or CPLEX LP format, as HiGHS reads it."""

import re
import tempfile
from pathlib import Path
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from countwalk.formats.polytopes.common import Constraints
from countwalk.formats.polytopes.mps import check_mps, is_fixed
from countwalk.formats.source import Source, shown
from countwalk.problems.ranges import Ranges

SMALLEST_COEFFICIENT = 1e-12  # the least that HiGHS can be told to keep
MAX_COMPLAINT_LENGTH = 200

# HiGHS warns when it drops or guesses something, so a warning is a refusal, unless it loses no constraint.
_HARMLESS = re.compile("coefficients are summed|inconsistent bounds")
# A misspelt name also sends HiGHS to its fixed-format parser, which cuts lines at fixed columns whatever is there.
_SPACES_IN_NAMES = re.compile("with spaces")


def read_program(source: Source, format: str) -> Constraints:
    program = _parse(source, format)
    names = list(program.col_names_)
    if not names:
        raise source.error(None, f"there are no variables; check that this is an {format.upper()} file")
    for name, kind in zip(names, program.integrality_, strict=False):  # the list is empty if all are continuous
        if kind != highspy.HighsVarType.kContinuous:
            raise source.error(
                None,
                f"the variable {shown(name)} is integer or semi-continuous, so the feasible set is no polytope; "
                "for the relaxation, remove those declarations",
            )
    entries = program.a_matrix_
    matrix = sparse.csc_array((entries.value_, entries.index_, entries.start_), (program.num_row_, len(names)))
    bounds = np.column_stack([program.col_lower_, program.col_upper_])
    if format == "mps" and (doubtful := (bounds[:, 0] == 0) & (bounds[:, 1] < 0)).any():
        raise source.error(
            None,
            f"the variable {shown(names[doubtful.argmax()])} has a negative upper bound and the lower bound 0, which "
            "some solvers then drop; give it a bound MI or LO",
        )
    ends = np.column_stack([program.row_lower_, program.row_upper_])
    return Constraints(*Ranges(matrix.tocsr(), ends, bounds).split(), names)


def _parse(source: Source, format: str) -> Any:
    highs, complaints = highspy.Highs(), []

    def listen(event: Any) -> None:
        if event.data_out.log_type in (highspy.HighsLogType.kWarning, highspy.HighsLogType.kError):
            complaints.append(event.message)

    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", SMALLEST_COEFFICIENT)
    highs.setOptionValue("large_matrix_value", np.inf)
    highs.cbLogging.subscribe(listen)
    with tempfile.TemporaryDirectory() as folder:  # HiGHS reads only from a path, and goes by its extension
        path = Path(folder, f"file.{format}")
        path.write_text(source.text, "utf-8")
        try:
            status = highs.readModel(str(path))
        except UnicodeDecodeError:  # a message cut a character in two
            status = highspy.HighsStatus.kError
    for complaint in complaints:
        if not _HARMLESS.search(complaint) and not (_SPACES_IN_NAMES.search(complaint) and is_fixed(source)):
            raise _refusal(source, format, complaint.replace(str(path), "file"))
    if status == highspy.HighsStatus.kError:
        raise _refusal(source, format, "it is malformed")
    program = highs.getLp()
    if format == "mps":
        check_mps(source, program.col_names_, any(map(_SPACES_IN_NAMES.search, complaints)))
    else:
        _check_names(source, program)
    return program


def _check_names(source: Source, program: Any) -> None:
    """The LP format declares nothing, so any slip makes a new variable."""
    names = program.col_names_
    for name in names:
        if name.count("(") != name.count(")"):
            raise source.error(None, f"{shown(name)} would be the name of a variable; multiply the brackets out")
    unused = (np.diff(program.a_matrix_.start_) == 0) & (np.asarray(program.col_cost_) == 0)
    if program.num_row_ and unused.any():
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
