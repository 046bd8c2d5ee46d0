"""Box plots of the errors over the runs, like the paper's Figure 1."""

from __future__ import annotations

import io
from pathlib import Path

from matplotlib.figure import Figure

from ccp.benchmarking.results import OURS, Results
from ccp.errors import FileError
from ccp.io import files

FORMATS = ("png", "svg", "pdf")
OUR_COLOUR, PEER_COLOUR = "#5b9bd5", "#d9d9d9"


def format_of(path: files.PathLike) -> str:
    if (ending := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise FileError(f"{files.display_name(path)}: a plot is a .png, .svg or .pdf file")
    return ending


def save(results: Results, path: files.PathLike) -> None:
    methods = [summary.method for summary in reversed(results.summaries())]
    figure = Figure(figsize=(9, 1.3 + 0.27 * len(methods)), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), ("mae", "rmse"), strict=True):
        drawn = axes.boxplot(
            [results.of(method, measure) for method in methods],
            orientation="horizontal",
            patch_artist=True,
            widths=0.6,
            medianprops={"color": "black"},
            flierprops={"markersize": 3},
        )
        for box, method in zip(drawn["boxes"], methods, strict=True):
            box.set_facecolor(OUR_COLOUR if method in OURS else PEER_COLOUR)
        axes.set_yticks(range(1, len(methods) + 1), methods)
        axes.set_xlabel(f"{measure.upper()} (lower is better)")
        axes.grid(axis="x", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    runs = len(results.of(methods[0], "mae"))
    title = f"{Path(results.table).name}: {results.protocol}, {runs} runs; rules in blue"
    figure.suptitle(title, parse_math=False)
    image = io.BytesIO()
    figure.savefig(image, format=format_of(path), dpi=100)
    files.write_atomically(path, image.getvalue())
