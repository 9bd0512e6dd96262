"""Factor models against exact answers. An interval or a test of fit here fails by chance with probability 1e-3."""

import itertools
import math
import operator
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import countwalk as cw
from countwalk.custom import FactorModel
from countwalk.runtime.job import Job

ALARM = 1e-3


def holds(result, ln):
    return result.guarantee == "empirical" and result.ln_low <= ln <= result.ln_high


def colourings(graph, colours):
    return FactorModel(graph, range(colours), [(edge, operator.ne) for edge in graph.edges])


def ising(graph, coupling, field=0.0):
    def bond(s, t):
        return coupling * s * t

    factors = [(edge, bond) for edge in graph.edges] + [([site], lambda s: field * s) for site in graph]
    return FactorModel(graph, (-1, 1), factors, log=True)


def lopsided():
    """Scopes of 0 to 3 sites, in no order, with zeros. Returns the model and the weights of its 81 states."""
    factors = [("", lambda: 3), ("c", lambda c: c + 1), ("dab", lambda d, a, b: d + 2 * a + b / 2), ("ca", operator.le)]
    states = [dict(zip("abcd", state, strict=True)) for state in itertools.product(range(3), repeat=4)]
    weights = [math.prod(f(*map(state.get, scope)) for scope, f in factors) for state in states]
    return FactorModel("abcd", range(3), factors), np.array(weights)


@pytest.mark.parametrize(
    ("graph", "colours", "count"),
    [
        (nx.petersen_graph(), 3, 120),
        (nx.grid_2d_graph(4, 4), 3, 7812),
        (nx.complete_graph(5), 5, 120),
        (nx.cycle_graph(30), 4, 3**30 + 3),
        (nx.cycle_graph(10), 2, 2),
    ],
)
def test_proper_colourings(graph, colours, count):
    assert holds(cw.count(colourings(graph, colours), eps=0.1, delta=ALARM, method="anneal", rng=0), math.log(count))


@pytest.mark.parametrize(("coupling", "field"), [(0.44, 0), (1.5, 0.02), (-0.7, 0.3)])
def test_the_ising_model(coupling, field):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4, periodic=True))
    spins, (first, second) = 1 - 2 * (np.arange(2**16)[:, None] >> np.arange(16) & 1), np.transpose(graph.edges)
    energies = coupling * (spins[:, first] * spins[:, second]).sum(axis=1) + field * spins.sum(axis=1)
    result = cw.count(ising(graph, coupling, field), eps=0.1, delta=ALARM, method="anneal", rng=0)
    assert holds(result, np.logaddexp.reduce(energies))
    assert "heavy starts" in {check.name for check in result.checks}


def test_samples_follow_the_weights():
    model, weights = lopsided()
    samples = cw.sample(model, 20_000, method="anneal", rng=0)
    seen, allowed = np.bincount(samples.rows @ [27, 9, 3, 1], minlength=81), weights > 0
    assert stats.chisquare(seen[allowed], weights[allowed] / weights.sum() * 20_000).pvalue > ALARM
    assert stats.chisquare(seen[allowed]).pvalue < ALARM
    assert samples.marginals().mean[0] == pytest.approx(weights.reshape(3, -1).sum(axis=1) / weights.sum(), abs=0.015)
    assert list(samples[0]) == list("abcd")


def test_samples_of_a_cold_magnet_visit_both_phases_in_proportion():
    up = cw.sample(ising(nx.complete_graph(10), 0.5, 0.05), 2000, method="anneal", rng=0).rows.mean()
    assert up == pytest.approx(1 / (1 + math.exp(-1)), abs=0.04)


def test_frozen_colourings_under_a_small_field_are_sampled_in_proportion():
    """Every greedy choice favours one of the ring's two colourings, and no move leads to the other."""
    ring = nx.cycle_graph(10)
    fields = [([site], lambda colour, site=site: 1.1 if colour == site % 2 else 1) for site in ring]
    model = FactorModel(ring, (0, 1), [(edge, operator.ne) for edge in ring.edges] + fields)
    favoured = int((cw.sample(model, 1000, method="anneal", rng=0).rows[:, 0] == 0).sum())
    assert stats.binomtest(favoured, 1000, 1 / (1 + 1.1**-10)).pvalue > ALARM


def test_a_model_with_zeros_is_checked_from_its_disordered_phase_too():
    """This Potts model's ordered states hold a few per cent of the weight, and every climb ends in one."""

    def bond(s, t):
        return 0.33 * (s == t)

    factors = [(edge, bond) for edge in nx.complete_graph(24).edges] + [([24], lambda s: -math.inf if s else 0)]
    states = FactorModel(range(25), range(64), factors, log=True).walk().heavy_states(np.random.default_rng(0), Job())
    crowds = np.array([np.bincount(state).max() for state in states[:24].T])
    assert (crowds < 12).sum() > 32 and (crowds == 24).sum() > 32


