"""Choose the words to show, and give each a place and a colour."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from wordkiln._core.checks import check_choice, whole_number
from wordkiln._core.extras import require
from wordkiln.errors import LimitError, ParameterError, VocabularyError
from wordkiln.method.search import unit
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.key_index import Key


class _Model(Protocol):
    @property
    def wv(self) -> KeyedVectors: ...


Vectors = KeyedVectors | _Model

# Dark enough to read as text on white.
COLOURS = (
    "#1f66b3", "#c8500a", "#1b8045", "#b8264f", "#7447b8",
    "#0b7f8c", "#8f6a00", "#b03aa0", "#56677a", "#5d7a10",
)  # fmt: skip

# A large map is read by its neighbourhoods, which a short, coarse run from PCA's layout finds as well.
_LARGE_MAP = {"perplexity": 12, "angle": 1.0, "max_iter": 250, "early_exaggeration": 1.5}


@dataclass(frozen=True)
class Chart:
    """Words with their places and colours, ready for a picture or a page."""

    labels: list[str]
    directions: np.ndarray
    """The words' vectors, at length 1."""
    points: np.ndarray
    """(x, y) in the unit square."""
    groups: np.ndarray
    """The chosen word that a word is a neighbour of, or -1; without chosen words, its cluster."""
    chosen: int
    """The first words, this many, are the chosen ones."""
    vocabulary_size: int
    to_scale: bool
    """Whether small distances between points mean something, so that no point may be nudged."""


def make_chart(
    vectors: Vectors, words: Iterable[Key], topn: int, count: int, limit: int, method: str, seed: int
) -> Chart:
    """Lay out `words` with `topn` neighbours each, and the `count` most frequent: `limit` at most."""
    require("sklearn", "plot")
    # gensim's vectors serve as well, and have no `wv`.
    wv = cast(KeyedVectors, getattr(vectors, "wv", vectors))
    topn, count = whole_number("topn", topn), whole_number("count", count)
    seed = whole_number("seed", seed, most=2**32 - 1)
    check_choice("method", method, ("tsne", "pca"))
    chosen = list(dict.fromkeys([words] if isinstance(words, str) else words))
    size = len(wv.index_to_key)
    most = min(size, len(chosen) * (topn + 1) + count)
    if most > limit:
        raise LimitError(
            f"That is up to {most:,} words, and this kind of plot holds {limit:,}. Lower count or topn."
        )
    if not most:
        raise VocabularyError("There are no words to plot.")

    group_of = _neighbourhoods(wv, chosen, topn)
    for key in wv.index_to_key[:count]:
        group_of.setdefault(key, -1)
    directions = np.array([wv[key] for key in group_of], np.float32)
    if not (finite := np.isfinite(directions).all(axis=1)).all():
        raise ParameterError(f"The vector of {list(group_of)[np.argmin(finite)]!r} is not finite.")
    directions = unit(directions)
    groups = np.array(list(group_of.values())) if chosen else clusters(directions, seed)
    points = _project(directions, method, seed)
    return Chart(list(map(str, group_of)), directions, points, groups, len(chosen), size, method == "pca")


def _neighbourhoods(wv: KeyedVectors, chosen: list[Key], topn: int) -> dict[Key, int]:
    """A word that is near to several chosen words goes with the nearest."""
    group_of = {word: group for group, word in enumerate(chosen)}
    found = [
        (similarity, key, group)
        for group, word in enumerate(chosen if topn else [])
        for key, similarity in wv.most_similar([word], topn=topn)
    ]
    for _, key, group in sorted(found, key=lambda entry: -entry[0]):
        group_of.setdefault(key, group)
    return group_of


def clusters(directions: np.ndarray, seed: int = 1) -> np.ndarray:
    """Each word's k-means cluster, of at most one for each colour."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    means = KMeans(min(len(COLOURS), 1 + len(directions) // 8), n_init=1, max_iter=30, random_state=seed)
    # Equal vectors make fewer clusters, which is no fault.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return means.fit_predict(directions)


def _project(directions: np.ndarray, method: str, seed: int) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    words = len(directions)
    points = np.zeros((words, 2))
    if np.ptp(directions, axis=0).any():
        axes = min(2, *directions.shape)
        points[:, :axes] = PCA(axes, random_state=seed).fit_transform(directions)
        if method == "tsne" and words >= 8:
            effort = _LARGE_MAP if words > 1000 else {"perplexity": min(30, words / 3)}
            start = points / points[:, 0].std() * 1e-4
            tsne = TSNE(init=start, random_state=seed, **effort)
            points = tsne.fit_transform(directions).astype(np.float64)
    span = np.ptp(points, axis=0)
    middle = points.min(axis=0) + span / 2
    return 0.5 + (points - middle) / np.maximum(span, max(span.max() * 1e-3, 1e-30))
