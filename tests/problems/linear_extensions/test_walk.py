import math
from collections import Counter
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems.linear_extensions.posets import (
    FALSE_ALARM,
    KITE,
    Z_LIMIT,
    N,
    antichain,
    boolean,
    brute_count,
    chain,
    dags,
    fit,
    quick,
    random_dag,
    respects,
    uniformity,
    young,
    zigzag,
)

from countwalk.errors import TargetNotReached
from countwalk.methods.perfect import PerfectSampler
from countwalk.methods.walks import Coupled, Coupling
from countwalk.problems.linear_extensions import LinearExtensions, kernels, windows
from countwalk.problems.linear_extensions.inputs import as_arcs
from countwalk.problems.linear_extensions.kernels import LANES, TOP
from countwalk.problems.linear_extensions.poset import as_poset
from countwalk.problems.linear_extensions.walk import MAX_WALKED
from countwalk.runtime import lanes
from countwalk.runtime.job import Job


@pytest.fixture
def random():
    return np.random.default_rng(0)


def covers_of(dag):
    """In the numbering of a state's rows."""
    return as_poset(as_arcs(dag))[0].covers


def preserves_order(dag, state):
    tails, heads = covers_of(dag).T
    return (state[tails] <= state[heads]).all() and (state <= TOP).all()


def annealed(walk, state, levels, backward, random):
    log_weights = np.zeros(LANES)
    walk.sweep(state, np.asarray(levels), backward, log_weights, random)
    return log_weights


def from_the_past(walk, random, sweeps=1):
    return PerfectSampler(next(walk.couplings()), sweeps).draw(Job(), random)


def z_score(values, mean):
    return (np.mean(values) - mean) / np.std(values) * math.sqrt(np.size(values))


class TinyGrid:
    """The path for N from windows of two points each, small enough to list every state, in exact arithmetic."""

    box = np.array([[0, 1], [0, 1], [2, 3], [2, 3]])
    covers = covers_of(N).tolist()

    def states(self, down, up):
        ranges = [range(max(first - down, 0), last + up + 1) for first, last in self.box.tolist()]
        return [x for x in product(*ranges) if all(x[u] <= x[v] for u, v in self.covers)]

    def options(self, x, v, down, up):
        low = max(0, self.box[v, 0] - down, *(x[a] for a, b in self.covers if b == v))
        high = min([self.box[v, 1] + up, *(x[b] for a, b in self.covers if a == v)])
        return [(*x[:v], value, *x[v + 1 :]) for value in range(low, high + 1)]

    def law(self, passes, weighted):
        """The transition matrices applied to the start, each entry with its factor if `weighted`."""
        law = dict.fromkeys(self.states(0, 0), Fraction(1, 16))
        for down, further_down, up, further_up, falling in passes.tolist():
            for v in range(4)[:: -1 if falling else 1]:
                law, before = Counter(), law
                for x, mass in before.items():
                    wide = self.options(x, v, further_down, further_up)
                    for y in wide:
                        law[y] += mass / len(self.options(x, v, down, up) if weighted else wide)
        return law


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(windows, "inner_box", lambda chains: TinyGrid.box)
    return TinyGrid(), LinearExtensions(N).walk(), windows.WindowPath(as_poset(as_arcs(N))[0])


@pytest.mark.parametrize("levels", [[0, 0], [0, 1, 1, 2], [0, 2], [0, 3], [0, 1, 5]])
def test_weighted_transitions_give_every_state_the_same_mass(tiny, levels):
    grid, _, path = tiny
    expected = dict.fromkeys(grid.states(levels[-1], levels[-1]), Fraction(1, 16))
    assert grid.law(path.passes(np.array(levels)), weighted=True) == expected


def test_a_long_step_in_one_pass_would_miss_states(tiny):
    grid = tiny[0]
    assert len(grid.law(np.array([[0, 3, 0, 3, 0]]), weighted=True)) < len(grid.states(3, 3))


@pytest.mark.parametrize("levels", [[0, 1, 2], [0, 3]])
def test_the_kernel_follows_the_transition_matrices_both_ways(tiny, levels, random):
    grid, walk, path = tiny
    law, seen, forward, backward = grid.law(path.passes(np.array(levels)), weighted=False), Counter(), [], []
    states = np.array(grid.states(levels[-1], levels[-1]), np.uint32)
    for _ in range(1500):
        state = walk.start(random)
        forward.append(annealed(walk, state, levels, False, random))
        seen.update(map(tuple, state.T.tolist()))
        state = lanes.copy(random.choice(states, LANES).T)
        backward.append(annealed(walk, state, levels, True, random))
        assert ((grid.box[:, :1] <= state) & (state <= grid.box[:, 1:])).all()
    assert seen.keys() <= law.keys()
    assert fit([seen[x] for x in law], list(law.values())) > FALSE_ALARM
    assert abs(z_score(np.exp(forward), len(states) / 16)) < Z_LIMIT
    assert abs(z_score(np.exp(-np.array(backward)), 16 / len(states))) < Z_LIMIT


