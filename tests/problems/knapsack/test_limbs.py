import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from countwalk.problems.knapsack.limbs import as_limbs


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.integers(-(2**400), 2**400), min_size=1, max_size=5), st.sampled_from([1, 40, 62]))
def test_limbs_add_up_and_only_the_last_has_a_sign(numbers, bits):
    limbs = as_limbs(np.array(numbers, object), bits)
    assert [sum(limb << bits * place for place, limb in enumerate(row)) for row in limbs.tolist()] == numbers
    assert (limbs[:, :-1] >= 0).all() and (abs(limbs) <= 2**bits).all()
