"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from countwalk.kinds import KINDS
from countwalk.methods.request import DEVICES, METHODS

Kinds = StrEnum("Kinds", {name: name for name in KINDS if name != "chain"})  # type: ignore[misc]
Methods = StrEnum("Methods", {name: name for name in METHODS})  # type: ignore[misc]
Devices = StrEnum("Devices", {name: name for name in DEVICES})  # type: ignore[misc]

Kind = Annotated[Kinds, typer.Argument(metavar="KIND", case_sensitive=False, help="What the members are.")]
File = Annotated[str, typer.Argument(metavar="FILE", help="It may be compressed; - is standard input.")]
Fugacity = Annotated[
    str | None, typer.Option(metavar="NUMBER|FILE", help="The weight of each vertex or edge in a set.  [default: 1]")
]
Capacity = Annotated[str | None, typer.Option(metavar="NUMBER[,...]", help="A knapsack's, in place of the file's.")]
Growth = Annotated[
    float | None, typer.Option(metavar="FRACTION", help="Keep a metabolic model above this share of its best growth.")
]
Format = Annotated[str | None, typer.Option(metavar="NAME", help="Overrides the extension, such as csv or dimacs.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Such as windows-1252.  [default: utf-8]")]
Header = Annotated[bool | None, typer.Option(help="Whether a table's first row is a header, where that is unclear.")]
Eps = Annotated[float, typer.Option(help="The answer is within a factor 1 + eps of the truth.")]
Delta = Annotated[float, typer.Option(help="The chance allowed that it is not.")]
Proven = Annotated[bool, typer.Option("--proven", help="Give an exact or proven answer, or refuse.")]
Method = Annotated[
    Methods, typer.Option(case_sensitive=False, help="auto suits most uses; the manual's Usage has the rest.")
]
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same answer on any number of threads.")]
Workers = Annotated[int | None, typer.Option(help="Threads.  [default: all]")]
Device = Annotated[Devices, typer.Option(case_sensitive=False, help="auto uses a GPU where the job repays it.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the batches on this Dask cluster (the dask extra).")
]
Checkpoint = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Keep the work there, to resume or to go on to a smaller eps.")
]
MaxTime = Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop then, and print what there is.")]
Progress = Annotated[bool | None, typer.Option(help="Show a bar on long work.  [default: on a terminal]")]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also draw the result, as .png, .svg or .pdf (the plot extra).")
]
Number = Annotated[float, typer.Option("-n", "--samples", metavar="N", help="How many to draw.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
