"""The analysis of a chain, as text and as JSON."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from countwalk.errors import InputError, Interrupted, TargetNotReached
from countwalk.results.text import printable

if TYPE_CHECKING:
    from countwalk.chains import Chain, Congestion, Cut, MixingBounds

REPORT_WORK = 20 * 10**9  # for the mixing time, and again for the congestion: about 20 s each
MAX_LISTED_MASSES = 40
MAX_LISTED_NAMES = 8
MAX_NAME_LENGTH = 60
_FORMULAS = {"spectral": "L / absolute gap", "conductance": "2 L / Phi^2", "congestion": "8 zeta^2 L"}


class _Analysis:
    """Each figure is None if it was left out, and `left_out` then has the reason under its name."""

    stationary: list[float] | None = None
    spectral_gap: float | None = None
    absolute_gap: float | None = None
    conductance: "Cut | None" = None
    congestion: "Congestion | None" = None
    bounds: "MixingBounds | None" = None
    mixing_time: int | None = None

    def __init__(self, chain: "Chain", eps: float) -> None:
        """Figures are found on another thread, since a factorisation is deaf to Ctrl-C, and the quick ones first."""
        from countwalk.runtime.job import Job

        self.left_out: dict[str, str] = {}
        self.interrupted, job = False, Job()
        questions: dict[str, Callable[[], Any]] = {
            "stationary": lambda: chain.stationary().tolist(),
            "spectral_gap": chain.spectral_gap,
            "absolute_gap": lambda: chain.spectral_gap(absolute=True),
            "conductance": chain.conductance,
            "congestion": lambda: chain.congestion(max_work=REPORT_WORK),
            "bounds": lambda: chain.mixing_bounds(eps, max_work=0),
            "mixing_time": lambda: chain.mixing_time(eps, max_work=REPORT_WORK),
        }
        job.aside(lambda: (chain.closed_classes, chain.classes, chain.periods, chain.is_reversible))
        for name, find in questions.items():
            try:
                if not self.interrupted:
                    setattr(self, name, job.aside(find))
            except (InputError, TargetNotReached) as failure:
                self.left_out[name] = str(failure)
            except KeyboardInterrupt:
                self.interrupted = True
            if self.interrupted:
                self.left_out[name] = "interrupted"

    def delivered(self, text: str) -> str:
        if self.interrupted:
            raise Interrupted(text)
        return text


def report(chain: "Chain", eps: float, as_json: bool) -> None:
    """Print the analysis, which after Ctrl-C has the figures so far."""
    try:
        print((analysis_json if as_json else analysis_text)(chain, eps))
    except Interrupted as interrupt:
        print(interrupt.partial)
        raise


def analysis_json(chain: "Chain", eps: float) -> str:
    found = _Analysis(chain, eps)
    cut, congestion, bounds = found.conductance, found.congestion, found.bounds.bounds if found.bounds else ()
    labels = {state: _plain(state) for state in chain.states}

    def named(states: Sequence[Hashable]) -> list[Any]:
        return [labels[state] for state in states]

    fields = {
        "states": len(chain),
        "labels": named(chain.states),
        "irreducible": chain.is_irreducible,
        "period": chain.period,
        "ergodic": chain.is_ergodic,
        "reversible": chain.is_reversible,
        "lazy": chain.is_lazy,
        "doubly_stochastic": chain.is_doubly_stochastic,
        "classes": [*map(named, chain.classes)],
        "closed_classes": [*map(named, chain.closed_classes)],
        "stationary": found.stationary,
        "spectral_gap": found.spectral_gap,
        "absolute_gap": found.absolute_gap,
        "conductance": cut and [cut.low, cut.high],
        "cut": cut and named(cut.states),
        "congestion": congestion.value if congestion and math.isfinite(congestion.value) else None,
        "congested_edge": congestion and named(congestion.edge),
        "eps": float(eps),
        "mixing_time": found.mixing_time,
        "lower_bound": found.bounds and found.bounds.lower,
        "bounds": {bound.name: {"steps": bound.steps, "reason": bound.reason} for bound in bounds},
        "left_out": found.left_out,
    }
    return found.delivered(json.dumps(fields, allow_nan=False))


def _plain(label: Any) -> Any:
    """A label as JSON can hold it."""
    if isinstance(label, frozenset):
        return sorted(map(_plain, label), key=lambda part: (0, part) if isinstance(part, int) else (1, str(part)))
    if isinstance(label, tuple):
        return [*map(_plain, label)]
    return label if isinstance(label, int | str) else str(label)


def analysis_text(chain: "Chain", eps: float) -> str:
    found = _Analysis(chain, eps)
    cut, congestion, bounds = found.conductance, found.congestion, found.bounds.bounds if found.bounds else ()

    def line(name: str, text: Any) -> str:
        return text or f"none: {found.left_out[name]}"

    lines = [
        ("states", f"{len(chain):,}"),
        ("classes", _classes(chain)),
        ("period", _period(chain)),
        ("reversible", _yes(chain.is_reversible)),
        ("lazy", _yes(chain.is_lazy)),
        ("doubly stochastic", _yes(chain.is_doubly_stochastic)),
        ("spectral gap", line("spectral_gap", found.spectral_gap is not None and f"{found.spectral_gap:.6g}")),
        ("absolute gap", line("absolute_gap", found.absolute_gap is not None and f"{found.absolute_gap:.6g}")),
        ("conductance", line("conductance", cut and _cut(cut))),
        ("congestion", line("congestion", congestion and _congestion(congestion))),
        ("mixing time", line("mixing_time", found.mixing_time is not None and _time(found.mixing_time, eps))),
    ]
    if found.bounds and found.bounds.lower:
        lines.append(("  lower bound", _steps(found.bounds.lower)))
    for bound in bounds:
        text = f"none: {bound.reason}" if bound.steps is None else f"{_steps(bound.steps)} = {_FORMULAS[bound.name]}"
        lines.append((f"  {bound.name} bound", text))
    if any(bound.steps is not None for bound in bounds):
        lines.append(("", "where L = ln(1 / least stationary mass) + ln(1 / eps)"))
    masses = _masses(chain, found.stationary) if found.stationary else [line("stationary", None)]
    lines += [("stationary" * (place == 0), text) for place, text in enumerate(masses)]
    width = max(len(name) for name, _ in lines)
    return found.delivered("\n".join(f"{name:<{width}}  {printable(text)}" for name, text in lines))


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _name(state: Hashable) -> str:
    text = str(state)
    if isinstance(state, frozenset):
        text = "{" + ", ".join(str(tuple(p) if isinstance(p, list) else p) for p in _plain(state)) + "}"
    return printable(text if len(text) <= MAX_NAME_LENGTH else text[:MAX_NAME_LENGTH] + "...")


def _few(items: Sequence[Any], spell: Callable[[Any], str] = _name) -> str:
    rest = len(items) - MAX_LISTED_NAMES
    return ", ".join(map(spell, items[:MAX_LISTED_NAMES])) + (f" and {rest:,} more" if rest > 0 else "")


def _classes(chain: "Chain") -> str:
    if chain.is_irreducible:
        return "1: irreducible"
    closed = chain.closed_classes
    transient = len(chain) - sum(map(len, closed))
    return (
        f"{len(chain.classes):,}: reducible, with {transient:,} transient state{'s' * (transient != 1)} "
        f"and {len(closed):,} closed class{'es' * (len(closed) > 1)}: {_few(closed, lambda one: f'[{_few(one)}]')}"
    )


def _period(chain: "Chain") -> str:
    if chain.is_irreducible:
        return "1: ergodic" if chain.is_ergodic else f"{chain.period:,}: periodic"
    by_first = {members[0]: period for members, period in zip(chain.classes, chain.periods, strict=True)}
    periods = [by_first[members[0]] for members in chain.closed_classes]
    where = "the closed class" if len(periods) == 1 else "the closed classes"
    return f"{_few(periods) if len(set(periods)) > 1 else periods[0]} in {where}"


def _cut(cut: "Cut") -> str:
    where = f"the cut round {_few(cut.states)}"
    if cut.exact:
        return f"{cut.high:.6g}, exact, at {where}"
    low, high = cut.low * (1 - 1e-5), cut.high * (1 + 1e-5)  # so that six digits round outward
    return f"in [{low:.6g}, {high:.6g}]; the upper end is at {where}"


def _congestion(congestion: "Congestion") -> str:
    return f"{congestion.value:.6g} for shortest paths, at {' -> '.join(map(_name, congestion.edge))}"


def _steps(steps: int) -> str:
    return f"{steps:,}" if steps < 10**18 else f"about {steps:.6g}"


def _time(steps: int, eps: float) -> str:
    return f"{_steps(steps)} step{'s' * (steps != 1)} to come within {float(eps):g} from the worst start"


def _masses(chain: "Chain", pi: list[float]) -> list[str]:
    places: Sequence[int] = range(len(pi))
    if len(pi) > MAX_LISTED_MASSES:
        if min(pi) == max(pi):
            return [f"uniform: {pi[0]:.6g} on each state"]
        places = sorted(places, key=pi.__getitem__, reverse=True)[:MAX_LISTED_NAMES]
    lines = [f"{pi[place]:<12.6g} {_name(chain.states[place])}" for place in places]
    if len(places) < len(pi):
        lines.append(
            f"and {len(pi) - len(places):,} states that are no heavier, down to {min(pi):.6g}; --json lists all"
        )
    return lines