@pytest.mark.parametrize("sweeps", [1, 2, 7])
@pytest.mark.parametrize("dag", [KITE, chain(4), young(3, 3, 1)[0]], ids=str)
def test_weights_of_a_far_too_short_anneal_have_the_right_means(dag, sweeps, random):
    walk = LinearExtensions(dag).walk()
    levels, ratio = walk.levels(np.linspace(0, 1, sweeps + 1)), brute_count(dag) / math.exp(walk.ln_start)
    forward = np.array([annealed(walk, walk.start(random), levels, False, random) for _ in range(600)])
    backward = np.array([annealed(walk, from_the_past(walk, random, 32), levels, True, random) for _ in forward])
    assert abs(z_score(np.exp(forward), ratio)) < Z_LIMIT
    assert abs(z_score(np.exp(-backward), 1 / ratio)) < Z_LIMIT
    assert z_score(forward, math.log(ratio)) < -Z_LIMIT  # the anneal is indeed far from equilibrium


@quick
@given(dags(most=12), st.lists(st.floats(0, 1), max_size=6))
def test_any_schedule_keeps_the_order_and_finite_weights(dag, times):
    walk, random = LinearExtensions(dag).walk(), np.random.default_rng(0)
    levels, state = walk.levels(np.array([0, *sorted(times), 1])), walk.start(random)
    for backward in (False, True):
        assert preserves_order(dag, state)
        log_weights = annealed(walk, state, levels, backward, random)
        assert (log_weights >= 0).all() and np.isfinite(log_weights).all()
    assert preserves_order(dag, state)
    low, high = walk.ln_bounds()
    assert low <= math.log(brute_count(dag)) <= high


def test_a_weight_far_past_the_range_of_floats_is_kept(random):
    """The pairs are independent, so one step has the sum of their log weights, each with the same mean."""
    many, one = (LinearExtensions([(2 * i, 2 * i + 1) for i in range(pairs)]).walk() for pairs in (4000, 1))
    levels = one.levels(np.array([0.0, 1.0]))
    whole = annealed(many, many.start(random), levels, False, random)
    single = np.array([annealed(one, one.start(random), levels, False, random) for _ in range(4000)])
    assert whole.min() > 2000
    assert abs(z_score(whole - single.sum(axis=0), 0)) < Z_LIMIT


def test_tiny_factors_are_not_rounded_away(random):
    """Each step multiplies the weight by about 1 + 1e-9, which is 1 in single precision."""
    walk, steps = LinearExtensions(chain(2)).walk(), 2000
    log_weights = annealed(walk, walk.start(random), np.arange(steps + 1), False, random)
    assert log_weights == pytest.approx(2 * math.log1p(steps / 2**31), rel=1e-3)


@pytest.mark.parametrize("dag", [chain(8192), young(*[60] * 60)[0], nx.gn_graph(3000, seed=0)], ids=str)
def test_the_box_is_inside_the_polytope(dag):
    path, (tails, heads) = windows.WindowPath(as_poset(as_arcs(dag))[0]), covers_of(dag).T
    first, last = path.box.T
    assert first.min() == 0 and last.max() == TOP
    assert (first <= last).all() and (last[tails] < first[heads]).all()


@pytest.mark.parametrize("known", [young(*[12] * 12), zigzag(200), boolean(6)])
def test_the_box_is_nearly_the_largest(known):
    """The largest box has at least n! / n^n of the polytope's volume."""
    dag, count = known
    assert 0 < math.log(count) - LinearExtensions(dag).walk().ln_start < len(dag)


@quick
@given(dags(), st.integers(1, 9))
def test_the_excess_of_a_grid_is_within_its_bound(dag, coarseness):
    """The order polynomial at m is the sum over extensions of C(m + n - 1 - descents, n)."""
    dag = dag.subgraph(range(6))
    n, natural = len(dag), {v: place for place, v in enumerate(nx.topological_sort(dag))}
    m, extensions = coarseness + 1, [[natural[v] for v in order] for order in nx.all_topological_sorts(dag)]
    points = sum(math.comb(m + n - 1 - int((np.diff(order) < 0).sum()), n) for order in extensions)
    grid = np.indices([m] * n).reshape(n, m**n)
    assert points == np.all([np.ones(m**n, bool), *(grid[u] <= grid[v] for u, v in dag.edges)], axis=0).sum()
    excess = math.log(points * math.factorial(n) / m**n / len(extensions))
    assert -1e-12 <= excess <= LinearExtensions(dag).walk().ln_excess * (TOP + 1) / m + 1e-12


