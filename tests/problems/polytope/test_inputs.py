import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds

import countwalk as cw


@pytest.mark.parametrize(
    "arguments",
    [
        {"A": [[1, 1], [-1, 0], [0, -1]], "b": [1, 0, 0]},
        {"A": sparse.csr_array([[1.0, 1.0]]), "b": 1, "bounds": (0, None)},
        {"A": sparse.coo_matrix([[1, 1]]), "b": [[1]], "bounds": [(0, None), (0, math.inf)]},
        {"A": [[Fraction(1, 3), Fraction(1, 3)]], "b": [Fraction(1, 3)], "bounds": Bounds(0, 5)},
        {"A": [[1, 1], [-1, 0], [0, -1]], "b": [1, 0, 0], "bounds": []},
        {"A": [[1, 1]], "b": [1], "bounds": [[0], [None]]},
        {"A": [[1, 1]], "b": [2], "bounds": [(np.uint8(1), None), (np.uint8(0), None)]},
        {"A": [[10**40, 10**40], [0, 0], [1, 2]], "b": [10**40, 0, math.inf], "bounds": np.array([[0, 1], [0, 1]])},
    ],
)
def test_every_spelling_gives_the_same_triangle(arguments):
    assert cw.volume(cw.Polytope(**arguments)).value == Fraction(1, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "needs a variable"),
        ({"A": [[1, 2]]}, "given together"),
        ({"A": [1, 2], "b": [1]}, "must be a matrix"),
        ({"A": [[1, 2], [1]], "b": [1, 1]}, "differ in length"),
        ({"A": [[1, 2]], "b": [1, 1]}, "needs as many entries"),
        ({"A": [[1, math.nan]], "b": [1]}, r"nan at \[0, 1\]"),
        ({"A": [["1", "2"]], "b": [1]}, "real numbers"),
        ({"A": [[1j]], "b": [1]}, "real numbers"),
        ({"A": [[10**400]], "b": [1]}, "too large"),
        ({"A": [[Fraction(1, 10**400)]], "b": [1]}, "too small"),
        ({"A": [[1, 2]], "b": [1], "A_eq": [[1]], "b_eq": [1]}, "one for each variable"),
        ({"A": [[1, 2]], "b": [1], "bounds": [(0, 1)] * 3}, "a pair for each"),
        ({"bounds": [(0, 1)] * 2, "names": "xy"}, "list of 2 names"),
        ({"bounds": [(0, 1)] * 2, "names": ["x", "x"]}, "two variables"),
        ({"A": sparse.eye_array(10**6), "b": np.ones(10**6)}, "past the limit"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(cw.InputError, match=cause):
        cw.Polytope(**arguments)


def test_later_changes_to_the_arrays_do_not_reach_the_polytope():
    b = np.ones(1)
    triangle = cw.Polytope(np.ones((1, 2)), b, bounds=(0, None))
    b[0] = 7
    assert cw.volume(triangle).value == Fraction(1, 2)


@pytest.mark.parametrize(
    ("A", "b"), [([[-1]], [1e308]), ([[1e308], [-1]], [1.25, 2]), ([[1], [-1]], [1e308, 0]), ([[1e-320]], [1])]
)
def test_numbers_that_overflow_are_refused(A, b):
    with pytest.raises(cw.InputError, match="overflow"):
        cw.volume(cw.Polytope(A, b))


def test_extreme_numbers_that_do_not_overflow_are_taken():
    assert cw.volume(cw.Polytope(bounds=[(0, 1e100), (0, 1e-100)])).ln == pytest.approx(0, abs=1e-9)
