import contextlib
import gzip
import io
import json
import math
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import countwalk as cw
from countwalk.formats.polytopes import read_polytope_file
from countwalk.formats.polytopes.common import Vertices

DATA = Path(__file__).parents[4] / "shared" / "data"
ANSWERS = json.loads((DATA / "answers.json").read_text()) if DATA.exists() else []

# The triangle x, y >= 0, x + 2 y <= 4 less its corner x > 3, of area 15/4.
INE = "corner\nH-representation\nbegin\n4 3 rational\n2 -1/2 -1\n3 -1 0\n0 1 0\n0 0 1\nend\n"
EXT = "V-representation\nbegin\n4 3 rational\n1 0 0\n1 3 0\n1 3 1/2\n1 0 2\nend\n"
MPS = "NAME t\nROWS\n N c\n L r\nCOLUMNS\n x r 1\n y r 2\nRHS\n rhs r 4\nBOUNDS\n UP b x 3\nENDATA\n"
LP = "Minimize\n obj: x\nSubject To\n c1: x + 2 y <= 4\nBounds\n x <= 3\nEnd\n"
CSV = "x,y,sense,rhs\n0.5,1,<=,2\n1,0,<=,3\n1,0,>=,0\n0,1,>=,0\n"
FIXED = (
    "NAME          T\nROWS\n L  ROW 1\nCOLUMNS\n    X 1       ROW 1     2.0\nRHS\n    B         ROW 1     4.0\n"
    "BOUNDS\n UP B         X 1       1.5\nENDATA\n"
)
SAMPLES = {"p.ine": INE, "p.ext": EXT, "p.mps": MPS, "p.lp": LP, "p.csv": CSV}


