"""Tables that do not name their format: an edge list, a pair list, an adjacency matrix or a METIS graph."""

from contextlib import suppress

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.delimited import MAX_TITLE_ROWS, split_rows
from countwalk.formats.graphs.adjacency import Layout, find_layout, read_matrix
from countwalk.formats.graphs.common import Options
from countwalk.formats.graphs.edge_header import named_row
from countwalk.formats.graphs.edge_list import read_edge_list
from countwalk.formats.graphs.metis import read_metis
from countwalk.formats.graphs.tsort import read_tsort
from countwalk.formats.numerals import is_number
from countwalk.formats.source import Source, format_option
from countwalk.formats.table import Table, split_words
from countwalk.problems.graph import Network

_WIDEST_USUAL_LIST = 3  # two ends and a weight


def read_plain(source: Source, format: str, options: Options) -> Network:
    """Read the format "edgelist", "tsort" or "adjacency", or for "csv" whichever the content shows."""
    if format == "tsort":
        return read_tsort(split_words(source), options, certain=True)
    table = split_rows(source)
    if format == "edgelist":
        return read_edge_list(table, options, certain=True)
    if format == "adjacency":
        return read_matrix(find_layout(table, options.header), options)
    if (network := _as_metis(table, options)) is not None:
        return network
    layout = find_layout(table, options.header)
    if _is_matrix(layout, named_row(table) is not None):
        return read_matrix(layout, options)
    read = read_tsort if options.directed and _is_words(table) else read_edge_list
    return read(table, options, certain=False)


def _is_words(table: Table) -> bool:
    return table.separator is None or (table.separator == "\t" and b" " not in table.fields.buffer)


def _as_metis(table: Table, options: Options) -> Network | None:
    """The METIS graph, if the file passes all of that format's checks and has rows that are not pairs."""
    if table.separator is not None or options.header is not None or options.directed:
        return None
    vertices = table[:1].columns(0).try_naturals()[0]
    if 0 < len(table) - 1 <= vertices and (table.widths[1:] != 2).any():
        with suppress(InputError):
            return read_metis(table.source, options)
    return None


def _is_matrix(layout: Layout, names_ends: bool) -> bool:
    """Whether the table is a matrix, whole or damaged. `names_ends` says that its header would suit a list."""
    sample, size = layout.body[:MAX_TITLE_ROWS], layout.size
    sample = sample[sample.widths == layout.width]
    if len(sample) == 0 or size == 0:
        return False
    # The header of a list names no vertices.
    mirrored = layout.labelled and size > 1 and sorted(layout.names) == sorted(layout.body[: size + 1].columns(0))
    if mirrored or len({name for name in layout.names if name and not is_number(name)} & set(sample.flat())) > 2:
        return True
    entries = sample.flat(layout.labelled).try_reals().reshape(-1, size)
    hollow = not entries.diagonal().any()
    if not layout.is_square or not np.isfinite(entries).all():
        # A list of edges has few zeros, so these are a matrix with rows or entries missing, or a header of numbers.
        below = entries[1:] if len(entries) > 2 else entries
        numbers = below[np.isfinite(below)]
        binary = size > 2 and 4 * len(numbers) >= 3 * below.size and np.isin(numbers, (0, 1)).all()
        wide = size > _WIDEST_USUAL_LIST
        damaged = (binary and (wide or len(below) > 1)) or (hollow and wide and len(entries) > 2)
        return bool(damaged and not names_ends)
    good_matrix = hollow or (size > 1 and bool(np.isin(entries, (0, 1)).all()))
    if names_ends:
        return good_matrix and size > _WIDEST_USUAL_LIST
    return _is_square_matrix(layout, sample, good_matrix)


def _is_square_matrix(layout: Layout, sample: Table, good_matrix: bool) -> bool:
    """Choose the reading of a square of numbers that gives a usual graph, and refuse if both or neither do."""
    ends = [frozenset(sample.row(row)[:2]) for row in range(len(sample))]
    good_list = len(set(ends)) == len(ends) and all(len(pair) == 2 for pair in ends)
    if good_matrix and (layout.labelled or not good_list or layout.size > _WIDEST_USUAL_LIST):
        return layout.size > 1 or not good_list
    if not good_matrix and (layout.width <= 2 or (good_list and layout.width <= _WIDEST_USUAL_LIST)):
        return False
    raise sample.error(
        0,
        "the table could be an adjacency matrix or a list of edges; "
        f"pass {format_option('adjacency')} or {format_option('edgelist')}",
    )
