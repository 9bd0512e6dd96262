"""Opening, decompressing and decoding, and what gets imported."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import pytest

from countwalk.errors import InputError
from countwalk.formats import packing
from countwalk.formats.graphs import read_network

# Only its extension makes this METIS.
TRIANGLE = b"3 3\n2 3\n1 3\n1 2\n"


def zipped(data, names=("in/g.graph",)):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return stream.getvalue()


PACKERS = {"g.graph.gz": gzip.compress, "g.graph.bz2": bz2.compress, "G.GRAPH.XZ": lzma.compress, "g.zip": zipped}


@pytest.mark.parametrize("name", PACKERS)
def test_compression(sketch, refusal, monkeypatch, name):
    pack = PACKERS[name]
    assert sketch(pack(TRIANGLE), name) == "1 2 3 | 1-2 1-3 2-3"
    assert "cannot be decompressed" in refusal(pack(TRIANGLE)[:-9], name)
    monkeypatch.setattr(packing, "FREE_EXPANSION_BYTES", 1000)
    assert "expands past the limit" in refusal(pack(b"1 2\n" * 100_000), name)


def test_an_archive_holds_one_file(sketch, refusal):
    assert sketch(zipped(b"1 2\n", ["g.txt", "__MACOSX/._g.txt"])) == "1 2 | 1-2"
    assert "holds 2 files" in refusal(zipped(b"", ["a", "b"]))
    assert "save it as CSV" in refusal(zipped(b"", ["[Content_Types].xml", "xl/workbook.xml"]))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a b\nb c\n"))))
    assert read_network("-").labels == ["a", "b", "c"]
    with pytest.raises(InputError, match="standard input, line 1: there is nothing"):
        read_network("-")


def test_unusable_files(tmp_path, refusal, monkeypatch):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match="cannot be read"):
            read_network(path)
    with pytest.raises(InputError, match="choose from edgelist"):
        read_network(tmp_path, "pajek")
    assert refusal("a b\nb é\n".encode("latin-1")).startswith("line 2: this is not UTF-8")
    assert "not UTF-8" in refusal("a b\n".encode("utf-16-le"))
    monkeypatch.setattr(packing, "MAX_BYTES", 3)
    assert "past the limit of 3 bytes" in refusal("a b\n")


def test_reading_imports_nothing_heavy(save):
    script = """
import sys
import countwalk.formats
assert "numpy" not in sys.modules
from countwalk.formats.graphs import read_network
for path in sys.argv[1:]:
    read_network(path)
assert not {"networkx", "scipy", "numba"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, save("a b\n"), save("graph { a }", "g.dot")], check=True)
