"""The manual's page of limits has the figures that the code has."""

import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
UNITS = {"GiB": 2**30, "MiB": 2**20, "GB": 10**9, "MB": 10**6, "s": 10**9}
# The start of a row, and the constants of each module that it states.
ROWS = {
    "content of a file": "formats.packing MAX_BYTES",
    "expansion": "formats.packing FREE_EXPANSION_BYTES MAX_EXPANSION",
    "title and header": "formats.delimited MAX_TITLE_ROWS",
    "a number": "formats.numerals MAX_NUMBER_LENGTH MAX_EXPONENT",
    "entries of a permanent": "formats.numbers MAX_FRACTIONS",
    "DOT": "formats.graphs.dot MAX_PAIRS MAX_DEPTH",
    "SBML": "formats.polytopes.models MAX_XML_DEPTH",
    "cdd": "formats.polytopes.cdd MAX_VARIABLES",
    "a knapsack's file": "formats.knapsacks MAX_FIELDS",
    "variables that take": "formats.formulas MAX_HALVES",
    "`eps` |": "methods.request MIN_EPS",
    "`delta`": "methods.request MIN_CHANCE",
    "`workers`": "methods.opening MAX_WORKERS",
    "`n`": "api MAX_SAMPLES",
    "samples in memory": "results.sinks MAX_CELLS",
    "marginals of ranks": "results.tallies MAX_TABLE",
    "marginals of your": "results.tallies MAX_STATES",
    "graph": "problems.graph MAX_VERTICES MAX_EDGES",
    "fugacity |": "problems.fugacity MAX_FUGACITY",
    "poset": "problems.linear_extensions.inputs MAX_ELEMENTS MAX_PAIRS",
    "permanent |": "problems.permanent.inputs MAX_SIZE MAX_ENTRIES",
    "knapsack |": "problems.knapsack.inputs MAX_ITEMS MAX_ENTRIES MAX_BITS MAX_DECIMAL_EXPONENT",
    "CNF, DNF": "problems.literals MAX_VARIABLES MAX_WEIGHT",
    "polytope": "problems.polytope.inputs MAX_CELLS",
    "convex body": "problems.convex_body.problem MAX_DIMENSION",
    "factor model": "custom.factors MAX_VALUES MAX_ENTRIES MAX_LOG_WEIGHT",
    "chain": "chains.matrices MAX_STATES",
    "a chain that is listed": "chains.builders MAX_REACHABLE_STATES",
    "[independent sets": "problems.programme.budget MAX_STORED_BYTES MAX_LEVEL_BYTES",
    "planar": "problems.permanent.planar MAX_BAND_BYTES MAX_EDGES MAX_SAMPLED_VERTICES",
    "one attempt": "methods.tuning MIN_CAP CAP_OVER_FORECAST MAX_WAIT MAX_SWEEPS",
    "fugacity in a walk": "problems.hard_core.walk MAX_WALKED_FUGACITY",
    "elements of a poset": "problems.linear_extensions.walk MAX_WALKED",
    "estimate of a permanent": "problems.permanent.models MAX_ESTIMATED_VERTICES",
    "dense work": "chains.matrices MAX_DENSE_STATES",
    "`eigenvalues()`": "chains.spectrum MAX_SYMMETRIC_STATES MAX_GENERAL_STATES",
}


def figures(row):
    found = re.findall(r"(\d[\d,]*(?:e-?\d+)?)(?:\^(\d+))?(?: (\w+))?", row)
    return {float(base.replace(",", "")) ** int(power or 1) * UNITS.get(unit, 1) for base, power, unit in found}


@pytest.mark.parametrize("start", ROWS)
def test_the_page_states_the_limit(start):
    module, *names = ROWS[start].split()
    row = next(line for line in PAGE.splitlines() if line.startswith(f"| {start}"))
    assert {getattr(import_module(f"countwalk.{module}"), name) for name in names} <= figures(row)
