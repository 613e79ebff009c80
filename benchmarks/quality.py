"""The quality of the vectors beside gensim's, in each mode and on less text."""

import itertools

import numpy as np

from benchmarks import trainers
from benchmarks.trainers import MODES, THREADS
from wordkiln import Corpus, Word2Vec

HEADER = ["text", "mode", "gensim", "wordkiln"]
SEEDS = (1, 2, 3)
DEFAULT_MODE = "CBOW, negative sampling"


def wikipedia(data, scratch, step):
    """A file with every `step`th line of wiki-en.txt."""
    if step == 1:
        return data / "wiki-en.txt"
    path = scratch / f"wiki-every-{step}th.txt"
    with (data / "wiki-en.txt").open("rb") as lines:
        path.write_bytes(b"".join(itertools.islice(lines, 0, None, step)))
    return path


def gensim_models(corpus, scratch, mode):
    """Trained only if they have not been kept."""
    for seed in SEEDS:
        if not trainers.gensim_vectors(corpus, mode, "lists", seed).exists():
            trainers.gensim_kept(corpus, scratch, mode, "lists", seed)
        yield trainers.gensim_vectors(corpus, mode, "lists", seed)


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
    for step, mode in [*((1, mode) for mode in MODES), (10, DEFAULT_MODE), (100, DEFAULT_MODE)]:
        corpus = wikipedia(data, scratch, step)
        # Each library chooses its own number of epochs.
        ours = our_models(corpus, scratch, {name: MODES[mode][name] for name in ("sg", "hs")})
        models = gensim_models(corpus, scratch, mode), ours
        rows.append([f"{100 // step} MB", mode, *(mean_quality(each, data) for each in models)])
    return rows
