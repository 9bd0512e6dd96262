import csv
import json
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from countwalk.cli.commands import app

LABELS = ["=1+1", "@SUM(A1)", "Zoë", "[bold]x[/y]", "$\\nope$", "_under"]
ESCAPE = "a\u202e\x9b31m"
ALL = [*LABELS, ESCAPE]
EDGES = "source,target\n" + "".join(f"{a},{b}\n" for a, b in zip(ALL, [*ALL[1:], "end"], strict=True))
FILES = {
    "independent-sets": (EDGES, []),
    "matchings": (EDGES, []),
    "perfect-matchings": (EDGES, []),
    "linear-extensions": (EDGES, []),
    "permanent": (",".join(["", *ALL]) + "\n" + "".join(f"{a}{',1' * len(ALL)}\n" for a in ALL), []),
    "knapsack": ("name,weight\n" + "".join(f"{a},2\n" for a in ALL), ["--capacity", 9]),
    "polytope": (
        ",".join([*ALL, "b"]) + "\n" + "".join(",".join(map(str, [*row, 1])) + "\n" for row in [*-np.eye(7), [1] * 7]),
        [],
    ),
}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")


def run(*arguments):
    result = CliRunner().invoke(app, ["sample", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture(params=FILES)
def awkward(request, tmp_path):
    text, options = FILES[request.param]
    (tmp_path / "in.csv").write_text(text, "utf-8")
    return request.param, tmp_path / "in.csv", *options, "-n", 60, "--seed", 0


def test_labels_stay_text_in_tables_and_on_the_terminal(awkward, tmp_path):
    written, printed = run(*awkward, "-o", tmp_path / "a.csv", "--marginals"), run(*awkward, "-o", "-")
    assert (tmp_path / "a.csv").read_bytes().startswith("\ufeff".encode())
    for table in ((tmp_path / "a.csv").read_text("utf-8-sig"), written.stdout):
        cells = [cell for row in csv.reader(table.splitlines()) for cell in row]
        assert not any(cell.lstrip().startswith(("=", "@", "+")) for cell in cells)
        assert "'=1+1" in table and all(label in table for label in LABELS) and "a\\u202e\\u009b31m" in table
    assert (written.output + printed.output).replace("\n", "").isprintable()
    assert awkward[0] == "polytope" or all(label in printed.stdout for label in LABELS)


def test_json_is_the_same_whether_the_samples_are_printed_written_or_dropped(awkward, tmp_path):
    ways = [], ["-o", tmp_path / "a.npy"], ["--marginals"]
    printed, written, dropped = (json.loads(run(*awkward, "--json", *way).stdout) for way in ways)
    assert len(printed["samples"]) == printed["n"] == 60 and "samples" not in written | dropped
    assert printed["marginals"] == written["marginals"] == dropped["marginals"]
    assert len(printed["labels"]) == len(printed["marginals"]["low"]) and json.dumps(ESCAPE) in json.dumps(printed)
    assert (printed["path"], written["path"]) == (None, str(tmp_path / "a.npy"))
    table = list(csv.DictReader(run(*awkward, "--marginals").stdout.splitlines()))
    assert [float(row["high"]) for row in table] == np.ravel(printed["marginals"]["high"]).tolist()


def test_labels_stay_text_in_plots(awkward, tmp_path):
    with pytest.importorskip("matplotlib").rc_context({"svg.fonttype": "none"}):
        run(*awkward, "-o", tmp_path / "a.npy", "--plot", tmp_path / "a.svg")
    shown = " ".join(element.text or "" for element in ElementTree.parse(tmp_path / "a.svg").iterfind(".//{*}text"))
    assert all(label in shown for label in LABELS) and shown.isprintable() and "Not drawn" not in shown


@pytest.fixture
def endless(tmp_path):
    """Starts a command that would never finish."""
    (tmp_path / "g.txt").write_text("a b\nb c\n")

    def start(*arguments, room=2**30, stdout=subprocess.PIPE):
        def prepare():
            import resource

            signal.signal(signal.SIGINT, signal.default_int_handler)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        command = [sys.executable, "-B", "-m", "countwalk", "sample", "matchings", "g.txt", "--method", "exact"]
        command += ["-n", str(10**12), *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, preexec_fn=prepare)

    return start


@posix
def test_a_closed_pipe_is_a_quiet_end(endless):
    with endless() as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


@posix
@pytest.mark.parametrize("to_file", [True, False])
def test_a_full_disk_is_one_line_and_loses_nothing(to_file, endless, tmp_path):
    (tmp_path / "a.csv").write_text("kept")
    with (tmp_path / "log").open("wb") as log, endless(*["-o", "a.csv"] * to_file, room=10**5, stdout=log) as process:
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 2 and b"cannot be written" in said and said.count(b"\n") == 1
    assert (tmp_path / "a.csv").read_text() == "kept" and len(list(tmp_path.iterdir())) == 3


@posix
def test_ctrl_c_keeps_the_samples_beside_a_file_that_exists(endless, tmp_path):
    (tmp_path / "a.npy").write_text("kept")
    with endless("-o", "a.npy", "--json") as process:
        while not any(tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    rows = np.load(tmp_path / "a.partial.npy")
    assert (process.returncode, len(rows), rows.mean(axis=0).tolist()) == (
        130,
        result["n"],
        result["marginals"]["mean"],
    )
    assert (tmp_path / "a.npy").read_text() == "kept" and not any(tmp_path.glob(".*"))


@posix
def test_printed_json_is_whole_after_ctrl_c(endless):
    with endless("--json") as process:
        first = process.stdout.read(100)
        process.send_signal(signal.SIGINT)
        result = json.loads(first + process.stdout.read())
    assert process.returncode == 130 and len(result["samples"]) == result["n"] > 0 and not result["reached"]
