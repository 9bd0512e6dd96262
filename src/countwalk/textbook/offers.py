"""The textbook's algorithms for each of the package's problems, so that a problem need not know them."""

import copy
from collections.abc import Callable
from importlib import import_module
from typing import Any

# For each capability and class of problem, "module.name" of what makes it from the problem. Names keep imports late.
OFFERS = {
    "textbook_walk": {
        "IndependentSets": "graphs.IndependentSetWalk",
        "Matchings": "graphs.MatchingWalk",
        "PerfectMatchings": "graphs.BroderWalk",
        "Knapsack": "knapsack.KnapsackWalk",
        "LinearExtensions": "orders.LinearExtensionWalk",
        "ConvexBody": "ball.BallWalk",
        "Polytope": "ball.BallWalk",
    },
    "nesting": {
        "IndependentSets": "nestings.independent_sets",
        "Matchings": "nestings.matchings",
        "Knapsack": "nestings.knapsack",
        "LinearExtensions": "nestings.linear_extensions",
        "ConvexBody": "bodies.nesting",
        "Polytope": "bodies.nesting",
    },
    "superset": {
        "IndependentSets": "supersets.independent_sets",
        "Matchings": "supersets.matchings",
        "PerfectMatchings": "supersets.perfect_matchings",
        "Knapsack": "supersets.knapsack",
        "LinearExtensions": "supersets.linear_extensions",
        "Permanent": "supersets.permanent",
        "CNF": "supersets.cnf",
        "DNF": "supersets.dnf",
        "ConvexBody": "bodies.superset",
        "Polytope": "bodies.superset",
    },
}
CAPABILITIES = {"textbook": "textbook_walk", "product": "nesting", "naive": "superset"}  # what each method asks for


def equipped(problem: Any, method: str) -> Any:
    """The problem, or if it is one of ours and the method is the textbook's, a copy that offers what that needs."""
    capability = CAPABILITIES.get(method)
    if capability is None or hasattr(problem, capability) or (make := attached(problem, capability)) is None:
        return problem
    problem = copy.copy(problem)
    setattr(problem, capability, make)
    return problem


def attached(problem: Any, capability: str) -> Callable[..., Any] | None:
    for kind in type(problem).__mro__:
        if kind.__module__.startswith("countwalk.") and kind.__name__ in OFFERS[capability]:
            module, name = OFFERS[capability][kind.__name__].split(".")
            return lambda *given, **options: _load(module, name)(problem, *given, **options)
    return None


def _load(module: str, name: str) -> Callable[..., Any]:
    return getattr(import_module(f"countwalk.textbook.{module}"), name)
