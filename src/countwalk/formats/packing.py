"""Streams and compressed files to plain bytes, within limits."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

from countwalk.errors import InputError

MAX_BYTES = 2**30  # an edge list of some 70 million edges
# Edge lists shrink about 4-fold. Dense matrices of zeros shrink far more, so a small result passes at any ratio.
MAX_EXPANSION = 100
FREE_EXPANSION_BYTES = 2**26
_CHUNK_BYTES = 2**20  # reading up to a limit in one call would reserve the whole limit

_STREAMS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
}
_ZIP = (b"PK\3\4", b"PK\5\6")
_COMPRESSED_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
# What is not read, by the bytes that mark it and their offset.
_UNREAD = {
    "a tar archive; unpack the file to read": ((b"ustar\0", b"ustar  \0"), 257),
    "compressed twice; unpack it first": (sum(_STREAMS, _ZIP), 0),
    "compressed by zstd, 7-Zip or RAR; unpack it first": ((b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a"), 0),
    "a spreadsheet or another office document; save it as CSV": ((b"\xd0\xcf\x11\xe0",), 0),
    "a Git LFS pointer, and not the file itself; run 'git lfs pull'": ((b"version https://git-lfs",), 0),
}
# zipfile raises RuntimeError for an encrypted member or an unknown method, and ValueError for a bad offset.
_DAMAGE = (OSError, EOFError, ValueError, OverflowError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Content(NamedTuple):
    suffix: str
    data: bytes
    arrays: dict[str, bytes]


def read_whole(stream: Any) -> bytes:
    return _read(stream, MAX_BYTES, _too_long())


def unpack(name: str, data: bytes) -> Content:
    """The compression is told from the content, so that pipes work too."""
    path = PurePath(name.lower())
    content = Content(PurePath(path.stem).suffix if path.suffix in _COMPRESSED_SUFFIXES else path.suffix, data, {})
    limit = min(MAX_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * len(data)))
    refusal = InputError(f"it expands past the limit of {limit:,} bytes; if that is right, unpack it first")
    try:
        if data.startswith(_ZIP):
            content = _unzip(zipfile.ZipFile(io.BytesIO(data)), limit, refusal)
        elif opener := next((opener for marks, opener in _STREAMS.items() if data.startswith(marks)), None):
            with opener(io.BytesIO(data)) as stream:
                content = content._replace(data=_read(stream, limit, refusal))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"cannot be decompressed ({error}); get a whole copy, or unpack it first") from None
    for what, (marks, offset) in _UNREAD.items():
        if content.data.startswith(marks, offset):
            raise InputError(f"this is {what}")
    return content


def check_length(length: int) -> None:
    if length > MAX_BYTES:
        raise _too_long()


def _too_long() -> InputError:
    return InputError(f"the content is past the limit of {MAX_BYTES:,} bytes")


def _read(stream: Any, limit: int, refusal: InputError) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        if content.tell() + len(chunk) > limit:
            raise refusal
        content.write(chunk)
    return content.getvalue()


def _unzip(archive: zipfile.ZipFile, limit: int, refusal: InputError) -> Content:
    # The archiver of macOS adds a folder of attributes to every archive.
    members = [each for each in archive.infolist() if not each.is_dir() and not each.filename.startswith("__MACOSX/")]
    names = [member.filename for member in members]
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise InputError("this is a spreadsheet or another office document; save it as CSV")
    # zipfile expands each block of the other methods whole, past any limit on the bytes asked for.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError("the archive uses a method other than deflate; unpack it first")
    if len(set(names)) == len(names) > 0 and all(name.endswith(".npy") for name in names):
        # Arrays that are mostly zeros shrink a thousandfold, and zipfile reads no more than a member declares.
        check_length(sum(member.file_size for member in members))
        arrays = {name.removesuffix(".npy"): read_whole(archive.open(name)) for name in names}
        return (
            Content(".npy", next(iter(arrays.values())), arrays) if len(arrays) == 1 else Content(".npz", b"", arrays)
        )
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names):,} files, not one; unpack the one to read")
    return Content(PurePath(names[0].lower()).suffix, _read(archive.open(names[0]), limit, refusal), {})
