"""DIMACS formulas: `c` comments, a line `p cnf VARIABLES CLAUSES` or `p dnf`, then literals, with 0 after each group.

The model counting competitions put directives in comments, so those are read too.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.fields import Fields
from countwalk.formats.numerals import parse_number
from countwalk.formats.source import Source, shown
from countwalk.formats.table import Table, split_words
from countwalk.problems.literals import MAX_VARIABLES, Literals, Weight, checked_weight, opposite_weight

GROUPS = {"cnf": "clause", "dnf": "term"}
HALF = Fraction(1, 2)
MAX_HALVES = 10**6  # each takes a microsecond and a hundred bytes, and a short file can declare any number

_KINDS = {"cnf": "cnf", "wcnf": "cnf", "pcnf": "cnf", "dnf": "dnf"}
_TASKS = ("mc", "wmc", "pmc", "pwmc", "wpmc")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
# A comment that is a keyword and then numbers alone was meant as a directive.
_MISSPELT = re.compile(
    r"c ?(?:p ?)?(?:ind|show|proj|pv|vp|w|weights?)[ :=\[]*-?[0-9]+,? [-+0-9.,/e \]]+", re.IGNORECASE
)
_COMMENTS = b"cC#"
_NUMBERS = b"+-0123456789"
_FOREIGN = {
    "x": "XOR clauses are not read; encode them as ordinary clauses",
    "a": "quantifiers are not read; list the variables to count after 'c p show'",
    "e": "quantifiers are not read; list the variables to count after 'c p show'",
    "p": "a second formula starts here; keep one in each file",
}


class Formula(NamedTuple):
    groups: Literals
    n_vars: int
    weights: dict[int, Weight] | None
    projection: list[int] | None


def read_formula(source: Source, kind: str) -> Formula:
    """`kind` is "cnf" or "dnf". The latter has no projection."""
    table = split_words(source)
    tags = table.columns(0)
    comments = table[tags.start_with(_COMMENTS)]
    lines = table[~tags.start_with(_COMMENTS)]
    header = _Header.read(lines, kind)
    body = _before_end_mark(lines[1:])
    numeric = body.columns(0).start_with(_NUMBERS)
    directives = _Directives(source, kind, header.n_vars)
    directives.read(comments[comments.widths > 1], directives.comment)
    directives.read(body[~numeric], directives.tagged)
    if header.name == "wcnf" and not directives.weights:
        raise lines.error(0, "'p wcnf' without 'w' lines is MaxSAT, which weighs clauses; give a file with 'p cnf'")
    if header.name == "pcnf" and not directives.projections:
        raise lines.error(0, "'p pcnf' promises a projection, but none is given; list it after 'vp'")
    groups = _groups(body[numeric], header, GROUPS[kind])
    projection = directives.projection()
    return Formula(groups, header.n_vars, directives.all_weights(projection, header.name), projection)


class _Header(NamedTuple):
    name: str
    n_vars: int
    n_groups: int
    line: int

    @staticmethod
    def read(lines: Table, kind: str) -> "_Header":
        layout = f"'p {kind} VARIABLES {GROUPS[kind].upper()}S'"
        words = [word.lower() for word in lines.row(0)] if len(lines) else []
        if len(words) < 2 or words[0] != "p":
            line = int(lines.lines[0]) if words else 1
            raise lines.source.error(line, f"the line {layout} must come first; start comments with 'c'")
        if (found := _KINDS.get(words[1])) != kind:
            advice = f"read it as {found}" if found else f"give a file with {layout}"
            raise lines.error(0, f"{shown('p ' + words[1])} does not declare a {kind.upper()} formula; {advice}")
        # The competition of 2020 may add the size of the projection, and MaxSAT adds a weight.
        if not 4 <= len(words) <= 4 + (words[1] != kind):
            raise lines.error(0, f"{shown(' '.join(words))} does not fit; write {layout}")
        n_vars, n_groups = lines[:1].columns(2, 3).naturals().tolist()
        if n_vars > MAX_VARIABLES:
            raise lines.error(0, f"{n_vars:,} variables are past the limit of {MAX_VARIABLES:,}")
        return _Header(words[1], n_vars, n_groups, int(lines.lines[0]))


def _before_end_mark(body: Table) -> Table:
    """SATLIB's files end with the lines `%` and `0`, which is no empty clause."""
    marks = np.flatnonzero(body.columns(0).start_with(b"%"))
    if not len(marks):
        return body
    tail = body[marks[0] + 1 :]
    stray = (tail.widths > 1) | (tail.columns(0).try_naturals() != 0)
    tail.refuse(stray, "{} comes after the '%' that ends the formula; start comments with 'c'")
    return body[: marks[0]]


