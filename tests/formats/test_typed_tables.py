"""What every reader of tables shares: comments that may be rows, decimal marks, and text as it is pasted."""

import random
import re
from fractions import Fraction

import numpy as np
import pytest

import countwalk as cw
from countwalk.formats import delimited, labels, numbers
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source
from countwalk.formats.table import split_words

pytestmark = pytest.mark.filterwarnings("error::countwalk.errors.InputNote")


def rows(text):
    return list(delimited.split_rows(Source("t", "", text.encode())).rows())


def values(text, read=numbers.exact_numbers):
    return read(delimited.split_rows(Source("t", "", text.encode())).flat()).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,#b\n#b,c\na,c\n",
        "source,target\n#a,#b\n#c,#d\n",
        "name,weight\n#1,5\n#2,7\n",
        "%a 1 2\n%b 3 4\n",
        "//a:x //b:y\n//b:y //c:z\n",
    ],
)
def test_labels_that_start_like_comments(text):
    with pytest.warns(cw.InputNote, match="are read as labels"):
        assert rows("# a remark\n" + text) == [re.split("[, ]", line) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text", ["name,weight\n#2,7\na,4\n", "a b\n#c d\n", "id,weight,value\n#2,7,n/a\n3,1,2\n", "u,v\n#tag,\na,b\n"]
)
def test_a_row_that_may_be_a_comment_is_refused(text):
    with pytest.raises(cw.InputError, match="line 2: this could be a comment, or a row"):
        rows(text)


@pytest.mark.parametrize("top", ["#from to\n", "#made by a program\n", "#2 3\n", "---- --\n", "#it's \"odd\n"])
def test_comments_without_a_space(top):
    assert rows(top + "1 2\n3 4\n") == [["1", "2"], ["3", "4"]]


def test_a_comment_without_a_space_among_the_rows_is_noted():
    with pytest.warns(cw.InputNote, match="line 2: '#2' is taken to start a comment"):
        assert rows("1 2\n#2 3\n3 4\n") == [["1", "2"], ["3", "4"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#,source,target\n1,a,b\n2,b,c\n", "a b c | a-b b-c"),
        ("| from | to |\n|---|---|\n| a | b |\n| b | c |\n", "a b c | a-b b-c"),
        ("from,to\na,Room # 5\na,Room # 6\n", "a Room # 5 Room # 6 | a-Room # 5 a-Room # 6"),
        ("\ufeffa,b\n\ufeffb\u200b,c\n", "a b c | a-b b-c"),
        ("task,days,depends on\na,2,\nb,1,a\nc,4,\n", "a b c | a-b"),
        ("a => b\nb => c\n", "a b c | a-b b-c"),
        ("1_0 1_1\n1_1 2_1\n", "1_0 1_1 2_1 | 1_0-1_1 1_1-2_1"),
    ],
)
def test_lists_as_they_are_typed(sketch, text, expected):
    assert sketch(text, directed=True) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\na,b\nb,c\nTotal,2\n", "line 4: .* totals"),
        ("from,to\n(id),(id)\n1,2\n2,3\n", "line 2: .* only row that is not of numbers"),
        ("from,to\n1,2\n2,3\nprovisional,\n", "line 4: .* footer"),
        ("from,to\na,b\nSource: census,\n", "line 3: .* footer"),
        ("task,predecessor\na,-\nb,a\n", "line 2: '-' looks like a missing value"),
        ('task,predecessors\na,\nb,a\nc,"a, b"\n', "line 4: .* list of vertices"),
        ("id,task,depends on\n1,wash,\n2,dry,wash\n", "line 3: .* has no row"),
        ("[1, 2]\n[2, 3]\n", "line 1: .* bracket"),
        ("a before b\nb before c\n", "line 1: no line holds whole pairs"),
        ("a\nb\nc\nd\n", "line 1: no line holds whole pairs"),
        ("a->b b->c\n", "line 1: 'a->b' would be an element"),
    ],
)
def test_lists_that_mean_something_else(refusal, text, message):
    assert re.match(message, refusal(text, directed=True))


@pytest.mark.parametrize("text", ["1 2\n1 02\n", "a b\n'b' c\n", "wash dry\nWash eat\n"])
def test_look_alikes_are_noted_in_an_order(read, text):
    with pytest.warns(cw.InputNote, match="are taken as different"):
        read(text, directed=True)