def npz(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


@pytest.fixture
def parse(save):
    return lambda content, name, **options: read_polytope_file(save(content, name), **options)


@pytest.fixture
def volume(save):
    return lambda content, name, **options: cw.volume(cw.read("polytope", save(content, name), **options), rng=0)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_area_by_extension_or_by_content(volume, name):
    text = SAMPLES[name]
    windows = ("\ufeff" + text.replace("\n", "\r\n")).encode()
    for content, saved in [(text, name), (text, "p.txt"), (gzip.compress(windows), name.upper() + ".gz")]:
        assert volume(content, saved).ln == pytest.approx(math.log(15 / 4))


@pytest.mark.parametrize(
    "arrays",
    [
        {"A": [[1, 2], [1, 0], [-1, 0], [0, -1]], "b": [4, 3, 0, 0]},
        {"A_ub": [[1, 2]], "b_ub": [4], "bounds": [[0, 3], [0, np.inf]], "c": [1, 1], "names": ["x", "y"]},
        {"A": [[1, 2]], "b": [[4]], "lb": 0, "ub": [3, np.inf]},
        {"vertices": [[0, 0], [3, 0], [3, 0.5], [0, 2]]},
    ],
)
def test_arrays(volume, arrays):
    assert volume(npz(**arrays), "p.npz").ln == pytest.approx(math.log(15 / 4))


@pytest.mark.parametrize("answer", [a for a in ANSWERS if a["file"].startswith("polytopes/")], ids=lambda a: a["file"])
def test_published_files(answer):
    def measure():
        return cw.volume(cw.read("polytope", DATA / answer["file"]), rng=0, delta=0.001)

    if "error" in answer:
        with pytest.raises(cw.InputError, match=answer["error"]):
            measure()
        return
    with contextlib.suppress(*[cw.InputError, cw.TargetNotReached] * answer.get("may_refuse", False)):
        result = measure()
        assert result.ln_low - 1e-9 <= answer.get("ln", -math.inf) <= result.ln_high + 1e-9


def test_a_large_program_is_read_in_a_child(parse, monkeypatch):
    expected = parse(MPS, "p.mps")
    monkeypatch.setattr("countwalk.formats.polytopes.programs.CHILD_BYTES", 0)
    found = parse(MPS, "p.mps")
    assert (found.A.toarray().tolist(), found.bounds.tolist()) == (
        expected.A.toarray().tolist(),
        expected.bounds.tolist(),
    )


def test_cdd_numbers_stay_exact_and_rows_may_wrap(parse):
    read = parse(f"begin\n1 4 rational\n1/3 -0.1\n{10**30 + 1} 2e-3 # note\nend\nmaximize 0 1 1 1\n", "p.ine")
    assert read.b.tolist() == [Fraction(1, 3)]
    assert read.A.tolist() == [[Fraction(1, 10), -(10**30) - 1, Fraction(-1, 500)]]


@pytest.mark.parametrize(
    "text",
    [
        INE.replace("begin", "linearity 2 1 4\nbegin"),
        INE.replace("begin", "LINEARITY 2\n4 1\nBEGIN"),
        INE + "equality 2 1 4\n",
        INE.replace("representation", "representation\tlinearity 2 1 4"),
        INE.replace("corner", "corner linearity 2 1 4"),
        INE.replace("end", "end linearity 2 1 4"),
        "equality is not meant here\n* linearity 1 2\n" + INE + "linearity 2 1 4",
    ],
)
def test_linearity(parse, text):
    read = parse(text, "p.ine")
    assert (read.b.tolist(), read.b_eq.tolist()) == ([3, 0], [2, 0])


@pytest.mark.parametrize("option", ["H-representation nonnegative", "nonnegative * all", "linearity 1 1 nonnegative"])
def test_nonnegative_may_share_its_line(parse, option):
    assert parse(INE.replace("H-representation", option), "p.ine").bounds == (0, None)


def test_a_bound_on_a_misspelt_variable_gives_a_note(parse):
    with pytest.warns(cw.InputNote, match="'X' is in no constraint"):
        parse(LP.replace("x <= 3", "X <= 3"), "p.lp")


def test_the_options_and_output_of_lrs(volume):
    assert volume("nonnegative\nbegin\n1 3 integer\n2 -1 -1\nend", "p.ine").ln == pytest.approx(math.log(2))
    assert volume(EXT.replace("4 3", "***** 3") + "*Totals: vertices=4", "p.out").ln == pytest.approx(math.log(15 / 4))
    assert volume(EXT.replace("1 3 1/2", "2 6 1").partition("\n")[2], "p.ext").ln == pytest.approx(math.log(15 / 4))
    assert volume("V-representation\nbegin\n0 3 integer\nend", "p.ext").value == 0


def test_ranges_equalities_and_free_variables_of_a_program(parse, volume):
    ranged = MPS.replace("BOUNDS", "RANGES\n rng r 1\nBOUNDS\n FR b y")
    assert volume(ranged, "p.mps").ln == pytest.approx(math.log(3 / 2))
    segment = volume(LP.replace("<= 4", "= 4"), "p.lp")
    assert (segment.dimension, segment.ln) == (1, pytest.approx(math.log(math.hypot(3, 1.5))))
    assert parse(LP.replace("2 y", "1e17 y"), "p.lp").A.toarray().tolist() == [[1, 1e17]]


def test_fixed_mps_may_have_spaces_in_names(parse):
    read = parse(FIXED, "p.mps")
    assert (read.names, read.A.toarray().tolist(), read.b.tolist()) == (["X 1"], [[2]], [4])


@pytest.mark.parametrize(
    "text",
    [
        "Plot 7\n\n" + CSV.replace(",", ";").replace(".", ","),
        "name,x,y,b_ub\nwall,0.5,1,2\nfence,1,0,3\nleft,-1,0,0\nfloor,0,\N{MINUS SIGN}1,0\n",
        "rhs,a,b,sense\n2,0.5,1,L\n3,1,0,L\n0,1,0,G\n0,0,1,G\n",
        "sense,x,y,rhs\n<=,0.5,1,2\n<=,1,0,3\n>=,1,0,0\n>=,0,1,0\n",
        "L,0.5,1,2\nL,1,0,3\nG,1,0,0\nG,0,1,0\n",
        "id,x,y,,rhs\n7,0.5,1,<=,2\n8,1,0,<=,3\n9,1,0,>=,0\n10,0,1,>=,0\n",
        '"x" "y" "rhs"\n"1" 0.5 1 2\n"2" 1 0 3\n"3" -1 0 0\n"4" 0 -1 0\n',
        ",x,y,RHS\n0,0.5,1,2\n1,1,0,3\n2,-1,0,0\n3,0,-1,0\n",
        "1/2 1 <= 2\n1 0 < 3\n1 0 \N{GREATER-THAN OR EQUAL TO} 0\n0 1 G 0\n",
    ],
)
def test_tables_as_people_write_them(volume, text):
    assert volume(text, "p.csv").ln == pytest.approx(math.log(15 / 4))


def test_a_bare_table_says_how_it_was_read(parse):
    with pytest.warns(cw.InputNote, match="a.x <= b"):
        assert parse("1,0,3\n0,1,2\n", "p.csv").b.tolist() == [3, 2]
    with pytest.warns(cw.InputNote, match="for points"):
        parse("r,g,b\n0,0,1\n1,0,0\n", "p.csv")
    assert parse("u,rhs\n\N{EN DASH}1,2\n", "p.csv").A.tolist() == [[-1]]
    assert parse("u v\n1 0 0\n2 1 0\n", "p.csv", format="vertices", header=True).points.tolist() == [[0, 0], [1, 0]]
    assert parse("my plot\n1 0 0\n2 1 0\n", "p.csv", format="vertices", header=False).points.shape == (2, 3)
    points = parse("u,v\n0,0\n1,0\n0,1\n", "p.csv", format="vertices")
    assert isinstance(points, Vertices) and points.names == ["u", "v"] and len(points.points) == 3
    assert parse("0,1,2\n1,1,3\n", "p.csv", format="inequalities", header=True).b.tolist() == [3]
    assert parse("0,1,2\n1,1,3\n", "p.csv", format="inequalities", header=False).b.tolist() == [2, 3]


REFUSALS = [
    ("p.ine", INE.replace("4 3", "5 3"), "line 4: 5 rows of 3 make 15 numbers, but 12"),
    ("p.ine", INE.replace("3 -1 0", "3 -l 0"), "line 6: '-l' is not a number"),
    ("p.ine", INE.replace("-1/2", "1/0"), "line 5: '1/0' divides by zero"),
    ("p.ine", INE.replace("-1/2", "1e400"), "line 5: '1e400' is past the range"),
    ("p.ine", INE.replace("end", ""), "no 'end'"),
    ("p.ine", INE.replace("begin", ""), "no line 'begin'"),
    ("p.ine", INE.replace("rational", ""), "line 3: follow 'begin'"),
    ("p.ine", INE + INE, "line 12: a second polyhedron"),
    ("p.ine", INE + "linearity 1 5", "line 10: .* from 1 to 4"),
    ("p.ine", INE + "linearity 1 2 3", "line 10: .* how many"),
    ("p.ine", "begin\n0 99999999999 integer\nend", "line 2: the columns"),
    ("p.ext", EXT.replace("1 0 2", "0 0 2"), "line 7: .* unbounded along the ray '0 2'"),
    ("p.ext", EXT.replace("1 0 2", "0 0 2") + "linearity 1 4", "line 7: .* unbounded along the line"),
    ("p.ext", EXT + "linearity 1 2", "line 5: 'linearity' lists this vertex"),
    ("p.ext", EXT.replace("1 0 2", "-1 0 2"), "line 7: a row starts with 1"),
    ("p.mps", MPS.replace("UP b x 3", "BV b x"), "'x' is integer"),
    ("p.mps", MPS.replace(" y r 2", " m 'MARKER' 'INTORG'\n y r 2\n m 'MARKER' 'INTEND'"), "'y' is integer"),
    ("p.mps", MPS.replace("UP b", "SC b"), "semi-continuous"),
    ("p.mps", MPS.replace("x 3", "x -3"), "'x' has a negative upper bound"),
    ("p.mps", MPS.replace("y r", "y q"), "misspelt"),
    ("p.mps", MPS.replace("y r 2", "y r 1e-14"), "HiGHS cannot read all"),
    ("p.mps", MPS.replace("ENDATA\n", ""), "HiGHS cannot read all"),
    ("p.mps", MPS.replace("b x 3", "b X 3"), "'X' is not under COLUMNS"),
    ("p.mps", MPS.replace("y r 2", "y c 1 r"), "line 7: 'r' stands where a number is due"),
    ("p.mps", MPS.replace("rhs r 4", "rhs c 1 r"), "line 9: 'r' stands where"),
    ("p.mps", FIXED.replace("2.0", "2,5"), "line 5: '2,5' stands where"),
    ("p.mps", FIXED.replace("1.5", "1D1"), "line 9: '1D1' stands where"),
    ("p.mps", FIXED.replace("UP", "BV"), "line 9: 'BV' is no bound of a continuous"),
    ("p.mps", MPS.replace("y r 2", "name r 2"), "line 7: 'name' would start a section"),
    ("p.mps", MPS.replace("RHS", "RANGES\n g r 1\nRHS"), "line 10: RHS comes after RANGES"),
    ("p.mps", MPS.replace("ENDATA", " UP other y 1\nENDATA"), "line 12: 'other' is a second set of BOUNDS"),
    ("p.mps", MPS + MPS, "a second program"),
    ("p.ine", EXT.replace("V-", "corner V-"), "line 1: .* an option or free text"),
    ("p.lp", LP.replace("2 y", "2 (y + x)"), "multiply the brackets out"),
    ("p.csv", "x;y;sense;rhs\n1;1.000;<=;2,5\n", "line 2: .* or thousands"),
    ("p.csv", "x,y,rhs\n$1,1,3\n$2,1,4\n", "line 2: '.1' is not a number"),
    ("p.csv", "x,y,rhs\n,1,3\n,2,4\n", "line 2: a field is empty"),
    ("p.csv", ">=,1,3\ngeq,1,4\n", "line 2: 'geq' is no relation"),
    ("p.csv", "u v\n1 0 0\n2 1 0\n", "line 1: .* above numbered rows"),
    ("p.lp", LP.replace("End", "General\n y\nEnd"), "'y' is integer"),
    ("p.lp", LP.replace("2 y", "2 y + 1"), "line 4: .* constant"),
    ("p.lp", LP.replace("2 y", "[ y ^ 2 ]"), "line 4: .* quadratic"),
    ("p.csv", "x,y,z\n0,0,1\n1,0,0\n", "could be a right-hand side or a coordinate"),
    ("p.csv", "b,x,y,sense\n0,0,1,<=\n", "'y', could be a right-hand side"),
    ("p.csv", "1,1,3,wall\n", "text among its numbers"),
    ("p.csv", "0,1,2\n1,1,3\n", "line 1: this could be a header"),
    ("p.csv", "1,O,2\n1,1,3\n", "line 1: this is neither"),
    ("p.csv", "l,0,2\n1,1,3\n", "line 1: 'l' is not a number"),
    ("p.csv", CSV.replace("1,0,<=,3", "1,<=,3"), "line 3: .* does not have 4 fields"),
    ("p.csv", CSV.replace("1,0,<=,3", "1,,<=,3"), "line 3: a field is empty"),
    ("p.csv", CSV.replace("0,<=", "0,!="), "line 3: '!=' is no relation"),
    ("p.csv", CSV.replace(",3", ',"3,000"'), "line 3: the comma"),
    ("p.npz", npz(A=np.array([[Fraction(1)]]), b=[1]), "Python objects"),
    ("p.npz", npz(A=[[1]], b=[1], G=[[1]]), "'G' is unknown"),
    ("p.npz", npz(A=[[1j]], b=[1]), "complex"),
    ("p.npz", npz(A=[[1]], b=[1], vertices=[[1]]), "or save vertices"),
    ("p.npz", npz(lb=[0, 0], ub=[1, 1, 1]), "lb and ub"),
    ("p.npz", npz(A=[[1]], b=[1, 2]), "p.npz: A has 1 rows"),
    ("p.npz", b"text", "no .npz file"),
    ("p.mat", b"MATLAB", "not read"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSALS, ids=[message for *_, message in REFUSALS])
def test_refusals(save, name, content, message):
    with pytest.raises(cw.InputError, match=message):
        cw.read("polytope", save(content, name))


def test_an_array_that_claims_a_huge_shape_is_refused(save):
    header, archive = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)})
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("A.npy", header.getvalue())
    with pytest.raises(cw.InputError, match="does not fit an array"):
        cw.read("polytope", save(archive.getvalue(), "p.npz"))


