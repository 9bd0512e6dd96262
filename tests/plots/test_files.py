import errno
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from plots.plot_reading import given, words

import countwalk as cw
from countwalk import plots

PROBLEM = cw.IndependentSets(nx.petersen_graph())
RESULT = cw.count(PROBLEM)


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a b.pdf", b"%PDF")])
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    plots.save(RESULT, str(tmp_path / name))
    assert [path.name for path in tmp_path.iterdir()] == [name] and (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.txt", "must end in"),
        ("absent/a.png", "cannot be written"),
        ("folder.png", "cannot be written"),
        ("input.svg", "replace an input"),
    ],
)
def test_a_bad_target_is_refused(tmp_path, name, message):
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "input.svg").touch()
    with pytest.raises(cw.InputError, match=message):
        plots.check_target(tmp_path / name, [None, tmp_path / "input.svg"])


@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError(errno.ENOSPC, "full"), cw.InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failure_half_way_leaves_the_old_file(tmp_path, monkeypatch, failure, raised):
    def fail(figure, path, **options):
        path.write_text("half")
        raise failure

    monkeypatch.setattr(Figure, "savefig", fail)
    (tmp_path / "a.png").write_text("old")
    with pytest.raises(raised):
        plots.save(RESULT, tmp_path / "a.png")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_no_samples_make_no_file(tmp_path):
    with pytest.raises(cw.InputError, match="no samples"):
        plots.save(given(PROBLEM, np.empty((0, 10))), tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_a_graph_that_is_too_large_still_has_marginals():
    samples = given(cw.IndependentSets(nx.empty_graph(40_001)), np.ones((1, 40_001), np.uint8))
    with pytest.raises(cw.InputError, match="40,000 vertices"):
        plots.sample(samples)
    with pytest.warns(cw.InputNote, match="40,000 vertices"):
        assert "Marginals" in words(plots.overview(given(samples.problem, samples.rows.repeat(2, axis=0))))


def test_a_plot_draws_on_the_given_axes():
    figure = Figure()
    left, right = figure.subfigures(1, 2)[1].subplots(1, 2)
    assert plots.interval(RESULT, right) is figure and right.texts and not left.texts


def test_a_notebook_can_show_a_figure():
    assert plots.interval(RESULT)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", sorted(set(plots.__all__) - {"check_target", "save"}))
def test_the_wrong_thing_is_named(name):
    with pytest.raises(cw.InputError, match="not IndependentSets"):
        getattr(plots, name)(PROBLEM)


@pytest.mark.parametrize("call", [lambda: plots.check_target("a.png"), lambda: plots.interval(RESULT)])
def test_without_matplotlib_the_message_has_the_command(monkeypatch, call):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(cw.InputError, match="pip install matplotlib"):
        call()


def test_imports_are_late_and_pyplot_is_left_alone(tmp_path):
    script = """
import sys, countwalk as cw
from countwalk import plots
plots.check_target("a.png")
assert not {"matplotlib", "numba", "scipy", "networkx"} & set(sys.modules)
import matplotlib
settings = matplotlib.rcParams.copy()
plots.save(cw.Chain([[0.9, 0.1], [0.2, 0.8]]), "a.png")
assert "matplotlib.pyplot" not in sys.modules and dict.items(settings) == dict.items(matplotlib.rcParams)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "a.png").exists()
