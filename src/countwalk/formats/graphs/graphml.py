"""GraphML, streamed through expat. NetworkX's reader gives no line numbers, and loses the edges' order.

Expat fetches nothing unless it is given a handler to do so, and a document's own declarations are refused here.
"""

from array import array
from typing import Any
from xml.parsers import expat

import numpy as np

from countwalk.errors import InputError
from countwalk.formats.graphs.common import UNDECLARED, Options, allow_undirected
from countwalk.formats.graphs.detect import declares_itself
from countwalk.formats.labels import typed
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source, shown
from countwalk.problems.graph import Network


def read_graphml(source: Source, options: Options) -> Network:
    return _Reader(source, options).read()


class _Reader:
    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.options = source, options
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.EntityDeclHandler = self.parser.AttlistDeclHandler = self.declaration
        self.open = [""]  # the enclosing elements, with "" for those whose content is no part of the graph
        self.defaults: list[bool] = []  # whether edges are arcs, in each enclosing graph
        self.index: dict[Any, int] = {}
        self.ends = array("q")
        self.early: list[tuple[int, str, int]] = []  # the place, id and line of each end that comes before its node
        self.weight_keys: set[str | None] = set()
        self.found = self.directed = self.weighted = False
        # XML forbids blank lines before its declaration, but pasted files have them.
        self.content: Any = source.data.lstrip() if declares_itself(source) else source.text.lstrip()
        self.skipped = source.data.count(b"\n", 0, source.data.find(b"<"))

    def read(self) -> Network:
        try:
            self.parser.Parse(self.content, True)
        except InputError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for a declared encoding
            cause = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
            raise self.error(f"the XML is not valid ({cause}); check that the file is whole, and UTF-8") from None
        if not self.found:
            raise self.error("there is no <graph> element; add one")
        for place, name, line in self.early:
            if name not in self.index:
                raise self.source.error(line, UNDECLARED.format(shown(name)))
            self.ends[place] = self.index[name]
        return Network(typed(self.index), np.array(self.ends).reshape(-1, 2), self.directed, self.weighted)

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self.skipped

    def error(self, message: str) -> InputError:
        return self.source.error(self.line, message)

    def declaration(self, *_: object) -> None:
        raise self.error("entities and default attributes are not expanded; remove the declaration, and write them out")

    def start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2].lower()
        match self.open[-1], tag:
            case "graph", "edge":
                self.edge(attributes)
            case "graph", "node":
                self.node(attributes)
            case _ if len(self.open) == 1:
                if tag != "graphml":
                    raise self.error(f"the document is {shown(name)}, not 'graphml'; export the graph as GraphML")
            case "graphml", "key":
                if attributes.get("attr.name", attributes.get("id", "")).lower() == "weight":
                    self.weight_keys.add(attributes.get("id"))
            case "graphml" | "node" | "edge", "graph":
                self.graph(attributes)
            case "graph" | "node", "hyperedge" | "locator":
                raise self.error(f"<{tag}> is not supported; list plain nodes and edges")
            case "edge", "data" if attributes.get("key") in self.weight_keys and not self.weighted:
                self.parser.CharacterDataHandler = self.weight
            case _:
                tag = ""
        self.open.append(tag)

    def end(self, _: str) -> None:
        tag = self.open.pop()
        if tag == "graph":
            self.defaults.pop()
        elif tag == "data":
            self.parser.CharacterDataHandler = None

    def graph(self, attributes: dict[str, str]) -> None:
        if self.found and not self.defaults:
            raise self.error("a second graph starts here; keep one graph in each file")
        inherited = self.defaults[-1] if self.defaults else self.options.directed
        declared = attributes.get("edgedefault", "").strip().lower()
        self.defaults.append({"directed": True, "undirected": False}.get(declared, inherited))
        self.found = True

    def node(self, attributes: dict[str, str]) -> None:
        name = self.required(attributes, "id")
        if name in self.index:
            raise self.error(f"two nodes have the id {shown(name)}; give each its own")
        self.index[name] = len(self.index)

    def edge(self, attributes: dict[str, str]) -> None:
        directed = as_real(attributes["directed"]) == 1 if "directed" in attributes else self.defaults[-1]
        if not directed and self.options.directed:
            allow_undirected(self.source, self.line, self.options, 'set edgedefault="directed"')
        self.directed |= directed
        for end in ("source", "target"):
            node = self.index.get(attributes.get(end), -1)
            if node < 0:
                self.early.append((len(self.ends), self.required(attributes, end), self.line))
            self.ends.append(node)

    def weight(self, text: str) -> None:
        self.weighted |= not text.isspace() and as_real(text) != 1

    def required(self, attributes: dict[str, str], name: str) -> str:
        if name not in attributes:
            raise self.error(f"the element has no {name}; add it")
        return attributes[name]
