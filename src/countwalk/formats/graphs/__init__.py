"""Graph and poset files."""

from countwalk.formats import FORMATS
from countwalk.formats.arrays import load_square
from countwalk.formats.graphs.common import Options, dense_network
from countwalk.formats.graphs.detect import detect_format
from countwalk.formats.source import File, Source, checked_format, load
from countwalk.problems.graph import Network


def read_network(
    path: File,
    format: str | None = None,
    *,
    header: bool | None = None,
    encoding: str | None = None,
    directed: bool = False,
) -> Network:
    """The vertices and pairs of a file, which may be compressed; "-" is standard input.

    `format` is one of `FORMATS`, and `header` says whether a table has a header. Each is told from the file if it is
    None. With `directed` the pairs are arcs, and a graph that declares itself undirected is refused.
    A malformed or ambiguous file raises `InputError`, which names the line and what to do.
    """
    format = checked_format(format, FORMATS, "graph")
    source = load(path, encoding)
    return _read(source, format or detect_format(source), Options(header, directed))


def _read(source: Source, format: str, options: Options) -> Network:
    # Each reader is imported when it is used: together their patterns take longer to compile than a small file to read.
    match format:
        case "dimacs" | "pace":
            from countwalk.formats.graphs.dimacs import read_dimacs as read
        case "metis":
            from countwalk.formats.graphs.metis import read_metis as read
        case "mtx":
            from countwalk.formats.graphs.matrix_market import read_matrix_market as read
        case "graphml":
            from countwalk.formats.graphs.graphml import read_graphml as read
        case "gml":
            from countwalk.formats.graphs.gml import read_gml as read
        case "graph6" | "sparse6":
            from countwalk.formats.graphs.graph6 import read_graph6 as read
        case "dot":
            from countwalk.formats.graphs.dot import read_dot as read
        case "npy":
            matrix = load_square(source)
            return dense_network(range(len(matrix)), matrix, options)
        case _:
            from countwalk.formats.graphs.plain import read_plain

            return read_plain(source, format, options)
    return read(source, options)
