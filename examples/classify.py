"""Classify a contest's texts with pooled word vectors, with TF-IDF, and with both.

    python examples/classify.py train_set.csv test_set.csv -o submission.csv

Both files have the columns id and word_seg, and the training file has class too. The submission comes from
the method that cross-validates best. Needs the sklearn extra.
"""

import argparse
import csv
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from wordkiln import Corpus, Word2Vec, WordkilnError
from wordkiln.formats.atomic import atomic_path, check_writable
from wordkiln.sklearn import Word2VecVectorizer

# Chosen by cross-validation on Chinese news; see docs/classification.md.
TRAINING = {"sg": 1, "vector_size": 128, "window": 10, "sample": 1e-4, "epochs": 3}
KERNEL = {"kernel": "rbf", "gamma": 1.0, "alpha": 0.1}
SVM_C = 3
VECTORS_SHARE = 0.3
FOLDS = 3
KERNEL_ROWS = 10_000


def read(path, *columns):
    """Every cell as text, so that an id such as 007 stays as it is."""
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=1 << 24),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string())),
    )
    return [column.to_numpy() for column in table.columns]


def vector_scores(train, labels, test):
    """Kernel ridge regression. Its memory is quadratic, so a large training set is fitted in parts."""
    whiten = make_pipeline(PCA(min(train.shape[1], len(train) // 2), whiten=True), Normalizer()).fit(train)
    train, test = whiten.transform(train), whiten.transform(test)
    targets = 2 * np.eye(labels.max() + 1, dtype=np.float32)[labels]
    targets -= 2 / targets.shape[1]
    parts = np.array_split(np.random.default_rng(1).permutation(len(train)), -(-len(train) // KERNEL_ROWS))
    scores = 0
    for part in parts:
        ridge = KernelRidge(**KERNEL).fit(train[part], targets[part])
        scores += np.vstack([ridge.predict(test[row : row + 2000]) for row in range(0, len(test), 2000)])
    return scores / len(parts)


def tfidf_scores(train, labels, test):
    scores = LinearSVC(C=SVM_C, tol=1e-2, random_state=1).fit(train, labels).decision_function(test)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])


def predict(pooled, tfidf, labels, known, asked):
    """Each method's classes for the rows `asked`, learnt from the rows `known`."""
    by_vectors = vector_scores(pooled[known], labels[known], pooled[asked])
    by_tfidf = tfidf_scores(tfidf[known], labels[known], tfidf[asked])
    both = VECTORS_SHARE * by_vectors + (1 - VECTORS_SHARE) * by_tfidf
    return {"pooled vectors": by_vectors.argmax(1), "TF-IDF": by_tfidf.argmax(1), "both": both.argmax(1)}


def cross_validate(pooled, tfidf, labels):
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=1).split(labels, labels))
    guesses = [predict(pooled, tfidf, labels, *fold) for fold in folds]
    truth = np.concatenate([labels[asked] for _, asked in folds])
    return {
        method: f1_score(truth, np.concatenate([guess[method] for guess in guesses]), average="macro")
        for method in guesses[0]
    }


def classify(options):
    check_writable(options.output)
    inputs = [path for path in (options.train, options.test, options.labels) if path]
    if options.output.exists() and any(options.output.samefile(path) for path in inputs):
        sys.exit(f"error: the submission would overwrite {options.output}, which is an input.")
    train_texts, names = read(options.train, options.column, "class")
    test_texts, ids = read(options.test, options.column, "id")
    classes, labels, sizes = np.unique(names, return_inverse=True, return_counts=True)
    if len(classes) < 2 or sizes.min() < FOLDS or "" in classes:
        sys.exit(f"error: every training row needs a class, and each of two or more classes {FOLDS} rows.")
    if options.labels:
        class_of = dict(zip(*read(options.labels, "id", "class"), strict=True))
        if missing := set(ids) - class_of.keys():
            sys.exit(f"error: {options.labels} has no class for the id {min(missing)!r}.")

    # Features need no labels, so they learn from the text of both files.
    texts = np.concatenate([train_texts, test_texts])
    corpus = Corpus(texts)
    print("Training word vectors...", file=sys.stderr)
    pooled = Word2VecVectorizer(Word2Vec(corpus, **TRAINING), sublinear_tf=True).fit_transform(corpus)
    tfidf = TfidfVectorizer(analyzer=str.split, min_df=2, sublinear_tf=True).fit_transform(texts)

    print("Cross-validating...", file=sys.stderr)
    validated = cross_validate(pooled, tfidf, labels)
    winner = max(validated, key=validated.get)
    guesses = predict(pooled, tfidf, labels, np.arange(len(labels)), np.arange(len(labels), len(texts)))
    with atomic_path(options.output) as path, open(path, "w", newline="", encoding="utf-8") as file:
        rows = zip(ids, classes[guesses[winner]], strict=True)
        csv.writer(file, lineterminator="\n").writerows([("id", "class"), *rows])

    print(f"{'macro-F1':16}{'cross-validated':>16}{'test' if options.labels else '':>8}")
    for method, score in validated.items():
        line = f"{method:16}{score:16.4f}"
        if options.labels:
            line += (
                f"{f1_score([class_of[id] for id in ids], classes[guesses[method]], average='macro'):8.4f}"
            )
        print(line)
    print(f"Best in cross-validation: {winner}. Its classes are in {options.output}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("-o", "--output", type=Path, default="submission.csv")
    parser.add_argument("--column", default="word_seg", help="the column of segmented text")
    parser.add_argument("--labels", type=Path, help="an id,class file to score the test rows against")
    try:
        classify(parser.parse_args())
    except (WordkilnError, OSError, pa.ArrowException) as error:
        sys.exit(f"error: {error}")
