"""Random instances of each discrete problem, each with its count by brute force and its ways to be restated.

A case has `problem()`, `count()`, `allows(member)`, `relabelled(random)`, `padded(random)`, which adds constraints that
change nothing, and `beside(other)`, the disjoint union. Sizes start at 0, and weights and densities reach 0 and 1.
"""

import itertools
import math
import operator
from dataclasses import dataclass, replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from problems.cnf.cnf_oracles import models, shifted
from problems.linear_extensions.posets import brute_count, respects
from problems.permanent.pairings import matchings_of, permanent_of
from problems.programme.oracles import graph_of, partition_function
from scipy.linalg import block_diag

import countwalk as cw

WEIGHTS = (0, 1, 1, 1, 2, Fraction(1, 3), Fraction(7, 2))
WALKS = ("anneal", "sandwich", "product", "naive")


def pick(options, random):
    return options[random.integers(len(options))]


def shuffled(items, random):
    items = list(items)
    return [items[k] for k in random.permutation(len(items))]


def random_graph(n, random):
    density = pick([0, 1, *[degree / (n + 1) for degree in (1, 2, 2, 3, 3, 4)]], random)
    return nx.gnp_random_graph(n, density, random, directed=False)


def renamed(graph, random):
    """The same graph with its vertices called by other names, and with vertices and edges in another order."""
    names, result = {v: f"v{k}" for k, v in enumerate(shuffled(graph, random))}, type(graph)()
    result.add_nodes_from((names[v], data) for v, data in shuffled(graph.nodes(data=True), random))
    result.add_edges_from((names[u], names[v], data) for u, v, data in shuffled(graph.edges(data=True), random))
    return result


class Case:
    small, large = 7, 16  # the largest size for brute force, and for the exact method alone
    counters = samplers = ()  # the inexact methods that apply

    def count_beside(self, other, first, second):
        """The count of the disjoint union, from those of its parts."""
        return first * second

    def exactly(self, count):
        """What an exact answer must equal."""
        return count

    def is_beyond(self, method):
        """Whether the method may refuse."""
        return False


@dataclass
class GraphCase(Case):
    graph: nx.Graph

    def relabelled(self, random):
        return type(self)(renamed(self.graph, random))

    def beside(self, other):
        return type(self)(nx.disjoint_union(self.graph, other.graph))

    def __repr__(self):
        return f"{type(self).__name__}({self.graph.nodes(data=True)}, {self.graph.edges(data=True)})"

    def _count(self, kind, fugacities):
        graph = nx.convert_node_labels_to_integers(self.graph)
        return partition_function(kind, graph_of(len(graph), list(graph.edges)), fugacities)


class Sets(GraphCase):
    counters, samplers = WALKS, ("anneal", "sandwich", "naive", "textbook")

    @classmethod
    def draw(cls, n, random):
        graph = random_graph(n, random)
        nx.set_node_attributes(graph, {v: pick(WEIGHTS, random) for v in graph}, "fugacity")
        return cls(graph)

    def problem(self):
        return cw.IndependentSets(self.graph, nx.get_node_attributes(self.graph, "fugacity"))

    def count(self):
        return self._count("independent-sets", [fugacity for _, fugacity in self.graph.nodes(data="fugacity")])

    def allows(self, member):
        return all(self.graph.nodes[v]["fugacity"] for v in member) and not self.graph.subgraph(member).edges

    def padded(self, random):
        """A vertex that is never taken may be joined to any others."""
        graph = self.graph.copy()
        graph.add_node("never", fugacity=0)
        graph.add_edges_from(("never", v) for v in self.graph if random.random() < 0.5)
        return Sets(graph)


class Matchings(GraphCase):
    small, large = 5, 12
    counters, samplers = Sets.counters, Sets.samplers

    @classmethod
    def draw(cls, n, random):
        graph = random_graph(n, random)
        nx.set_edge_attributes(graph, {edge: pick(WEIGHTS, random) for edge in graph.edges}, "fugacity")
        return cls(graph)

    def problem(self):
        return cw.Matchings(self.graph, nx.get_edge_attributes(self.graph, "fugacity"))

    def count(self):
        return self._count("matchings", [fugacity for *_, fugacity in self.graph.edges(data="fugacity")])

    def allows(self, member):
        return nx.is_matching(self.graph, member) and all(self.graph.edges[edge]["fugacity"] for edge in member)

    def padded(self, random):
        graph = self.graph.copy()
        graph.add_edges_from(shuffled(nx.non_edges(graph), random)[:2], fugacity=0)
        graph.add_node("alone")
        return Matchings(graph)


