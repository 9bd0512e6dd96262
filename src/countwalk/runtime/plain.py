"""Plain data as bytes, with no pickle: None, numbers, text, arrays without objects, and tuples and lists of those."""

import hashlib
import io
import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np


def dumps(data: Any) -> bytes:
    """An .npz archive of the arrays, with the rest as JSON in its member `layout`. The archive has checksums."""
    arrays: list[np.ndarray] = []

    def place(array: np.ndarray) -> int:
        arrays.append(array)
        return len(arrays) - 1

    layout, stream = np.frombuffer(json.dumps(_described(data, place)).encode(), np.uint8), io.BytesIO()
    np.savez(stream, *arrays, layout=layout)
    return stream.getvalue()


def loads(stored: bytes) -> Any:
    with np.load(io.BytesIO(stored), allow_pickle=False) as archive:

        def restored(tagged: dict[str, Any]) -> Any:
            ((tag, content),) = tagged.items()
            return archive[f"arr_{content}"] if tag == "array" else _RESTORERS[tag](content)

        return json.loads(archive["layout"].tobytes(), object_hook=restored)


def digest(data: Any) -> str:
    """The same for equal data in any process."""

    def place(array: np.ndarray) -> Any:
        return array.dtype.str, array.shape, hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()

    return hashlib.sha256(json.dumps(_described(data, place)).encode()).hexdigest()


def _described(data: Any, place: Callable[[np.ndarray], Any]) -> Any:
    """As JSON. Python writes no decimal integer past 4,300 digits, so long ones are in hexadecimal."""
    if isinstance(data, np.generic):
        data = data.item()
    if isinstance(data, int) and data.bit_length() > 64:
        return {"integer": hex(data)}
    if data is None or isinstance(data, int | float | str):
        return data
    if isinstance(data, Fraction):
        return {"fraction": [_described(part, place) for part in data.as_integer_ratio()]}
    if isinstance(data, list | tuple):
        parts = [_described(part, place) for part in data]
        return parts if isinstance(data, list) else {"tuple": parts}
    if isinstance(data, np.ndarray) and not data.dtype.hasobject:
        return {"array": place(data)}
    raise TypeError(f"a {type(data).__name__} is not plain data")


_RESTORERS: dict[str, Callable[[Any], Any]] = {
    "integer": lambda digits: int(digits, 16),
    "fraction": lambda parts: Fraction(*parts),
    "tuple": tuple,
}
