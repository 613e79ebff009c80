"""The next item of unseen sessions: `recommend`, cosine neighbours, gensim's, and plain counts."""

import functools

import numpy as np
import scipy.sparse

from benchmarks.tasks import read_lines, rows_of
from benchmarks.trainers import THREADS
from wordkiln import Word2Vec
from wordkiln.evaluation.next_item import evaluate_next_item
from wordkiln.models.recommend import Predictor, recommend

HEADER = ["sessions", "method", "context", "hit rate@10", "MRR@10"]
WINDOW = 10


def splits(data):
    """Each data set's name, its sessions to train on, and those whose last item is asked for."""
    yield "Diginetica", *(read_lines(data / f"items/diginetica-{part}.txt") for part in ("train", "test"))
    customers = read_lines(data / "items/online-retail-sessions.txt")
    yield "Online Retail", [purchases[:-1] for purchases in customers], customers


def by_counts(sessions):
    """Rank by how often items stand near the last one, each time weighted by 1 / their distance."""
    keys = list(dict.fromkeys(key for session in sessions for key in session))
    rows = rows_of(keys)
    items = np.array([rows[key] for session in sessions for key in session])
    owners = np.repeat(np.arange(len(sessions)), list(map(len, sessions)))
    counts = scipy.sparse.csr_array((len(keys), len(keys)))
    for distance in range(1, WINDOW + 1):
        firsts = np.flatnonzero(owners[distance:] == owners[:-distance])
        pairs = items[firsts], items[firsts + distance]
        counts += scipy.sparse.csr_array((np.full(len(firsts), 1 / distance), pairs), counts.shape)
    counts, popularity = (counts + counts.T).tocsr(), np.bincount(items)

    def best(key, topn):
        near = slice(*counts.indptr[rows[key] : rows[key] + 2])
        others, scores = counts.indices[near], counts.data[near]
        return [(keys[others[at]], scores[at]) for at in np.lexsort((-popularity[others], -scores))[:topn]]

    return (lambda contexts, topn, _exclude: [best(context[-1], topn) for context in contexts]), rows


def by_cosine(wv):
    """`most_similar`, in batches."""
    predictor = Predictor.of_cosines(wv.index_to_key, wv.key_to_index, wv.vectors)
    return functools.partial(recommend, predictor), wv.key_to_index


def methods(sessions):
    import gensim

    model = Word2Vec(sessions, preset="items", workers=THREADS)
    yield "`recommend`", "last item", model.recommend, model.wv
    yield "`recommend`", "whole session", model.recommend, model.wv
    yield "`most_similar`", "last item", *by_cosine(model.wv)
    theirs = gensim.models.Word2Vec(sessions, sg=1, window=WINDOW, min_count=1, epochs=10, workers=THREADS)
    yield "gensim's `most_similar`", "last item", *by_cosine(theirs.wv)
    yield "co-occurrence counts", "last item", *by_counts(sessions)


def run(data, _scratch):
    rows = []
    for name, sessions, tests in splits(data):
        for number, (method, context, recommender, known) in enumerate(methods(sessions)):
            report = evaluate_next_item(recommender, known, tests, context=context)
            scores = f"{100 * report.hit_rate:.1f}", f"{100 * report.mrr:.1f}"
            rows.append(["" if number else name, method, context, *scores])
    return rows