class PerfectMatchings(GraphCase):
    small, large = 5, 14
    counters = "bounded", "determinant", "importance", "naive"
    samplers = "bounded", "importance", "naive", "textbook"

    @classmethod
    def draw(cls, n, random):
        """Most have a perfect matching."""
        graph = random_graph(n + n % 2 * (random.random() < 0.8), random)
        if random.random() < 0.7:
            order = shuffled(graph, random)
            graph.add_edges_from(zip(order[::2], order[1::2], strict=False))
        return cls(graph)

    def problem(self):
        return cw.PerfectMatchings(self.graph)

    def count(self):
        return matchings_of(self.graph)

    def allows(self, member):
        return nx.is_perfect_matching(self.graph, member)

    def padded(self, random):
        """A leaf takes its stalk, whose other edges are then of no use."""
        graph = self.graph.copy()
        graph.add_edges_from(("stalk", v) for v in ["leaf", *shuffled(self.graph, random)[:2]])
        return PerfectMatchings(graph)

    def is_beyond(self, method):
        if method == "determinant" and not (nx.is_planar(self.graph) and self.count()):
            return True
        return method != "auto" and not self.graph


class Orders(GraphCase):
    small, large = 5, 14
    counters, samplers = Sets.counters, Sets.samplers

    @classmethod
    def draw(cls, n, random):
        dag = nx.empty_graph(n, nx.DiGraph)
        dag.add_edges_from(map(sorted, random_graph(n, random).edges))
        return cls(dag)

    def problem(self):
        return cw.LinearExtensions(self.graph)

    def count(self):
        return brute_count(self.graph)

    def allows(self, member):
        return respects(self.graph, member)

    def relabelled(self, random):
        """Reversing every pair keeps the count too."""
        return Orders(renamed(self.graph.reverse() if random.random() < 0.5 else self.graph, random))

    def padded(self, random):
        return Orders(nx.transitive_closure_dag(self.graph))

    def count_beside(self, other, first, second):
        return first * second * math.comb(len(self.graph) + len(other.graph), len(self.graph))


@dataclass
class Permanent(Case):
    matrix: np.ndarray
    small, large = 4, 9
    counters = samplers = ("bounded", "importance", "naive")

    @classmethod
    def draw(cls, n, random):
        entries = np.array(WEIGHTS, object)[random.integers(len(WEIGHTS), size=(n, n))]
        return cls(entries * (random.random((n, n)) < pick([0.5, 0.8, 1], random)))

    def problem(self):
        return cw.Permanent(self.matrix)

    def count(self):
        return permanent_of(self.matrix)

    def allows(self, member):
        return sorted(member) == [*range(len(self.matrix))] and all(map(operator.getitem, self.matrix, member))

    def relabelled(self, random):
        n = len(self.matrix)
        return Permanent(self.matrix[np.ix_(random.permutation(n), random.permutation(n))].T)

    def padded(self, random):
        """The new column has one entry, so the rest of the new row is of no use."""
        matrix = self.beside(Permanent(np.ones((1, 1), object))).matrix
        matrix[-1, :-1] = random.integers(3, size=len(self.matrix)).tolist()
        return Permanent(matrix)

    def beside(self, other):
        return Permanent(block_diag(self.matrix, other.matrix))

    def is_beyond(self, method):
        return method in ("bounded", "importance") and not self.matrix.size


@dataclass
class Knapsack(Case):
    """With no negative weights."""

    weights: np.ndarray
    capacities: np.ndarray
    small, large = 6, 9
    counters, samplers = ("bounded", "anneal", "product", "naive"), ("bounded", "anneal", "naive", "textbook")
    lightest = 0

    @classmethod
    def draw(cls, n, random):
        weights = random.integers(cls.lightest, 10, (pick([1, 1, 2, 3], random), n))
        shares = random.choice([-0.1, 0, 0.3, 0.5, 0.7, 1], len(weights), p=[0.04, 0.06, 0.3, 0.3, 0.2, 0.1])
        capacities = np.floor(shares * abs(weights).sum(axis=1)).astype(int)
        return cls(weights.astype(object), capacities.astype(object))

    def problem(self):
        return cw.Knapsack(self.weights.tolist(), self.capacities.tolist())

    def count(self):
        items = range(self.weights.shape[1])
        return sum(self.allows(some) for k in range(len(items) + 1) for some in itertools.combinations(items, k))

    def allows(self, member):
        return all(self.weights[:, list(member)].sum(axis=1) <= self.capacities)

    def relabelled(self, random):
        """Each constraint is also written in another unit."""
        rows, columns = map(random.permutation, self.weights.shape)
        units = np.array([pick([1, 3**50, Fraction(1, 7)], random) for _ in rows], object)
        return type(self)(self.weights[np.ix_(rows, columns)] * units[:, None], self.capacities[rows] * units)

    def padded(self, random):
        """A positive combination of the constraints holds whenever they do."""
        mix = random.integers(3, size=(2, len(self.capacities))).astype(object)
        return type(self)(np.r_[self.weights, mix @ self.weights], np.r_[self.capacities, mix @ self.capacities])

    def beside(self, other):
        return type(self)(block_diag(self.weights, other.weights), np.r_[self.capacities, other.capacities])

    def is_beyond(self, method):
        return method == "anneal" and self.count() <= 1


class SignedKnapsack(Knapsack):
    counters = samplers = ("bounded", "anneal", "naive")
    lightest = -6


