"""GML: nested lists of keys and values, with `graph [ node [ id 1 ] edge [ source 1 target 2 ] ]`.

NetworkX's reader refuses nodes without a label and repeated edges, which real files have, and loses the edges' order.
The file is taken apart as arrays: the running sum of its brackets says which list each token belongs to.
"""

import html
import re
import string
from dataclasses import replace

import numpy as np

from countwalk.formats.fields import Fields
from countwalk.formats.graphs.common import UNDECLARED, Options, allow_undirected
from countwalk.formats.labels import number_names, typed
from countwalk.formats.source import Source
from countwalk.formats.table import offsets
from countwalk.problems.graph import Network

_STRING_OR_COMMENT = re.compile(rb'"[^"]*"?|#(?<![^\s\[\]"]#).*')
_ENTITY = re.compile(r"&#?\w{1,10};")  # with its semicolon: HTML's rules would also rewrite the label "R&para"
_KEY_STARTS = (string.ascii_letters + "_").encode() + bytes(range(128, 256))
_WEIGHT_KEYS = ("weight", "value")
_TOP, _GRAPH, _RECORD = range(3)  # the depths that matter


def read_gml(source: Source, options: Options) -> Network:
    keys, values, depths = _pairs(_tokens(source))
    tops = np.flatnonzero(depths == _TOP)
    graphs = np.flatnonzero(keys[tops].are("graph"))
    if len(graphs) == 0:
        raise source.error(1, "there is no 'graph [', so this is not GML; name the format with --format (format=)")
    if len(graphs) > 1:
        raise keys.error(tops[graphs[1]], "a second graph starts here; keep one graph in each file")
    within = slice(*np.append(tops, len(keys))[graphs[0] : graphs[0] + 2])
    keys, values, depths = keys[within], values[within], depths[within]
    nodes, edges = (keys.are(key) & (depths == _GRAPH) for key in ("node", "edge"))
    lists = values[nodes | edges | (depths == _TOP)]
    lists.refuse(~lists.start_with(b"["), "{} stands where '[' should be; correct it")

    records = _Records(keys, values, depths)
    ids, ends = records.needed(nodes, "id"), records.needed(edges, "source", "target")
    labels, pairs = _numbered(ids, ends)
    names = _texts(records.given(nodes, "label"))
    if all(names) and len(set(names)) == len(names) == len(ids):
        labels = typed(names)
    directed = bool((_bare(values[keys.are("directed") & (depths == _GRAPH)]).try_reals() == 1).any())
    if not directed:
        allow_undirected(source, keys.line(0), options, "add 'directed 1'")
    weighted = any((records.given(edges, key).try_reals() != 1).any() for key in _WEIGHT_KEYS)
    return Network(labels, pairs, directed, weighted)


def _tokens(source: Source) -> Fields:
    """Words, brackets, and strings with their quotes."""
    buffer = source.text.encode() + b"\n"
    characters = np.frombuffer(buffer, np.uint8)
    spans = np.fromiter((end for match in _STRING_OR_COMMENT.finditer(buffer) for end in match.span()), np.int64)
    if len(spans) and spans[-1] == len(buffer):
        raise source.error(buffer.count(b"\n", 0, spans[-2]) + 1, "'\"' is never closed; close it")
    free = (np.arange(len(spans) + 1) % 2 == 0).repeat(np.diff(spans, prepend=0, append=len(buffer)))
    brackets = ((characters == ord("[")) | (characters == ord("]"))) & free
    words = (characters > ord(" ")) & free & ~brackets
    del free
    strings = spans.reshape(-1, 2)[characters[spans[0::2]] == ord('"')]
    begins, ends = brackets, brackets.copy()
    begins[1:] |= words[1:] > words[:-1]
    ends[:-1] |= words[:-1] > words[1:]
    begins[0] |= words[0]
    begins[strings[:, 0]] = ends[strings[:, 1] - 1] = True
    del words
    return Fields(source, buffer, offsets(begins), offsets(ends) + 1)


def _pairs(tokens: Fields) -> tuple[Fields, Fields, np.ndarray]:
    """The keys down to those of nodes and edges, their values with "[" for a list, and their depths."""
    opens, closes = tokens.start_with(b"["), tokens.start_with(b"]")
    depths = np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32)
    tokens.refuse(depths < 0, "{} closes no list; remove it")
    if len(tokens) and depths[-1]:
        raise tokens.error(-1, "the file ends where ']' should be; check that it is not cut short")
    depths = depths - opens + closes  # a list's "[" is the value of a key outside it, and its "]" stands within
    matter = depths <= _RECORD
    paired = matter & ~closes
    is_value = paired & ~np.logical_xor.accumulate(paired)
    # A key that is a number means that a value is missing or has spaces, so all that follows is out of step.
    no_key = paired & ~is_value & ~tokens.start_with(_KEY_STARTS)
    no_value = matter & closes & np.logical_xor.accumulate(paired)
    wanted = "a value" if no_value.any() and not no_key[: no_value.argmax()].any() else "a key or ']'"
    tokens.refuse(no_key | no_value, f"{{}} stands where {wanted} should be; correct it")
    if np.count_nonzero(paired) % 2:
        raise tokens.error(-1, "the file ends where a value should be; check that it is not cut short")
    return tokens[paired & ~is_value], tokens[is_value], depths[is_value].astype(np.int8)


class _Records:
    """The values within nodes and edges, which are given as masks of the keys that open them."""

    def __init__(self, keys: Fields, values: Fields, depths: np.ndarray) -> None:
        self._keys = keys
        self._inner = np.flatnonzero(depths == _RECORD)
        self._inner_keys, self._values = keys[self._inner], values[self._inner]
        self._owners = np.flatnonzero(depths < _RECORD)[np.cumsum(depths < _RECORD)[self._inner] - 1]

    def given(self, records: np.ndarray, key: str) -> Fields:
        return _bare(self._values[self._places(records, key)])

    def needed(self, records: np.ndarray, *keys: str) -> Fields:
        """The values of these keys, record by record."""
        places = [self._places(records, key) for key in keys]
        for key, found in zip(keys, places, strict=True):
            lacking = records.copy()
            lacking[self._owners[found]] = False
            if lacking.any():
                record = int(lacking.argmax())
                raise self._keys.error(record, f"the {self._keys.text(record).lower()} has no {key}; add it")
        return _bare(self._values[np.column_stack(places).ravel()])

    def _places(self, records: np.ndarray, key: str) -> np.ndarray:
        """Where each record has the key for the last time."""
        places = np.flatnonzero(self._inner_keys.are(key) & records[self._owners])
        return places[np.diff(self._owners[places], append=-1) != 0]


def _bare(values: Fields) -> Fields:
    """Without quotes, and with nothing for a list."""
    quoted = values.start_with(b'"')
    return replace(values, start=values.start + quoted + values.start_with(b"["), stop=values.stop - quoted)


def _texts(values: Fields) -> list[str]:
    return [_ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text for text in values]


def _numbered(ids: Fields, ends: Fields) -> tuple[list, np.ndarray]:
    """The ids as labels, and the edges as pairs of their indices."""
    labels, indices = number_names(replace(ids, start=np.r_[ids.start, ends.start], stop=np.r_[ids.stop, ends.stop]))
    ids.refuse(indices[: len(ids)] != np.arange(len(ids)), "two nodes have the id {}; give each its own")
    ends.refuse(indices[len(ids) :] >= len(ids), UNDECLARED)
    return labels, indices[len(ids) :].reshape(-1, 2)
