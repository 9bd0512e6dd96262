"""FLINT's long numbers give what Python's do, and never leak out."""

import math
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems.programme.oracles import KINDS, solved, union

from countwalk.problems.programme import arithmetic, circuit

NUMBERS = st.integers(0, 10**40) | st.fractions(0, 10**9, max_denominator=10**20)


def spelled(number):
    """Fractions compare term by term, so one that was not reduced would differ."""
    return type(number), type(number.numerator), number.numerator, number.denominator


def plainly(number):
    return spelled(number.numerator if number.denominator == 1 else number)


@pytest.mark.parametrize("long_bits", [0, arithmetic.LONG_BITS])
@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(NUMBERS, max_size=9), NUMBERS, st.integers(0, 9))
def test_products_and_powers(long_bits, factors, base, exponent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arithmetic, "LONG_BITS", long_bits)
        assert spelled(arithmetic.product(factors)) == plainly(math.prod(factors))
        assert spelled(arithmetic.power(base, exponent)) == plainly(base**exponent)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fugacity", [1, 10**30, Fraction(3, 10)])
def test_a_count_is_the_same_in_either_arithmetic(kind, fugacity, monkeypatch):
    graph = union(nx.grid_2d_graph(4, 60), nx.star_graph(9), nx.complete_graph(5))
    expected = spelled(solved(kind, graph, fugacity).value)
    monkeypatch.setattr(arithmetic, "LONG_BITS", 0)
    monkeypatch.setattr(circuit, "FLINT_BITS", 60)
    assert spelled(solved(kind, graph, fugacity).value) == expected
