"""Which lines of a table are comments. `# a b` is one, but `#a b` may as well be a row whose first label is `#a`."""

import re
from collections.abc import Set

import numpy as np

from countwalk.formats.source import shown
from countwalk.formats.table import Table

_SAMPLE_ROWS = 20  # from the end of a table, where there is no header: enough to show which columns hold numbers

# A spreadsheet's "#N/A" or "#REF!" is a damaged field, and its "sep=;" a hint. Markdown brings fences and rules.
_COMMENT = re.compile(
    r"\n[ \t]*+(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```|sep=.$|[|+: ]*+[-=]{3}[-=|+: \t]*+$).*", re.MULTILINE
)
_DOUBTFUL = re.compile(r"\n[ \t]*+(?:#|%|//)[^ \n#%/]")


class Comments:
    """Each text that this gives has the lines of the whole, with those that are left out blank."""

    def __init__(self, text: str) -> None:
        self._text = "\n" + text
        self.are_doubtful = any(mark in text for mark in "#%/") and _DOUBTFUL.search(self._text) is not None

    def removed(self, kept: Set[int] = frozenset()) -> str:
        """The text without its comments, but for those on the lines to keep."""
        if not kept:
            return _COMMENT.sub("\n", self._text)[1:]
        lines = enumerate(self._text.split("\n")[1:], 1)
        return "\n".join(line if number in kept or not _COMMENT.match("\n" + line) else "" for number, line in lines)

    def doubtful(self) -> str:
        """The comments that have no space after their mark."""
        pieces: list[str] = []
        done = 1
        for comment in _COMMENT.finditer(self._text):
            if _DOUBTFUL.match(comment[0]):
                pieces += "\n" * self._text.count("\n", done, comment.start() + 1), comment[0][1:]
                done = comment.end()
        return "".join(pieces)

    @staticmethod
    def rows(marked: Table, others: Table) -> set[int]:
        """The lines of the doubtful comments that are rows like the others. One that may be either is refused."""
        marked, others = marked[marked.filled_widths() > 0], others[others.filled_widths() > 0]
        firsts, fitting, is_separated = marked.columns(0), _fit(marked, others), marked.separator is not None
        below = marked.lines > others.lines[others.filled_widths() > 1].min(initial=np.iinfo(int).max)
        # "#" alone heads a column of row numbers.
        heading = fitting & ~below & firsts.start_with(b"#") & (firsts.stop - firsts.start == 1) & is_separated
        is_possible = (fitting & ~heading & _have_numbers(marked, others)) | (
            below & (marked.widths > 1) & is_separated
        )
        possible = marked[is_possible]
        if len(possible) == 0:
            for row in np.flatnonzero(below)[:1]:
                marked.source.note(marked.lines[row], f"{shown(firsts.text(row))} is taken to start a comment")
            return set(marked.lines[heading].tolist())
        label = shown(possible.columns(0).text(0))
        if not _name_others(possible, others) and not _are_all_rows(possible, others):
            raise possible.error(
                0,
                f"this could be a comment, or a row that starts with {label}; quote the label, or put a space "
                "after the mark of a comment",
            )
        possible.source.note(possible.lines[0], f"{label} and the like are read as labels; a comment starts with '# '")
        return set(marked.lines.tolist())


def _fit(marked: Table, others: Table) -> np.ndarray:
    """Which have as many fields as some other row. In a list of single numbers, none can be a row."""
    filled, usual = marked.filled_widths(), others.filled_widths()
    fitting = np.isin(filled, usual) | np.isin(marked.widths, others.widths) | (len(others) <= 1)
    return fitting & (filled > 1)


def _have_numbers(marked: Table, others: Table) -> np.ndarray:
    """Which have a number, or nothing, in each column where the last of the other rows have numbers."""
    last = others[-_SAMPLE_ROWS:]
    last = last[last.widths == last.widths[-1]][-max(1, len(last) // 2) :] if len(last) else last
    if len(last) == 0:
        return np.ones(len(marked), bool)
    fields = last.flat()
    numeric = np.flatnonzero((np.isfinite(fields.try_reals()) & fields.filled).reshape(len(last), -1).all(axis=0))
    numeric = numeric[:_SAMPLE_ROWS].tolist()
    if not numeric:
        return np.ones(len(marked), bool)
    return np.isfinite(marked.columns(*numeric).try_reals()).reshape(len(marked), len(numeric)).all(axis=1)


def _name_others(possible: Table, others: Table) -> bool:
    """Whether one of the labels also stands where it cannot start a comment."""
    elsewhere = (fields[fields.start_with(b"#%/")] for fields in (possible.flat(1), others.flat()))
    labels = set(possible.columns(0))
    return not all(map(labels.isdisjoint, elsewhere))


def _are_all_rows(possible: Table, others: Table) -> bool:
    """Whether nothing would be left without them but a title and a header."""
    full = others[others.filled_widths() > 1]
    is_header = len(full) == 1 and full.separator is not None and full.lines[0] < possible.lines[0]
    is_header = is_header and not np.isfinite((names := full.flat())[names.filled].try_reals()).any()
    return len(possible) > 1 and (len(others) == 0 or is_header)
