"""Small corpora of text, items, logs and graphs, each with a score in points for its vectors."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from wordkiln.evaluation import evaluate_file

NEIGHBOURS = 10
MOST_QUERIES = 5000


class Task(NamedTuple):
    sentences: list[list[str]]
    score: Callable[[list[str], np.ndarray], float]
    """Of the keys and their vectors."""


def read_lines(path, step=1):
    with path.open(encoding="utf-8") as lines:
        return [line.split() for line in itertools.islice(lines, 0, None, step)]


def rows_of(keys):
    return {key: row for row, key in enumerate(keys)}


def nearest(vectors, rows, count=NEIGHBOURS):
    """The `count` neighbours by cosine of each of `rows`, in no order."""
    units, found = normalize(vectors), []
    for part in np.array_split(rows, len(rows) // 500 + 1):
        cosines = units[part] @ units.T
        cosines[np.arange(len(part)), part] = -2
        found.append(np.argpartition(cosines, -count)[:, -count:].copy())
    return np.vstack(found)


def mean_vectors(keys, vectors, sentences):
    rows, padded = rows_of(keys), np.vstack([vectors, np.zeros_like(vectors[:1])])
    return np.array([padded[[rows[w] for w in words if w in rows] or [-1]].mean(0) for words in sentences])


def wikipedia(data, step):
    """Every `step`th line; the mean of Spearman's correlation on MEN and on WordSim."""

    def score(keys, vectors):
        files = [data / "eval" / name for name in ("EN-MEN-TR-3k.txt", "wordsim353.tsv")]
        return 100 * np.mean([evaluate_file(keys, vectors, file).score for file in files])

    return Task(read_lines(data / "wiki-en.txt", step), score)


def next_item(sessions, tests):
    """How often a test session's last item is among the neighbours of the one before it."""
    pairs = [test[-2:] for test in tests if len(test) > 1 and test[-2] != test[-1]]
    pairs = pairs[:: len(pairs) // MOST_QUERIES + 1]

    def score(keys, vectors):
        rows = rows_of(keys)
        known = np.array([(rows[a], rows[b]) for a, b in pairs if a in rows and b in rows])
        asked, places = np.unique(known[:, 0], return_inverse=True)
        return 100 * (nearest(vectors, asked)[places] == known[:, 1:]).sum() / len(pairs)

    return Task(sessions, score)


def without_last_items(path):
    sessions = read_lines(path)
    return next_item([session[:-1] for session in sessions], sessions)


def clicks(data):
    return next_item(*(read_lines(data / f"items/diginetica-{part}.txt") for part in ("train", "test")))


def logs(data):
    """Macro-F1 of telling abnormal blocks from normal ones by their mean vectors."""
    normal = read_lines(data / "items/hdfs-normal.txt")
    blocks = normal + read_lines(data / "items/hdfs-abnormal.txt")
    order = np.random.default_rng(0).permutation(len(blocks))
    blocks, labels = [blocks[number] for number in order], order[:6000] >= len(normal)

    def score(keys, vectors):
        features = mean_vectors(keys, vectors, blocks[: len(labels)])
        classifier = LogisticRegression(max_iter=300).fit(features[::2], labels[::2])
        return 100 * f1_score(labels[1::2], classifier.predict(features[1::2]), average="macro")

    return Task(blocks, score)


def walks(edges, count, length, step_back):
    """Uniform walks, but that a step returns to the node before with the chance `step_back`."""
    rng = np.random.default_rng(0)
    names, ends = np.unique(edges, return_inverse=True)
    ends = ends.reshape(-1, 2)
    sources, targets = np.unique(np.vstack([ends, ends[:, ::-1]]), axis=0).T
    starts, degrees = np.searchsorted(sources, np.arange(len(names))), np.bincount(sources)
    steps = [np.concatenate([rng.permutation(len(names)) for _ in range(count)])]
    while len(steps) < length:
        onward = targets[starts[steps[-1]] + rng.integers(degrees[steps[-1]])]
        goes_back = rng.random(len(onward)) < step_back
        steps.append(np.where(goes_back, steps[-2], onward) if len(steps) > 1 else onward)
    return names.astype(object)[np.transpose(steps)].tolist()


def graph(data, name, count, step_back=0.0, by_neighbours=False):
    """Micro-F1 of the nodes' labels, by logistic regression on half of them or by the neighbours' votes."""
    labels = {}
    for node, label in read_lines(data / f"graphs/{name}.labels.tsv"):
        labels.setdefault(node, []).append(label)

    def score(keys, vectors):
        rows = rows_of(keys)
        nodes = sorted(labels.keys() & rows.keys())
        features = vectors[[rows[node] for node in nodes]]
        truth = MultiLabelBinarizer().fit_transform(labels[node] for node in nodes)
        if by_neighbours:
            votes = truth[nearest(features, np.arange(len(nodes)))].sum(axis=1)
        else:
            classifier = OneVsRestClassifier(LogisticRegression(max_iter=200, tol=1e-3))
            votes = classifier.fit(features[::2], truth[::2]).predict_proba(features[1::2])
            truth = truth[1::2]
        # Each node is given as many labels as it has.
        ranks = np.argsort(np.argsort(-votes, kind="stable"))
        return 100 * truth[ranks < truth.sum(axis=1, keepdims=True)].mean()

    return Task(walks(read_lines(data / f"graphs/{name}.edges.tsv"), count, 40, step_back), score)


def dna(data):
    """Generated genes as overlapping triplets; how many of a triplet's 5 neighbours can overlap it by two."""
    rng = np.random.default_rng(0)
    genes = ["".join(rng.choice(list("ACGT"), 200, p=rng.dirichlet([8] * 4))) for _ in range(1000)]

    def score(keys, vectors):
        found = nearest(vectors, np.arange(len(keys)), 5)
        halves = [{key[:2], key[1:]} for key in keys]
        return 100 * np.mean([bool(halves[a] & halves[b]) for a, row in enumerate(found) for b in row])

    return Task([[gene[at : at + 3] for at in range(len(gene) - 2)] for gene in genes], score)


TASKS = {
    "Wikipedia, 1 MB": functools.partial(wikipedia, step=100),
    "Wikipedia, 4 MB": functools.partial(wikipedia, step=25),
    "purchases": lambda data: without_last_items(data / "items/online-retail-sessions.txt"),
    "baskets": lambda data: without_last_items(data / "items/groceries-baskets.txt"),
    "clicks": clicks,
    "logs": logs,
    "Cora": functools.partial(graph, name="cora", count=5),
    "Cora, stepping back": functools.partial(graph, name="cora", count=5, step_back=0.5, by_neighbours=True),
    "PPI": functools.partial(graph, name="ppi", count=5),
    "BlogCatalog": functools.partial(graph, name="blogcatalog", count=3),
    "DNA triplets": dna,
}
