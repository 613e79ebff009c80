"""Pictures and explorable pages of word vectors. Needs the `plot` extra."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from wordkiln._core.extras import require
from wordkiln.errors import ParameterError
from wordkiln.formats.atomic import StrPath, atomic_path, check_writable
from wordkiln.plot.chart import Vectors, make_chart
from wordkiln.plot.page import render_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["figure", "plot"]

PICTURE_WORDS, PICTURE_LIMIT = 200, 1000
PAGE_WORDS, PAGE_LIMIT = 10_000, 50_000
_SUFFIXES = (".png", ".svg", ".html", ".htm")


def plot(
    vectors: Vectors,
    path: StrPath,
    words: Iterable[Hashable] = (),
    *,
    topn: int = 10,
    count: int | None = None,
    method: str = "tsne",
    title: str = "",
    seed: int = 1,
) -> None:
    """Write a .png, .svg or .html of `words`, each with `topn` neighbours, and the `count` most frequent.

    By default a page has 10,000 frequent words, and a picture has 200, or none if `words` are given.
    `method` is "tsne", which keeps neighbours together, or "pca", which keeps directions.
    """
    check_destination(path)
    suffix = Path(path).suffix.lower()
    if suffix in (".png", ".svg"):
        picture = figure(vectors, words, topn=topn, count=count, method=method, title=title, seed=seed)
        from wordkiln.plot.picture import save

        with atomic_path(path) as temporary:
            save(picture, temporary, suffix[1:])
    else:
        count = PAGE_WORDS if count is None else count
        page = render_page(make_chart(vectors, words, topn, count, PAGE_LIMIT, method, seed), title)
        with atomic_path(path) as temporary:
            temporary.write_text(page, encoding="utf-8")


def figure(
    vectors: Vectors,
    words: Iterable[Hashable] = (),
    *,
    topn: int = 10,
    count: int | None = None,
    method: str = "tsne",
    title: str = "",
    seed: int = 1,
) -> "Figure":
    """The picture that `plot` writes, as a matplotlib figure."""
    require("matplotlib", "plot")
    from wordkiln.plot.picture import draw

    words = words if isinstance(words, str) else list(words)
    if count is None:
        count = 0 if words else PICTURE_WORDS
    return draw(make_chart(vectors, words, topn, count, PICTURE_LIMIT, method, seed), title)


def check_destination(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ParameterError(f"Cannot tell what to draw for {path}: end its name with .png, .svg or .html.")
    check_writable(path)
