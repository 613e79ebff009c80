"""The commands' side of recommending: `evaluate --sessions` and `export --format neighbours`."""

import functools
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln.cli.terminal import printable
from wordkiln.evaluation.next_item import CONTEXTS, NextItemReport, evaluate_next_item
from wordkiln.formats import container, gensim_pickle
from wordkiln.formats.neighbours import write_neighbours
from wordkiln.models.recommend import Predictor, best_rows, recommend
from wordkiln.vectors import KeyedVectors


def session_reports(
    path: Path, wv: KeyedVectors, sessions: Iterable[list[Any]], topn: int
) -> list[NextItemReport]:
    """From the last item and from the whole session. The id 7 in a text file may be the integer key 7."""
    model = _predictor(path, wv)
    by_spelling = {str(key): key for key in model.keys}
    sessions = [
        [key if key in model.rows else by_spelling.get(str(key), key) for key in each] for each in sessions
    ]
    if model.counts is None:
        print(f"{printable(path)} holds only vectors, so items are ranked by cosine.", file=sys.stderr)
    recommender = functools.partial(recommend, model)
    return [evaluate_next_item(recommender, model.rows, sessions, topn, context) for context in CONTEXTS]


def export_neighbours(
    path: Path, wv: KeyedVectors, out: Path, topn: int, limit: int | None, cosine: bool
) -> None:
    """With a `limit`, only the first keys have neighbours, or are any."""
    model = _predictor(path, wv, cosine=cosine)
    keys = model.keys[:limit]
    alone = [[row] for row in range(len(keys))]
    write_neighbours(out, keys, best_rows(model, alone, topn, alone, np.arange(len(keys))))
    how = "by cosine" if model.counts is None else "as the model predicts them"
    print(f"Wrote the neighbours of {len(keys):,} keys, {how}, to {printable(out)}", file=sys.stderr)


def _predictor(path: Path, wv: KeyedVectors, *, cosine: bool = False) -> Predictor:
    """The model in `path`. A file of vectors alone, which `wv` are, can only rank by cosine."""
    if cosine or not (container.kind_of(path) == "model" or gensim_pickle.is_model(path)):
        return Predictor.of_cosines(wv.index_to_key, wv.key_to_index, wv.read_only_vectors)
    from wordkiln.models.word2vec import Word2Vec

    return Word2Vec.load(path, mmap="r").predictor()
