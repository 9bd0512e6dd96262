"""Files of one weight for each vertex or edge."""

from collections.abc import Hashable

from countwalk.formats.delimited import MAX_TITLE_ROWS, split_rows
from countwalk.formats.labels import number_names
from countwalk.formats.numbers import exact_numbers
from countwalk.formats.numerals import Number, is_meant_as_number
from countwalk.formats.source import File, load
from countwalk.formats.table import Table

_MAX_WIDTH = 3  # the two ends of an edge, and its weight
_LAYOUTS = "write 'number', 'label number' or 'u v number', the same on every line"


def read_weights(path: File, encoding: str | None = None) -> list[Number] | dict[Hashable, Number]:
    """Read lines of `number` as a list, or lines of `label number` or `u v number` as a dict by label or by (u, v)."""
    table = _below_header(split_rows(load(path, encoding)))
    width = int(table.widths[0])
    misfit = (table.filled_widths() != width) | (table.widths != width) | (width > _MAX_WIDTH)
    table.refuse(misfit, f"{{}} does not fit; {_LAYOUTS}")
    numbers = exact_numbers(table.columns(width - 1)).tolist()
    if width == 1:
        return numbers
    labels, indices = number_names(table.columns(*range(width - 1)))
    names = [labels[index] for index in indices.tolist()]
    keys = names if width == 2 else zip(names[0::2], names[1::2], strict=True)
    weights: dict[Hashable, Number] = {}
    for row, (key, number) in enumerate(zip(keys, numbers, strict=True)):
        if weights.setdefault(key, number) != number:
            hint = ", or if these are decimal commas write points" if table.separator == "," else ""
            raise table.error(row, f"{key!r} already has another weight; keep one{hint}")
    return weights


def _below_header(table: Table) -> Table:
    """The rows after any title and header. A title has another width, and a header does not end in a number."""
    for top in range(min(len(table), MAX_TITLE_ROWS)):
        row = table.row(top)
        # pandas heads a series with ",0".
        if row[0] and is_meant_as_number(row[-1]) and len(row) <= _MAX_WIDTH:
            return table[top:]
        if len(row) == table.widths[-1] > 1 and row[-1] and top + 1 < len(table) and table.separator:
            return table[top + 1 :]
    raise table.error(0, f"no line at the top ends in a number; {_LAYOUTS}")
