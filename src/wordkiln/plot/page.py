"""Put a chart, its style and its scripts into one HTML page."""

import base64
import hashlib
import html
import json
from dataclasses import dataclass, field
from importlib import resources
from string import Template

import numpy as np

from wordkiln.plot.chart import COLOURS, Chart, clusters

_SCRIPTS = ("words.js", "map.js", "labels.js", "panel.js", "controls.js")
_LANDMARKS = 3
_FAMILIAR = 100
"""A cluster is named by some of its most frequent words, this many, which a reader will know."""
_ENGLISH_EXAMPLE = ("man", "king", "woman")


@dataclass(frozen=True)
class Page:
    """A page to explore, which a notebook shows inline. `html` is the whole file."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # The frame keeps the page's style and keys apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts allow-forms" '
            'title="Word vectors" style="width: 100%; height: 560px; border: 1px solid #dfe3e8"></iframe>'
        )


def render_page(chart: Chart, title: str, model: str, file: str) -> Page:
    """`model` says what the vectors are, and `file` names their file if they have one."""
    groups = clusters(chart.directions) if chart.chosen else chart.groups
    landmarks = [_landmarks(chart, np.flatnonzero(groups == group)) for group in range(len(COLOURS))]
    data = {
        "title": title or file or "Word vectors",
        "model": file if title and file else model,
        "file": file,
        "words": chart.labels,
        "vocabularySize": chart.vocabulary_size,
        "chosen": chart.chosen,
        "toScale": chart.to_scale,
        "colours": COLOURS,
        "groups": groups.tolist(),
        "landmarks": landmarks,
        "example": _example(chart, landmarks),
        "points": _pack(chart.points),
        "directions": _pack(chart.directions),
    }
    script = "\n".join(['"use strict";', *map(_read, _SCRIPTS)])
    text = Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no word can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return Page(text)


def _read(name: str) -> str:
    return resources.files("wordkiln.plot").joinpath("browser", name).read_text(encoding="utf-8")


def _landmarks(chart: Chart, members: np.ndarray) -> list[int]:
    """The rows of a few words that are typical of a cluster."""
    familiar = members[:_FAMILIAR]
    typical = chart.directions[familiar] @ chart.directions[members].sum(axis=0)
    return familiar[np.argsort(-typical, kind="stable")[:_LANDMARKS]].tolist()


def _example(chart: Chart, landmarks: list[list[int]]) -> list[int]:
    """The rows of three words to try as an analogy, in the page's own language."""
    labels = chart.labels
    is_latin = 2 * sum(map(str.isascii, labels)) > len(labels)
    if is_latin and set(_ENGLISH_EXAMPLE) <= set(labels):
        return [labels.index(word) for word in _ENGLISH_EXAMPLE]

    def merit(rows: list[int]) -> tuple[int, float]:
        """Real words of the page's script, and then words that belong together."""
        native = sum(labels[row].isalpha() and labels[row].isascii() == is_latin for row in rows)
        return native, float(np.linalg.norm(chart.directions[rows].sum(axis=0)))

    return np.resize(max(filter(None, landmarks), key=merit), 3).tolist()


def _pack(values: np.ndarray) -> str:
    """Numbers from -1 to 1 as 16-bit integers, which keeps cosines right to four decimals."""
    return base64.b64encode(np.round(values * 32767).astype("<i2").tobytes()).decode()
