"""What it means for a method to agree with a known count, and how many examples are tried."""

import math
import os

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

import countwalk as cw

DELTA = 1e-7  # a run of these tests asks for under 10,000 intervals, so its false-alarm rate is below 0.1%
EPS = 0.5
ROUNDING = 1e-9
MORE = int(os.environ.get("MORE_EXAMPLES", "1"))  # a multiple, for a longer search

randoms = st.integers(0, 2**32).map(np.random.default_rng)


def examples(count):
    return settings(derandomize=True, database=None, deadline=None, max_examples=MORE * count)


def counted(problem, method, random):
    return cw.count(problem, method=method, eps=EPS, delta=DELTA, rng=random, workers=1)


def agrees(result, ln):
    return result.reached and result.ln_low - ROUNDING <= ln <= result.ln_high + ROUNDING


def ln_of(count):
    return math.log(count) if count else -math.inf