def _groups(rows: Table, header: _Header, group: str) -> Literals:
    fields = rows.flat()
    literals = _integers(fields)
    fields.refuse(
        np.abs(literals) > header.n_vars,
        f"{{}} is past the {header.n_vars:,} variables that line {header.line} declares; correct one of them",
    )
    # The DIMACS specification's own example leaves out the last 0.
    unclosed = len(literals) > 0 and literals[-1] != 0
    ends = np.flatnonzero(np.append(literals == 0, unclosed))
    starts = np.concatenate([[0], ends - np.arange(len(ends))])
    if len(ends) == header.n_groups + 1 and starts[-1] == starts[-2]:
        starts = starts[:-1]  # SATLIB's last line, where the `%` was removed
    if len(starts) - 1 != header.n_groups:
        raise rows.source.error(
            header.line,
            f"the number of {group}s is declared as {header.n_groups:,} but is {len(starts) - 1:,}; "
            f"end each with 0, and correct this line if the file is whole",
        )
    if unclosed:
        rows.source.note(rows.lines[-1], f"the last {group} does not end in 0; check that the file is whole")
    return Literals(literals[literals != 0], starts)


def _integers(fields: Fields) -> np.ndarray:
    sizes = fields.unsigned().try_naturals()
    fields.refuse(sizes < 0, "{} is not a literal; write whole numbers such as 3 and -7, with spaces between them")
    return np.where(fields.start_with(b"-"), -sizes, sizes)


