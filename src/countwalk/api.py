"""`read`, `count`, `volume` and `sample`."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any

from countwalk.errors import InputError, InputNote
from countwalk.kinds import KINDS
from countwalk.methods.counting import Counting
from countwalk.methods.opening import Seed, open_job
from countwalk.methods.request import Request, check_integer
from countwalk.methods.sampling import Sampling
from countwalk.results.count import Result
from countwalk.results.samples import Samples
from countwalk.runtime.job import Job
from countwalk.textbook.offers import equipped

if TYPE_CHECKING:
    from countwalk.writing.streams import Stream

MAX_SAMPLES = 10**15  # more than any disk holds, and still exact as a float


def read(kind: str, path: str | os.PathLike, **options: Any) -> Any:
    """Make a problem of the given kind from a file, which may be compressed. The path "-" is standard input.

    The kinds are "independent-sets", "matchings", "perfect-matchings", "permanent", "knapsack", "linear-extensions",
    "cnf", "dnf", "polytope" and "chain". `format` overrides the extension, `encoding` is that of the text if it is not
    UTF-8, and `header` says whether a table's first row is one, where the file leaves that open. The other options are
    the problem's own, such as `fugacity` and `capacity`, and may be given as text.
    """
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    reader = getattr(import_module(f"countwalk.reading.{KINDS[kind]}"), f"read_{kind.replace('-', '_')}")
    options = {name: value for name, value in options.items() if value is not None}
    if unknown := options.keys() - (reader.__kwdefaults__ or {}).keys():
        raise InputError(f"{kind} has no option {min(unknown)}")
    return reader(path, **options)


def count(
    problem: Any,
    *,
    eps: float = 0.05,
    delta: float = 0.05,
    proven: bool = False,
    method: str = "auto",
    rng: Seed = None,
    workers: int | None = None,
    device: str = "auto",
    executor: Any = None,
    max_time: float | None = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool | None = None,
) -> Result:
    """Count the members of a set, or sum their weights, to within a factor 1 + eps with probability 1 - delta.

    `method="auto"` gives an exact answer if that is cheap, else a proven one if that is affordable, else an empirical
    one; `proven=True` refuses the last. The same `rng` gives the same result with any number of `workers` (threads).
    After `max_time` seconds the result is the wider interval so far, with `reached` false.

    `device` is "auto", "cpu" or "cuda". `executor` is a `concurrent.futures` executor, a Dask client or the address of
    a Dask scheduler, and does not change the result. The file `checkpoint` keeps the work as it is done: the same call
    resumes from it, and a call with a smaller eps goes on from it.

    Raises `InputError` for bad input, and `TargetNotReached` when no answer of that quality can be given.

    >>> import countwalk as cw, networkx as nx
    >>> cw.count(cw.IndependentSets(nx.petersen_graph())).value
    76
    """
    request = Request(method, proven, eps, delta)
    if delta > 0.5:
        warnings.warn(f"delta is the chance of a miss; for a confidence of {delta:g} use {1 - delta:.3g}", InputNote, 2)
    settings = {"command": "count", "method": method, "proven": bool(proven), "delta": float(delta)}
    with _job(problem, settings, checkpoint, rng, workers, max_time, progress, device, executor) as job:
        return Counting(equipped(problem, method), request, job).run()


def volume(body: Any, *, growth: float | None = None, **options: Any) -> Result:
    """The volume of a convex body within its affine hull, whose dimension the result names.

    The options are those of `count`: `eps`, `delta`, `proven`, `method`, `rng`, `workers`, `device`, `executor`,
    `max_time`, `checkpoint` and `progress`. `growth` is as for `sample`.

    >>> import countwalk as cw
    >>> float(cw.volume(cw.Polytope([[1, 1], [-1, 0], [0, -1]], [1, 0, 0])).value)
    0.5
    """
    if unknown := options.keys() - (count.__kwdefaults__ or {}).keys():
        raise TypeError(f"volume() got an unexpected keyword argument {min(unknown)!r}")
    body = _as_problem(body, growth)
    if not hasattr(type(body), "dimension"):
        raise InputError(f"expected a body, such as cw.Polytope(A, b), not {type(body).__name__}")
    return count(body, **options)


def sample(
    problem: Any,
    n: float = 1,
    *,
    output: "str | os.PathLike | Stream | None" = None,
    tv: float = 0.01,
    growth: float | None = None,
    proven: bool = False,
    method: str = "auto",
    rng: Seed = None,
    workers: int | None = None,
    device: str = "auto",
    executor: Any = None,
    max_time: float | None = None,
    checkpoint: str | os.PathLike | None = None,
    progress: bool | None = None,
) -> Samples:
    """Draw n independent members of a set, each with a chance in proportion to its weight.

    The options are those of `count`. `method="sandwich"` asks for perfect samples, by coupling from the past.
    `tv` is the total variation distance that samples which are not exact may knowingly give away.
    Perfect samples that beat a close `max_time` are biased by at most the chance that they would not have.
    A `cobra.Model` is sampled in net fluxes, above the share `growth` of its best growth if that is given.

    With `output`, a .csv, .npy or .txt file, the samples are written as they are drawn and are not kept. The record
    still has their guarantee, ess and marginals. A file that exists is replaced only by all n samples; those of a run
    that is cut short go beside it, and the record's `path` says where.

    >>> import countwalk as cw
    >>> list(cw.sample(cw.LinearExtensions([("wash", "dry"), ("dry", "fold")])))
    [['wash', 'dry', 'fold']]
    """
    n = int(n) if isinstance(n, float) and n.is_integer() else n  # as in 1e6
    check_integer("the number of samples", n, 1, MAX_SAMPLES)
    request = Request(method, proven, tv=tv)
    stream = None if output is None else _as_stream(output, checkpoint)
    problem = _as_problem(problem, growth)
    settings = {"command": "sample", "method": method, "proven": bool(proven), "tv": float(tv), "n": int(n)}
    with (
        _job(problem, settings, checkpoint, rng, workers, max_time, progress, device, executor) as job,
        nullcontext() if stream is None else stream.during(job),
    ):
        return Sampling(equipped(problem, method), int(n), request, job, stream).run()


def _as_stream(output: Any, checkpoint: str | os.PathLike | None) -> "Stream":
    from countwalk.writing.streams import File, Stream

    if not isinstance(output, str | os.PathLike | Stream):
        raise InputError(f"output must be the name of a file, not {type(output).__name__}")
    return output if isinstance(output, Stream) else File(output, [checkpoint])


def _as_problem(given: Any, growth: float | None) -> Any:
    """A metabolic model stands for its polytope of net fluxes."""
    if "cobra" in sys.modules:  # there can be no model before that
        from countwalk.problems.metabolism import flux_polytope, is_model

        if is_model(given):
            return flux_polytope(given, growth)
    if growth is not None:
        raise InputError("growth applies to a cobra model; for a file, give it to cw.read")
    return given


@contextmanager
def _job(problem: Any, settings: dict[str, Any], checkpoint: Any, rng: Seed, *options: Any) -> Iterator[Job]:
    with open_job(rng, *options) as job:
        if checkpoint is not None:
            from countwalk.methods.resuming import resume

            resume(job, checkpoint, problem, settings if rng is None else settings | {"seed": job.seed})
        yield job
