"""The .ine and .ext files of cdd and lrs.

    H-representation                      V-representation
    linearity 1 3                         begin
    begin                                 m d+1 rational
    m d+1 rational                        1 v1 ... vd        a vertex
    b a1 ... ad       b + a.x >= 0        0 r1 ... rd        a ray, or a line if `linearity` lists it
    end                                   end

Rows may wrap. Free text and other options may come before `begin` and after `end`.
"""

import re
from fractions import Fraction

import numpy as np

from countwalk.formats.fields import Fields
from countwalk.formats.polytopes.common import Constraints, Vertices, numbers
from countwalk.formats.source import Source, shown
from countwalk.formats.table import split_words

MAX_VARIABLES = 10**6  # a file without rows could otherwise declare any number

_FLAGS = re.IGNORECASE | re.MULTILINE
# lrs writes stars for a number of rows that it does not know yet, so those do not start a comment.
_COMMENT = re.compile(r"^[ \t]*(?!\*+[ \t]+\d+[ \t]+(?:integer|rational|real)\b)[*%].*|#.*", _FLAGS)
BEGIN = re.compile(r"^[ \t]*(?:[HV]-representation[ \t]+)?begin(?=[ \t]*$|[ \t]+[\d*#])", _FLAGS)
_END = re.compile(r"(?<!\S)end(?!\S)", _FLAGS)
_SIZE = re.compile(r"\s+(\d{1,18}|\*+)\s+(\d{1,18})\s+(?:integer|rational|real)(?!\S)", _FLAGS)
_REPRESENTATION = re.compile(r"^[ \t]*(?:([HV])[- ]?representation\b|hull[ \t]*$)", _FLAGS)
_MENTION = re.compile(r"\b([HV])[-_]representation\b", _FLAGS)
# cdd and lrs read word by word, so an option need not start a line.
_OPTION = r"(?:^|(?<=representation)|(?<=\bend))[ \t]*"
_LINEARITY = re.compile(rf"(?:{_OPTION}|\b(?=linearity\s+\d))(?:linearity|equality|partial_enum\w*)\b(.*)", _FLAGS)
_NONNEGATIVE = re.compile(rf"{_OPTION}(?:linearity[\d \t]+)?nonnegative[ \t]*(?:$|\*|linearity\b)", _FLAGS)


def read_cdd(source: Source, vertices: bool) -> Constraints | Vertices:
    """`vertices` is what to assume if the file does not name its representation."""
    text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)  # positions stay those of the source
    if (begin := BEGIN.search(text)) is None:
        raise source.error(None, "there is no line 'begin'; a cdd or lrs file has its rows between 'begin' and 'end'")
    if (size := _SIZE.match(text, begin.end())) is None:
        raise source.error(source.line_at(begin.end()), "follow 'begin' with the rows, columns and type: '4 3 integer'")
    if (end := _END.search(text, size.end())) is None:
        raise source.error(source.line_at(len(text) - 1), "there is no 'end'; check that the file is not cut short")
    if another := BEGIN.search(text, end.end()):
        raise source.error(source.line_at(another.end()), "a second polyhedron begins; keep one in each file")

    lines_above = "\n" * (source.line_at(size.end()) - 1)
    fields = split_words(source, lines_above + text[size.end() : end.start()]).fields
    rows = _rows(source, fields, size)
    linear = _linearity(source, text, len(rows))
    if declared := _REPRESENTATION.findall(text, 0, begin.end()):
        vertices = declared[-1].upper() != "H"
    elif not vertices and _REPRESENTATION.search(text, end.end()):
        vertices = _REPRESENTATION.findall(text, end.end())[-1].upper() != "H"
    elif (mention := _MENTION.search(text)) and (mention[1].upper() == "V") != vertices:
        raise source.error(
            source.line_at(mention.start()),
            f"{shown(mention[0])} may be an option or free text; start a line with H- or V-representation",
        )
    if vertices:
        return _vertices(rows, linear, fields[:: rows.shape[1]])
    bounds = (0, None) if _NONNEGATIVE.search(text) else None
    return Constraints(-rows[~linear, 1:], rows[~linear, 0], -rows[linear, 1:], rows[linear, 0], bounds)


def _rows(source: Source, fields: Fields, size: re.Match[str]) -> np.ndarray:
    line, columns = source.line_at(size.end()), int(size[2])
    if not 2 <= columns <= MAX_VARIABLES + 1:
        raise source.error(line, f"the columns are one more than the variables, so from 2 to {MAX_VARIABLES + 1:,}")
    values = numbers(fields)
    count = int(size[1]) if size[1].isdigit() else -(-len(values) // columns)
    if len(values) != count * columns:
        raise source.error(
            line,
            f"{count:,} rows of {columns:,} make {count * columns:,} numbers, but {len(values):,} come before 'end'; "
            "correct the sizes or the rows",
        )
    return values.reshape(count, columns)


def _linearity(source: Source, text: str, count: int) -> np.ndarray:
    """Which rows are listed, by number from 1, after a word that says how many are. The list may wrap."""
    linear = np.zeros(count, bool)
    for option in _LINEARITY.finditer(text):
        listed = re.compile(r"(?:\s+\d{1,18}(?!\S))*").match(text, option.start(1))
        assert listed is not None
        if not listed[0] and not option[0].lstrip().lower().startswith("linearity") and not re.search(r"\d", option[1]):
            continue  # free text that starts with "equality"
        given = [int(word) for word in listed[0].split()]
        if not given or given[0] != len(given) - 1 or not all(1 <= row <= count for row in given[1:]):
            raise source.error(
                source.line_at(option.start(1)),
                f"{shown(option[0].strip())} should say how many rows it lists, then list them, from 1 to {count:,}",
            )
        linear[np.array(given[1:], int) - 1] = True
    return linear


def _vertices(rows: np.ndarray, linear: np.ndarray, firsts: Fields) -> Constraints | Vertices:
    scales, points = rows[:, 0], rows[:, 1:]
    firsts.refuse(scales < 0, "a row starts with 1 for a vertex or 0 for a ray, not {}; is this an H-representation?")
    firsts.refuse(linear & (scales != 0), "'linearity' lists this vertex, but only a ray can be made a line")
    if (escapes := (scales == 0) & (points != 0).any(axis=1)).any():
        row = int(escapes.argmax())
        direction = shown(" ".join(map(str, points[row])))
        way = "line" if linear[row] else "ray"
        firsts.refuse(escapes, f"the polyhedron is unbounded along the {way} {direction}; give vertices alone")
    if not len(rows):  # how cdd writes the empty set
        return Constraints(np.zeros((1, points.shape[1])), np.array([-1.0]))
    if not scales.any():  # a cone without rays is its apex
        return Vertices(points[:1])
    scales, points = scales[scales != 0], points[scales != 0]
    if (scales != 1).any():  # homogeneous coordinates
        kind = float if points.dtype == float else object
        points = points.astype(kind) / np.array([*map(Fraction, scales.tolist())], kind)[:, None]
    return Vertices(points)