@dataclass
class _Directives:
    """What the lines that are not clauses say."""

    source: Source
    kind: str
    n_vars: int
    task: str = ""
    task_line: int = 0
    projections: dict[str, set[int]] = field(default_factory=dict)  # by the word that listed them
    weights: dict[int, Weight] = field(default_factory=dict)
    weight_lines: dict[int, int] = field(default_factory=dict)
    weight_tag: str = ""
    checked: dict[str, Weight] = field(default_factory=dict)  # by text, since fractions are slow and repeat
    line: int = 0

    def read(self, rows: Table, take: Callable[[list[str]], None]) -> None:
        for self.line, words in zip(rows.lines.tolist(), rows.rows(), strict=True):
            try:
                take(words)
            except InputError as error:
                raise self.source.error(self.line, str(error)) from None

    def comment(self, words: list[str]) -> None:
        match [word.lower() for word in words]:
            case ["c", "p", "show", *variables]:
                self._show("show", variables)
            case ["c", "ind", *variables] if variables and _INTEGER.match(variables[0]):
                self._show("ind", variables)
            case ["c", "p", "weight", *rest]:
                self._weigh("c p weight", rest)
            case ["c", "t", task] if task in _TASKS or task.startswith("amc"):
                if task not in _TASKS:
                    raise InputError(f"the task {shown(task)} is not read; the tasks are {', '.join(_TASKS)}")
                self.task, self.task_line = task, self.line
            case ["c", "must", "multiply", "by", factor, *_] if factor not in ("1", "2**0", "1/1"):
                self.source.note(self.line, f"this is not applied: multiply the count by {shown(factor)} yourself")
            case ["c", "weights", first, *_] if first[0] in "0123456789.":
                raise InputError("a list of weights is not read; write 'c p weight LITERAL WEIGHT 0' for each")
            case _ if _MISSPELT.fullmatch(line := " ".join(words)):
                raise InputError(
                    f"{shown(line)} would be ignored; write 'c p show VARIABLES 0' or 'c p weight LITERAL WEIGHT 0', "
                    "or start a comment with '#'"
                )

    def tagged(self, words: list[str]) -> None:
        tag = words[0].lower()
        if tag == "w":
            self._weigh("w", words[1:])
        elif tag == "vp":
            self._show("show", words[1:])
        else:
            advice = f"{shown(' '.join(words))} is not a {GROUPS[self.kind]}; start comments with 'c'"
            raise InputError(_FOREIGN.get(tag.rstrip("-0123456789"), advice))

    def projection(self) -> list[int] | None:
        lists = [sorted(variables) for variables in self.projections.values()]
        if lists and lists[0] != lists[-1]:
            raise self.source.error(None, "'c ind' and 'c p show' name different variables; keep the one to count over")
        if "p" in self.task and not lists:
            raise self.source.error(
                self.task_line, "the task is projected, but no 'c p show' line says on which variables"
            )
        if self.task in ("mc", "wmc") and "show" in self.projections and len(lists[0]) < self.n_vars:
            raise self.source.error(
                self.task_line, f"the task has no projection, but one is given; write 'c t p{self.task}'"
            )
        return lists[0] if lists else None

    def all_weights(self, projection: list[int] | None, header: str) -> dict[int, Weight] | None:
        """With the opposites that were left out, and the defaults of the dialect."""
        given, counted = self.weights, range(1, self.n_vars + 1) if projection is None else set(projection)
        if self.task in ("mc", "pmc") and any(weight != 1 for weight in given.values()):
            task = self.task.replace("mc", "wmc")
            raise self.source.error(self.task_line, f"the task has no weights, but some are given; write 'c t {task}'")
        # Under a plain header a 'w' line gives a probability. pepin, which reads DNF, has 1/2 where there is none.
        chances = self.weight_tag == "w" and header != "wcnf"
        weights = dict(given)
        opposites: dict[int, Weight] = {}  # by identity: equal texts gave one object, and a fraction is slow to hash
        for literal, weight in given.items():
            try:
                if -literal not in given:
                    if id(weight) not in opposites:
                        is_chance = chances and weight <= 1
                        opposites[id(weight)] = 1 - weight if is_chance else opposite_weight(literal, weight)
                    weights[-literal] = opposites[id(weight)]
                if abs(literal) not in counted and weight != 1:
                    raise InputError(f"variable {abs(literal)} is outside the projection; show it, or drop its weight")
            except InputError as error:
                raise self.source.error(self.weight_lines[literal], str(error)) from None
        if chances and (missing := len(counted) - sum(v > 0 and v in counted for v in weights)):
            if self.kind == "cnf" or missing > MAX_HALVES:
                variable = next(v for v in sorted(counted) if v not in weights)
                raise self.source.error(
                    None,
                    f"variable {variable} has no 'w' line, and tools differ on whether its literals then weigh 1 or "
                    "1/2; give it one, or write each weight as 'c p weight LITERAL WEIGHT 0'",
                )
            weights = {sign * variable: HALF for variable in counted for sign in (1, -1)} | weights
        return weights or None

    def _show(self, tag: str, words: list[str]) -> None:
        if self.kind == "dnf":
            raise InputError("a DNF formula cannot be projected; remove this line to count over all the variables")
        variables = [self._literal(word) for word in (words[:-1] if words[-1:] == ["0"] else words)]
        if min(variables, default=1) < 0:
            raise InputError("a projection lists variables, without signs")
        self.projections.setdefault(tag, set()).update(variables)

    def _weigh(self, tag: str, words: list[str]) -> None:
        if len(words) < 2 or words[2:] not in ([], ["0"]):
            raise InputError(f"this is not one real weight; write '{tag} LITERAL WEIGHT 0'")
        if self.weight_tag not in ("", tag):
            raise InputError("'w' and 'c p weight' lines have different defaults; use one kind")
        self.weight_tag, literal, text = tag, self._literal(words[0]), words[1]
        cachet_unweighted = tag == "w" and self.kind == "cnf" and text[0] == "-" and parse_number(text) == -1
        if not cachet_unweighted and text not in self.checked:
            self.checked[text] = checked_weight(literal, parse_number(text))
        weight = 1 if cachet_unweighted else self.checked[text]
        for each in (literal, -literal) if cachet_unweighted else (literal,):
            if each in self.weights and self.weights[each] != weight:
                raise InputError(f"line {self.weight_lines[each]} gives the literal {each} another weight; keep one")
            self.weights[each], self.weight_lines[each] = weight, self.line

    def _literal(self, word: str) -> int:
        if not _INTEGER.fullmatch(word) or not 0 < abs(int(word)) <= self.n_vars:
            raise InputError(f"{shown(word)} names none of the variables 1 to {self.n_vars:,}; correct it")
        return int(word)
