"""BlogCatalog, from the edge file to a file of vectors, beside PecanPy; and DeepWalk's published setting.

PecanPy needs NumPy 1, so it is installed apart: see docs/items.md.
"""

import collections

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.harness import run_cli, run_command
from benchmarks.rivals import PROGRAMS
from benchmarks.tasks import read_lines
from benchmarks.trainers import THREADS
from wordkiln import KeyedVectors

HEADER = ["walks", "program", "seconds", "times the first", "peak MB", "micro-F1"]
SPLITS = 10
# PecanPy's defaults.
TRAINING = "--sg", 1, "--vector-size", 128, "--window", 10, "--epochs", 1, "--workers", THREADS
LONG_AND_SLOW = "--count", 80, "--length", 40, "--epochs", 5, "--alpha", 0.0035, "--sample", 3e-5


def micro_f1(data, vectors):
    """Logistic regression learns from half of the nodes. Each other node gets as many labels as it has."""
    labels = collections.defaultdict(list)
    for node, label in read_lines(data / "graphs/blogcatalog.labels.tsv"):
        labels[node].append(label)
    features = KeyedVectors.load_word2vec_format(vectors)[list(labels)]
    truth = MultiLabelBinarizer().fit_transform(labels.values())
    scores = []
    for seed in range(SPLITS):
        seen, unseen = np.array_split(np.random.default_rng(seed).permutation(len(truth)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(max_iter=300)).fit(features[seen], truth[seen])
        ranks = np.argsort(np.argsort(-classifier.decision_function(features[unseen])))
        scores.append(truth[unseen][ranks < truth[unseen].sum(axis=1, keepdims=True)].mean())
    return 100 * np.mean(scores)


def ours(data, vectors, *flags):
    return run_cli(
        "train", data / "graphs/blogcatalog.edges.tsv", "--walks", "-o", vectors, *TRAINING, *flags
    )


def pecanpy(data, vectors):
    files = "--input", data / "graphs/blogcatalog.edges.tsv", "--output", vectors
    return run_command(
        [PROGRAMS / "pecanpy", *files, "--mode", "SparseOTF", "--q", 0.5, "--workers", THREADS]
    )


def run(data, scratch):
    vectors = scratch / "nodes.vec"

    def row(walks, program, timing, our_seconds=None):
        ratio = f"{timing.seconds / our_seconds:.1f}" if our_seconds else ""
        figures = f"{timing.seconds:.1f}", ratio, f"{timing.peak_mb:.0f}", f"{micro_f1(data, vectors):.1f}"
        return [walks, program, *figures]

    ours(data, vectors, "--count", 1)  # Fills the compile cache.
    timing = ours(data, vectors, "--q", 0.5, "--no-adaptive")
    return [
        row("10 of 80, `q=0.5`", "wordkiln, `adaptive=False`", timing),
        row("", "wordkiln", ours(data, vectors, "--q", 0.5), timing.seconds),
        row("", "PecanPy", pecanpy(data, vectors), timing.seconds),
        row("80 of 40", "wordkiln, long and slow", ours(data, vectors, *LONG_AND_SLOW)),
    ]
