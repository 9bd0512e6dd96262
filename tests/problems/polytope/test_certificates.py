import numpy as np
import pytest

import countwalk as cw


@pytest.mark.parametrize(
    ("rows", "sides"),
    [
        ([[5, -4, 3, 0, 1], [4999999999, -4000000003, 2999999996, 0, 999999997]], [-3, -3000000006]),
        ([[-1, 1, -3, 0, -4], [-999999999998, 999999999995, -3000000000005, 0, -4000000000003]], [2, 2000000000010]),
    ],
)
def test_nearly_parallel_equalities_are_not_taken_for_a_contradiction(rows, sides):
    """Each is refused, or measured as it is with the large multiple of the first row taken out of the second."""
    table = np.c_[rows, sides]
    plain = np.array([table[0], table[1] - round(table[1, 0] / table[0, 0], -6) * table[0]])
    truth = cw.volume(cw.Polytope(A_eq=plain[:, :-1], b_eq=plain[:, -1], bounds=(-2, 3)))
    try:
        outcome = cw.volume(cw.Polytope(A_eq=rows, b_eq=sides, bounds=(-2, 3))).ln
    except cw.InputError as error:
        outcome = str(error)
    assert truth.dimension == 3
    assert "none is ruled out" in str(outcome) or outcome == pytest.approx(truth.ln, abs=1e-3)


@pytest.mark.parametrize("bounds", [None, (-3, 4)])
@pytest.mark.parametrize("seed", range(6))
def test_a_long_sparse_contradiction_is_found(seed, bounds):
    random = np.random.default_rng(seed)
    rows = random.standard_normal((150, 250)) * (random.random((150, 250)) < 0.02)
    rows = np.vstack([rows, -random.uniform(0.1, 2, 150) @ rows])
    sides = rows @ random.uniform(-1, 1, 250) - 1e-3 * (np.arange(151) == 150)
    assert cw.Polytope(rows, sides, bounds=bounds).dimension == -1


def test_an_exact_inequality_that_is_nearly_a_stated_equality_is_not_taken_for_another():
    """On the plane x + y + z = 0 the inequality is x <= y, which halves a hexagon."""
    big = 10**13
    polytope = cw.Polytope([[big + 1, big - 1, big]], [0], [[1, 1, 1]], [0], (-1, 1))
    with pytest.raises(cw.InputError, match="exact coefficients"):
        cw.volume(polytope)
