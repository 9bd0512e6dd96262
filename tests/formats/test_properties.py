"""Round trips through other libraries' writers, and fuzzing."""

import gzip
import io
from contextlib import suppress

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from countwalk.errors import InputError
from countwalk.formats import FORMATS
from countwalk.formats.weights import read_weights

pytestmark = pytest.mark.filterwarnings("ignore::countwalk.errors.InputNote", "error::RuntimeWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)


def written(write):
    def to_bytes(graph):
        stream = io.BytesIO()
        write(graph, stream)
        return stream.getvalue()

    return to_bytes


def lines(*parts):
    return "".join(f"{line}\n" for part in parts for line in part).encode()


WRITERS = {
    "g.graphml": written(nx.write_graphml),
    "g.gml": written(nx.write_gml),
    "g.g6": written(nx.write_graph6),
    "g.s6": written(nx.write_sparse6),
    "g.mtx": written(lambda g, stream: scipy.io.mmwrite(stream, nx.to_scipy_sparse_array(g))),
    "dense.mtx": written(lambda g, stream: scipy.io.mmwrite(stream, nx.to_numpy_array(g))),
    "g.npy": written(lambda g, stream: np.save(stream, nx.to_numpy_array(g))),
    "matrix.txt": written(lambda g, stream: np.savetxt(stream, nx.to_numpy_array(g))),
    "matrix.csv": lambda g: lines(
        ["," + ",".join(map(str, g))], (",".join([str(u)] + [str(int(v in g[u])) for v in g]) for u in g)
    ),
    "list.csv": lambda g: lines(["source,target"], (f"{v}," for v in g), (f"{u},{v}" for u, v in g.edges)),
    "g.col": lambda g: lines([f"p edge {len(g)} {g.size()}"], (f"e {u + 1} {v + 1}" for u, v in g.edges)),
    "g.graph": lambda g: lines([f"{len(g)} {g.size()}"], (" ".join(str(v + 1) for v in g[u]) for u in g)),
    "g.dot": lambda g: lines(["graph {"], g, (f'{u} -- "{v}" [w=1];' for u, v in g.edges), ["}"]),
}
graphs = st.builds(nx.gnp_random_graph, st.integers(2, 17) | st.just(64), st.floats(0, 1), st.integers(0, 99))


def edge_set(pairs):
    return {frozenset(pair) for pair in pairs}


@pytest.mark.parametrize("name", WRITERS)
@seeded
@given(graph=graphs)
def test_round_trip(read, name, graph):
    network = read(WRITERS[name](graph), name, format="edgelist" if name == "list.csv" else None)
    assert len(network.labels) == len(graph)
    assert len(network.pairs) == graph.size()
    assert edge_set(network.pairs.tolist()) == edge_set(graph.edges)


@settings(seeded, max_examples=300)
@given(
    edges=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=6, unique_by=frozenset),
    template=st.sampled_from(["{} {}", "{},{}", "{} {} 2.5", "v{};v{};7", "{}\t{}\t1"]),
)
def test_a_small_list_is_read_right_or_refused(read, edges, template):
    edges = [(u, v) for u, v in edges if u != v]
    with suppress(InputError):
        network = read(lines(template.format(*edge) for edge in edges))
        labels = [int(str(label).lstrip("v")) for label in network.labels]
        assert [(labels[u], labels[v]) for u, v in network.pairs.tolist()] == edges


SAMPLES = [write(nx.path_graph(4)) for write in WRITERS.values()] + [
    b"# Nodes: 4 Edges: 2\n1 2 0.5\n2 3 1\n",
    b'Title\nwho;whom;weight\n"a b";c;1,5\nc;d;2\n',
    b"3 2\n1 2\n2 3\n",
    b"a -> b\nb -> c\n",
    gzip.compress(b"a b\n", mtime=0),
]
PIECES = [
    *(bytes([byte]) for byte in b' \t\n\r,;|"#%{}[]()<>=-:~019ae\0\xff'),
    *(b"\n\n", b"99999999999999999999", b"1000000000000", b"nan", b"1e999", b'""', b"/*", "é²".encode()),
]


@st.composite
def damaged_files(draw):
    content = bytearray(draw(st.sampled_from(SAMPLES)))
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(content)))
        content[start : start + draw(st.sampled_from([0, 1, 2, 9, 999]))] = draw(st.sampled_from([b"", *PIECES]))
    return bytes(content)


@settings(seeded, max_examples=300)
@given(
    content=damaged_files() | st.lists(st.sampled_from(PIECES), max_size=20).map(b"".join) | st.binary(max_size=20),
    format=st.none() | st.sampled_from(FORMATS),
    header=st.sampled_from([None, True, False]),
    directed=st.booleans(),
)
def test_any_bytes_give_a_result_or_an_input_error(save, read, content, format, header, directed):
    with suppress(InputError):
        read_weights(save(content))
    with suppress(InputError):
        network = read(content, format=format, header=header, directed=directed)
        assert network.pairs.shape[1:] == (2,)
        assert network.pairs.dtype.kind == "i"
        assert ((network.pairs >= 0) & (network.pairs < len(network.labels))).all()