def test_the_walk_refuses_more_than_its_grid_resolves():
    with pytest.raises(TargetNotReached, match="32,768 elements"):
        LinearExtensions(chain(MAX_WALKED + 1)).walk()


def test_ties_fall_in_topological_order():
    dag = nx.relabel_nodes(random_dag(40, 4, 0).reverse(), str)
    problem = LinearExtensions(dag)
    walk = problem.walk()
    assert all(respects(dag, problem.member(row)) for row in walk.rows(np.zeros((len(dag), LANES), np.uint32), 2))


def test_heavy_states_are_distinct_points_of_the_polytope(random):
    dag = random_dag(40, 4, 0)
    walk = LinearExtensions(dag).walk()
    state = walk.heavy_states(random, Job())
    assert preserves_order(dag, state)
    by_lane, by_site = walk.distances(state, walk.take(state, np.roll(np.arange(LANES), 1)))
    assert by_lane.min() > 0 and by_site.max() <= LANES and by_lane.sum() == pytest.approx(by_site.sum())


@pytest.mark.parametrize("dag", [KITE, chain(30), antichain(3), random_dag(60, 5, 0), boolean(4)[0]], ids=str)
def test_bounds_enclose_chains_started_anywhere(dag, random):
    """The starts include ties and both ends of the range. A real chain is a pair of bounds that have met."""
    walk = LinearExtensions(dag).walk()
    (coupling,) = walk.couplings()
    assert isinstance(walk, Coupled) and isinstance(coupling, Coupling)
    state = walk.heavy_states(random, Job())
    starts = [state, state >> 30 << 30, np.minimum(state | 2**31 - 1, TOP), state >> 29, walk.start(random)]
    bounds, chains = coupling.enclose(), [lanes.copy(np.stack([start, start], axis=1)) for start in starts]
    for step in range(400):
        for each in [bounds, *chains]:
            coupling.couple(each, 1 + step // 8, np.random.default_rng(step), Job())
        for each in chains:
            point = coupling.meeting(each)
            assert not coupling.gaps(each).any() and preserves_order(dag, point)
            assert (bounds[:, 0] <= point).all() and (point <= bounds[:, 1]).all()
        if not coupling.gaps(bounds).any():
            break
    assert not coupling.gaps(bounds).any()


def test_closing_sweeps_keep_the_uniform_distribution_within_cells(random):
    """With cells of four points, all coordinates stay in 0..3."""
    walk, seen = LinearExtensions(N).walk(), Counter()
    states = [x for x in product(range(4), repeat=4) if all(x[u] <= x[v] for u, v in TinyGrid.covers)]
    for _ in range(300):
        bounds = lanes.copy(random.choice(np.array(states, np.uint32), (2, LANES)).transpose(2, 0, 1))
        kernels.couple(walk._tables, len(bounds), 2, 3, bounds, lanes.stream_seeds(random))
        seen.update(map(tuple, bounds[:, 1].T.tolist()))
    assert seen.keys() <= set(states)
    assert fit([seen[x] for x in states], np.full(len(states), 1 / len(states))) > FALSE_ALARM


def sampled(dag, sampler, batches):
    problem, random = LinearExtensions(dag), np.random.default_rng(0)
    walk = problem.walk()
    rows = np.vstack([walk.rows(sampler(walk, random), LANES) for _ in range(batches)])
    return map(problem.member, rows)


def first_meeting(walk, random):
    (coupling,) = walk.couplings()
    bounds, state, waiting = coupling.enclose(), walk.start(random), np.ones(LANES, bool)
    while waiting.any():
        coupling.couple(bounds, 1, random, Job())
        state[:, waiting] = coupling.meeting(bounds)[:, waiting]
        waiting &= coupling.gaps(bounds) > 0
    return state


@pytest.mark.parametrize("dag", [N, KITE, zigzag(6)[0], young(4, 3, 1)[0]], ids=str)
def test_perfect_samples_are_uniform(dag):
    assert uniformity(dag, sampled(dag, from_the_past, 500)) > FALSE_ALARM


@pytest.mark.parametrize("dag", [N, KITE, zigzag(6)[0], young(4, 3, 1)[0]], ids=str)
def test_stopping_at_the_first_meeting_going_forward_is_not_uniform(dag):
    assert uniformity(dag, sampled(dag, first_meeting, 2000)) < FALSE_ALARM
