import contextlib
import gzip
import subprocess
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import countwalk as cw
from countwalk.formats.formulas import read_formula
from countwalk.formats.source import Source

DATA = Path(__file__).parents[3] / "shared" / "data"
BODY = "p cnf 3 2\n1 -2 0\n2 3 0\n"
QUARTER = {1: Fraction(1, 4), -1: Fraction(3, 4)}


def parsed(text, kind="cnf"):
    return read_formula(Source("f", "", text.encode()), kind)


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "\ufeff" + BODY.replace("\n", "\r\n"),
        "c title\n\nP  CNF\t3 2 \n 1\t-2\n0 +2\nc indeed\nc ind is a word\n3 0",
        BODY + "%\n0\n\n",
        BODY + "0\n",
        BODY + "c weight 3\nc show 2 models\n# show 1 2 0\n",
        "c t mc\n# note\n" + BODY + "c MUST MULTIPLY BY 1 0\n",
    ],
)
def test_layouts(text):
    clauses, *rest = parsed(text)
    assert (clauses.lists(), rest) == ([[1, -2], [2, 3]], [3, None, None])


def test_an_empty_clause_that_is_declared_stays():
    assert parsed("p cnf 1 2\n1 0\n0\n").groups.lists() == [[1], []]


@pytest.mark.parametrize(
    ("text", "note"), [(BODY[:-3], "line 3: the last clause"), (BODY + "c MUST MULTIPLY BY 8 0", "line 4: this is not")]
)
def test_notes(text, note):
    with pytest.warns(cw.InputNote, match=note):
        assert parsed(text).groups.lists() == [[1, -2], [2, 3]]


@pytest.mark.parametrize(
    ("text", "projection"),
    [
        ("c ind 3 0\nc ind 1 3 0\n" + BODY, [1, 3]),
        ("c t pmc\n" + BODY + "C P SHOW 2 0\nc ind 2\n", [2]),
        (BODY + "c p show 0\n", []),
        ("p pcnf 3 1 2\nvp 1 2 0\n1 3 0\n", [1, 2]),
    ],
)
def test_projections(text, projection):
    assert parsed(text).projection == projection


@pytest.mark.parametrize(
    ("text", "kind", "weights"),
    [
        (BODY + "c p weight 1 0.25 0\n", "cnf", QUARTER),
        ("c t wmc\nc p weight -1 3/4 0\nc p weight 1 2e1\n" + BODY, "cnf", {1: 20, -1: Fraction(3, 4)}),
        ("p wcnf 2 1\nw 1 0.25 0\nw -1 0.75 0\n1 2 0\n", "cnf", QUARTER),
        ("p cnf 3 0\nw 1 0.25\nw 2 -1\nw 3 1\n", "cnf", QUARTER | {2: 1, -2: 1, 3: 1, -3: 0}),
        ("p dnf 2 1\nw 1 1/4\n1 2 0\n", "dnf", QUARTER | {2: Fraction(1, 2), -2: Fraction(1, 2)}),
    ],
)
def test_weights(text, kind, weights):
    assert parsed(text, kind).weights == weights


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the line 'p cnf"),
        ("p dnf 1 0", "read it as dnf"),
        ("p edge 2 1\ne 1 2", "does not declare a CNF"),
        ("p cnf 3", "does not fit"),
        ("p cnf 99999999999 0", "past the limit"),
        ("p wcnf 2 1 9\n2 1 0", "MaxSAT"),
        ("p pcnf 2 0", "promises a projection"),
        ("p cnf 3 3\n1 0\n2 0", "line 1: the number of clauses is declared as 3 but is 2"),
        ("p cnf 3 2\n1 2\n2 3", "end each with 0"),
        ("p cnf 3 1\n\n1 -4 0", "line 3: '-4' is past the 3 variables"),
        ("p cnf 3 1\n1,2,0", "line 2: '1,2,0' is not a literal"),
        ("p cnf 3 1\n1 - 0", "not a literal"),
        (BODY + "x1 2 0", "line 4: XOR"),
        (BODY + "e 1 0", "quantifiers"),
        (BODY + BODY, "second formula"),
        (BODY + "%\n1 0", "line 5: '1 0' comes after"),
        (BODY + "c ind 4 0", "line 4: '4' names none"),
        (BODY + "c ind 1,2 0", "names none"),
        (BODY + "c p show -1 0", "without signs"),
        (BODY + "c ind 1 0\nc p show 2 0", "different variables"),
        (BODY + "c t pmc", "no 'c p show'"),
        (BODY + "c t mc\nc p show 1 0", "c t pmc"),
        (BODY + "c t pmc\nc p show 1 0\nc p weight 1 0.5 0", "c t pwmc"),
        (BODY + "c t amc-complex", "is not read"),
        (BODY + "c p weight 1 2 0", "line 4: .* give both"),
        (BODY + "c p weight 1 -0.5 0", "line 4: the weight"),
        (BODY + "c p weight 1 0.5 + 2i 0", "one real weight"),
        (BODY + "c p weight 1 0.5 0\nc p weight 1 0.6 0", "line 5: line 4 gives"),
        (BODY + "c p weight 1 0.5 0\nc p show 2 0", "line 4: variable 1 is outside"),
        (BODY + "c p weight 1 0.5 0\nw 2 0.5", "use one kind"),
        (BODY + "w 1 0.5", "variable 2 has no 'w' line"),
        (BODY + "c weights 0.5 0.5 1 1 1 1", "list of weights"),
        (BODY + "c ind: 1 2 0", "line 4: .* would be ignored"),
        (BODY + "c show 1 2 0", "would be ignored"),
        (BODY + "cp show 1 2 0", "would be ignored"),
        (BODY + "c p weights 1 0.3 0", "would be ignored"),
        (BODY + "c w -1 1e-3", "would be ignored"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(cw.InputError, match=message):
        parsed(text)


@pytest.mark.parametrize("line", ["c ind 1 0", "c p show 1 2 0", "vp 1 0", "c t pmc"])
def test_a_dnf_file_has_no_projection(line):
    with pytest.raises(cw.InputError, match=r"line 3: .*projected"):
        parsed(f"p dnf 2 1\n1 2 0\n{line}\n", "dnf")


WORDS = [
    "c",
    "p",
    "cnf",
    "t",
    "pmc",
    "ind",
    "show",
    "weight",
    "w",
    "%",
    "0",
    "1",
    "-1",
    "2",
    "1/0",
    "-",
    "\n",
    "\nc",
    "é",
]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(["", "p cnf 2 0\n", "p cnf 2 1\n"]), st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_text_gives_a_formula_or_an_input_error(header, words):
    with contextlib.suppress(cw.InputError), warnings.catch_warnings(action="ignore"):
        assert 0 <= cw.count(cw.CNF(*parsed(header + " ".join(words)))).value <= 16


@pytest.mark.skipif(not DATA.is_dir(), reason="no real files")
def test_a_real_dnf_file():
    result = cw.count(cw.read("dnf", DATA / "dnf" / "test.dnf"), delta=1e-6, rng=0)
    assert result.value == pytest.approx(178_892_800, rel=0.05)


def test_the_command_line(tmp_path):
    path = tmp_path / "f.cnf.gz"
    path.write_bytes(gzip.compress(b"p cnf 3 3\nc ind 1 3 0\n1 1 0\n-1 2 0\n-2 -3 0\n"))
    command = [sys.executable, "-m", "countwalk", "sample", "cnf", path, "-n", "2"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "1 -3\n1 -3\n"
    with pytest.raises(cw.InputError, match="not a CNF format"):
        cw.read("cnf", path, format="csv")
