"""The format of a file, from what its first lines declare or else from its extension."""

import re
from itertools import islice

from countwalk.formats.arrays import MAGIC
from countwalk.formats.graphs.graph6 import is_graph6
from countwalk.formats.graphs.matrix_market import BANNER
from countwalk.formats.source import Source

_HEAD_CHARACTERS = 2**20  # more than any real preamble of comments
_GRAPH6_LINES = 20  # enough to tell a file of graphs from a list of names

_DOT_GAP = r"(?>(?:\s+|//.*|#.*|/\*(?s:.*?)\*/)*)"
_SIGNATURES = {
    "mtx": BANNER.pattern,
    "graph6": r"\s*+>>(?:graph|sparse)6<<",
    # Lines "e u v" without the line "p" would pass for a weighted star.
    "dimacs": r"(?>(?:\s*+[c#%].*)*)\s*+(?:p[ \t]+[a-z]\S*+[ \t]+\d++[ \t]+\d|e \d++ \d++\s++e \d)",
    "dot": rf'{_DOT_GAP}(?:strict\s+)?(?:di)?graph\b{_DOT_GAP}(?:"[^"]*"|[\w.]+)?{_DOT_GAP}\{{',
    "gml": r'(?>(?:\s+|#.*|(?!graph\b)\w+[ \t]+(?:"[^"]*"|[\d.]+)){0,999})graph\s*\[',
    "graphml": r"\s*+<(?:\?xml|!--|!DOCTYPE|graphml|gexf)",
}
_XML = re.compile(rb"\s*+<\?xml")

_EXTENSIONS = {
    suffix: name
    for name, suffixes in {
        "dimacs": ".col .clq .mis .dimacs .gr",
        "metis": ".graph .metis",
        "mtx": ".mtx .mm",
        "graphml": ".graphml .xml",
        "gml": ".gml",
        "graph6": ".g6 .s6 .graph6 .sparse6",
        "dot": ".dot .gv",
        "npy": ".npy",
    }.items()
    for suffix in suffixes.split()
}

# Formats that are not read, and whose lines could pass for edges.
_FOREIGN_SUFFIXES = {".adjlist": "adjacency lists", ".json": "JSON", ".tgf": "TGF", ".sif": "SIF", ".d6": "digraph6"}
_FOREIGN_SIGNATURES = {
    "Pajek": r"(?>(?:\s*+%.*)*)\s*+\*(?:vertices|network)\b",
    "JSON or a Python literal": r"\s*+(?:\{|\[\s*+[\[{(])",
    "UCINET's DL": r"\s*+dl[\s,]++n\s*=",
    "adjacency lists": r"(?>(?:\s*+#.*)*)\s*+[^\s:,;]++:\s",
}


def detect_format(source: Source) -> str:
    """A name from `FORMATS`. "csv" stands for any plain table, whose kind is told later."""
    if source.data.startswith(MAGIC):
        return "npy"
    if declares_itself(source):
        return "graphml"
    head = source.text[:_HEAD_CHARACTERS]
    if name := _first_match(_SIGNATURES, head) or _EXTENSIONS.get(source.suffix):
        return name
    if name := _FOREIGN_SUFFIXES.get(source.suffix) or _first_match(_FOREIGN_SIGNATURES, head):
        raise source.error(
            1,
            f"countwalk does not read {name}; save an edge list, or name the format with --format (format=)",
        )
    # Short names such as "Bo" are valid graph6 too, so every line must be.
    lines = [line[0].strip() for line in islice(re.finditer(r"\S.*", source.text), _GRAPH6_LINES)]
    return "graph6" if lines and all(map(is_graph6, lines)) else "csv"


def declares_itself(source: Source) -> bool:
    """Whether the file begins with XML's declaration, which then names the encoding unless the caller has."""
    return source.encoding == "utf-8" and _XML.match(source.data) is not None


def _first_match(signatures: dict[str, str], head: str) -> str | None:
    return next((name for name, pattern in signatures.items() if re.match(pattern, head, re.IGNORECASE)), None)
