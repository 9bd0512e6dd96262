"""The flux space of a metabolic model: the net fluxes v with S v = 0, within their bounds and the model's constraints.

cobra holds each flux as a forward less a backward variable. A polytope in those would weigh each net flux by the
number of ways to split it, so here every constraint is rewritten in net fluxes, or refused.
"""

import math
import sys
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from countwalk.errors import InputError
from countwalk.problems.ranges import Ranges
from countwalk.runtime.job import Job

if TYPE_CHECKING:
    from countwalk.problems.polytope import Polytope

ZERO_PRICE = 1e-9  # relative to the objective: a smaller dual value is the solver's rounding
TOLERANCE = 1e-10  # of the solver, and its least: a biomass reaction has coefficients down to 1e-6


def is_model(candidate: Any) -> bool:
    """Whether this is a `cobra.Model`. Nothing is imported: if cobra has not been, there are no models."""
    return isinstance(candidate, getattr(sys.modules.get("cobra"), "Model", ()))


def check_growth(growth: Any) -> float | None:
    """The fraction as a float. It may be given as text."""
    if growth is None:
        return None
    try:
        fraction = float(growth) if isinstance(growth, str | Real) and not isinstance(growth, bool) else math.nan
    except ValueError:
        fraction = math.nan
    if not 0 <= fraction <= 1:
        raise InputError(f"growth must be a fraction of the best growth, from 0 to 1, not {growth!r}")
    return fraction


def flux_polytope(model: Any, growth: float | None = None) -> "Polytope":
    """The steady-state net fluxes of a `cobra.Model`, with a variable named after each reaction.

    With `growth`, only those at which the model's objective is at least that fraction of its maximum.
    The model is not changed.
    """
    from countwalk.problems.polytope import Polytope

    if not is_model(model):
        raise InputError(f"expected a cobra.Model, not {type(model).__name__}")
    growth = check_growth(growth)
    if not model.reactions:
        raise InputError("the model has no reactions")
    fluxes = _NetFluxes(model)
    ranges = fluxes.ranges()
    if growth is not None:
        if model.objective.direction != "max":
            raise InputError("growth needs an objective to maximise, but the model's is minimised")
        ranges = _growing(ranges, *fluxes.linear(model.objective, "the objective"), growth)
    return Polytope(*ranges.split(), names=[reaction.id for reaction in model.reactions])


class _NetFluxes:
    """Rewrites what a model's solver holds."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._pairs = [(reaction.forward_variable, reaction.reverse_variable) for reaction in model.reactions]
        self._columns = {variable.name: column for column, pair in enumerate(self._pairs) for variable in pair}
        for variable in model.variables:
            if variable.name not in self._columns or variable.type != "continuous":
                raise InputError(
                    f"the model's variable {variable.name!r} is not a continuous flux, so its net fluxes are not given "
                    "by linear constraints; remove it, with the constraints that use it"
                )

    def ranges(self) -> Ranges:
        from scipy import sparse

        model = self._model
        constraints = list(model.constraints)
        rows = {constraint.name: row for row, constraint in enumerate(constraints)}
        entries = [
            (coefficient, rows[metabolite.id], column)
            for column, reaction in enumerate(model.reactions)
            for metabolite, coefficient in reaction.metabolites.items()
            if metabolite.id in rows  # a user may have taken a balance out
        ]
        ends = np.array([_ends(constraint) for constraint in constraints]).reshape(-1, 2)
        for row, constraint in enumerate(constraints):
            if not model.metabolites.has_id(constraint.name):
                terms, constant = self.linear(constraint, f"the constraint {constraint.name!r}")
                entries += [(terms[column], row, column) for column in np.flatnonzero(terms).tolist()]
                ends[row] -= constant
        values, *places = np.array(entries, float).reshape(-1, 3).T
        matrix = sparse.csr_array((values, np.array(places, int)), (len(constraints), len(self._pairs)))
        forward, backward = np.array([[*map(_ends, pair)] for pair in self._pairs]).transpose(1, 0, 2)
        return Ranges(matrix, ends, forward - backward[:, ::-1])

    def linear(self, form: Any, what: str) -> tuple[np.ndarray, float]:
        """A constraint's or an objective's coefficient on each net flux, and its constant."""
        if not form.is_Linear or getattr(form, "indicator_variable", None) is not None:
            raise InputError(f"{what} is not linear; remove it")
        terms = np.zeros(len(self._pairs))
        for column in {self._columns[variable.name] for variable in form.variables}:
            forward, backward = self._pairs[column]
            given = form.get_linear_coefficients([forward, backward])
            ahead, back = float(given[forward]), -float(given[backward])
            if ahead != back and _ends(forward) != (0, 0) != _ends(backward):
                raise InputError(
                    f"{what} treats the two directions of {self._model.reactions[column].id} differently, so it is "
                    "not linear in net fluxes; write it with flux_expression, or make that reaction irreversible"
                )
            terms[column] = back if _ends(forward) == (0, 0) else ahead
        return terms, float(form.expression.as_coefficients_dict().get(1, 0))


def _ends(ranged: Any) -> tuple[float, float]:
    return -math.inf if ranged.lb is None else float(ranged.lb), math.inf if ranged.ub is None else float(ranged.ub)


def _growing(ranges: Ranges, objective: np.ndarray, constant: float, growth: float) -> Ranges:
    from scipy import sparse

    if not objective.any():
        raise InputError("growth needs an objective, and the model has none; set model.objective to its biomass")
    best, row_prices, flux_prices = _maximise(ranges, objective)
    if best + constant <= TOLERANCE * np.abs(objective).max():
        raise InputError("the model cannot grow: its objective is never above zero; check its medium and bounds")
    if growth < 1:
        matrix = sparse.vstack([ranges.matrix, sparse.csr_array(objective[None])], format="csr")
        least = growth * (best + constant) - constant
        return Ranges(matrix, np.vstack([ranges.ends, [least, math.inf]]), ranges.bounds)
    # A row "objective >= best" would leave a sliver or nothing, as `best` was rounded. By complementary slackness the
    # optimal face is where every constraint that has a price is tight.
    zero = ZERO_PRICE * np.abs(objective).max()
    return Ranges(
        ranges.matrix, _tightened(ranges.ends, row_prices, zero), _tightened(ranges.bounds, flux_prices, zero)
    )


def _tightened(ends: np.ndarray, prices: np.ndarray, zero: float) -> np.ndarray:
    return np.where((prices > zero)[:, None], ends[:, 1:], np.where((prices < -zero)[:, None], ends[:, :1], ends))


def _maximise(ranges: Ranges, objective: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The maximum, and its derivatives by the tight end of each row and of each flux."""
    import highspy

    highs, matrix = highspy.Highs(), ranges.matrix
    highs.silent()
    highs.setOptionValue("primal_feasibility_tolerance", TOLERANCE)
    highs.setOptionValue("dual_feasibility_tolerance", TOLERANCE)
    highs.addVars(len(objective), *ranges.bounds.T)
    highs.changeColsCost(len(objective), np.arange(len(objective)), -objective)
    lower, upper = ranges.ends.T
    highs.addRows(len(lower), lower, upper, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
    Job().aside(highs.run)  # where Ctrl-C can leave it
    if (status := highs.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
        outcome = highs.modelStatusToString(status).lower()
        raise InputError(f"the model has no best growth (the solver says: {outcome}); check its medium and bounds")
    solution = highs.getSolution()
    return -highs.getObjectiveValue(), -np.array(solution.row_dual), -np.array(solution.col_dual)
