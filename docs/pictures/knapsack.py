"""Voting power in the Council of the European Union of 2007, where a motion needed 255 of the 345 votes."""

import numpy as np
from matplotlib.figure import Figure

import countwalk as cw

VOTES = [*[29] * 4, 27, 27, 14, 13, *[12] * 5, *[10] * 3, *[7] * 5, *[4] * 5, 3]
QUOTA = 255


def swings(weight: int) -> int:
    """The coalitions of the others that lose without this member, and win with it."""
    others = list(VOTES)
    others.remove(weight)
    losing, hopeless = (cw.count(cw.Knapsack(others, most)).value for most in (QUOTA - 1, QUOTA - 1 - weight))
    return losing - hopeless


def figure() -> Figure:
    picture = Figure((9, 3.4), layout="constrained")
    left, right = picture.subplots(1, 2)
    quotas = np.arange(173, 346, 4)
    winning = [cw.count(cw.Knapsack(VOTES, sum(VOTES) - quota)).value / 2 ** len(VOTES) for quota in quotas]
    left.semilogy(quotas, winning)
    left.axvline(QUOTA, color="grey", linestyle=":")
    left.set(xlabel="votes needed", ylabel="share of coalitions that win", title="How hard it is to decide")
    weights, members = np.unique(VOTES, return_counts=True)
    power = np.array([swings(weight) for weight in weights.tolist()])
    right.bar(weights.astype(str), 100 * (power / (power @ members) / (weights / sum(VOTES)) - 1))
    right.set(xlabel="a member's votes", ylabel="% above its share of the votes", title="Banzhaf's index of power")
    return picture
