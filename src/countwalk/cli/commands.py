"""The commands and their options."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import countwalk as cw
from countwalk.cli import report, stdout
from countwalk.cli.options import (
    Capacity,
    Checkpoint,
    Delta,
    Device,
    Devices,
    Encoding,
    Eps,
    File,
    Format,
    Fugacity,
    Growth,
    Header,
    Json,
    Kind,
    MaxTime,
    Method,
    Methods,
    Number,
    Plot,
    Progress,
    Proven,
    Scheduler,
    Seed,
    Workers,
)
from countwalk.methods.request import MIN_CHANCE, Request, check_number
from countwalk.results.text import printable

BAD_INPUT, NOT_REACHED, INTERRUPTED = 2, 3, 130

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"countwalk {cw.__version__}")
        raise typer.Exit


@app.callback()
def countwalk(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Count and sample sets too large to list, with error bars that hold.

    Exit status: 0 done, 2 bad input, 3 target not reached, 130 interrupted.
    After 3 and 130 the partial result is printed.
    """


@app.command()
def count(
    kind: Kind,
    file: File,
    eps: Eps = Request.eps,
    delta: Delta = Request.delta,
    fugacity: Fugacity = None,
    capacity: Capacity = None,
    proven: Proven = False,
    method: Method = Methods("auto"),  # noqa: B008
    seed: Seed = None,
    workers: Workers = None,
    device: Device = Devices("auto"),  # noqa: B008
    scheduler: Scheduler = None,
    max_time: MaxTime = None,
    checkpoint: Checkpoint = None,
    format: Format = None,
    encoding: Encoding = None,
    header: Header = None,
    progress: Progress = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Count the members of a set, with an interval.

    For example: countwalk count matchings graph.txt --eps 0.01
    """
    options: Any = {"rng": seed, "workers": workers, "device": device.value, "executor": scheduler}
    options |= {"max_time": max_time, "checkpoint": checkpoint, "progress": progress}

    def work() -> Any:
        Request(method.value, proven, eps, delta)  # a bad option is reported before a large file is read
        problem = cw.read(
            kind.value, file, format=format, encoding=encoding, header=header, fugacity=fugacity, capacity=capacity
        )
        return cw.count(problem, eps=eps, delta=delta, proven=proven, method=method.value, **options)

    _run(
        work,
        lambda result: print(report.count_json(result) if json else report.count_text(result)),
        plot,
        [file, fugacity, checkpoint],
    )


@app.command()
def volume(
    file: File,
    eps: Eps = Request.eps,
    delta: Delta = Request.delta,
    growth: Growth = None,
    proven: Proven = False,
    method: Method = Methods("auto"),  # noqa: B008
    seed: Seed = None,
    workers: Workers = None,
    device: Device = Devices("auto"),  # noqa: B008
    scheduler: Scheduler = None,
    max_time: MaxTime = None,
    checkpoint: Checkpoint = None,
    format: Format = None,
    encoding: Encoding = None,
    header: Header = None,
    progress: Progress = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Measure a polytope, with an interval.

    For example: countwalk volume body.ine
    """
    options: Any = {"rng": seed, "workers": workers, "device": device.value, "executor": scheduler}
    options |= {"max_time": max_time, "checkpoint": checkpoint, "progress": progress}

    def work() -> Any:
        Request(method.value, proven, eps, delta)
        problem = cw.read("polytope", file, format=format, encoding=encoding, header=header, growth=growth)
        return cw.volume(problem, eps=eps, delta=delta, proven=proven, method=method.value, **options)

    _run(
        work,
        lambda result: print(report.count_json(result) if json else report.count_text(result, "volume")),
        plot,
        [file, checkpoint],
    )


@app.command()
def sample(
    kind: Kind,
    file: File,
    n: Number = 1,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A .csv, .npy or .txt file.  [default: -, printed as text]")
    ] = None,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Print the marginals, with error bars, in place of the samples.")
    ] = False,
    tv: Annotated[float, typer.Option(help="The total variation distance that may be given away.")] = Request.tv,
    growth: Growth = None,
    fugacity: Fugacity = None,
    capacity: Capacity = None,
    proven: Proven = False,
    method: Method = Methods("auto"),  # noqa: B008
    seed: Seed = None,
    workers: Workers = None,
    device: Device = Devices("auto"),  # noqa: B008
    scheduler: Scheduler = None,
    max_time: MaxTime = None,
    checkpoint: Checkpoint = None,
    format: Format = None,
    encoding: Encoding = None,
    header: Header = None,
    progress: Progress = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Draw random members of a set.

    For example: countwalk sample linear-extensions tasks.txt -n 1000 -o orders.csv
    """
    from countwalk.cli import output as printing

    output = None if output == Path("-") else output
    printed = output is None and not marginals
    if printed and progress is None and sys.stdout.isatty():
        progress = False  # a bar would overwrite the samples
    options: Any = {"rng": seed, "workers": workers, "device": device.value, "executor": scheduler}
    options |= {"max_time": max_time, "checkpoint": checkpoint, "progress": progress}

    def work() -> Any:
        Request(method.value, proven, tv=tv)
        stream = printing.stream_for(output, [file, fugacity, checkpoint], marginals, json)
        own = {"fugacity": fugacity, "capacity": capacity, "growth": growth}
        problem = cw.read(kind.value, file, format=format, encoding=encoding, header=header, **own)
        return cw.sample(problem, n, output=stream, tv=tv, proven=proven, method=method.value, **options)

    def show(samples: Any) -> None:
        if json:
            printing.print_json(samples, with_members=printed)
            return
        _say(printing.summary(samples))
        if marginals and len(samples):
            printing.print_marginals(samples)

    _run(work, show, plot, [file, fugacity, output, checkpoint])


@app.command()
def analyze(
    names: Annotated[
        list[str],
        typer.Argument(metavar="[KIND] FILE", help="A transition matrix, or a small instance for the textbook walk."),
    ],
    eps: Annotated[float, typer.Option(help="The distance from stationarity that counts as mixed.")] = 0.25,
    fugacity: Fugacity = None,
    capacity: Capacity = None,
    format: Format = None,
    encoding: Encoding = None,
    header: Header = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Report how fast a Markov chain mixes.

    For example: countwalk analyze matrix.csv, or countwalk analyze matchings small-graph.txt
    """
    from countwalk.cli import analysis

    def work() -> Any:
        if len(names) > 2:
            raise cw.InputError("analyze takes a file, or a kind and a file")
        check_number("eps", eps, MIN_CHANCE, 1)
        kind = "chain" if len(names) == 1 else names[0].lower()
        source = cw.read(
            kind, names[-1], format=format, encoding=encoding, header=header, fugacity=fugacity, capacity=capacity
        )
        return source if kind == "chain" else cw.textbook.chain(source)

    _run(work, lambda chain: analysis.report(chain, eps, json), plot, [names[-1], fugacity], eps=eps)