@dataclass
class Formula(Case):
    groups: list  # clauses or terms
    n: int
    weights: dict  # of every literal
    shown: list

    @classmethod
    def draw(cls, n, random):
        """Literals may repeat or clash within a group, and a group may be empty."""
        literals = [sign * v for v in range(1, n + 1) for sign in (1, -1)]
        widths = random.choice(5, random.integers(2 * n + 2), p=[0.01, 0.09, 0.3, 0.4, 0.2])
        groups = [[pick(literals, random) for _ in range(width if n else 0)] for width in widths]
        weights = {literal: pick(WEIGHTS, random) if cls.weighted else 1 for literal in literals}
        return cls(groups, n, weights, [v for v in range(1, n + 1) if not cls.projected or random.random() < 0.7])

    def relabelled(self, random):
        """Variables are permuted, and some are negated."""
        images = [v * pick([1, -1], random) for v in shuffled(range(1, self.n + 1), random)]
        new = {sign * v: sign * image for v, image in enumerate(images, 1) for sign in (1, -1)}
        groups = [[new[literal] for literal in shuffled(group, random)] for group in shuffled(self.groups, random)]
        weights = {new[literal]: weight for literal, weight in self.weights.items()}
        return type(self)(groups, self.n, weights, sorted(abs(new[v]) for v in self.shown))

    def padded(self, random):
        """A group with a literal more, or with both literals of a variable, changes neither kind of formula."""
        idle = [[1, -1], *([*group, pick(list(self.weights), random)] for group in self.groups)] if self.n else []
        return replace(self, groups=shuffled(self.groups * 2 + idle, random))

    def beside(self, other):
        (moved,) = shifted([other.weights], self.n)
        weights = self.weights | dict(zip(moved, other.weights.values(), strict=True))
        shown = self.shown + [self.n + v for v in other.shown]
        return type(self)(self.groups + shifted(other.groups, self.n), self.n + other.n, weights, shown)

    def count(self):
        return sum(self._members().values())

    def allows(self, member):
        return tuple(member) in self._members()


class CNF(Formula):
    weighted = projected = False
    counters, samplers = ("ganak", "approxmc", "naive"), ("unigen", "naive")

    def problem(self):
        weights, projection = self.weights if self.weighted else None, self.shown if self.projected else None
        return cw.CNF(self.groups, self.n, weights=weights, projection=projection)

    def _members(self):
        return models(self.groups, self.n, self.weights, self.shown)


class WeightedCNF(CNF):
    weighted = True
    counters, samplers = ("ganak", "naive"), ("naive",)


class ProjectedCNF(CNF):
    projected = True
    counters, samplers = ("ganak", "approxmc"), ("unigen",)


class DNF(Formula):
    weighted, projected = True, False
    large = 12
    counters = samplers = ("bounded", "naive")

    def problem(self):
        return cw.DNF(self.groups, self.n, weights=self.weights)

    def _members(self):
        every = models([], self.n, self.weights)
        return {member: weight for member, weight in every.items() if any(map(set(member).issuperset, self.groups))}

    def count_beside(self, other, first, second):
        """The union fails only where both parts do."""
        mine, theirs = (math.prod(f.weights[v] + f.weights[-v] for v in f.shown) for f in (self, other))
        return mine * theirs - (mine - first) * (theirs - second)


@dataclass
class Factors(Case):
    sites: list
    values: int
    tables: list  # pairs of a scope and an array
    small, large = 3, 10
    counters = samplers = ("anneal",)

    @classmethod
    def draw(cls, n, random):
        sites = list(range(n + 1))
        scopes = [shuffled(sites, random)[: random.integers(1, 4)] for _ in range(random.integers(n + 2))]
        return cls(sites, 2, [(scope, random.choice(WEIGHTS, (2,) * len(scope))) for scope in scopes])

    def problem(self):
        factors = [(scope, lambda *values, table=table: float(table[values])) for scope, table in self.tables]
        return cw.FactorModel(self.sites, range(self.values), factors)

    def count(self):
        states = itertools.product(range(self.values), repeat=len(self.sites))
        return sum(self._weight(dict(zip(self.sites, state, strict=True))) for state in states)

    def allows(self, member):
        return member.keys() == set(self.sites) and self._weight(member) > 0

    def _weight(self, state):
        return math.prod(table[tuple(state[site] for site in scope)] for scope, table in self.tables)

    def relabelled(self, random):
        tables = [(scope[::-1], np.flip(table).T) for scope, table in shuffled(self.tables, random)]
        return replace(self, sites=shuffled(self.sites, random), tables=tables)

    def padded(self, random):
        """Each factor's zeros are stated again."""
        return replace(self, tables=self.tables + [(scope, (table > 0).astype(int)) for scope, table in self.tables])

    def beside(self, other):
        first = len(self.sites)
        tables = [([first + site for site in scope], table) for scope, table in other.tables]
        return replace(self, sites=self.sites + [first + site for site in other.sites], tables=self.tables + tables)

    def exactly(self, count):
        return pytest.approx(float(count), rel=1e-12)

    def is_beyond(self, method):
        """No walk can show that a count is zero."""
        return method == "anneal" and not self.count()


KINDS = [Sets, Matchings, PerfectMatchings, Orders, Permanent, Knapsack, SignedKnapsack]
KINDS += [CNF, WeightedCNF, ProjectedCNF, DNF, Factors]
