"""A table with a constraint `a1, ..., ad, [relation,] b` or a vertex on each row."""

import re

import numpy as np

from countwalk.formats.delimited import MAX_TITLE_ROWS, split_rows
from countwalk.formats.fields import Fields
from countwalk.formats.numerals import is_meant_as_number
from countwalk.formats.polytopes.common import Constraints, Vertices, numbers
from countwalk.formats.source import Source, format_option, shown
from countwalk.formats.table import Table

# The sign that turns a row into a.x <= b, or 0 for an equality. A strict inequality has the same volume.
_RELATIONS = {
    **dict.fromkeys(["<=", "=<", "<", "\N{LESS-THAN OR EQUAL TO}", "l", "le"], 1),
    **dict.fromkeys([">=", "=>", ">", "\N{GREATER-THAN OR EQUAL TO}", "g", "ge"], -1),
    **dict.fromkeys(["=", "==", "e", "eq"], 0),
}
_RIGHT_SIDES = {"b", "bub", "rhs", "righthandside"}
_LABELS = {"", "id", "index", "name", "label", "row", "constraint", "vertex", "point", "unnamed0"}
_DAMAGED = re.compile(r"[-+]?[$\N{POUND SIGN}\N{EURO SIGN}][-+.,]*[0-9]|#(?:N/A|[A-Z/0]+[!?]|#*$)")  # by a spreadsheet
_HEADER_CHOICE = "pass --header (header=True) or --no-header (header=False)"
_CHOICE = f"pass {format_option('inequalities')} or {format_option('vertices')}"


def read_table(source: Source, format: str, header: bool | None) -> Constraints | Vertices:
    """`format` is "inequalities", "vertices", or "csv" to tell from the table."""
    heads, table = _split_header(split_rows(source), header)
    width = len(heads) if heads else int(table.widths.max())
    table.refuse(table.widths != width, f"{{}} does not have {width} fields like the others; write 0 for no term")
    columns = list(range(width))
    if _names_rows(table, heads):
        del columns[0]
    signs, relation = None, _relation_column(table, columns[-2:]) if len(columns) > 2 else None
    if relation is None and format != "vertices" and _are_relations(table.columns(0)):
        columns, relation = list(range(width)), 0  # these were no names
    if relation is not None:
        columns.remove(relation)
        words = table.columns(relation)
        signs = np.array([_RELATIONS.get(_relation(word), 2) for word in words])
        words.refuse(signs == 2, "{} is no relation; write <=, >= or =")
    if heads and format != "vertices" and columns:
        columns.append(columns.pop(_right_side([heads[column] for column in columns])))
    if len(columns) < (1 if format == "vertices" else 2):
        raise table.error(0, "a row needs coefficients and a right-hand side; or for points " + _CHOICE)

    fields = table.columns(*columns)
    fields.refuse(~fields.filled, "a field is empty; write 0 for no term")
    rows = numbers(fields).reshape(len(table), -1)
    names = [heads[column] for column in columns] if heads else None
    if format == "vertices":
        if signs is not None:
            raise table.error(0, f"a relation shows that these are no vertices; pass {format_option('inequalities')}")
        return Vertices(rows, names)
    if format == "csv" and relation != width - 2 and (signs is None or names):
        _doubt_layout(source, names, signs is not None)
    signs = np.ones(len(rows), int) if signs is None else signs
    unequal, equal = rows[signs != 0] * signs[signs != 0, None], rows[signs == 0]
    return Constraints(unequal[:, :-1], unequal[:, -1], equal[:, :-1], equal[:, -1], None, names and names[:-1])


def _names_rows(table: Table, heads: list[str] | None) -> bool:
    """Whether the first column holds the rows' own names. An empty one under a variable's name does not."""
    if heads and _plain(heads[0]) in _LABELS:
        return True
    firsts = table.columns(0)
    return not any(map(_is_numeric, firsts)) and bool(not heads or firsts.filled.any())


