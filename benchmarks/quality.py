"""The quality of the vectors beside gensim's, in each mode and on less text."""

import itertools

import numpy as np

from benchmarks import trainers
from benchmarks.trainers import MODES, SEEDS, THREADS
from wordkiln import Corpus, Word2Vec

HEADER = ["text", "mode", "gensim", "wordkiln"]
DEFAULT_MODE = "CBOW, negative sampling"


def wikipedia(data, scratch, step):
    """A file with every `step`th line of wiki-en.txt."""
    if step == 1:
        return data / "wiki-en.txt"
    path = scratch / f"wiki-every-{step}th.txt"
    with (data / "wiki-en.txt").open("rb") as lines:
        path.write_bytes(b"".join(itertools.islice(lines, 0, None, step)))
    return path


def our_models(corpus, scratch, parameters, seeds=SEEDS):
    text = Corpus(corpus).encoded()
    for seed in seeds:
        Word2Vec(text, seed=seed, **{"workers": THREADS} | parameters).wv.save(scratch / "vectors.kiln")
        yield scratch / "vectors.kiln"


def mean_quality(models, data):
    """Google analogies / MEN / the mean of four pair sets"""
    files = [data / "eval" / name for name in ("questions-words.txt", *trainers.PAIR_SETS)]
    analogies, *pairs = np.mean([trainers.scores(model, files) for model in models], axis=0)
    return f"{analogies:.1f} / {pairs[2]:.2f} / {np.mean(pairs):.2f}"


def run(data, scratch):
    rows = []
    corpus = wikipedia(data, scratch, 1)
    for mode in MODES:
        theirs = [trainers.gensim_defaults(corpus, mode)[1]]
        ours = [trainers.wordkiln_defaults(corpus, mode, seed)[1] for seed in SEEDS]
        rows.append(["100 MB", mode, mean_quality(theirs, data), mean_quality(ours, data)])
    for step in 10, 100:
        # Each library chooses its own number of epochs.
        corpus = wikipedia(data, scratch, step)
        theirs = [trainers.gensim_defaults(corpus, DEFAULT_MODE, seed)[1] for seed in SEEDS]
        ours = our_models(corpus, scratch, {})
        rows.append([f"{100 // step} MB", DEFAULT_MODE, mean_quality(theirs, data), mean_quality(ours, data)])
    return rows
