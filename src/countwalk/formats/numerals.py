"""One number as text."""

import math
import re
from fractions import Fraction

from countwalk.errors import InputError
from countwalk.formats.source import shown

# Both are far past the range of floats, and keep the exact arithmetic on one number instant.
MAX_EXPONENT = 1000
MAX_NUMBER_LENGTH = 1000

Number = int | Fraction

_TRUTHS = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?=\.?[0-9])(?P<whole>[0-9]*)"
    r"(?:/(?P<below>[0-9]+)|(?:\.(?P<part>[0-9]*))?(?:[eE](?P<exponent>[-+]?[0-9]+))?)"
)
_MEANT_AS_NUMBER = re.compile(r"[-+.,]*\d|[-+]?(?:nan|inf|infinity)$", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[0-9]{1,3}(?:[., '][0-9]{3})+(?:[.,][0-9]+)?")


def as_real(text: str) -> float:
    """The value of a field, which may have a decimal comma or be a truth value; NaN if it is no number."""
    try:
        return math.nan if "_" in text else float(text.replace(",", "."))  # Python would read the label 1_2 as 12
    except ValueError:
        return _TRUTHS.get(text.lower(), math.nan)


def is_number(text: str) -> bool:
    return math.isfinite(as_real(text))


def is_meant_as_number(text: str) -> bool:
    """Whether the text is a number, even a damaged one, and not a name."""
    return _MEANT_AS_NUMBER.match(text) is not None


def parse_number(text: str, *, decimal_comma: bool = False) -> Number:
    """The exact value of an integer, a decimal, a ratio such as "3/10", or scientific notation."""
    text = text.strip()
    if len(text) > MAX_NUMBER_LENGTH:
        raise InputError(f"{shown(text)} is past the limit of {MAX_NUMBER_LENGTH:,} characters; round it")
    match = _NUMBER.fullmatch(text.replace(",", ".") if decimal_comma else text)
    if match is None and _THOUSANDS.fullmatch(text):
        raise InputError(f"{shown(text)} seems to have separators between thousands; leave them out")
    if match is None:
        raise InputError(f"{shown(text)} is not a number; write it like 2, 0.3, 3/10 or 1e-3")
    if abs(exponent := int(match["exponent"] or 0)) > MAX_EXPONENT:
        raise InputError(f"the exponent of {shown(text)} is too large; keep it within {MAX_EXPONENT:,} of zero")
    part = match["part"] or ""
    above, below, shift = int(match["sign"] + match["whole"] + part), int(match["below"] or 1), exponent - len(part)
    if below == 0:
        raise InputError(f"{shown(text)} divides by zero; correct it")
    above, below = (above * 10**shift, below) if shift >= 0 else (above, below * 10**-shift)
    return Fraction(above, below) if above % below else above // below
