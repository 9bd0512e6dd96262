"""Named arrays saved by `numpy.savez`."""

import numpy as np

from countwalk.formats.arrays import load_array
from countwalk.formats.polytopes.common import Constraints, Vertices
from countwalk.formats.source import Source, shown
from countwalk.problems.polytope.inputs import MAX_CELLS

# Each array by its spellings, in lower case and without underscores. `c` is an objective, which is not used.
_SPELLINGS = {
    "A": "a aub aineq",
    "b": "b bub bineq",
    "A_eq": "aeq",
    "b_eq": "beq",
    "bounds": "bounds",
    "lb": "lb lower",
    "ub": "ub upper",
    "names": "names",
    "vertices": "vertices points v",
    "c": "c",
}
_MEANINGS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_USAGE = "save A and b, with any of A_eq, b_eq, bounds (or lb and ub) and names, or save vertices"


def read_npz(source: Source) -> Constraints | Vertices:
    if not source.arrays:
        raise source.error(None, "this is no .npz file of plain arrays; write it with numpy.savez")
    arrays = _arrays(source)
    arrays.pop("c", None)
    names = _names(source, arrays.pop("names")) if "names" in arrays else None
    if (
        not arrays
        or ("vertices" in arrays and len(arrays) > 1)
        or ("bounds" in arrays and arrays.keys() & {"lb", "ub"})
    ):
        raise source.error(None, f"it holds {', '.join(arrays) or 'no constraints'}; {_USAGE}")
    if "vertices" in arrays:
        return Vertices(arrays["vertices"], names)
    if arrays.keys() & {"lb", "ub"}:
        ends = np.squeeze(arrays.pop("lb", -np.inf)), np.squeeze(arrays.pop("ub", np.inf))
        if max(end.ndim for end in ends) > 1 or len({end.shape for end in ends} - {()}) > 1:
            raise source.error(None, "lb and ub should each be one number, or one for each variable")
        arrays["bounds"] = np.stack(np.broadcast_arrays(*ends), axis=-1)
    return Constraints(**arrays, names=names)


def _arrays(source: Source) -> dict[str, np.ndarray]:
    arrays = {}
    for key, data in source.arrays.items():
        name = _MEANINGS.get(key.lower().replace("_", ""))
        if name is None or name in arrays:
            raise source.error(None, f"the array {shown(key)} is {'repeated' if name else 'unknown'}; {_USAGE}")
        arrays[name] = array = load_array(source, data)
        if array.dtype.kind not in ("USiu" if name == "names" else "biuf"):
            raise source.error(None, f"the array {shown(key)} is of type {array.dtype}; save real numbers, or names")
        if max(array.shape, default=0) > MAX_CELLS or array.size > MAX_CELLS:
            raise source.error(None, f"the array {shown(key)} is past the limit of {MAX_CELLS:,} entries")
    return arrays


def _names(source: Source, array: np.ndarray) -> list[str]:
    try:
        return array.ravel().astype(str).tolist()
    except (ValueError, SystemError):  # NumPy checks neither bytes nor code points when it saves them
        raise source.error(None, "the names are not text; save them as strings") from None
