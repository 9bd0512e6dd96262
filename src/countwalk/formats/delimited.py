"""Tables as people type them and spreadsheets save them: any usual separator, quotes, comments and blank rows."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np

from countwalk.formats.comments import Comments
from countwalk.formats.source import Source
from countwalk.formats.table import Table, split_marked, split_words

MAX_TITLE_ROWS = 20  # how far down a header is looked for
_SAMPLE_LINES = 100  # enough for the data to outvote a title
_SAMPLE_LINE = re.compile(r"(\S.{0,9999}).*")  # the start of a line shows its separator
_SEPARATORS = "\t;|,"  # the first wins a tie, because a table with another separator may hold decimal commas

_TRAILING_COMMENT = re.compile(r"#(?<=[ \t]#)[ \t].*")
_NUMBER_SIGN = re.compile(r"#[ \t]+\d+\s*")  # as in the label "Room # 5"
# NetworkX writes a grid's vertices as "(0, 1)" and an edge's attributes as "{'weight': 2}".
_GROUP = r'"(?>(?:[^"]+|"")*)"|\([^()]*\)|\{.*'
_GROUPS = re.compile(_GROUP)
_WORDS = re.compile(rf"(?:{_GROUP})(?!\S)|\S+")
# In "a b 0,5" and "0,0 0,1" the spaces separate, not the commas.
_COMMAS_WITHIN_WORDS = re.compile(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+|\d+(?:,\d+)?(?: +\d+(?:,\d+)?)+")
_LETTER = re.compile(r"[^\W\d]")
_QUOTE = ord('"')


def split_rows(source: Source) -> Table:
    """The rows that hold something, without the columns at either side that hold nothing."""
    comments = Comments(source.text)
    text = comments.removed()
    separator = _separator(text if text.strip() else comments.doubtful())
    table = _split(source, text, separator)
    if comments.are_doubtful and (kept := comments.rows(_split(source, comments.doubtful(), separator, False), table)):
        table = _split(source, comments.removed(kept), separator)
    if not table.fields.filled.any():
        raise source.error(1, "there is nothing but blank lines and comments; quote any label that starts with # or %")
    return table if separator is None else _trim(table)


def _separator(text: str) -> str | None:
    """The separator on most of the first lines that have more than one field, or None for white space."""
    lines = [_GROUPS.sub("x", line[1]) for line in islice(_SAMPLE_LINE.finditer(text), _SAMPLE_LINES)]
    lines = [_TRAILING_COMMENT.sub("", line).strip(" ") for line in lines]
    lines = [line.replace(",", "") if "," in line and _COMMAS_WITHIN_WORDS.fullmatch(line) else line for line in lines]
    votes = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS}
    best = max(votes, key=votes.__getitem__)
    if not votes[best] or votes[best] < sum(best not in line and " " in line for line in lines):
        return None
    # Among bare numbers, tabs are often mixed with spaces or doubled to line columns up.
    return None if best == "\t" and not any(map(_LETTER.search, lines)) else best


def _split(source: Source, text: str, separator: str | None, strict: bool = True) -> Table:
    def uncommented(comment: re.Match[str]) -> str:
        is_data = '"' in comment[0] or (separator and (separator in comment[0] or _NUMBER_SIGN.fullmatch(comment[0])))
        return comment[0] if is_data else ""

    text = _TRAILING_COMMENT.sub(uncommented, text)
    if separator is None:
        return _split_groups(source, text) if any(mark in text for mark in '"({') else split_words(source, text)
    table = _split_simple(source, text, separator)
    return _split_csv(source, text, separator, strict) if table is None else table


def _split_groups(source: Source, text: str) -> Table:
    lines = ("".join(_unquoted(word) + "\0" for word in _WORDS.findall(line)) for line in text.split("\n"))
    return split_marked(source, "\n".join(lines), None)


def _unquoted(word: str) -> str:
    return word[1:-1].replace('""', '"') if len(word) > 1 and word[0] == word[-1] == '"' else word


def _split_simple(source: Source, text: str, separator: str) -> Table | None:
    """The same as `_split_csv` and several times faster, unless a field is padded, or quotes hide some character."""
    table = split_marked(source, (text + "\n").replace("\n", "\0\n").replace(separator, "\0"), separator)
    fields, characters = table.fields, table.fields.characters
    if quotes := text.count('"'):
        quoted = fields.start_with(b'"') & (characters[fields.stop - 1] == _QUOTE) & (fields.stop - fields.start > 1)
        if 2 * np.count_nonzero(quoted) != quotes:
            return None
        fields = replace(fields, start=fields.start + quoted, stop=fields.stop - quoted)
    padded = (characters[fields.start] <= ord(" ")) | (characters[fields.stop - 1] <= ord(" "))
    return None if (padded & fields.filled).any() else replace(table, fields=fields)


def _split_csv(source: Source, text: str, separator: str, strict: bool) -> Table:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    marked, done = io.StringIO(), 0
    try:
        for row in reader:
            # A quoted field may span lines. It goes on one, and blank lines keep the numbering.
            fields = "\0".join(map(str.strip, row)).replace("\n", " ")
            marked.write(fields + "\0" + "\n" * (reader.line_num - done))
            done = reader.line_num
    except csv.Error as error:
        raise source.error(done + 1, f"the row is not valid CSV ({error}); check its quotes") from None
    return split_marked(source, marked.getvalue(), separator)


def _trim(table: Table) -> Table:
    table = table[table.filled_widths() > 0]
    filled = np.flatnonzero(table.fields.filled)
    low = (filled[np.searchsorted(filled, table.first)] - table.first).min()
    high = (filled[np.searchsorted(filled, table.first + table.widths) - 1] - table.first).max() + 1
    return replace(table, first=table.first + low, widths=np.minimum(table.widths, high) - low)
