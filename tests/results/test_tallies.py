import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from countwalk import InputError
from countwalk.results import tallies


def fed(tally, rows, cuts):
    for piece in np.split(rows, sorted(cuts)):
        if len(piece):
            tally.add(piece)
    return tally


@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(st.integers(1, 9000), st.sampled_from([0, 1, 3, 70]), st.lists(st.integers(0, 9000), max_size=4))
def test_tallies_do_not_depend_on_the_pieces(count, sites, cuts):
    random = np.random.default_rng(count)
    rows, points = random.integers(3, size=(count, sites), dtype=np.uint8), random.normal(size=(count, sites)).cumsum(0)
    assert np.array_equal(fed(tallies.Sums(sites), rows, cuts).hits, rows.sum(axis=0))
    assert np.array_equal(fed(tallies.Table(sites, 3), rows, cuts).hits, (rows[..., None] == range(3)).sum(axis=0))
    moments = fed(tallies.Moments(sites), points, cuts)
    assert np.allclose(moments.mean, points.mean(axis=0)) and np.allclose(moments.squares, count * points.var(axis=0))


def test_a_small_body_far_away_keeps_its_spread_and_a_constant_has_none():
    offsets = np.random.default_rng(0).integers(8, size=1000) / 1024
    moments = fed(tallies.Moments(2), np.c_[2.0**40 + offsets, np.full(1000, 0.1)], [1, 500])
    assert moments.squares.tolist() == [pytest.approx(1000 * offsets.var()), 0] and moments.mean[1] == 0.1


def test_a_tally_that_cannot_be_kept_takes_samples_but_refuses_to_answer(monkeypatch):
    monkeypatch.setattr(tallies, "MAX_STATES", 2)
    census = fed(tallies.Census(), np.array([["a"], ["b"], ["a"]], object), [1])
    assert census.counts == {"a": 2, "b": 1}
    with pytest.raises(InputError, match="2 distinct states"):
        _ = fed(census, np.array([["c"], ["a"]], object), [1]).counts
    with pytest.raises(InputError, match="not rows of 0 and 1"):
        _ = fed(tallies.Sums(1), np.array([["c"]], object), []).hits
    with pytest.raises(InputError, match="not 5,000 by 5,000"):
        _ = fed(tallies.Table(5000, 5000), np.arange(5000)[None], []).hits
