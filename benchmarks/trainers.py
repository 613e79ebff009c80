"""Each trainer as a whole process, from a text file to a saved model, and the quality of its vectors."""

import functools
import json
import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import run_cli, run_python
from wordkiln.evaluation import evaluate_file
from wordkiln.vectors import open_vectors

MODES = {
    "CBOW, negative sampling": {"sg": 0, "hs": 0, "negative": 5, "epochs": 5},
    "CBOW, hierarchical softmax": {"sg": 0, "hs": 1, "negative": 0, "epochs": 5},
    "skip-gram, negative sampling": {"sg": 1, "hs": 0, "negative": 5, "epochs": 5},
    "skip-gram, hierarchical softmax": {"sg": 1, "hs": 1, "negative": 0, "epochs": 5},
}
THREADS = 2
INPUT_PATHS = ("lists", "file")
PAIR_SETS = ("wordsim353.tsv", "simlex999.txt", "EN-MEN-TR-3k.txt", "EN-RW-STANFORD.txt")
ANALOGY_WORDS = 30_000
SEEDS = (1, 2, 3)
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "wordkiln-benchmarks")
# Holds the vectors that several tables share, until the process ends.
_KEPT = tempfile.TemporaryDirectory()

GENSIM = """
import json, sys, gensim
corpus, path, parameters, output = sys.argv[1:]
if path == "lists":
    source = {"sentences": [line.split() for line in open(corpus, encoding="utf-8")]}
else:
    source = {"corpus_file": corpus}
gensim.models.Word2Vec(**source, **json.loads(parameters)).save(output)
"""


def wordkiln(corpus, scratch, parameters, **environment):
    """The run, and the model that it saved."""
    flags = [
        f"--{name.replace('_', '-')}={value}" for name, value in ({"workers": THREADS} | parameters).items()
    ]
    return run_cli(
        "train", corpus, "-o", scratch / "model.kiln", *flags, **environment
    ), scratch / "model.kiln"


def warm_up(scratch, parameters, **environment):
    """Fill the compile cache, on a corpus just large enough for the compiled reader."""
    corpus = scratch / "warm-up.txt"
    corpus.write_text((" ".join(f"word{number}" for number in range(1000)) + "\n") * 1500)
    wordkiln(corpus, scratch, parameters | {"epochs": 1, "sample": 1e-6}, **environment)


def gensim(corpus, scratch, parameters, path):
    return run_python(
        GENSIM, corpus, path, json.dumps({"workers": THREADS} | parameters), scratch / "gensim.model"
    )


def faster_path(mode):
    """gensim reads a `corpus_file` faster than lists in CBOW, and the other way round in skip-gram."""
    return "lists" if MODES[mode]["sg"] else "file"


@functools.cache
def gensim_defaults(corpus, mode, seed=SEEDS[0]):
    """The run and its vectors. It is slow, so all the tables of one command share it."""
    from gensim.models import Word2Vec

    scratch = Path(tempfile.mkdtemp(dir=_KEPT.name))
    run = gensim(corpus, scratch, MODES[mode] | {"seed": seed}, faster_path(mode))
    Word2Vec.load(str(scratch / "gensim.model")).wv.save_word2vec_format(scratch / "vectors.bin", binary=True)
    return run, scratch / "vectors.bin"


@functools.cache
def wordkiln_defaults(corpus, mode, seed):
    """The same for wordkiln, with gensim's number of epochs."""
    return wordkiln(corpus, Path(tempfile.mkdtemp(dir=_KEPT.name)), MODES[mode] | {"seed": seed})


def scores(model, files):
    """Analogy accuracy in points, or Spearman's correlation, for each file."""
    wv = open_vectors(model)
    results = []
    for file in files:
        is_pairs = file.name in PAIR_SETS or file.stem.isdigit()
        report = evaluate_file(wv.index_to_key, wv.vectors, file, 300_000 if is_pairs else ANALOGY_WORDS)
        results.append(report.score * (1 if is_pairs else 100))
    return results


def english_quality(model, questions):
    """(accuracy on the Google analogies, mean Spearman over the four pair sets)"""
    analogies, *pairs = scores(model, [questions / name for name in ("questions-words.txt", *PAIR_SETS)])
    return analogies, float(np.mean(pairs))