def _right_side(names: list[str]) -> int:
    """Its column: the last, unless the header names another. A plain "b" elsewhere is more likely a variable."""
    named = [column for column, name in enumerate(names) if _plain(name) in _RIGHT_SIDES - {"b"}]
    return named[0] if len(named) == 1 else -1


def _doubt_layout(source: Source, names: list[str] | None, related: bool) -> None:
    """Without a relation before it, only a header can tell that the last number is a right-hand side."""
    if names is None or names[-1].isdigit() or (_plain(names[-1]) == "b" and not related):  # as in r, g, b
        source.note(None, f"each row 'a1 ... ad b' is read as a.x <= b; for points pass {format_option('vertices')}")
    elif _plain(names[-1]) not in _RIGHT_SIDES:
        last = shown(names[-1])
        raise source.error(None, f"the last column, {last}, could be a right-hand side or a coordinate; {_CHOICE}")


def _split_header(table: Table, header: bool | None) -> tuple[list[str] | None, Table]:
    """The column names, and the rows below them. Rows above that do not end in a number are a title."""
    top = next((row for row in range(min(len(table), MAX_TITLE_ROWS)) if _is_data(table.row(row))), None)
    if top is None:
        raise table.error(
            0, "every row at the top has text among its numbers; write '[name,] a1, ..., ad, [relation,] b' and no more"
        )
    first, above = table.row(top), table.row(top - 1) if top else []
    headed = len(above) == len(first) and all(
        head or _relation(field) in _RELATIONS for head, field in zip(above[1:], first[1:], strict=True)
    )
    if len(above) == len(first) - 1 > 1 and all(above):  # R gives the rows' names, or numbers, no heading
        numbered = all(field == str(row) for row, field in enumerate(table[top:].columns(0), 1))
        if numbered and header is None and _plain(above[-1]) not in _RIGHT_SIDES:
            raise table.error(top - 1, "this could be a title, or a header above numbered rows; " + _HEADER_CHOICE)
        named = not _is_numeric(first[0]) and (table.separator is None or _plain(above[-1]) in _RIGHT_SIDES)
        if header is not False and (numbered or named):
            above, headed = ["", *above], True
    if headed and header is not False:
        if header is None and (_is_numeric(above[-1]) or 2 * _count_numbers(above) >= len(above)):
            raise table.error(top - 1, "this is neither a header nor all numbers; correct it, or pass --header")
        return above, table[top:]
    if header is False and headed:
        return None, table[top - 1 :]
    for row in range(top):
        if 2 * _count_numbers(table.row(row)) >= len(first) > 1:
            raise table.error(row, "this is neither a title nor all numbers; correct it, or start it with #")
    counting = [str(column) for column in range(len(first))]
    if header or (header is None and first == ["", *counting[:-1]]):  # pandas numbers its columns
        if top + 1 == len(table):
            raise table.error(top, "there are no rows below the header")
        return first, table[top + 1 :]
    if header is None and first == counting and len(first) > 2:
        raise table.error(top, "this could be a header; " + _HEADER_CHOICE)
    return None, table[top:]


def _is_data(row: list[str]) -> bool:
    """Numbers, but for a name in front and a relation."""
    fields = [field for field in row[1:] or row if field and _relation(field) not in _RELATIONS]
    return bool(fields) and all(map(_is_numeric, fields))


def _is_numeric(field: str) -> bool:
    return is_meant_as_number(field) or _DAMAGED.match(field) is not None


def _count_numbers(row: list[str]) -> int:
    return sum(_is_numeric(field) for field in row)


def _relation_column(table: Table, columns: list[int]) -> int | None:
    return next((column for column in columns if _relation(table.row(0)[column]) in _RELATIONS), None)


def _are_relations(column: Fields) -> bool:
    """A lone `e` among other words is a name, but `>=` never is."""
    words = set(map(_relation, column))
    return words <= _RELATIONS.keys() or any(not word.isalpha() for word in words & _RELATIONS.keys())


def _relation(word: str) -> str:
    return word.lower().lstrip("'")  # a spreadsheet needs a quote before "=", or it sees a formula


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
