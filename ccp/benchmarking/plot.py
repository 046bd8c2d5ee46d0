"""Box plots of the measures over the runs, like the paper's Figure 1."""

from __future__ import annotations

import io
from pathlib import Path

from matplotlib.figure import Figure

from ccp.benchmarking.results import OURS, Results
from ccp.errors import FileError, counted
from ccp.io import files
from ccp.mining.purpose import LISTS, RATINGS

FORMATS = ("png", "svg", "pdf")
OUR_COLOUR, PEER_COLOUR = "#5b9bd5", "#d9d9d9"
_PANELS = {RATINGS: {"mae": "MAE", "rmse": "RMSE"}, LISTS: {"recall": "Recall", "ndcg": "nDCG"}}


def format_of(path: files.PathLike) -> str:
    if (ending := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise FileError(f"{files.display_name(path)}: a plot is a .png, .svg or .pdf file")
    return ending


def save(results: Results, path: files.PathLike) -> None:
    methods, heading = results.methods[::-1], results.heading
    figure = Figure(figsize=(9, 1.3 + 0.27 * len(methods)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (measure, label) in zip(panels, _PANELS[heading.task].items(), strict=True):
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
        axes.set_yticks(range(1, len(methods) + 1), methods, parse_math=False)
        axes.set_xlabel(
            f"{label} ({'lower' if results.measure.lower_is_better else 'higher'} is better)"
        )
        axes.grid(axis="x", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    runs = counted(len(results.runs) // len(methods), "run")
    title = f"{Path(heading.table).name}: {heading.protocol}, {runs}; rules in blue"
    figure.suptitle(title, parse_math=False)
    image = io.BytesIO()
    figure.savefig(image, format=format_of(path), dpi=100)
    files.write_atomically(path, image.getvalue())
