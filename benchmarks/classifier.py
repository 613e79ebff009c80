"""The contest job's vectors as features: a text's mean vector under logistic regression."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.grid import SEEDS
from benchmarks.tasks import mean_vectors
from benchmarks.trainers import THREADS
from wordkiln import Word2Vec

HEADER = ["rows of each file", "gensim", "wordkiln"]
ROWS = (1000, 5000)


def read(data, rows):
    """The texts of the training and the test file, and their classes."""
    train, test, labels = (
        pd.read_csv(data / "news-zh" / f"{name}.csv", nrows=rows)
        for name in ("train_set", "test_set", "test_labels")
    )
    texts = [text.split() for text in pd.concat([train, test])["word_seg"].fillna("")]
    return texts, train["class"], labels["class"]


def macro_f1(wv, texts, known, asked):
    train, test = np.split(mean_vectors(wv.index_to_key, wv.vectors, texts), [len(known)])
    return f1_score(asked, LogisticRegression(max_iter=1000).fit(train, known).predict(test), average="macro")


def run(data, scratch):
    import gensim

    table = []
    for rows in ROWS:
        texts, *classes = read(data, rows)
        scores = [
            [macro_f1(trainer(texts, workers=THREADS, seed=seed).wv, texts, *classes) for seed in SEEDS]
            for trainer in (gensim.models.Word2Vec, Word2Vec)
        ]
        table.append([f"{rows:,}", *(f"{mean:.3f}" for mean in np.mean(scores, axis=1))])
    return table
