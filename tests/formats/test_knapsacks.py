import json
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import countwalk as cw

DATA = Path(__file__).parents[3] / "shared" / "data"
ONE, TWO = ([[4, 5, 6]], [10]), ([[4, 5, 6], [1, 0, 2]], [10, 2])
KEYED = "knapPI_1_3\nn 3\nc 10\nz 17\ntime 0.00\n1,7,4,0\n2,8,5,1\n3,9,6,0\n-----\n\n"
FILES = [
    ("3 10\n7 4\n8 5\n9 6", ONE),
    ("\ufeffMy instance\r\n3 10\r\n\r\n7\t4\r\n8 5\r\n9 6\r\n1 0 1\r\n", ONE),
    ("2 10\n7 4\n8 5\n1 1\n", ([[4, 5]], [10])),
    ("3;10;;\n7;4,5;;\n8;5;;\n9;6;;\n", ([[Fraction(9, 2), 5, 6]], [10])),
    (KEYED, ONE),
    ("3\n0 7 4\n1 8 5\n2 9 6\n10\n", ONE),
    ("3 2 17.5\n7 8 9 4\n5 6\n1 0 2\n10 2\n", TWO),
    ("1\n3 2 0\n7 8 9\n4 5 6\n1 0 2\n10 2\n", TWO),
    ("2 3\n7 8 9\n10 2\n4 5 6\n1 0 2\n\n17\n", TWO),
    ("Weights,Profits,Capacity\n4,7,10\n5,8,\n6,9,\n", ONE),
    ("Weights of the gear\n\nvalue per weight;Weight (kg);maxWeight\n1;4;10\n2;5;10\n3;6;10\n", ONE),
    ("capacity,10\nprofit,weight\n7,4\n8,5\n9,6\n", ONE),
    ("w1,w2,capacity\n4,1,10\n5,0,2\n6,2,\n", TWO),
    ("weight_1,weight_2,capacity_2,capacity_1\n4,1,2,10\n5,0,,\n6,2,,\n", TWO),
    ("4\n5\n6\ncapacity 10\n", ONE),
    ("name value ($) weight size capacity\na 7 4 1 10\nb 8 5 1\nMax 9 6 1\n", ONE),
    ("item,weight (kg),cost,truck capacity (kg)\nTotal Recall,4,1,10\ncap,5,1,\nsum 41,6,1,\n", ONE),
    ("cost,price,budget\n4,1,10\n5,1,\n6,1,\n", ONE),
    ("Instance 3\n4\n5\n6\ncapacity 10\n", ONE),
    (f"weight,capacity\n{2**70 + 1},-0.1\n", ([[2**70 + 1]], [Fraction(-1, 10)])),
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("knapsacks") / "items.csv"

    def read(text, **options):
        path.write_bytes(text.encode())
        return cw.read("knapsack", path, **options)

    return read


@pytest.mark.parametrize(("text", "expected"), FILES)
def test_layouts(read, text, expected):
    problem = read(text)
    assert (problem.weights, problem.capacities) == expected


@pytest.mark.parametrize("text", ["4\n5\n6\n", "4, 5, 6", "Gewicht\n4\n5\n6", "a 4\nb 5\nc 6\n", "3 99\n7 4\n8 5\n9 6"])
def test_the_capacity_as_an_option(read, text):
    problem = read(text, capacity="1e1")
    assert (problem.weights, problem.capacities) == ONE


def test_names(read):
    assert read("id,Item name,weight\n1,tent,4\n2,rope,5\n", capacity=5).labels == ["tent", "rope"]
    with pytest.warns(cw.InputNote, match="repeated"):
        assert read("item,weight\npeg,4\npeg,5\n", capacity=5).labels == range(2)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("3 10\n7 4\n8 5\n", {}, "line 1: .*announces 3 items, and 2 lines"),
        ("3 10\n7 4\n8\n9 6\n", {}, "line 3: .*announces 3 items"),
        ("2 10\n7 4\n8 5\n9 6\n", {}, "announces 2 items, and 3 lines"),
        ("3 10\n7 4\n8 5x\n9 6\n", {}, "line 3: '5x' is not a number"),
        ("3\n0 7 4\n1 8 5\n10\n", {}, "announces 3 items"),
        ("3 2 0\n7 8 9\n4 5 6\n1 0 2\n10\n", {}, "do not fit the 10 numbers"),
        ("2\n" + "3 2 0\n7 8 9\n4 5 6\n1 0 2\n10 2\n" * 2, {}, "several knapsacks"),
        (KEYED * 2, {}, "several knapsacks"),
        ("weight\n4\n", {}, "no capacity"),
        ("name,weight\na,4\nb,\n", {"capacity": 1}, "line 3: .* has no weight"),
        ("name,weight\na,4\nb,4,5\n", {"capacity": 1}, "line 3: .* more fields"),
        ("name,weight\na,4\nTotal,4\n", {"capacity": 1}, "line 3: .* totals"),
        ("a,4\nTotal,4\n", {"capacity": 1}, "line 2: .* totals"),
        ("weight,capacity\n4,10\n5,11\n", {}, "line 3: .* another capacity"),
        ("weight,weight limit,volume limit\n4,10,3\n", {}, "do not pair up"),
        ("weight,cost,budget\n4,100,250\n", {}, "line 1: 'budget' does not seem"),
        ("weight,floor area,max area\n4,1,2\n", {}, "line 1: 'max area' does not seem"),
        ("weight,max_quantity\n4,1\n5,1\n", {}, "does not seem"),
        ("weight (g),capacity (kg)\n400,1\n", {}, "does not seem"),
        ("item name weight value\ntent 4 70\n", {"capacity": 1}, "line 2: .* fewer fields"),
        ("name,weight\na,4\nTotal weight (kg),4\n", {"capacity": 1}, "line 3: .* totals"),
        ("name,weight\na,4\nb,5\n,9\n", {"capacity": 1}, "line 4: .* totals"),
        ("name,weight\na,4\nBudget,8\n", {"capacity": 8}, "line 3: .* a capacity"),
        ("weights\n4\ncapacity\n10\n", {"capacity": 10}, "line 3: the capacity is not on"),
        ("tent 4\nrope 5\n10\n", {"capacity": 10}, "line 1: .* item or a title"),
        ("tent,4\n747,6\n", {"capacity": 10}, "line 1: .* item or a title"),
        ("$4\n5\n6\n", {"capacity": 10}, "line 1: .* item or a title"),
        ("tent,$4\nrope,5\n", {"capacity": 10}, "line 1: .* not a number"),
        ("tent,N/A\nrope,5\n", {"capacity": 10}, "line 1: .* not a number"),
        ("name;weight\na;1.200\nb;2,5\n", {"capacity": 1}, "line 2: .* thousands"),
        ("w1,w2\n4,1\n", {"capacity": "5,000"}, "thousands"),
        ("x,y\n4,7\n5,8\n", {"capacity": 1}, "column 'weight'"),
        ("0\n4\n5\n", {"capacity": 1}, "--header"),
        ("4\n5\n", {"capacity": "1,2"}, "one capacity for each"),
        ("4\n5\n", {"capacity": "ten"}, "capacity cannot be read"),
        ("4\n5\n", {"format": "dot"}, "choose from pisinger"),
    ],
)
def test_refusals_name_their_cause(read, text, options, cause):
    with pytest.raises(cw.InputError, match=cause):
        read(text, **options)


