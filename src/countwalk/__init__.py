"""Approximate counting and sampling with Markov chains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from countwalk.errors import InputError, InputNote, Interrupted, TargetNotReached

if TYPE_CHECKING:
    from countwalk import chains, plots, textbook
    from countwalk.api import count, read, sample, volume
    from countwalk.chains import Chain
    from countwalk.custom import FactorModel, Metropolis, NestedSets, WeightedSet
    from countwalk.problems.cnf import CNF
    from countwalk.problems.convex_body import ConvexBody
    from countwalk.problems.dnf import DNF
    from countwalk.problems.hard_core import IndependentSets, Matchings
    from countwalk.problems.knapsack import Knapsack
    from countwalk.problems.linear_extensions import LinearExtensions
    from countwalk.problems.metabolism import flux_polytope
    from countwalk.problems.permanent import PerfectMatchings, Permanent
    from countwalk.problems.polytope import Polytope
    from countwalk.results.checks import Check
    from countwalk.results.count import Result
    from countwalk.results.samples import Marginals, Samples

__version__ = "0.1.0"
__all__ = [
    "CNF",
    "DNF",
    "Chain",
    "Check",
    "ConvexBody",
    "FactorModel",
    "IndependentSets",
    "InputError",
    "InputNote",
    "Interrupted",
    "Knapsack",
    "LinearExtensions",
    "Marginals",
    "Matchings",
    "Metropolis",
    "NestedSets",
    "PerfectMatchings",
    "Permanent",
    "Polytope",
    "Result",
    "Samples",
    "TargetNotReached",
    "WeightedSet",
    "chains",
    "count",
    "flux_polytope",
    "plots",
    "read",
    "sample",
    "textbook",
    "volume",
]

# Names are imported on first use, so that the command line pays only for what it runs.
_HOMES = {
    "api": ("count", "read", "sample", "volume"),
    "chains": ("Chain",),
    "custom": ("FactorModel", "Metropolis", "NestedSets", "WeightedSet"),
    "problems.cnf": ("CNF",),
    "problems.convex_body": ("ConvexBody",),
    "problems.dnf": ("DNF",),
    "problems.hard_core": ("IndependentSets", "Matchings"),
    "problems.knapsack": ("Knapsack",),
    "problems.linear_extensions": ("LinearExtensions",),
    "problems.metabolism": ("flux_polytope",),
    "problems.permanent": ("PerfectMatchings", "Permanent"),
    "problems.polytope": ("Polytope",),
    "results.checks": ("Check",),
    "results.count": ("Result",),
    "results.samples": ("Marginals", "Samples"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'countwalk' has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names), None)
    globals()[name] = getattr(import_module(f"countwalk.{home}"), name) if home else import_module(f"countwalk.{name}")
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
