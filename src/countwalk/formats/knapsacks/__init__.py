"""Knapsack files: the layouts of the published collections, and tables of items."""

from countwalk.formats.delimited import split_rows
from countwalk.formats.knapsacks.columns import find_header, read_columns, read_list
from countwalk.formats.knapsacks.common import Instance, below_title
from countwalk.formats.knapsacks.layouts import LAYOUTS, misfit
from countwalk.formats.source import Source, checked_format

FORMATS = (*LAYOUTS, "csv")
MAX_FIELDS = 2 * 10**7  # twice the weights that a knapsack may have


def read_instance(source: Source, format: str | None, header: bool | None) -> Instance:
    """The content tells the format, since these files often have no extension."""
    format = checked_format(format, FORMATS, "knapsack")
    table = split_rows(source)
    if len(table.fields) > MAX_FIELDS:
        raise source.error(None, f"the file is past the limit of {MAX_FIELDS:,} fields")
    if format in (None, "csv") and header is not False and (top := find_header(table)) is not None:
        return read_columns(table, top)
    for name, layout in LAYOUTS.items():
        if format in (None, name) and (instance := layout(table[1:] if header else table)) is not None:
            return instance
    if format in (None, "csv") and (instance := read_list(table, header)) is not None:
        return instance
    raise misfit(below_title(table), format)
