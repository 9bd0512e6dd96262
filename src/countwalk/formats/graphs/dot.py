"""Graphviz's DOT language, after the grammar at graphviz.org/doc/info/lang.html.

pydot is not used: it parses about 1,300 edges a second, and through NetworkX it loses the edges of subgraphs.
"""

import re
from array import array
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat

import numpy as np

from countwalk.formats.graphs.common import Options, allow_undirected
from countwalk.formats.graphs.tokens import Tokens
from countwalk.formats.labels import typed
from countwalk.formats.numerals import as_real
from countwalk.formats.source import Source
from countwalk.problems.graph import Network

MAX_DEPTH = 100  # of nested subgraphs, well within Python's limit on recursion
MAX_PAIRS = 20_000_000  # "{a b ...} -> {c d ...}" lets a small file ask for the square of its size

# Every character past ASCII is a letter. A class that lists them takes milliseconds to compile, so these list the rest.
_LETTER, _LETTER_OR_DIGIT = r"[^\0-@\[-^`{-\x7f]", r"[^\0-/:-@\[-^`{-\x7f]"
_KEYWORD = rf"(?ai:strict|graph|digraph|subgraph|node|edge)(?!{_LETTER_OR_DIGIT})"
_SKIP = r"(?>(?:\s+|//.*|#.*|/\*(?s:.*?)\*/)*)"
_QUOTED = r'"(?>(?:[^"\\]+|\\(?s:.))*)"'
_NAME = rf"{_LETTER}{_LETTER_OR_DIGIT}*+"
# A numeral takes in the letters that touch it. Graphviz would warn, and split "2a" into two nodes.
_NUMERAL = rf"-?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:{_LETTER_OR_DIGIT}|\.)*"
_TOKEN = re.compile(
    rf"{_SKIP}(?:(?P<keyword>{_KEYWORD})|(?P<name>{_NAME})"
    rf"|(?P<numeral>{_NUMERAL})|(?P<quoted>{_QUOTED})|(?P<mark>--|->|/\*|.)|(?P<end>\Z))"
)
# Programs write large graphs as a node or an edge to a statement. One match takes the place of ten steps of the parser.
_WORD = rf'(?!{_KEYWORD})[A-Za-z_]\w*+|[0-9]++|"[^"\\]*+"'
_VALUE = rf"(?:{_WORD}|[0-9]*+\.[0-9]++)"
_SIMPLE = re.compile(
    rf"({_WORD})(?: *+(--|->) *+({_WORD}))?(?:[ \t]*+\[((?:\s*+(?:{_WORD})={_VALUE}(?:[,\s]|(?=\])))*)\])?"
    r'(?:;\s*+|[ \t]*+\n\s*+(?=[\w"}]))',
    re.ASCII,
)
_ATTRIBUTE = re.compile(r'("[^"]*"|\w+)=("[^"]*"|[\w.]+)')
_PLAIN_NUMERAL = re.compile(r"-?[0-9]*+\.?[0-9]*")
_ANGLE = re.compile("[<>]")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_UNESCAPED = {'"': '"', "\n": ""}  # every other backslash stays


@dataclass
class _Subgraph:
    members: dict[int, None] = field(default_factory=dict)  # an ordered set
    children: dict[str, "_Subgraph"] = field(default_factory=dict)  # a name used again opens the same subgraph


def read_dot(source: Source, options: Options) -> Network:
    return _Parser(source).graph(options)


