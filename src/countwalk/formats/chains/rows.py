"""The entries of a transition matrix as files write them, and the rule that tells rounded rows from wrong ones."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from countwalk.chains.matrices import SUM_TOLERANCE, Matrix, divide_rows, sum_advice
from countwalk.formats.fields import Fields
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source, shown

MAX_ROUNDING = 0.03  # a row that is further from 1 is wrong, however few digits it has
FREE_ROUNDING = 1e-4  # a row that is nearer to 1 is rounded, however many
_DECIMALS = (6, 5, 4, 3, 2)  # 0.5 is taken for 0.50, because files drop trailing zeros
_SLACK = 1e-6  # of a last digit: what binary numbers, even single ones, lose of a short decimal is not a digit
_DASHES = ("-", "\N{EN DASH}", "\N{EM DASH}")  # printed tables put one for 0


@dataclass(frozen=True, eq=False)
class Rows:
    states: Sequence[Hashable]
    matrix: Matrix  # finite and not negative
    lines: np.ndarray | None = None  # where each row begins, if the file has lines

    def normalise(self, source: Source) -> None:
        """Scale the rows that rounding explains, and refuse the first that it does not."""
        with np.errstate(over="ignore"):
            sums = self.matrix.sum(axis=1)
        errors = np.abs(sums - 1)
        if errors.max() <= SUM_TOLERANCE:
            return
        if (wrong := errors > self._allowances()).any():
            row = int(wrong.argmax())
            with np.errstate(over="ignore"):
                advice = sum_advice(self.matrix, MAX_ROUNDING)
            raise source.error(
                None if self.lines is None else int(self.lines[row]),
                f"the row of state {shown(str(self.states[row]))} sums to {sums[row]:.6g}, not 1; {advice}",
            )
        divide_rows(self.matrix, sums)
        count, worst = int((errors > SUM_TOLERANCE).sum()), int(errors.argmax())
        source.note(
            None,
            f"normalised {count:,} rounded row{'s' * (count > 1)}; "
            f"the furthest from 1, of state {shown(str(self.states[worst]))}, summed to {sums[worst]:.7g}",
        )

    def _allowances(self) -> np.ndarray:
        """One unit in the last digit of each entry of a row, which covers truncation as well as rounding."""
        entries = sparse.coo_array(self.matrix)
        values, units = np.minimum(entries.data, 2), np.zeros(entries.nnz)
        for decimals in _DECIMALS:
            scaled = values * 10**decimals
            units[(np.abs(scaled - scaled.round()) <= _SLACK * scaled)] = 10.0**-decimals
        return np.clip(np.bincount(entries.row, units, len(self.states)), FREE_ROUNDING, MAX_ROUNDING) * (1 + _SLACK)


def probabilities(fields: Fields) -> np.ndarray:
    """The values of decimals, ratios such as 1/3 and percentages. An empty field or a dash is 0."""
    values = fields.try_reals()
    other = np.isnan(values)
    values[other] = [_spelled(text) for text in fields[other]]
    fields.refuse(~np.isfinite(values), "{} is not a probability; write it like 0.25, 1/4 or 25%, and none as 0")
    fields.refuse(values < 0, "{} is negative; give the probabilities of one step, not rates")
    return values


def is_entry(text: str) -> bool:
    return math.isfinite(as_real(text)) or math.isfinite(_spelled(text))


def _spelled(text: str) -> float:
    if text in _DASHES:
        return 0.0
    if text.endswith("%"):
        return as_real(text[:-1]) / 100
    above, _, below = text.partition("/")
    return as_real(above) / (as_real(below) or math.nan)
