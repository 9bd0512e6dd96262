"""Pair lists as `tsort` takes them: words in pairs, each the one before and the one after."""

import re

import numpy as np

from countwalk.formats.graphs.common import Options
from countwalk.formats.graphs.edge_doubts import note_look_alikes
from countwalk.formats.graphs.edge_header import Header, find_header
from countwalk.formats.graphs.edge_list import as_order, find_arrow, read_edge_list, says_directed
from countwalk.formats.labels import number_names
from countwalk.formats.source import format_option
from countwalk.formats.table import Table
from countwalk.problems.graph import Network

_ARROW = re.compile(r"->|<-|=>|[→←]|^[<>]=?$")


def read_tsort(table: Table, options: Options, *, certain: bool) -> Network:
    """Read all words in pairs, whatever the lines. Unless the format is `certain`, it may be an edge list."""
    if not certain:
        uniform = len(table) > 1 and table.widths.min() == table.widths.max()
        if find_arrow(table) or find_header(table, options.header, plain_pairs=True).rows:
            return read_edge_list(table, options, certain=False)
        if uniform and table.widths[0] > 2 and np.isfinite(table.flat(2).try_reals()).all():
            raise table.error(
                0,
                "the fields after the second could be weights or further pairs; "
                f"pass {format_option('edgelist')} or {format_option('tsort')}",
            )
    elif options.header:
        table = table[1:]
    words = table.flat()
    words = words[words.filled]
    if len(words) % 2:
        table.refuse(
            table.filled_widths() % 2 == 1,
            "{} leaves an odd number of names, which cannot be paired; write 'a a' for an element in no pair",
        )
    if not certain:
        _check_line_breaks(table)
    labels, indices = number_names(words)
    if not certain:
        if arrow := next((label for label in labels if isinstance(label, str) and _ARROW.search(label)), None):
            words.refuse(indices == labels.index(arrow), "{} would be an element; write 'a b' or 'a -> b' on each line")
        note_look_alikes(table.source, labels)
    says_directed(table, Header(), None, options)  # a comment may say that it is not
    return as_order(Network(labels, indices.reshape(-1, 2)))


def _check_line_breaks(table: Table) -> None:
    """`tsort` ignores lines, but among lines of one pair each, another is likelier a title or a slip."""
    widths, advice = table.filled_widths(), f"start a title with #, or pass {format_option('tsort')}"
    if (widths % 2 == 1).all():
        raise table.error(0, f"no line holds whole pairs; write 'a b' on each, or pass {format_option('tsort')}")
    if 2 * np.count_nonzero(widths == 2) >= len(table):
        table.refuse(
            widths % 2 == 1,
            f"{{}} would be paired with a name on another line; write 'a a' for an element in no pair, {advice}",
        )
    if len(table) > 1 and widths[0] > 2 and (widths[1:] == 2).all():
        words = table.row(0)
        if len(set(words)) == len(words) and set(words).isdisjoint(table[1:].flat()):
            raise table.error(0, f"this could be a title, or pairs that no other line names; {advice}")
