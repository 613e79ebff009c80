"""Pictures and explorable pages of word vectors. Needs the `plot` extra."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from wordkiln._core.checks import StrPath
from wordkiln._core.extras import require
from wordkiln.errors import ParameterError
from wordkiln.formats.atomic import atomic_path, check_writable
from wordkiln.plot.chart import Vectors, make_chart
from wordkiln.plot.page import Page, render_page
from wordkiln.vectors.key_index import Key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Page", "explorer", "figure", "plot"]

PICTURE_WORDS, PICTURE_LIMIT = 200, 1000
PAGE_WORDS, PAGE_LIMIT = 10_000, 50_000
_KINDS = {".png": "png", ".svg": "svg", ".html": "html", ".htm": "html"}


def plot(
    vectors: Vectors,
    path: StrPath,
    words: Iterable[Key] = (),
    *,
    topn: int = 10,
    count: int | None = None,
    method: str = "tsne",
    title: str = "",
    seed: int = 1,
    source: StrPath = "",
) -> "Figure | Page":
    """Write a picture or a page of words, and return it, so that a notebook shows it too.

    Args:
        vectors: A model, or its vectors.
        path: A .png or .svg file for a picture, or an .html file for a page to explore.
        words: Words to mark, each with its neighbours.
        topn: How many neighbours each of `words` brings.
        count: How many of the most frequent words to show. By default a page has 10,000, and a picture
            has 200, or none if `words` are given.
        method: "tsne" keeps neighbours together; "pca" keeps directions, and is quicker.
        title: A heading.
        seed: Another number gives another layout.
        source: The file that the vectors came from. A page shows its name, without the folder.

    Example:
        >>> plot(model, "neighbours.png", ["king", "physics"], topn=8)
    """
    kind = kind_of_plot(path)
    check_writable(path)
    if kind != "html":
        picture = figure(vectors, words, topn=topn, count=count, method=method, title=title, seed=seed)
        from wordkiln.plot.picture import save

        with atomic_path(path) as temporary:
            save(picture, temporary, kind)
        return picture
    page = explorer(
        vectors, words, topn=topn, count=count, method=method, title=title, seed=seed, source=source
    )
    with atomic_path(path) as temporary:
        temporary.write_text(page.html, encoding="utf-8")
    return page


def figure(
    vectors: Vectors,
    words: Iterable[Key] = (),
    *,
    topn: int = 10,
    count: int | None = None,
    method: str = "tsne",
    title: str = "",
    seed: int = 1,
) -> "Figure":
    """A picture of words, as a matplotlib figure that a notebook shows inline. The arguments are `plot`'s."""
    require("matplotlib", "plot")
    from wordkiln.plot.picture import draw

    words = words if isinstance(words, str) else list(words)
    if count is None:
        count = 0 if words else PICTURE_WORDS
    return draw(make_chart(vectors, words, topn, count, PICTURE_LIMIT, method, seed), title)


def explorer(
    vectors: Vectors,
    words: Iterable[Key] = (),
    *,
    topn: int = 10,
    count: int | None = None,
    method: str = "tsne",
    title: str = "",
    seed: int = 1,
    source: StrPath = "",
) -> Page:
    """A page to search and zoom, which a notebook shows inline. The arguments are `plot`'s."""
    chart = make_chart(vectors, words, topn, PAGE_WORDS if count is None else count, PAGE_LIMIT, method, seed)
    return render_page(chart, title, _describe(vectors), Path(source).name)


def kind_of_plot(path: StrPath) -> str:
    """What a file's name asks for: "png", "svg" or "html"."""
    if (suffix := Path(path).suffix.lower()) not in _KINDS:
        raise ParameterError(f"Cannot tell what to draw for {path}: end its name with .png, .svg or .html.")
    return _KINDS[suffix]


def _describe(vectors: Vectors) -> str:
    if (skip_gram := getattr(vectors, "sg", None)) is None:
        return ""
    return f"{type(vectors).__name__} ({'skip-gram' if skip_gram else 'CBOW'})"
