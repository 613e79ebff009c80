"""Draw a chart with matplotlib. All lengths are in points."""

import io
from typing import BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from wordkiln._core.checks import StrPath
from wordkiln.plot.chart import COLOURS, Chart
from wordkiln.plot.fonts import fit_fonts
from wordkiln.plot.labels import place, spread

_DPI = 144
_LONGEST_LABEL = 32
_ASPECT = 1.6
_SMALLEST_WIDTH = 640
_ROOM = 6  # The picture's area, in multiples of the labels' area.
_MARGIN = (72, 40)
_TITLE_HEIGHT = 36
_PADDING = (5, 1)
_CLEARANCE = 3
_GREY = "#7b8490"


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        save(self, file, "png")
        return file.getvalue()


def draw(chart: Chart, title: str) -> Figure:
    """A figure that is just large enough for no label to cover another."""
    cut = [text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…" for text in chart.labels]
    families, (title, *labels) = fit_fonts([title, *cut])
    colours = [COLOURS[group % len(COLOURS)] if group >= 0 else _GREY for group in chart.groups]
    is_chosen = np.arange(len(labels)) < chart.chosen
    # Without these, matplotlib would read `$x$` as a formula.
    plain = {"family": families, "parse_math": False, "usetex": False}

    with style.context("default"):
        figure = Picture(dpi=_DPI)
        renderer = FigureCanvasAgg(figure).get_renderer()
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        texts = [
            axes.text(0, 0, label, ha="center", va="center", size=10, color=colour, **plain)  # type: ignore[arg-type]
            for label, colour in zip(labels, colours, strict=True)
        ]
        for text, colour in zip(texts[: chart.chosen], colours, strict=False):
            text.set(size=12, color="white", bbox={"boxstyle": "round,pad=0.25", "fc": colour, "ec": "none"})
        sizes = np.array([text.get_window_extent(renderer).size for text in texts]) * 72 / _DPI + _PADDING
        sizes[is_chosen] += 6

        width = max(_SMALLEST_WIDTH, np.sqrt(_ROOM * _ASPECT * sizes.prod(axis=1).sum()))
        while True:
            area = (width, width / _ASPECT)
            dots = _MARGIN + chart.points * (area - 2 * np.array(_MARGIN))
            if not chart.to_scale:
                dots = spread(dots, sizes, area, _CLEARANCE)
            corners = place(dots, sizes, area, _CLEARANCE)
            if corners is not None:
                break
            width *= 1.3

        for text, centre in zip(texts, corners + sizes / 2, strict=True):
            text.set_position(centre)
        ends = np.clip(dots, corners + 1, corners + sizes - 1)
        far = np.flatnonzero(np.linalg.norm(ends - dots, axis=1) > 2.5 * _CLEARANCE)
        leaders = [(dots[word], ends[word]) for word in far]
        axes.add_collection(
            LineCollection(leaders, colors=[colours[word] for word in far], lw=0.5, alpha=0.4)
        )
        axes.scatter(
            dots[:, 0],
            dots[:, 1],
            s=np.where(is_chosen, 42, 18),
            c=colours,
            edgecolors="white",
            lw=0.5,
            zorder=2.5,
        )

        height = area[1] + (_TITLE_HEIGHT if title else 0)
        if title:
            axes.text(18, height - 14, title, va="top", size=14, color="#222a33", **plain)  # type: ignore[arg-type]
        figure.set_size_inches(width / 72, height / 72)
        axes.set(xlim=(0, width), ylim=(0, height))
    return figure


def save(figure: Figure, path: StrPath | BinaryIO, kind: str) -> None:
    # With a fixed salt and no date, the same chart gives the same bytes.
    with style.context(["default", {"svg.hashsalt": "wordkiln"}]):
        figure.savefig(path, format=kind, metadata={"Date": None} if kind == "svg" else None)
