"""The numbers of a table, exactly as they are written, and the one rule on decimal commas."""

import re
import sys
from fractions import Fraction

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.fields import POWERS, Decimals, Fields
from countwalk.formats.numerals import Number, parse_number

# A matrix with more entries that are not whole is far past what exact arithmetic on fractions can afford.
MAX_FRACTIONS = 50_000

_NAMES = {".": "point", ",": "comma"}


def exact_numbers(fields: Fields, decimals: Decimals | None = None) -> np.ndarray:
    """Of type int64 if that holds them all, else `int` and `Fraction` objects."""
    decimals = decimals or fields.decimals()
    _check_marks(fields, decimals)
    if decimals.valid.all() and not decimals.places.any():
        return decimals.digits
    values, rests = np.divmod(decimals.digits, POWERS[decimals.places])
    if decimals.valid.all() and not rests.any():
        return values
    broken, spelled = decimals.valid & (rests != 0), _spelled(fields[~decimals.valid])
    if broken.any() or not all(type(number) is int and number.bit_length() < 63 for number in spelled):
        values = values.astype(object)
        values[broken] = _fractions(decimals.digits[broken], decimals.places[broken])
    values[~decimals.valid] = spelled
    return values


def matrix_numbers(fields: Fields) -> np.ndarray:
    """As `exact_numbers`, but floats if very many are not whole. One that no float comes near stays exact."""
    decimals = fields.decimals()
    values = fields.try_reals(decimals)
    if np.count_nonzero(values != np.floor(values)) <= MAX_FRACTIONS:
        return exact_numbers(fields, decimals)
    _check_marks(fields, decimals)
    others = ~decimals.valid & ~((np.abs(values) >= sys.float_info.min) & np.isfinite(values))
    spelled = _spelled(fields[others])
    if not all(map(_fits_a_float, set(spelled))):
        values = values.astype(object)
    values[others] = spelled
    return values


def _fits_a_float(number: Number) -> bool:
    return not number or sys.float_info.min <= max(number, -number) <= sys.float_info.max


def _fractions(digits: np.ndarray, places: np.ndarray) -> list[Fraction]:
    made: dict[tuple[int, int], Fraction] = {}  # numbers repeat, and a Fraction is slow to make
    keys = zip(digits.tolist(), POWERS[places].tolist(), strict=True)
    return [made[key] if key in made else made.setdefault(key, Fraction(*key)) for key in keys]


def _spelled(fields: Fields) -> list[Number]:
    """The numbers that are more than digits and a mark: ratios, those with an exponent, and very long ones."""
    made: dict[str, Number] = {}
    values = []
    for index, text in enumerate(fields):
        if text not in made:
            try:
                made[text] = parse_number(text, decimal_comma=True)
            except InputError as error:
                raise fields.error(index, str(error)) from None
        values.append(made[text])
    return values


def _check_marks(fields: Fields, decimals: Decimals) -> None:
    """Refuse 1.250 and 1,250 where the mark may separate thousands.

    It marks decimals if no number of the file shows the other mark to do so, and either one of these numbers shows
    that it does, or it is the usual mark: a comma where semicolons separate the fields, and a point elsewhere.
    """
    sizes = np.abs(decimals.digits)
    grouped = decimals.valid & (decimals.places == 3) & (sizes >= 10**3) & (sizes < 10**6)
    for mark, other in (".,", ",."):
        marked = decimals.valid & (decimals.marks == ord(mark))
        if not (doubtful := marked & grouped).any():
            continue
        is_usual = (mark == ",") == (fields.separator == ";")
        if not (is_usual or (marked & ~grouped).any()) or _marks_decimals(other, fields):
            cause = f"the {_NAMES[mark]} in {{}} may mark decimals or thousands"
            fields.refuse(doubtful, f"{cause}; leave it out, or write all decimals with a {_NAMES[other]}")


def _marks_decimals(mark: str, fields: Fields) -> bool:
    """Whether some field of the file is a number with this mark, which cannot separate thousands there."""
    if mark.encode() not in fields.buffer:
        return False
    pattern = (
        rf"(?<![^\0- \"])[-+]?(?![1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}(?![0-9]))[0-9]++[{mark}][0-9]++(?![^\0- \"eE])"
    )
    return re.search(pattern.encode(), fields.buffer) is not None