PIECES = ["", "\n", ",", ";", " ", "0", "1", "-", "x", '"', "capacity", "weight", "\ncapacity\n", "9" * 30]


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([text for text, _ in FILES]),
    st.lists(st.tuples(st.integers(0, 70), st.sampled_from([0, 1, 2, 5, 99]), st.sampled_from(PIECES)), max_size=4),
    st.sampled_from([None, None, "pisinger", "jooken", "orlib", "sac94", "csv"]),
    st.sampled_from([None, True, False]),
)
@pytest.mark.filterwarnings("ignore::countwalk.InputNote")
def test_damage_ends_in_a_knapsack_or_an_input_error(read, text, edits, format, header):
    for at, cut, piece in edits:
        text = text[:at] + piece + text[at + cut :]
    with suppress(cw.InputError):
        problem = read(text, format=format, header=header)
        assert len(problem.weights) == len(problem.capacities)


@pytest.mark.skipif(not DATA.exists(), reason="the data are not here")
def test_real_files():
    answers = [each for each in json.loads((DATA / "answers.json").read_text()) if each["file"].startswith("knapsack/")]
    assert answers
    for answer in answers:
        problem = cw.read("knapsack", DATA / answer["file"])
        assert cw.count(problem).value == int(answer["value"])
        result = cw.count(problem, method="bounded", delta=1e-6, rng=0)
        assert result.ln_low <= answer["ln"] <= result.ln_high


def test_the_commands():
    def run(*arguments):
        command = [sys.executable, "-m", "countwalk", *arguments]
        return subprocess.run(command, input="item,w1,w2\ntent,4,1\nrope,5,3\n", capture_output=True, text=True)

    assert json.loads(run("count", "knapsack", "-", "--capacity", "9,3", "--json").stdout)["value"] == "3"
    assert set(run("sample", "knapsack", "-", "--capacity=9,2", "-n", "40", "--seed=0").stdout.split()) == {"tent"}
    assert run("count", "knapsack", "-").returncode == 2
