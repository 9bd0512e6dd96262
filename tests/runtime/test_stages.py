"""The moves of one stage must not touch each other's rows: that is all that makes a team's sweep a sweep."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from enumeration import conflicts
from hypothesis import example, given, settings
from hypothesis import strategies as st

import countwalk as cw
from countwalk.problems.hard_core import searches
from countwalk.problems.hard_core.clique_coupling import CliqueCoupling

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)
graphs = st.builds(nx.gnp_random_graph, st.integers(0, 14), st.floats(0, 1), st.integers(0, 99))


def ranks(stages, sites):
    assert sorted(stages.order) == list(range(sites)) and stages.marks[-1] == sites
    numbers = np.empty(sites, int)
    numbers[stages.order] = np.arange(len(stages.marks) - 1).repeat(np.diff(stages.marks))
    return numbers


@quick
@given(graphs, st.sampled_from([cw.IndependentSets, cw.Matchings]))
@example(nx.complete_graph(70), cw.IndependentSets)  # more colours than one round has
@example(nx.star_graph(130), cw.Matchings)
def test_sites_in_conflict_are_in_different_stages(graph, kind):
    problem = kind(graph)
    stage = ranks(problem.walk().colour_classes(), len(problem.labels))
    assert all(stage[i] != stage[j] for i, j in conflicts(problem))


def test_a_grid_takes_two_stages():
    assert cw.IndependentSets(nx.grid_2d_graph(6, 6)).walk().colour_classes().marks.tolist() == [0, 18, 36]


@quick
@given(graphs, st.booleans())
def test_no_clique_of_a_stage_reads_a_row_that_another_writes(graph, matchings):
    if matchings:
        coupling = next(cw.Matchings(graph).walk().couplings())
    else:
        cliques, vertices = searches.clique_cover(cw.IndependentSets(graph).graph.adjacency, 4000)
        coupling = CliqueCoupling(cliques, vertices, cliques.max(initial=-1) + 1, np.ones(len(graph)), len(graph))
    cover = coupling._cover
    members = [set(cover.members[first:stop].tolist()) for first, stop in pairwise(cover.start)]
    homes = [{other for other, theirs in enumerate(members) if theirs & own} for own in members]
    seen = [set().union(*(members[home] for home in own)) for own in homes]
    stage = ranks(coupling._stages(), len(members))
    for a, b in combinations(range(len(members)), 2):
        assert stage[a] != stage[b] or not (homes[a] & homes[b] or members[a] & seen[b] or members[b] & seen[a])


@quick
@given(graphs)
def test_the_stages_of_a_poset_rise_along_it(graph):
    walk = cw.LinearExtensions([*graph.edges, *((v, v) for v in graph), (-2, -1)]).walk()
    stage = ranks(walk._antichains(), len(graph) + 2)
    assert all(stage[u] < stage[v] for u, v in walk._poset.covers)