def test_options_that_do_not_apply(save):
    with pytest.raises(cw.InputError, match="not a polytope format"):
        cw.read("polytope", save(INE, "p.ine"), format="dot")
    with pytest.raises(cw.InputError, match="metabolic model"):
        cw.read("polytope", save(INE, "p.ine"), growth=0.5)


PIECES = ["", " ", "\n", ",", "-", "0", "/", "e9", "*", "é", "end", "begin\n", "linearity 1 ", "=", '"', "inf", "\0"]


@pytest.mark.filterwarnings("ignore::countwalk.InputNote")
@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from([*SAMPLES, "p.npz"]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=4),
)
def test_a_damaged_file_is_read_or_refused(save, name, edits):
    content = SAMPLES[name].encode() if name in SAMPLES else npz(A=[[1]], b=[1])
    for place, length, piece in edits:
        place %= len(content) + 1
        content = content[:place] + piece.encode() + content[place + length :]
    try:
        assert isinstance(cw.read("polytope", save(content, name)), cw.Polytope)
    except cw.InputError as error:
        assert name in str(error)


def test_the_command_line_reads_a_pipe():
    command = [sys.executable, "-m", "countwalk", "volume", "-", "--json"]
    printed = subprocess.run(command, input=LP, text=True, capture_output=True, check=True).stdout
    assert json.loads(printed)["ln"] == pytest.approx(math.log(15 / 4))
