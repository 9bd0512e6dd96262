"""What stands above the edges of a list: a title, the names of the columns, or the numbers of vertices and edges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.delimited import MAX_TITLE_ROWS
from countwalk.formats.graphs.common import HEADER, NO_HEADER, check_count, check_size
from countwalk.formats.numerals import is_number
from countwalk.formats.source import shown
from countwalk.formats.table import Table

_NOUN = r"(?:node|vertex|task|id|name|label|gene|protein|user)*"
_END_NAMES = [
    (re.compile(f"{_NOUN}(?:{tail}){_NOUN}"), re.compile(f"{_NOUN}(?:{head}){_NOUN}"))
    for tail, head in (
        ("source|src|from|origin|start", "target|tgt|dst|dest|destination|to|end"),
        ("before|predecessor|pred", "after|successor|succ"),
        ("parent", "child"),
        ("cause", "effect"),
        ("(?:node|vertex|id|name|gene|protein|user)[1au]", "(?:node|vertex|id|name|gene|protein|user)[2bv]"),
    )
]
# A plan has a row for each task, which may name one that must come first.
_PLAN_NAMES = (
    re.compile(f"(?:task|activity|job|step|course|id|name){_NOUN}"),
    re.compile("(?:immediate)?predecessors?|prerequisites?|dependson|dependency|dependencies|requires"),
)
_ROW_NUMBER_NAMES = {"", "id", "index", "edge", "edgeid"}
_LETTER_HEADERS = (["u", "v"], ["i", "j"], ["x", "y"])
_MAX_NAME_LENGTH = 40  # longer than any of the names above, and it bounds the work of matching them


@dataclass(frozen=True)
class Header:
    rows: int = 0  # that come before the edges
    names: list[str] = field(default_factory=list)  # of the columns, in lower case and without punctuation
    ends: tuple[int, int] = (0, 1)  # the columns of an edge's tail and head
    named: bool = False  # the names say which columns those are
    backward: bool = False  # the columns are those of a plan: the head, and then a tail or nothing
    vertices: range | None = None  # where their number is declared


def find_header(table: Table, header: bool | None, plain_pairs: bool = False) -> Header:
    """Tell the header from the content where that is certain. `plain_pairs` is for lists that seldom have one."""
    if header is False:
        return Header()
    if counts := _counts(table, header):
        return counts
    named = named_row(table)
    if named is not None:
        names, below = table.row(named), table[named + 1 :]
        # "node1 node2" is a usual header, but among node3 and node4 it may be an edge.
        others = table[:MAX_TITLE_ROWS]
        numbered = _shape(names[0]) != names[0] and _spelled_like(names[:2], others[np.arange(len(others)) != named])
        if not numbered or (named == 0 and (header or not _occur(names, below))):
            found = _header_at(table, named)
            if not header and (numbered or _occur(names, below, found.ends)):
                raise _doubt(table, named)
            return found
    top = table[:MAX_TITLE_ROWS]
    full = np.flatnonzero((top.filled_widths() > 1) & (top.widths >= table.widths[-1]))
    if header:
        same = full[top.widths[full] == table.widths[-1]]
        return _header_at(table, int(same[0] if len(same) else full[0] if len(full) else 0))
    return _unnamed_header(table, plain_pairs)


def named_row(table: Table) -> int | None:
    """The row near the top that has the usual names for the two ends, such as "source" and "target"."""
    top = table[:MAX_TITLE_ROWS]
    for row in range(len(top)):
        # A title such as "From A to B" has the words too, but not as many fields as the rows below it.
        fits = row + 1 == len(table) or table.widths[row] <= table.widths[row + 1 :][:MAX_TITLE_ROWS].max()
        fields = top[row : row + 1].flat()
        words = fields[fields.filled & ~fields.start_with(b"0123456789.-")]  # a matrix has thousands of numbers
        if (fits or table.separator) and _named_ends(_names(list(words))):
            return row
    return None


def _names(row: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", name[:_MAX_NAME_LENGTH].lower()) for name in row]


def _named_ends(
    names: list[str], pairs: Sequence[tuple[re.Pattern[str], ...]] = (*_END_NAMES, _PLAN_NAMES)
) -> tuple[int, int] | None:
    for patterns in pairs:
        tails, heads = ([place for place, name in enumerate(names) if end.fullmatch(name)] for end in patterns)
        if tails and heads:
            return tails[0], heads[0]
    return None


def _header_at(table: Table, row: int) -> Header:
    names = _names(table.row(row))
    numbered = len(names) > 2 and names[0] in _ROW_NUMBER_NAMES
    ends = _named_ends(names)
    backward = ends is not None and _named_ends(names, _END_NAMES) is None
    found = Header(row + 1, names, ends or ((1, 2) if numbered else (0, 1)), ends is not None, backward)
    # What is above a header is a title, unless it has the form of edges or is made of vertices.
    above = table[:row]
    if np.count_nonzero(above.filled_widths() == len(names)) > 1:
        raise _doubt(table, row)
    if row and (vertices := _occur(list(above[above.filled_widths() <= 2].flat()), table[row + 1 :], found.ends)):
        raise table.error(
            row,
            f"this looks like a header, but the vertex {shown(min(vertices))} stands above it; "
            f"start a title with #, or pass {NO_HEADER}",
        )
    return found


def _unnamed_header(table: Table, plain_pairs: bool) -> Header:
    """A header in the user's own words is certain only as text above a column of numbers."""
    top, filled = table[:MAX_TITLE_ROWS], table[:MAX_TITLE_ROWS].filled_widths()
    for row in range(min(len(top), len(table) - 1)):
        fields, body = top.row(row), table[row + 1 :]
        if filled[row] < 2 or len(fields) != body.widths[:MAX_TITLE_ROWS].max():
            continue  # a title, or a lone vertex
        if not fields[0] and len(fields) > 2:  # pandas leaves the corner above its index empty
            return _header_at(table, row)
        numeric = [is_number(name) for name in fields]
        if all(numeric[:2]):
            break
        over_numbers = any(not numeric[column] and _is_numeric(body, column) for column in range(min(len(fields), 4)))
        if over_numbers and not any(numeric) and not _occur(fields[:2], body):
            return _header_at(table, row)
        if plain_pairs or any(numeric[2:]) or _like_vertices(fields[:2], body):
            break
        raise _doubt(table, row)
    return Header()


