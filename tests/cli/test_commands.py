import csv
import gzip
import json
import math
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from countwalk.cli.commands import app

EXAMPLES = Path(__file__).parents[2] / "examples"
C60, GRID = EXAMPLES / "c60.txt", EXAMPLES / "grid32.txt"


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False)


def printed(*arguments, status=0, stdin=None):
    result = run(*arguments, "--json", stdin=stdin)
    assert result.exit_code == status, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_json_has_the_fields_of_a_result():
    result = printed("count", "independent-sets", GRID, "--method", "anneal", "--seed", 7)
    assert (result["guarantee"], result["seed"], result["reached"]) == ("empirical", 7, True)
    assert math.log(float(result["value"])) == pytest.approx(result["ln"]) and "e+" in result["value"]
    assert all(check["passed"] for check in result["checks"]) and result["path"]["fugacity"][-1] == 1


def test_an_exact_value_has_all_its_digits():
    assert Decimal(printed("count", "independent-sets", "-", stdin="p edge 20000 0\n")["value"]) == 2**20000
    for fugacity, value in {"0.3": "1.99", "1/3": "19/9", "2": "11"}.items():
        assert printed("count", "independent-sets", "-", "--fugacity", fugacity, stdin="a b\nb c\n")["value"] == value


def test_fugacities_from_a_file_and_a_compressed_graph(tmp_path):
    (tmp_path / "path.csv.gz").write_bytes(gzip.compress(b"Source,Target\nann,bob\nbob,cy\nbob,ann\n"))
    (tmp_path / "weights.txt").write_text("cy bob 5\nann bob 2\n")
    result = run("count", "matchings", tmp_path / "path.csv.gz", "--fugacity", tmp_path / "weights.txt")
    assert result.stdout.split()[:2] == ["count", "8"]
    assert result.stderr == "countwalk: note: the graph is taken as simple: merged 1 repeated edge\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-"], "line 3"),
        (["missing.txt"], "missing.txt"),
        ([C60, "--eps", "0"], "eps"),
        ([C60, "--eps", "nan"], "eps"),
        ([C60, "--fugacity", "-1"], "fugacity"),
        ([C60, "--fugacity", "much"], "neither a number nor a file"),
        ([C60, "--format", "jpeg"], "jpeg"),
        ([C60, "--capacity", "3"], "capacity"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(arguments, cause):
    result = run("count", "independent-sets", *arguments, stdin="p edge 3 2\ne 1 2\ne 2 x\n")
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_a_missed_target_exits_with_3_and_prints_the_partial_result():
    for options in (["--max-time", 0], ["--fugacity", 50, "--proven"]):
        result = printed("count", "independent-sets", GRID, *options, status=3)
        assert (result["guarantee"], result["reached"]) == ("none", False) and result["ln_low"] < result["ln_high"]
        assert "only the bounds hold" in run("count", "independent-sets", GRID, *options).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_exits_with_130_and_prints_the_partial_result():
    command = [
        sys.executable,
        "-m",
        "countwalk",
        "count",
        "independent-sets",
        GRID,
        "--eps",
        "3e-4",
        "--json",
        "--progress",
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={"FORCE_COLOR": "1", "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        shown = b""
        while b"annealing" not in shown and process.poll() is None:
            shown += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130 and not result["reached"] and 400 < result["ln_low"] < result["ln_high"]


def test_samples_are_the_same_in_every_form(tmp_path):
    arguments = "sample", "independent-sets", C60, "-n", 20, "--seed", 1
    text, result = run(*arguments), printed(*arguments)
    assert [[int(word) for word in line.split()] for line in text.stdout.splitlines()] == result["samples"]
    assert "effective sample size 20" in text.stderr and result["ess"] == 20
    for name in ("a.npy", "a.csv", "a.txt"):
        assert run(*arguments, "-o", tmp_path / name).stdout == ""
    rows = np.load(tmp_path / "a.npy")
    assert [np.array(result["labels"])[row == 1].tolist() for row in rows] == result["samples"]
    assert np.array_equal(np.loadtxt(tmp_path / "a.csv", delimiter=","), [result["labels"], *rows])
    assert (tmp_path / "a.txt").read_text() == text.stdout
    table = list(csv.DictReader(run(*arguments, "--marginals").stdout.splitlines()))
    assert [float(row["mean"]) for row in table] == result["marginals"]["mean"] == rows.mean(axis=0).tolist()


def test_labels_stay_text(tmp_path):
    (tmp_path / "g.dot").write_text('digraph { "=1+1" -> "two words" -> "\x1b[31m" }')
    arguments = "sample", "linear-extensions", tmp_path / "g.dot"
    assert run(*arguments).stdout == '=1+1 "two words" "\\u001b[31m"\n'
    run(*arguments, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=1+1,two words,")


def test_no_file_is_lost(tmp_path):
    (graph := tmp_path / "g.txt").write_text("a b\n")
    (kept := tmp_path / "kept.csv").write_text("kept")
    assert run("sample", "matchings", graph, "-o", graph).exit_code == 2
    assert run("sample", "matchings", graph, "-o", tmp_path / "no" / "a.csv").exit_code == 2
    assert run("sample", "matchings", graph, "-o", kept, "--max-time", 0).exit_code == 3
    assert (graph.read_text(), kept.read_text(), len(list(tmp_path.iterdir()))) == ("a b\n", "kept", 2)


@pytest.mark.parametrize("arguments", [["--help"], ["count", "--help"], ["count", "matchings", C60]])
def test_help_and_small_files_do_not_import_numba(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "countwalk", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports and "numba" not in imports and "scipy" not in imports


@pytest.mark.parametrize(
    "arguments",
    [
        ["independent-sets", "-", "--method", "sandwich"],
        ["matchings", C60, "--method", "sandwich"],
        ["linear-extensions", EXAMPLES / "build.txt", "--method", "sandwich"],
    ],
)
def test_cached_kernels_run_in_a_new_process(arguments):
    """Standard input is a triangular lattice, which takes every kernel of independent sets."""
    lattice = "".join(f"{v} {(v + step) % 900}\n" for v in range(900) for step in (1, 30, 31))
    result = printed("count", *arguments, "--seed", 1, stdin=lattice)
    command = [sys.executable, "-m", "countwalk", "count", *arguments, "--seed", "1", "--json"]
    again = subprocess.run(command, input=lattice, capture_output=True, text=True, check=True)
    assert again.stderr == "" and json.loads(again.stdout)["ln"] == result["ln"]


def test_analyze_takes_a_matrix_or_a_kind_and_an_instance():
    swap = printed("analyze", "-", stdin="0.01,0.99\n0.99,0.01\n")
    assert (swap["mixing_time"], swap["stationary"]) == (35, [0.5, 0.5])
    walk = printed("analyze", "independent-sets", "-", stdin="a b\nb c\n")
    assert walk["reversible"] and walk["stationary"] == pytest.approx([0.2] * 5)
    assert [run("analyze", *names, stdin="a b\n").exit_code for names in (["cliques", "-"], ["a", "b", "c"])] == [2, 2]


@pytest.mark.parametrize("command", [["count", "matchings"], ["sample", "matchings"], ["analyze", "matchings"]])
def test_plot_writes_a_picture_and_checks_its_name_first(command, tmp_path):
    pytest.importorskip("matplotlib")
    assert run(*command, "-", "--plot", tmp_path / "a.png", stdin="a b\nb c\n").exit_code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    refused = run(*command, "-", "--plot", tmp_path / "a.doc", stdin="a b\nb c\n")
    assert (refused.exit_code, refused.stdout) == (2, "")


def test_points_are_written_as_numbers_and_one_point_has_no_marginals(tmp_path):
    square = "H-representation\nbegin\n4 3 integer\n-1 -1 0\n2 1 0\n-1 0 -1\n2 0 1\nend\n"
    arguments = "sample", "polytope", "-", "--format", "ine"
    result = printed(*arguments, stdin=square)
    assert result["marginals"] is None and len(result["samples"]) == 1
    run(*arguments, "-n", 5, "-o", tmp_path / "a.csv", stdin=square)
    assert (abs(np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1) + 1.5) <= 0.5).all()