def _run(
    work: Callable[[], Any], show: Callable[[Any], None], plot: Path | None, inputs: list[Any], **drawing: Any
) -> None:
    """Show the outcome, whole or partial, and exit with the status that says which."""
    warnings.simplefilter("always", cw.InputNote)
    warnings.showwarning = lambda message, *_, **__: _say(f"note: {message}")
    status, message, outcome = 0, None, None
    try:
        try:
            if plot is not None:
                cw.plots.check_target(plot, inputs)
            outcome = work()
            if not getattr(outcome, "reached", True):
                status, message = NOT_REACHED, "the time ran out before the target was reached"
        except cw.TargetNotReached as refusal:
            status, message, outcome = NOT_REACHED, str(refusal), refusal.partial
        except KeyboardInterrupt as interrupt:
            status, message, outcome = INTERRUPTED, "interrupted", getattr(interrupt, "partial", None)
        if outcome is not None:
            with stdout.guarded():
                show(outcome)
            if plot is not None and status == 0:
                cw.plots.save(outcome, plot, **drawing)
    except cw.InputError as error:
        status, message = BAD_INPUT, f"error: {error}"
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "interrupted"
    except stdout.ReaderLeft:
        pass
    if message is not None:
        _say(message)
    raise typer.Exit(status)


def _say(message: str) -> None:
    print(f"countwalk: {printable(message)}", file=sys.stderr)
