"""Signs that a table which reads as a list of edges was meant as something else. Naming the format overrides them."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np

from countwalk.formats.graphs.edge_header import Header
from countwalk.formats.labels import number_names
from countwalk.formats.numerals import as_real, is_number
from countwalk.formats.source import MAX_NORMALISED_LENGTH, Source, format_option, shown
from countwalk.formats.table import Table

_SAMPLE_ROWS = 1000  # enough to show what a column holds
_FEW_ROWS = 2  # in no more than these, none is the odd one out
_OVERRIDE = format_option("edgelist")
_NOT_ENDS = {"weight", "type"}  # the columns that follow the ends in an export
_HIDDEN_PAIR = re.compile(r"[\s,;|]|->|--|\d-\d")
_WHOLE_REAL = re.compile(r"\d{1,18}\.0+|\d(?:\.\d+)?[eE]\+\d\d")  # an integer, as programs print a float
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
_PLAIN_NAME = re.compile(rf"[a-z1-9][a-z0-9_-]*|.{{{MAX_NORMALISED_LENGTH},}}")  # in one spelling already, or too long
_MISSING = re.compile(r"nan|n/?a|null|none|-?inf|-+|\?+|#N/A|#[A-Z/0]+[!?]", re.IGNORECASE)
_SUSPECT = re.compile(
    rf"[,;]|^(?:{_MISSING.pattern}|{_WHOLE_REAL.pattern})$", re.IGNORECASE
)  # one search for all three


def check_spellings(body: Table, labels: Sequence[Hashable], rows: np.ndarray) -> None:
    """Refuse labels that show that vertices were lost or doubled, and note those that only may."""
    if not isinstance(next(iter(labels), 0), str):
        return
    names = list(map(str, labels))

    def refuse(name: str, message: str) -> None:
        body.refuse((rows == names.index(name)).any(axis=1), f"{shown(name)} {message}, or pass {_OVERRIDE}")

    known = set(names)
    for name in filter(_SUSPECT.search, names):
        if _MISSING.fullmatch(name):
            refuse(name, "looks like a missing value; fill it in or leave the field empty")
        if _WHOLE_REAL.fullmatch(name) and (plain := f"{as_real(name):.0f}") in known:
            refuse(name, f"and {shown(plain)} could be one vertex or two; spell each vertex one way")
        if len(parts := re.split(" *[,;] *", name)) > 1 and known.issuperset(parts):
            refuse(name, "could be a list of vertices; give each edge a row of its own")
    if names[0][0] in "[(" and not any(mark in names[0] for mark in "])"):
        refuse(names[0], "opens a bracket; write each edge without brackets")
    last = names[rows[-1, 0]]
    if _TOTAL.fullmatch(last) and np.count_nonzero(rows == rows[-1, 0]) == 1:
        refuse(last, "looks like a row of totals; remove it")
    # A row of units has two words where all the other rows have two numbers.
    first, others = rows[0], rows[1:]
    has_words = len(rows) > _FEW_ROWS and first.min() >= 0 and not any(is_number(names[end]) for end in first)
    if has_words and all(is_number(names[end]) for end in others.flat if end >= 0):
        refuse(names[first[0]], "is on the only row that is not of numbers; remove the row")
    note_look_alikes(body.source, labels)


def note_look_alikes(source: Source, labels: Sequence[Hashable]) -> None:
    known = set(labels)
    variants: dict[str, str] = {}
    for name in (name for name in labels if isinstance(name, str) and not _PLAIN_NAME.fullmatch(name)):
        plain = unicodedata.normalize("NFKC", name).lower().removesuffix(".").strip("'").replace("  ", " ")
        plain = plain.lstrip("0") if plain.isdigit() else plain
        # "a" and "A" are a usual way to name two vertices.
        if plain not in (name, "") and not (len(name) == 1 and name.isalpha()):
            other = plain if plain in known else variants.setdefault(plain, name)
            if other != name:
                source.note(None, f"{shown(name)} and {shown(other)} are taken as different vertices")
                return


def check_lone_vertices(body: Table, header: Header, labels: Sequence[Hashable], rows: np.ndarray) -> None:
    """A row with one label is an isolated vertex, unless it could be a title, a mistyped edge or a cut one."""
    lone = rows[:, 1] < 0
    if not lone.any():
        return
    keep = f"if it is one vertex, pass {_OVERRIDE}"
    body.refuse(lone & lone.all(), f"{{}} is not an edge, nor is any other line; separate the two ends, or {keep}")
    on_edges = np.zeros(len(labels), bool)
    on_edges[rows[~lone]] = True
    isolated = lone & ~on_edges[rows[:, 0]]
    if lone[-1] and not isolated[-1] and not body.source.text.endswith("\n"):
        raise body.error(-1, f"the last line has one end of an edge; check that the file is not cut short, or {keep}")
    # Below a header, a label and its separator are plain enough.
    suspect = isolated & (body.widths == 1) if header.names else isolated.copy()
    suspect[suspect] = [bool(_HIDDEN_PAIR.search(str(labels[vertex]))) for vertex in rows[suspect, 0].tolist()]
    body.refuse(suspect, f"{{}} could be a title, or an edge with another separator; start a title with #, or {keep}")
    # A word above or below edges that are all numbers is no vertex of theirs.
    for row, role in ((0, "title"), (-1, "footer")):
        label = str(labels[rows[row, 0]])
        if isolated[row] and not label.isdigit():
            is_footer = row < 0 and ": " in label  # as in "Source: the census"
            if is_footer or (body[~lone].columns(0, 1).try_naturals() >= 0).all():
                raise body.error(row, f"{shown(label)} could be a {role}; start a {role} with '# ', or {keep}")


def check_plan(body: Table, header: Header, rows: np.ndarray) -> None:
    """Where tasks have both a number and a name, predecessors may go by the other of the two."""
    named = rows[:, 1] >= 0
    if header.backward and len(header.names) > 2 and not np.isin(rows[named, 1], rows[:, 0]).any():
        body.refuse(named, "the predecessor in {} has no row; put the column that predecessors refer to first")


def check_extra_fields(edges: Table, header: Header, labels: Sequence[Hashable]) -> None:
    """Fields besides the two ends are dropped, unless they could be vertices, or parts of a label."""
    drop = f"or to drop the extra fields pass {_OVERRIDE}"
    skip = header.ends[1] + 1
    if header.names:
        if not header.named and _NOT_ENDS.intersection(header.names[header.ends[0] : skip]):
            raise edges.error(0, f"a weight or type stands where an end should be; add the end, or pass {_OVERRIDE}")
        too_wide = edges.widths > len(header.names)
        edges.refuse(too_wide, f"{{}} has more fields than the header; quote labels that hold the separator, {drop}")
    else:
        edges = edges[~edges.columns(skip).start_with(b"{")]  # attributes from NetworkX
    if header.named or edges.widths.max(initial=0) <= skip:
        return
    if not header.names:
        usual = np.bincount(edges.widths).argmax()
        edges.refuse(
            edges.widths != usual,
            f"{{}} does not have {usual} fields like other rows; give each one edge, start a title with #, {drop}",
        )
    extras = edges[:_SAMPLE_ROWS].flat(skip)
    doubtful = np.isnan(extras.try_reals())
    # A header, or a separator and several rows, show that the text is a column. Then only a vertex is out of place.
    if doubtful.any() and (header.names or (edges.separator and len(edges) > 1)):
        known = set(labels)
        doubtful[doubtful] = [text in known for text in extras[doubtful]]
    extras.refuse(doubtful, f"{{}} could be an end of the edge too; head the two ends 'source' and 'target', {drop}")
    if not header.names:
        _check_not_neighbours(edges, len(labels))


def _check_not_neighbours(edges: Table, vertices: int) -> None:
    """The adjacency lists of a regular graph have the shape of an edge list with extra columns."""
    if len(edges) != vertices:
        return
    labels, indices = number_names(edges.flat())
    rows = indices.reshape(vertices, -1)
    owners, others = rows[:, :1], rows[:, 1:]
    if len(labels) == vertices and np.array_equal(
        np.sort(owners * vertices + others, axis=None), np.sort(others * vertices + owners, axis=None)
    ):
        raise edges.error(0, f"the rows could be lists of neighbours; write one edge on each, or pass {_OVERRIDE}")
