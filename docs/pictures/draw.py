"""Draw the manual's pictures: python docs/pictures/draw.py [NAME ...]

Each other script NAME.py in this folder has a function `figure()`, which becomes NAME.png.
"""

import argparse
import runpy
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from io import BytesIO
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from PIL import Image

import countwalk as cw
from countwalk import plots
from countwalk.chains import graph_walk

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DPI, COLOURS = 90, 128  # keep the files small

# The outcomes whose overviews docs/plots.md shows.
OUTCOMES = {
    "chain": lambda: graph_walk(nx.florentine_families_graph(), lazy=True),
    "count": lambda: cw.count(
        cw.IndependentSets(nx.grid_2d_graph(20, 20), fugacity=2), method="sandwich", eps=0.01, rng=0
    ),
    "matching": lambda: cw.sample(cw.read("matchings", "examples/c60.txt"), 2000, rng=0),
    "ranks": lambda: cw.sample(cw.read("linear-extensions", "examples/build.txt"), 2000, rng=0),
    "points": lambda: cw.sample(
        cw.Polytope([[4, 9, 4], [-1, 0, 0.5]], [2000, 0], bounds=(0, None), names=["protein", "fat", "starch"]),
        2000,
        rng=0,
    ),
}


def overview(name: str) -> Figure:
    return plots.overview(OUTCOMES[name]())


def scripted(script: Path) -> Figure:
    return runpy.run_path(str(script))["figure"]()


def pictures() -> dict[str, Callable[[], Figure]]:
    scripts = {script.stem: partial(scripted, script) for script in sorted(HERE.glob("*.py")) if script.stem != "draw"}
    return {name: partial(overview, name) for name in OUTCOMES} | scripts


def save(figure: Figure, path: Path) -> None:
    png = BytesIO()
    figure.savefig(png, dpi=DPI)
    Image.open(png).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main() -> None:
    known = pictures()
    parser = argparse.ArgumentParser(description="Draws the manual's pictures.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no such picture: {', '.join(sorted(unknown))}")
    with chdir(ROOT):  # where the manual's examples run
        for name in names:
            save(known[name](), HERE / f"{name}.png")


if __name__ == "__main__":
    main()