def _is_numeric(table: Table, column: int) -> bool:
    fields = table.columns(column)
    # The sample spares a long column of text the conversion.
    return bool(fields.filled.any()) and all(
        np.isfinite(part.try_reals()).all() for part in (fields[:MAX_TITLE_ROWS], fields)
    )


def _occur(names: list[str], table: Table, ends: tuple[int, int] = (0, 1)) -> set[str]:
    """Those of the names that are vertices in the table."""
    fields = table.columns(*ends)
    return set(names).intersection(fields[fields.start_with(bytes(name.encode()[0] for name in names if name))])


def _like_vertices(names: list[str], body: Table) -> bool:
    """Whether the names are vertices further down, or are spelled like those: "v1" like "v7", "a" like "c"."""
    usual_header = [name.lower() for name in names] in _LETTER_HEADERS
    return (not usual_header and _spelled_like(names, body)) or bool(_occur(names, body))


def _spelled_like(names: list[str], table: Table) -> bool:
    return set(map(_shape, table[:MAX_TITLE_ROWS].columns(0, 1))).issuperset(map(_shape, names))


def _shape(name: str) -> str:
    if len(name) == 1 and name.isalpha():
        return "A" if name.isupper() else "a"
    return re.sub(r"\d+", "0", name)


def _counts(table: Table, header: bool | None) -> Header | None:
    """The header "n", "n m" or "n n m", on one line or two, if the edges below it fit those numbers."""
    lone = table[:3].filled_widths() == 1
    rows = 2 if lone.tolist() == [True, True, False] else 1
    fields, body = table[:rows].flat(), table[rows:]
    counts = fields[fields.filled].try_naturals().tolist()
    if not 1 <= len(counts) <= 3 or min(counts) < 0 or len(set(counts[:-1])) > 1 or lone[rows : rows + 1].any():
        return None
    vertices, edges = counts[0], counts[-1] if len(counts) > 1 else len(body)
    # An edge has as many fields as the others, so a first line that has not can only be a count.
    odd_one_out = len(counts) > 1 and len(body) > 0 and len(counts) != body[:1].filled_widths()[0]
    if not header and (len(body) == 0 or (edges != len(body) and not odd_one_out)):
        return None
    ends = body.columns(0, 1).try_naturals()
    base = int(0 not in ends)
    if ends.min(initial=0) < 0 or ends.max(initial=0) >= vertices + base:
        return None
    check_size(table.source, table.lines[0], vertices, edges)
    if not header:
        raise table.error(
            0,
            f"this could be the number of vertices{' and edges' * (len(counts) > 1)}, or part of the graph; "
            f"pass {HEADER} or {NO_HEADER}",
        )
    check_count(table.source, table.lines[rows - 1], edges, len(body), "edges")
    return Header(rows, vertices=range(base, base + vertices))


def _doubt(table: Table, row: int) -> InputError:
    text = shown((table.separator or " ").join(table.row(row)))
    return table.error(row, f"{text} could be a header or an edge; pass {HEADER} or {NO_HEADER}")
