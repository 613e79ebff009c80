"""Each trainer as a whole process, from a text file to a saved model, and the quality of its vectors."""

import importlib.metadata
import json
import os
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
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "wordkiln-benchmarks")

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


def gensim_vectors(corpus, mode, path, seed):
    """Where gensim's vectors are kept between runs, since they are slow to make."""
    name = f"{'sg' if MODES[mode]['sg'] else 'cbow'}-{'hs' if MODES[mode]['hs'] else 'ns'}"
    folder = CACHE / f"{corpus.name}-{corpus.stat().st_size}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"gensim-{importlib.metadata.version('gensim')}-{name}-{path}-seed{seed}.bin"


def gensim_kept(corpus, scratch, mode, path, seed):
    """Train gensim with a mode's defaults, and keep its vectors."""
    from gensim.models import Word2Vec

    run = gensim(corpus, scratch, MODES[mode] | {"seed": seed}, path)
    wv = Word2Vec.load(str(scratch / "gensim.model")).wv
    wv.save_word2vec_format(gensim_vectors(corpus, mode, path, seed), binary=True)
    return run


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
