"""Both learning rules beside gensim at equal parameters, over text, items, logs and graphs."""

import functools
import importlib.metadata
import json

import numpy as np

from benchmarks.tasks import TASKS
from benchmarks.trainers import CACHE, THREADS
from wordkiln import Corpus, Word2Vec

HEADER = ["data", "parameters", "gensim", "wordkiln", "`adaptive=False`"]
# Each further seed takes gensim about five minutes.
SEEDS = (1,)
SKIP_GRAM, TREE = {"sg": 1}, {"hs": 1, "negative": 0}
WALKS = {"sg": 1, "epochs": 1, "min_count": 1}
GRID = {
    "Wikipedia, 1 MB": [
        {},
        SKIP_GRAM,
        TREE,
        SKIP_GRAM | TREE,
        {"epochs": 100},
        {"epochs": 20, "alpha": 0.1},
        {"epochs": 15, "alpha": 0.05, "min_alpha": 0.04},
        {"epochs": 10, "cbow_mean": 0},
        {"epochs": 10, "vector_size": 16, "alpha": 0.05},
        SKIP_GRAM | {"epochs": 25},
        SKIP_GRAM | {"alpha": 0.15},
        TREE | {"epochs": 30},
    ],
    "Wikipedia, 4 MB": [{}, {"epochs": 1}, SKIP_GRAM | {"epochs": 2}, {"window": 15, "sample": 1e-4}],
    "purchases": [
        {},
        TREE,
        SKIP_GRAM | {"window": 3},
        {"window": 50, "cbow_mean": 0},
        {"epochs": 20},
        {"ns_exponent": -0.5},
    ],
    "baskets": [{}, SKIP_GRAM, TREE, {"sample": 0, "epochs": 30}, SKIP_GRAM | {"sample": 0, "window": 30}],
    "clicks": [{}, SKIP_GRAM | {"epochs": 3}],
    "logs": [{}, SKIP_GRAM, {"sample": 0}, SKIP_GRAM | {"sample": 0}, SKIP_GRAM | TREE | {"sample": 0}],
    "Cora": [WALKS, WALKS | TREE, {"epochs": 3}],
    "Cora, stepping back": [WALKS, WALKS | {"window": 10}, WALKS | {"epochs": 3}],
    "PPI": [WALKS, {"epochs": 3}],
    "BlogCatalog": [WALKS],
    "DNA triplets": [{}, SKIP_GRAM, SKIP_GRAM | {"sample": 0}],
}


@functools.cache
def load(data, name):
    task = TASKS[name](data)
    return task, Corpus(task.sentences).encoded()


def with_common(parameters, seed):
    return {"epochs": 5, "workers": THREADS, "seed": seed} | parameters


def gensim_score(data, name, parameters, seed):
    """Kept between runs, since it is slow to make."""
    settings = " ".join(f"{key}={value}" for key, value in sorted(with_common(parameters, seed).items()))
    kept = CACHE / f"grid-gensim-{importlib.metadata.version('gensim')}" / f"{name} {settings}.json"
    if not kept.exists():
        import gensim

        task, _ = load(data, name)
        wv = gensim.models.Word2Vec(task.sentences, **with_common(parameters, seed)).wv
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(task.score(wv.index_to_key, wv.vectors)))
    return json.loads(kept.read_text())


def our_score(data, name, parameters, seed):
    task, corpus = load(data, name)
    wv = Word2Vec(corpus, **with_common(parameters, seed)).wv
    return task.score(wv.index_to_key, wv.vectors)


def summary(scores):
    return f"{np.mean(scores):.1f}"


def run(data, scratch):
    return [
        [
            name,
            ", ".join(f"`{key}={value}`" for key, value in parameters.items()),
            summary([gensim_score(data, name, parameters, seed) for seed in SEEDS]),
            summary([our_score(data, name, parameters, seed) for seed in SEEDS]),
            summary([our_score(data, name, parameters | {"adaptive": False}, seed) for seed in SEEDS]),
        ]
        for name, settings in GRID.items()
        for parameters in settings
    ]
