"""Matrix files, the real files, and the command line."""

import gzip
import io
import json
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems.permanent.pairings import quick

import countwalk as cw
from countwalk.formats import numbers

DATA = Path(__file__).parents[4] / "shared" / "data"
BANNER = "%%MatrixMarket matrix "


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("matrices") / "m.txt"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cw.read("permanent", path, **options)

    return read


def npy(matrix):
    stream = io.BytesIO()
    np.save(stream, matrix)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("1 2\n3 4\n", 10),
        ("7\n", 7),
        ("2\n1 2\n3 4\n", 10),
        ("\ufeffMy matrix\r\n\r\n1;2\r\n3;4\r\n", 10),
        ("0,5;1\n1;0,1\n", Fraction(21, 20)),
        ("1/2 1/3\n1/4 1/5\n", Fraction(11, 60)),
        (f"{10**400} 1\n1 {2**63 + 1}\n", 10**400 * (2**63 + 1) + 1),
        ("1.000e+00 2.000e+00\n3.000e+00 4.000e+00\n", 10),
        ("TRUE,FALSE\nTRUE,TRUE\n", 1),
        (",1,1\n1,,1\n1,1,\n", 2),
        (",0,1\n0,1,2\n1,3,4\n", 10),
        ("a,b\n1,2\n3,4\n", 10),
        (",day,night\nAnn,1,2\nBo,3,4\n", 10),
        (BANNER + "coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 2\n", 2),
        (BANNER + "array real general\n2 2\n1\n3\n2\n0.5\n", Fraction(13, 2)),
        (BANNER + "coordinate integer general\n2 2 3\n1 1 5\n1 2 0\n2 2 9007199254740993\n", 5 * (2**53 + 1)),
        (BANNER + "coordinate real general\n3 3 0\n", 0),
        (gzip.compress(b"1 2\n3 4\n", mtime=0), 10),
        (npy(np.array([[1, 2], [3, 4]])), 10),
    ],
)
def test_matrices_as_people_save_them(read, content, value):
    assert cw.count(read(content)).value == value


def test_many_decimals_are_read_as_floats(read, monkeypatch):
    monkeypatch.setattr(numbers, "MAX_FRACTIONS", 1)
    assert cw.count(read("0.5 0.0\n3 0.25\n")).value == pytest.approx(0.125)
    assert cw.count(read("0.5 1e400\n1e-400 0.25\n")).value == pytest.approx(1.125)


def test_rows_and_columns_keep_their_names_and_places(read):
    assert list(cw.sample(read(",day,night\nAnn,0,2\nBo,3,0\n"))) == [["night", "day"]]
    assert list(cw.sample(read(npy(np.asfortranarray(np.eye(3)[[1, 2, 0]]))))) == [[1, 2, 0]]
    assert list(cw.sample(read(BANNER + "array real general\n3 3\n" + "\n".join("001100010")))) == [[2, 3, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n3 -4\n", "line 2: '-4' is negative"),
        ("1+2j 2\n3 4\n", r"line 1: '1\+2j' is complex"),
        ("1 2\n3 nan\n", "line 2: 'nan' is not a number"),
        ("1 2 3\n3 x 1\n1 1 1\n", "line 2: 'x' is not a number"),
        ("1 2\n3 1e9999\n", "line 2: the exponent"),
        ("1,000 2\n3 4\n", "line 1: the comma in '1,000'"),
        ("0,5;1.200\n3;4\n", "line 1: the point in '1.200'"),
        (",a,b,All\nx,1,2,3\ny,3,4,7\nAll,4,6,10\n", "line 4: .* totals"),
        (",a,b,Row total\nx,1,2,3\ny,3,4,7\nColumn total,4,6,10\n", "line 4: .* totals"),
        ("a,b,Sum\n1,2,3\n3,4,7\n4,6,10\n", "line 4: .* totals"),
        ("4\n1 2 3\n4 5 6\n7 8 9\n", "line 1: the size is given as '4', but the matrix has 3 rows"),
        ("# saved by hand\n" + BANNER + "coordinate real general\n2 2 2\n1 1 5\n2 2 7\n", "line 1: .* banner"),
        ("1 2 3\n4 5 6\n", "must be square"),
        (",1,2\n3,4,5\n6,7,8\n", "--header"),
        (",a,a\nx,1,2\ny,3,4\n", "used twice"),
        ("", "nothing but blank"),
        (BANNER + "coordinate complex general\n1 1 1\n1 1 1 0\n", "line 1: the matrix is complex"),
        (BANNER + "coordinate real skew-symmetric\n2 2 1\n2 1 1\n", "skew-symmetric"),
        (BANNER + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: .* second time"),
        (BANNER + "coordinate real general\n40000000 40000000 0\n", "past the limit"),
        (npy(np.array([[1, -2], [3, 4]])), r"entry \(0, 1\) is negative"),
        (npy(np.eye(2) * 1j), "complex"),
    ],
)
def test_bad_files_are_refused(read, content, message):
    with pytest.raises(cw.InputError, match=message):
        read(content)


def test_an_unclear_border_can_be_declared(read):
    assert [cw.count(read(",1,2\n3,4,5\n6,7,8\n", header=header)).value for header in (True, False)] == [67, 144]


@quick
@given(st.sampled_from(["", BANNER + "array real general\n1 1\n"]), st.text('0123 ,;.\n\n-/ej"a', max_size=14))
def test_any_text_gives_a_count_or_a_message(read, head, text):
    with suppress(cw.InputError):
        assert cw.count(read(head + text)).value >= 0


@pytest.mark.filterwarnings("ignore::countwalk.InputNote")
@pytest.mark.skipif(not DATA.is_dir(), reason="the real files are absent")
def test_real_files():
    answers = json.loads((DATA / "answers.json").read_text())
    answers = [answer for answer in answers if answer["command"] in ("count permanent", "count perfect-matchings")]
    found = [cw.count(cw.read(answer["command"].split()[1], DATA / answer["file"])).value for answer in answers]
    assert found and found == [Fraction(answer["value"]) for answer in answers]


def command(*arguments, text):
    return subprocess.run([sys.executable, "-m", "countwalk", *arguments], input=text, capture_output=True, text=True)


def test_the_command_line():
    assert json.loads(command("count", "permanent", "-", "--json", text="1 2\n3 4\n").stdout)["value"] == "10"
    assert command("sample", "perfect-matchings", "-", "-n", "1", text="a b\nb c\nc d\n").stdout == "a--b c--d\n"
    refused = command("count", "permanent", "-", text="1 2\n3 -4\n")
    assert refused.returncode == 2 and "line 2" in refused.stderr
