"""The quality of the vectors in each mode, as the mean of four seeds."""

import json

import numpy as np

from benchmarks import trainers
from benchmarks.harness import run_python
from benchmarks.trainers import INPUT_PATHS, MODES

SEEDS = (1, 2, 3, 4)
HEADER = ["mode", "gensim", "1 thread", "2 threads", "8 threads", "32 threads"]

# wordkiln starts no more threads than there are cores. This lifts that cap, to measure the merge at scale.
UNCAPPED = """
import json, sys, wordkiln, wordkiln._core.machine
from concurrent.futures import ThreadPoolExecutor
corpus, runs, at_once = wordkiln.Corpus(sys.argv[1]).encoded(), json.loads(sys.argv[2]), int(sys.argv[3])
wordkiln._core.machine.available_cores = lambda: 1000
with ThreadPoolExecutor(at_once) as pool:
    list(pool.map(lambda path: wordkiln.Word2Vec(corpus, **runs[path]).wv.save(path), runs))
"""


def gensim_models(corpus, scratch, mode):
    """Two seeds on each input path, trained only if they have not been kept."""
    for seed, path in zip(SEEDS, INPUT_PATHS * 2, strict=True):
        if not trainers.gensim_vectors(corpus, mode, path, seed).exists():
            trainers.gensim_kept(corpus, scratch, mode, path, seed)
        yield trainers.gensim_vectors(corpus, mode, path, seed)


def our_models(corpus, scratch, mode, threads):
    runs = {str(scratch / f"{seed}.kiln"): MODES[mode] | {"seed": seed, "workers": threads} for seed in SEEDS}
    run_python(UNCAPPED, corpus, json.dumps(runs), trainers.THREADS if threads == 1 else 1)
    return list(runs)


def mean_quality(models, data):
    analogies, pairs = np.mean([trainers.english_quality(model, data / "eval") for model in models], axis=0)
    return f"{analogies:.1f} / {pairs:.3f}"


def run(data, scratch):
    corpus = data / "wiki-en.txt"
    return [
        [
            mode,
            mean_quality(gensim_models(corpus, scratch, mode), data),
            *(mean_quality(our_models(corpus, scratch, mode, threads), data) for threads in (1, 2, 8, 32)),
        ]
        for mode in MODES
    ]