class _Parser:
    """Recursive descent, with a method for each rule of the grammar."""

    def __init__(self, source: Source) -> None:
        self.tokens = Tokens(source, _TOKEN)
        self.index: dict[str, int] = {}
        self.ends = array("q")
        self.open = [_Subgraph()]
        self.arrow = "--"
        self.weighted = False

    def graph(self, options: Options) -> Network:
        tokens = self.tokens
        self.keyword("strict")
        line = tokens.source.line_at(tokens.start)
        if self.keyword("digraph"):
            self.arrow = "->"
        elif self.keyword("graph"):
            allow_undirected(tokens.source, line, options, "write 'digraph' and '->'")
        else:
            raise tokens.unexpected("'graph' or 'digraph'")
        if tokens.value != "{":
            self.identifier()
        self.block()
        tokens.accept(";")
        if tokens.kind == "keyword":
            raise tokens.error("a second graph starts here; keep one graph in each file")
        if tokens.kind != "end":
            raise tokens.unexpected("the end of the file")
        return Network(typed(self.index), np.array(self.ends).reshape(-1, 2), self.arrow == "->", self.weighted)

    def block(self) -> None:
        self.tokens.expect("{")
        while not self.tokens.accept("}"):
            if self.tokens.kind == "end":
                raise self.tokens.unexpected("'}'")
            if not self.tokens.accept(";") and not self.simple_statements():
                self.statement()

    def simple_statements(self) -> bool:
        """Take all the statements from here on that `_SIMPLE` matches, and say whether there were any."""
        text, position = self.tokens.source.text, self.tokens.start
        match, node, ends = _SIMPLE.match, self.node, self.ends
        while (statement := match(text, position)) and len(ends) < 2 * MAX_PAIRS:
            tail, arrow, head, attributes = statement.groups()
            if arrow == self.arrow:
                ends.extend((node(tail.strip('"')), node(head.strip('"'))))
            elif arrow is None:
                node(tail.strip('"'))
            else:
                break
            if attributes and not self.weighted and "weight" in attributes:
                for name, value in _ATTRIBUTE.findall(attributes):
                    self.attribute(name.strip('"'), value.strip('"'))
            position = statement.end()
        if position == self.tokens.start:
            return False
        self.tokens.resume(position)
        return True

    def statement(self) -> None:
        tokens = self.tokens
        if self.keyword("graph", "node", "edge"):
            if tokens.value != "[":
                raise tokens.unexpected("'[' (a node named like a keyword needs quotes)")
        elif (first := self.operand()) is not None:
            operands = [first]
            while tokens.accept(self.arrow):
                if (operand := self.operand()) is None:
                    raise tokens.error("an edge ends in an assignment; put attributes in square brackets")
                operands.append(operand)
            if tokens.value in ("--", "->"):
                raise tokens.error("'--' belongs in a graph and '->' in a digraph; change the edge or the first line")
            for tails, heads in pairwise(operands):
                if len(self.ends) // 2 + len(tails) * len(heads) > MAX_PAIRS:
                    raise tokens.error(f"a DOT file may have {MAX_PAIRS:,} edges at most; give a list of edges")
                for tail in tails if heads else ():
                    self.ends.extend(chain.from_iterable(zip(repeat(tail), heads)))
        self.attributes()

    def operand(self) -> dict[int, None] | None:
        """The nodes of a subgraph or of a list of nodes; None after an assignment `name = value`."""
        tokens = self.tokens
        if tokens.value == "{" or self.keyword("subgraph"):
            return self.subgraph()
        name = self.identifier()
        if tokens.accept("="):
            self.identifier()
            return None
        nodes = {self.port(name): None}
        while tokens.accept(","):
            nodes[self.port(self.identifier())] = None
        return nodes

    def subgraph(self) -> dict[int, None]:
        if len(self.open) > MAX_DEPTH:
            raise self.tokens.error(f"subgraphs are nested more than {MAX_DEPTH} deep; flatten them")
        subgraph = _Subgraph()
        if self.tokens.value != "{":
            subgraph = self.open[-1].children.setdefault(self.identifier(), subgraph)
        self.open.append(subgraph)
        self.block()
        return self.open.pop().members

    def port(self, name: str) -> int:
        """A port says only where on the node an edge is drawn."""
        while self.tokens.accept(":"):
            self.identifier()
        return self.node(name)

    def node(self, name: str) -> int:
        node = self.index.setdefault(name, len(self.index))
        if len(self.open) > 1:
            for subgraph in self.open[1:]:
                subgraph.members[node] = None
        return node

    def attribute(self, name: str, value: str) -> None:
        self.weighted |= name == "weight" and as_real(value) != 1

    def attributes(self) -> None:
        tokens = self.tokens
        while tokens.accept("["):
            while not tokens.accept("]"):
                name = self.identifier()
                if tokens.accept("="):
                    self.attribute(name, self.identifier())
                if not tokens.accept(","):
                    tokens.accept(";")

    def keyword(self, *words: str) -> bool:
        tokens = self.tokens
        return tokens.kind == "keyword" and tokens.value.lower() in words and tokens.accept(tokens.value)

    def identifier(self) -> str:
        tokens = self.tokens
        if tokens.kind == "numeral" and not _PLAIN_NUMERAL.fullmatch(tokens.value):
            raise tokens.unexpected("a name (one that starts with a digit needs quotes)")
        if tokens.kind in ("name", "numeral"):
            return tokens.take()
        if tokens.value == "<":
            return self.html()
        parts = [self.quoted()]
        while tokens.accept("+"):
            parts.append(self.quoted())
        return "".join(parts)

    def quoted(self) -> str:
        if self.tokens.kind != "quoted":
            raise self.tokens.unexpected("a name")
        return _ESCAPE.sub(lambda escape: _UNESCAPED.get(escape[1], escape[0]), self.tokens.take()[1:-1])

    def html(self) -> str:
        text, start, depth = self.tokens.source.text, self.tokens.start, 0
        for angle in _ANGLE.finditer(text, start):
            depth += 1 if angle[0] == "<" else -1
            if depth == 0:
                self.tokens.resume(angle.end())
                return text[start + 1 : angle.start()]
        raise self.tokens.error("'<' is never closed; close it")
