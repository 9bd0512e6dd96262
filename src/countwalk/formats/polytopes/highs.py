"""The call of HiGHS's reader. It takes and gives plain data, so that it can run in a process of its own."""

from types import SimpleNamespace
from typing import Any

import highspy
import numpy as np

SMALLEST_COEFFICIENT = 1e-12  # the least that HiGHS can be told to keep


def read_file(path: str) -> tuple[SimpleNamespace | None, list[str]]:
    """The linear program, or None if it is malformed, and all the warnings and errors."""
    highs, complaints = highspy.Highs(), []

    def listen(event: Any) -> None:
        if event.data_out.log_type in (highspy.HighsLogType.kWarning, highspy.HighsLogType.kError):
            complaints.append(event.message.replace(path, "file"))

    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", SMALLEST_COEFFICIENT)
    highs.setOptionValue("large_matrix_value", np.inf)
    highs.cbLogging.subscribe(listen)
    try:
        if highs.readModel(path) == highspy.HighsStatus.kError:
            return None, complaints
    except UnicodeDecodeError:  # a message cut a character in two
        return None, complaints
    program = highs.getLp()
    entries = program.a_matrix_
    return SimpleNamespace(
        names=list(program.col_names_),
        discrete=np.flatnonzero([kind != highspy.HighsVarType.kContinuous for kind in program.integrality_]),
        costs=np.array(program.col_cost_),
        bounds=np.column_stack([program.col_lower_, program.col_upper_]),
        ends=np.column_stack([program.row_lower_, program.row_upper_]),
        values=np.array(entries.value_, float),
        rows=np.array(entries.index_, np.int32),
        starts=np.array(entries.start_, np.int32),
    ), complaints
