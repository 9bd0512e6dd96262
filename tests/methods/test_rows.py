import numpy as np
import pytest

from countwalk.methods import rows as transit


@pytest.mark.parametrize("shape", [(0, 3), (5, 0), (1, 1), (201, 3), (64, 9)])
@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 2), (np.uint8, 3), (np.int32, 2), (float, 5)])
def test_rows_come_back_as_they_were_in_bounded_pieces(shape, dtype, top, monkeypatch):
    monkeypatch.setattr(transit, "PIECE_CELLS", 210)
    rows = np.random.default_rng(0).integers(top, size=shape).astype(dtype)
    pieces = list(transit.unpack(transit.pack(rows)))
    assert all(0 < len(piece) <= transit.piece_rows(shape[1]) and piece.dtype == dtype for piece in pieces)
    assert np.array_equal(np.concatenate([rows[:0], *pieces]), rows)


def test_zeros_and_ones_take_a_bit_each():
    assert transit.pack(np.ones((800, 3), np.uint8))[0].nbytes == 300
