import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from pytest import approx

from countwalk.chains import Chain, graph_walk
from countwalk.cli import analysis
from countwalk.cli.analysis import analysis_json, analysis_text


def test_json_of_an_ergodic_chain():
    found = json.loads(analysis_json(graph_walk(nx.cycle_graph(10), lazy=True), 0.25))
    assert (found["states"], found["irreducible"], found["period"], found["reversible"]) == (10, True, 1, True)
    assert found["stationary"] == approx([0.1] * 10) and found["spectral_gap"] == approx(np.sin(np.pi / 10) ** 2)
    assert found["mixing_time"] == 10 and found["bounds"]["spectral"] == {"steps": 39, "reason": None}
    assert found["conductance"][0] == found["conductance"][1] == approx(0.1)
    assert found["left_out"] == {}


def test_two_closed_classes_have_no_stationary_list():
    chain = Chain(np.eye(2), "ab")
    found = json.loads(analysis_json(chain, 0.25))
    assert found["stationary"] is found["mixing_time"] is found["period"] is None
    assert found["closed_classes"] == [["a"], ["b"]] and "not unique" in found["left_out"]["stationary"]
    assert "2 closed classes: [a], [b]" in analysis_text(chain, 0.25)


def test_text_names_the_failed_condition():
    text = analysis_text(Chain([[0.01, 0.99], [0.99, 0.01]]), 0.25)
    assert "35 steps to come within 0.25" in text
    assert "conductance bound  none: the chain is not lazy" in text


def test_a_large_chain_says_what_is_left_out(monkeypatch):
    monkeypatch.setattr(analysis, "REPORT_WORK", 10**7)
    chain = graph_walk(nx.path_graph(9000), lazy=True)
    found, text = json.loads(analysis_json(chain, 0.25)), analysis_text(chain, 0.25)
    assert set(found["left_out"]) == {"mixing_time", "congestion"} and found["mixing_time"] is None
    assert 0 < found["lower_bound"] < found["bounds"]["spectral"]["steps"]
    assert text.count("past the cap") == 3 and len(text.splitlines()) < 30


def test_labels_stay_text():
    labels = ["\x1b[2Jred\nline", frozenset({(1, 2), (0, 5)}), (0, "x")]
    chain = Chain(np.full((3, 3), 1 / 3), labels)
    text = analysis_text(chain, 0.25)
    assert "\x1b" not in text and r"\x1b[2Jred\nline" in text and "{(0, 5), (1, 2)}" in text
    assert json.loads(analysis_json(chain, 0.25))["labels"] == [labels[0], [[0, 5], [1, 2]], [0, "x"]]


def test_a_small_report_does_not_import_numba():
    code = (
        "import sys; from countwalk.cli.analysis import analysis_text; assert 'scipy' not in sys.modules\n"
        "from countwalk.reading.chains import read_chain; print(analysis_text(read_chain('-'), 0.01))\n"
        "assert 'numba' not in sys.modules"
    )
    run = subprocess.run([sys.executable, "-c", code], input=".9,.1\n.4,.6", capture_output=True, text=True, check=True)
    assert "7 steps" in run.stdout


DEAF = """
import os, signal, threading
import countwalk as cw
from countwalk.cli import main

def deaf(chain):
    os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)
cw.Chain.conductance = deaf
main()
"""


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_ctrl_c_leaves_a_call_that_never_returns_and_prints_the_figures_so_far(flags):
    command = [sys.executable, "-c", DEAF, "analyze", "-", "--format", "csv", *flags]
    run = subprocess.run(command, input="0.9,0.1\n0.4,0.6\n", capture_output=True, text=True, timeout=120)
    assert run.returncode == 130 and "0.8" in run.stdout and run.stdout.count("interrupted") == (4 if flags else 3)
