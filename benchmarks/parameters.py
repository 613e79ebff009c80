"""What each parameter does to quality, on wiki-en.txt and on a tenth of it."""

import itertools

import numpy as np

from benchmarks.trainers import PAIR_SETS
from wordkiln import Corpus, Word2Vec
from wordkiln.evaluation import evaluate_file

HEADER = ["change", "100 MB", "10 MB", "10 MB, `epochs=30`"]
CHANGES = [
    {},
    *({"vector_size": size} for size in (50, 300)),
    *({"window": window} for window in (2, 10)),
    *({"negative": negative} for negative in (3, 10, 20)),
    *({"min_count": count} for count in (2, 10)),
    *({"alpha": alpha} for alpha in (0.05, 0.1)),
    {"min_alpha": 0.02},
    {"sg": 1},
]
LONGER = [{"epochs": 15}, {"epochs": 15, "alpha": 0.05}, {"epochs": 15, "alpha": 0.05, "min_alpha": 0.04}]


def quality(corpus, questions, parameters):
    wv = Word2Vec(corpus, **parameters).wv
    analogies, *pairs = (
        evaluate_file(wv.index_to_key, wv.vectors, questions / name)
        for name in ("questions-words.txt", *PAIR_SETS)
    )
    solved = 100 * analogies.score * analogies.covered / analogies.questions
    return f"{solved:.1f} / {np.mean([report.score for report in pairs]):.2f}"


def run(data, scratch):
    whole, questions, rows = Corpus(data / "wiki-en.txt"), data / "eval", []
    with (data / "wiki-en.txt").open(encoding="utf-8") as lines:
        tenth = Corpus(itertools.islice(lines, 0, None, 10)).encoded()
    for change in CHANGES + LONGER:
        name = ", ".join(f"`{key}={value}`" for key, value in change.items()) or "defaults"
        longest = "" if "epochs" in change else quality(tenth, questions, change | {"epochs": 30})
        rows.append([name, quality(whole, questions, change), quality(tenth, questions, change), longest])
    return rows
