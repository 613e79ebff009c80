"""Put a chart, its style and its script into one HTML file."""

import base64
import hashlib
import json
from importlib import resources
from string import Template

import numpy as np

from wordkiln.plot.chart import COLOURS, Chart, clusters


def render_page(chart: Chart, title: str) -> str:
    data = {
        "title": title or "Word vectors",
        "words": chart.labels,
        "vocabularySize": chart.vocabulary_size,
        "chosen": chart.chosen,
        "colours": COLOURS,
        "groups": (clusters(chart.directions) if chart.chosen else chart.groups).tolist(),
        "points": _pack(chart.points),
        "directions": _pack(chart.directions),
    }
    page, style, script = (
        resources.files("wordkiln.plot").joinpath(f"page.{suffix}").read_text(encoding="utf-8")
        for suffix in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no word can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _pack(values: np.ndarray) -> str:
    """Numbers from -1 to 1 as 16-bit integers, which keeps cosines right to four decimals."""
    return base64.b64encode(np.round(values * 32767).astype("<i2").tobytes()).decode()
