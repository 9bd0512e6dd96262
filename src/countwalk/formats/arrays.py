"""Arrays saved by `numpy.save`. `numpy.load` would allocate whatever shape a header claims."""

import io
import math
import tokenize
import warnings

import numpy as np

from countwalk.formats.source import Source, shown

MAGIC = b"\x93NUMPY"
# NumPy evaluates the header as a Python literal, and lets that step's errors through.
_DAMAGE = (ValueError, TypeError, SyntaxError, IndexError, RecursionError, OverflowError, tokenize.TokenError)


def load_array(source: Source, data: bytes) -> np.ndarray:
    """The array of one .npy file within the source. Nothing is ever unpickled."""
    stream, npy = io.BytesIO(data), np.lib.format
    try:
        with warnings.catch_warnings(action="ignore"):
            read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
            shape, by_columns, dtype = read_header(stream)
    except _DAMAGE as error:
        raise source.error(None, f"this is not a .npy file ({shown(str(error))}); write it with numpy.save") from None
    if dtype.hasobject or dtype.kind not in "biufUS" or not dtype.itemsize:
        kind = "holds Python objects" if dtype.hasobject else f"is of type {dtype}"
        raise source.error(None, f"an array {kind}; save real numbers")
    try:
        if min(shape, default=0) >= 0 and len(data) - stream.tell() == math.prod(shape) * dtype.itemsize:
            return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape, order="F" if by_columns else "C")
    except _DAMAGE:  # an empty array can claim more axes, or longer ones, than NumPy allows
        pass
    raise source.error(None, f"its length does not fit an array of shape {shape}; check that it is not cut short")


def load_square(source: Source) -> np.ndarray:
    """A square matrix of finite real numbers."""
    matrix = load_array(source, source.data)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        cause = f"the array is {matrix.dtype} of shape {matrix.shape}"
        raise source.error(None, f"{cause}; save a square matrix of real numbers")
    if not np.isfinite(matrix).all():
        raise source.error(None, "the matrix holds NaN or infinity; write 0 where there is no entry")
    return matrix
