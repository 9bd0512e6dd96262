"""Users' labels as words on a line, as cells of a table and as JSON. In each a label stays text."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

Speller = Callable[[Sequence[Any]], list[str]]

EDGE_JOIN = "--"
_AMBIGUOUS = re.compile(rf'[ "]|{EDGE_JOIN}|.-$')  # a dash at the end would run into the join
# A spreadsheet runs a cell that begins so, in either width. Apostrophes are passed over, so ours can be told apart.
_FORMULA = re.compile("[ ']*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NEGATIVE = re.compile(r"-([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;]|^$')  # in many countries a semicolon parts the cells


def word(label: Any) -> str:
    """A label that could be taken for several, or could drive a terminal, is quoted as in JSON."""
    if isinstance(label, tuple) and label:
        return EDGE_JOIN.join(map(word, label))
    text = str(label)
    return text if text and text.isprintable() and not _AMBIGUOUS.search(text) else _quoted(text)


def words(labels: Sequence[Any]) -> list[str]:
    """`word` of each, with short cuts for integers and for edges."""
    kinds = set(map(type, labels))
    if kinds == {int}:
        return list(map(str, labels))
    if kinds == {tuple} and set(map(len, labels)) == {2}:
        return list(map(EDGE_JOIN.join, zip(*map(words, zip(*labels, strict=True)), strict=True)))
    return list(map(word, labels))


def cells(labels: Sequence[Any]) -> list[str]:
    """As in CSV. What a spreadsheet would run gets a leading apostrophe, unless it is a negative number."""
    kinds = set(map(type, labels))
    if kinds == {int}:
        return list(map(str, labels))
    return list(map(_cell, words(labels) if kinds == {tuple} else map(_text, labels)))


def json_values(labels: Sequence[Any]) -> list[str]:
    kinds = set(map(type, labels))
    if kinds == {int}:
        return list(map(str, labels))
    if kinds == {tuple} and set(map(len, labels)) == {2}:
        return list(map("[{},{}]".format, *map(json_values, zip(*labels, strict=True))))
    return list(map(json.dumps, labels))


def _text(label: Any) -> str:
    text = str(label)
    return text if text.isprintable() and not isinstance(label, tuple) else word(label)


def _cell(text: str) -> str:
    if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)
