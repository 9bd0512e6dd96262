import re
from fractions import Fraction

import pytest

from countwalk.errors import InputError
from countwalk.formats.numerals import parse_number
from countwalk.formats.weights import read_weights

HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("text", "number"),
    [("2", 2), (" -2.0 ", -2), ("4/2", 2), ("1E3", 1000), (".5", HALF), ("3/10", Fraction(3, 10)), ("5e-1", HALF)],
)
def test_numbers_are_exact(text, number):
    assert parse_number(text) == number
    assert type(parse_number(text)) is type(number)


@pytest.mark.parametrize("text", ["", "x", "nan", "inf", "1/0", "1,5", "1_0", "1e999999999999", "9" * 5000])
def test_what_is_no_number(text):
    with pytest.raises(InputError):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("0.5\n\n2\n", [HALF, 2]),
        ("\ufeff# note\r\nfugacity\r\n1/2\r\n2", [HALF, 2]),
        ("7 0.5\n8 2\n", {7: HALF, 8: 2}),
        ("07 0.5\n8 2\n", {"07": HALF, "8": 2}),
        ("Fugacities of the sites\nsite value\na 0.5\nb 2\n", {"a": HALF, "b": 2}),
        ("Sites;\nsite;value\nNew York;0,5\né;1,000\n", {"New York": HALF, "é": 1}),
        (",0\na,0.5\nb,2\n", {"a": HALF, "b": 2}),
        ("u,v,fugacity\n1,2,0.5\n2,3,2\n", {(1, 2): HALF, (2, 3): 2}),
        ("1 x 0,5\nx 3 2\n", {("1", "x"): HALF, ("x", "3"): 2}),
    ],
)
def test_weight_files(save, text, weights):
    assert read_weights(save(text)) == weights


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fugacity\n", "line 1: no line at the top ends in a number"),
        ("1\n2\nx\n", "line 3: 'x' is not a number"),
        ("nan\n2\n", "line 1: 'nan' is not a number"),
        ("site,value\na,n/a\nb,2\n", "line 2: 'n/a' is not a number"),
        ("a 1\nb\n", "line 2: 'b' does not fit"),
        ("a 1\na 2\n", "line 2: 'a' already has another weight"),
        ("0,5\n0,25\n", "line 2: .* decimal commas"),
        ("a\t1,234\n", "line 1: .* decimals or thousands"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(InputError) as caught:
        read_weights(save(text))
    assert re.search(message, str(caught.value))
