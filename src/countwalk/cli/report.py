"""Results as text and as JSON."""

import json
import math
from dataclasses import asdict, is_dataclass
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from countwalk.results.count import MAX_FLOAT_LN, exponential, short

if TYPE_CHECKING:
    from countwalk.results.checks import Check
    from countwalk.results.count import Result

MAX_SHOWN_DIGITS = 1000  # an exact count that is longer is shown in full by --json alone
SHORT_BITS = 2000  # Python may refuse to print a longer integer, and takes quadratic time where FLINT does not
MEANINGS = {
    "exact": "exact",
    "proven": "proven: the interval holds by a theorem",
    "empirical": "empirical: the interval assumes that the walks mixed, and every check of that passed",
    "none": "none: the estimate is unchecked, and only the bounds hold",
}


def count_text(result: "Result", noun: str = "count") -> str:
    if result.guarantee == "exact":
        count = _in_full(result.value) if abs(result.ln) < MAX_SHOWN_DIGITS * math.log(10) else short(result.value)
        lines = {noun: count if len(count) <= MAX_SHOWN_DIGITS else short(result.value), "ln": f"{result.ln:.12g}"}
    else:
        low, high = (_outward(result.ln_low, ROUND_FLOOR), _outward(result.ln_high, ROUND_CEILING))
        lines = {
            noun: f"{short(result.value)} in [{low}, {high}]",
            "ln": result.ln_interval(),
            "error": f"eps {result.eps:.3g}, delta {result.delta:g}",
        }
    if result.dimension is not None:
        lines["dimension"] = str(result.dimension)
    lines["guarantee"] = MEANINGS[result.guarantee]
    seed = "" if result.guarantee == "exact" else f", seed {result.seed}"
    lines["method"] = f"{result.method}{seed}, {result.seconds:.3g} s"
    return "\n".join(f"{name:<10} {text}" for name, text in lines.items())


def _outward(ln: float, rounding: str) -> str:
    """An end of the interval, in the digits that are shown."""
    end = Context(7, rounding, MIN_EMIN, MAX_EMAX).create_decimal(exponential(ln))
    return short(end if MAX_FLOAT_LN <= abs(ln) < math.inf else float(end))


def count_json(result: "Result") -> str:
    fields = {name: getattr(result, name) for name in result.__dataclass_fields__}
    return json_object(fields | {"value": _in_full(result.value)})


def _checks(checks: "tuple[Check, ...]") -> tuple[dict[str, Any], ...]:
    return tuple(
        {"name": check.name, "passed": check.passed, "statistic": check.statistic, "limit": check.limit}
        for check in checks
    )


def _plain(item: Any) -> Any:
    """Records as objects, and null for what is not finite, which JSON lacks."""
    if is_dataclass(item) and not isinstance(item, type):
        return _plain(asdict(item))
    if hasattr(item, "_asdict"):
        return _plain(item._asdict())
    if isinstance(item, dict):
        return {name: _plain(value) for name, value in item.items()}
    if isinstance(item, tuple):
        return [_plain(value) for value in item]
    return None if isinstance(item, float) and not math.isfinite(item) else item


def json_object(fields: dict[str, Any]) -> str:
    """The fields of a result or of samples, `checks` among them."""
    return json.dumps(_plain(fields | {"checks": _checks(fields["checks"])}), allow_nan=False)


def _in_full(value: Any) -> str:
    """Every digit of an exact value, as a decimal if that ends and else as p/q. Scientific notation for the rest."""
    if not isinstance(value, int | Fraction):
        return f"{value:.14e}" if value else "0"
    twos = (value.denominator & -value.denominator).bit_length() - 1
    fives = round(math.log(value.denominator >> twos, 5))
    if value.denominator == 1:
        return _digits(value.numerator)
    if 5**fives << twos != value.denominator:
        return f"{_digits(value.numerator)}/{_digits(value.denominator)}"
    places = max(twos, fives)
    digits = _digits(value.numerator * 5 ** (places - fives) << places - twos).rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}"


def _digits(number: int) -> str:
    if number.bit_length() <= SHORT_BITS:
        return str(number)
    import flint

    return str(flint.fmpz(number))