def test_the_weights_of_short_anneals_have_the_right_means():
    model, weights = lopsided()
    walk, random, levels = model.walk(), np.random.default_rng(0), np.array([0, 0.3, 0.8, 1])
    forward, backward = np.zeros((2, 200_000))
    walk.sweep(random.integers(3, size=(4, len(forward)), dtype=np.uint8), levels, False, forward, random)
    exact = np.array(np.unravel_index(random.choice(81, len(forward), p=weights / weights.sum()), (3,) * 4), np.uint8)
    walk.sweep(exact, levels, True, backward, random)
    assert np.exp(forward).mean() == pytest.approx(weights.mean(), 0.01)
    assert np.exp(-backward).mean() == pytest.approx(np.isfinite(forward).mean() / weights.mean(), 0.01)


def test_a_hidden_phase_is_caught_by_the_heavy_starts(monkeypatch):
    """Each group of 12 spins earns a prize if all are up, which anneals from the disordered phase hardly see."""
    monkeypatch.setattr("countwalk.methods.anneal.ATTEMPTS", 1)

    def prize(*spins):
        return 3.0 * all(spins)

    scopes = [np.random.default_rng(seed).permutation(48)[:12].tolist() for seed in range(16)]
    model = FactorModel(range(48), (0, 1), [(scope, prize) for scope in scopes], log=True)
    with pytest.raises(cw.TargetNotReached, match="heavy") as refusal:
        cw.count(model, eps=0.3, method="anneal", rng=0)
    assert refusal.value.partial.ln_low > 47.9


def test_greedy_search_finds_a_heavy_side_that_is_no_constant_state():
    graph = nx.full_join(nx.empty_graph(12), nx.caveman_graph(2, 20), rename=("free", "clique"))
    factors = [(edge, lambda a, b: not (a and b)) for edge in graph.edges]
    walk = FactorModel(graph, (0, 1), factors).walk()
    states = walk.heavy_states(np.random.default_rng(0), Job())
    assert states[:12].any(axis=0).sum() > 20 and states[12:].any(axis=0).sum() > 20
    assert not (states[:12].any(axis=0) & states[12:].any(axis=0)).any()


def test_threads_do_not_change_a_count():
    model = colourings(nx.petersen_graph(), 4)
    assert cw.count(model, method="anneal", rng=1, workers=1) == cw.count(model, method="anneal", rng=1, workers=3)


def test_a_model_with_no_state_gets_no_interval():
    with pytest.raises(cw.TargetNotReached, match="may be 0"):
        cw.count(colourings(nx.complete_graph(3), 2), method="anneal", rng=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("aa", "01", []), "named twice"),
        (("ab", [], []), "values"),
        (("ab", "01", [operator.ne]), "a factor is a pair"),
        (("ab", "01", [("ac", operator.ne)]), "'c', which is not a site"),
        (("ab", "01", [("aa", operator.ne)]), "names a site twice"),
        (("ab", [0, 1], [("ab", operator.sub)]), r"gives -1.0 for \(0, 1\)"),
        (("ab", "01", [("a", lambda _: Fraction(1, 10**400))]), "rounds to 0"),
        (("ab", "01", [("a", lambda _: 10**400)]), "that a float can hold"),
        (("ab", "01", [("a", lambda _: (1, 2))]), "real numbers"),
        ((range(30), [0, 1], [(range(30), max)]), "past the limit"),
    ],
)
def test_bad_models(arguments, cause):
    with pytest.raises(cw.InputError, match=cause):
        FactorModel(*arguments)


def test_the_exact_method_keeps_every_digit():
    assert cw.count(colourings(nx.grid_2d_graph(4, 4), 3)).value == 7812
    assert cw.count(colourings(nx.cycle_graph(300), 4)).value == 3**300 + 3
    assert cw.count(colourings(nx.disjoint_union(nx.empty_graph(2), nx.path_graph(2)), 3)).value == 54


def test_a_fraction_that_rounds_to_a_whole_number_gives_no_integer():
    near, one = (FactorModel("a", "01", [("a", lambda _, w=w: w)]) for w in (1 + Fraction(1, 10**20), Fraction(1)))
    assert (type(cw.count(near).value), type(cw.count(one).value)) == (float, int)


def test_exact_counts_and_samples_of_real_weights():
    model, weights = lopsided()
    assert cw.count(model).value == pytest.approx(weights.sum(), 1e-12)
    samples = cw.sample(model, 20_000, rng=0)
    seen, possible = np.bincount(samples.rows @ [27, 9, 3, 1], minlength=81), weights > 0
    assert samples.guarantee == "exact" and not seen[~possible].any()
    for power, fits in (1, True), (0.8, False):
        due = weights[possible] ** power
        assert (stats.chisquare(seen[possible], 20_000 * due / due.sum()).pvalue > ALARM) == fits
    assert cw.count(ising(nx.cycle_graph(50), 900.0)).ln == pytest.approx(45_000 + math.log(2), 1e-13)


def test_the_exact_method_knows_an_empty_model_and_leaves_a_wide_one():
    empty = colourings(nx.complete_graph(3), 2)
    assert cw.count(empty).value == 0
    with pytest.raises(cw.InputError, match="nothing to sample"):
        cw.sample(empty)
    with pytest.raises(cw.TargetNotReached, match="beyond the exact method"):
        cw.count(ising(nx.complete_graph(40), 0.01), method="exact")


def test_a_complex_weight_is_refused():
    with pytest.raises(cw.InputError, match="real numbers"):
        cw.FactorModel("a", [0, 1], [(("a",), lambda value: np.exp(1j * value))])