def test_a_column_of_quantities_is_noted(save):
    with pytest.warns(cw.InputNote, match="'Qty' is not used"):
        assert cw.count(cw.read("knapsack", save("name,weight,Qty\na,1,5\n"), capacity=9)).value == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.250 2", "5/4 2"),
        ("1,250;2", "5/4 2"),
        ("1.250;0.5", "5/4 1/2"),
        ("1,250\t0,5", "5/4 1/2"),
        ("\N{MINUS SIGN}0,5;\N{EN DASH}2;1,5e3", "-1/2 -2 1500"),
        ("+.5 5. 1/3 9223372036854775808", "1/2 5 1/3 9223372036854775808"),
    ],
)
def test_decimal_marks(text, expected):
    assert values(text) == list(map(Fraction, expected.split()))


@pytest.mark.parametrize(
    "text", ["1.250;2", "1,250\t2", "1.250\t0,5", "1,250;0.5", "\N{MINUS SIGN}1.250;2", "1.250,5;2", "1\xa0250;2"]
)
def test_marks_that_may_separate_thousands(text):
    with pytest.raises(cw.InputError, match=r"line 1: .* thousands"):
        values(text)


def test_very_many_fractions_become_floats(monkeypatch):
    assert values("0.1 1/3 2", numbers.matrix_numbers) == [Fraction(1, 10), Fraction(1, 3), 2]
    monkeypatch.setattr(numbers, "MAX_FRACTIONS", 1)
    assert values("0.1 1/3 2", numbers.matrix_numbers) == [0.1, 1 / 3, 2]
    assert values("0.1 0.2 1e-400", numbers.matrix_numbers) == [0.1, 0.2, Fraction(1, 10**400)]
    with pytest.raises(cw.InputError, match="thousands"):
        values("0,1;0,2;1.250", numbers.matrix_numbers)


def test_whole_columns_agree_with_python():
    rng = random.Random(0)
    texts = ["".join(rng.choices("0123456789" * 4 + ".,-+e/", k=rng.randint(1, 21))) for _ in range(5000)]
    fields = split_words(Source("t", "", " ".join(texts).encode())).fields
    assert np.array_equal(fields.try_reals(), list(map(as_real, texts)), equal_nan=True)
    plain = [text for text in texts if re.fullmatch(r"[-+]?\d*\.?\d+(?:e-?\d)?", text)]
    assert values(" ".join(plain)) == list(map(Fraction, plain))


def test_the_short_way_through_csv_agrees_with_the_library():
    rng, taken = random.Random(0), 0
    for _ in range(400):
        text = "".join(rng.choices(["a", '"b"', '""', '"', " ", ",", ",", "\n", "é"], k=6))
        source = Source("t", "", text.encode())
        if (short := delimited._split_simple(source, text, ",")) is not None and short.fields.filled.any():
            tables = map(delimited._trim, (short, delimited._split_csv(source, text, ",", True)))
            first, second = ((list(table.rows()), table.lines.tolist()) for table in tables)
            assert first == second
            taken += 1
    assert taken > 20


@pytest.mark.parametrize("mixer", [labels._MIXER, np.uint64(0)], ids=["sound", "colliding"])
def test_many_names_are_numbered_in_order_of_appearance(monkeypatch, mixer):
    monkeypatch.setattr(labels, "_MIXER", mixer)
    rng = random.Random(0)
    names = ["".join(rng.choices("aé", k=rng.randint(1, 12))) for _ in range(labels._MANY)]
    found, indices = labels.number_names(split_words(Source("t", "", " ".join(names).encode())).fields)
    assert found == list(dict.fromkeys(names)) and [found[index] for index in indices] == names


def test_encodings(sketch, refusal, save):
    text, graph = "Zoë,Léa\nLéa,Noël\n", "Zoë Léa Noël | Zoë-Léa Léa-Noël"
    assert sketch(text.encode("utf-16")) == sketch(text.encode("utf-16-le"), encoding="utf-16le") == graph
    assert sketch(text.encode("cp1252"), encoding="Windows-1252") == graph
    assert "--encoding windows-1252" in refusal(text.encode("cp1252"))
    with pytest.raises(cw.InputError, match="not an encoding"):
        cw.read("cnf", save(text), encoding="zlib")
