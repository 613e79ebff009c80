"""Whether the held-out score ranks runs as labelled tests do, and whether `compare` finds swapped words."""

import csv
import itertools

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from wordkiln import Corpus, Word2Vec
from wordkiln.corpus import encode
from wordkiln.corpus.holding_out import hold_out
from wordkiln.evaluation import evaluate_file
from wordkiln.models.holdout import evaluate_text
from wordkiln.sklearn import Word2VecVectorizer
from wordkiln.vectors.comparison import compare

HEADER = ["question", "English Wikipedia", "Chinese news"]

# Every n-th sentence is trained on; then the parameters.
NAMES = "vector_size", "window", "sg", "hs", "epochs"
RUNS = [
    (1, 100, 5, 0, 0, 5), (1, 100, 5, 0, 0, 1), (1, 100, 10, 1, 0, 1), (1, 50, 2, 1, 0, 1),
    (1, 20, 10, 0, 0, 2), (1, 100, 2, 0, 1, 1), (3, 300, 10, 0, 0, 2), (3, 100, 5, 1, 1, 1),
    (3, 50, 15, 1, 0, 3), (3, 100, 1, 0, 0, 3), (3, 30, 5, 0, 1, 2), (10, 100, 5, 0, 0, 1),
    (10, 100, 5, 1, 0, 10), (10, 200, 2, 1, 0, 2), (10, 50, 10, 0, 1, 5), (10, 20, 3, 1, 1, 2),
]  # fmt: skip
CLEAR_GAP = 0.02


def ranking(corpus, judge):
    kept, held_out = hold_out(corpus, 0.02)
    parts = {step: encode(itertools.islice(kept, 0, None, step)) if step > 1 else kept for step in (1, 3, 10)}
    scores = []
    for step, *values in RUNS:
        model = Word2Vec(parts[step], workers=1, **dict(zip(NAMES, values, strict=True)))
        scores.append((judge(model), evaluate_text(model, held_out).score))
    gaps = np.array([np.subtract(*pair) for pair in itertools.combinations(scores, 2)])
    clear = gaps[abs(gaps[:, 0]) >= CLEAR_GAP]
    return f"{spearmanr(scores).statistic:.2f}", f"{(clear.prod(axis=1) > 0).sum()} of {len(clear)}"


def changes(corpus):
    """One model of the even sentences, and one of the odd ones, in which six pairs of words trade places."""
    ranks = np.random.default_rng(1).choice(np.arange(100, 3000), 12, replace=False)
    words = corpus.words(np.argsort(-corpus.counts, kind="stable")[ranks])
    swap = dict(zip(words, reversed(words), strict=True))
    even = encode(itertools.islice(corpus, 0, None, 2))
    odd = encode([swap.get(word, word) for word in each] for each in itertools.islice(corpus, 1, None, 2))
    first, again, swapped = (
        Word2Vec(text, workers=1, epochs=5, seed=seed) for seed, text in enumerate([even, even, odd])
    )
    found = sum(change.word in swap for change in compare(first, swapped, topn=len(swap)).changed)
    return str(found), str(compare(first, again).beyond_noise)


def run(data, scratch):
    wiki = Corpus(data / "wiki-en.txt").encoded()
    csv.field_size_limit(2**30)
    with open(data / "news-zh" / "train_set.csv", encoding="utf-8", newline="") as file:
        texts, classes = zip(*((row["word_seg"], row["class"]) for row in csv.DictReader(file)), strict=True)
    news = Corpus(iter(texts)).encoded()

    def men(model):
        return evaluate_file(model.wv.index_to_key, model.wv.vectors, data / "eval/EN-MEN-TR-3k.txt").score

    def macro_f1(model):
        features = Word2VecVectorizer(model).fit_transform(news)
        classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=300))
        folds = KFold(2, shuffle=True, random_state=1)
        return cross_val_score(classifier, features, classes, cv=folds, scoring="f1_macro").mean()

    questions = [
        f"Spearman of the held-out score with MEN, or with macro-F1, over {len(RUNS)} runs",
        f"pairs of runs at least {CLEAR_GAP} apart on that test, which the score puts in the same order",
        "of 12 swapped words, how many are `compare`'s first 12",
        "words that `compare` calls changed between two seeds",
    ]
    columns = [
        [*ranking(corpus, judge), *changes(corpus)] for corpus, judge in ((wiki, men), (news, macro_f1))
    ]
    return [list(row) for row in zip(questions, *columns, strict=True)]
