"""Opening vectors, asking for neighbours, and the word2vec formats, beside gensim."""

import numpy as np

from benchmarks.harness import Row, run_cli, run_python

SIZE = 100

# Prints the seconds of each job, imports of the library left out. The values do not affect the time.
JOBS = """
import importlib, json, statistics, sys, time
library, source, folder = sys.argv[1:]
KeyedVectors = importlib.import_module(library + ".models.keyedvectors").KeyedVectors

def seconds(job, repeats=1, summary=min):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return summary(times)

wv = KeyedVectors.load_word2vec_format(source, binary=True)
words = wv.index_to_key[:1000]
many = getattr(wv, "most_similar_batch", lambda words: [wv.most_similar(word) for word in words])
text, binary, turn = f"{folder}/{library}.txt", f"{folder}/{library}.bin", iter(words)
print(json.dumps({
    "save word2vec text": seconds(lambda: wv.save_word2vec_format(text)),
    "load word2vec text": seconds(lambda: KeyedVectors.load_word2vec_format(f"{folder}/gensim.txt")),
    "save word2vec binary": seconds(lambda: wv.save_word2vec_format(binary, binary=True), 3),
    "load word2vec binary": seconds(lambda: KeyedVectors.load_word2vec_format(source, binary=True), 3),
    "one `most_similar`": seconds(lambda: wv.most_similar(next(turn)), 500, statistics.median),
    "1,000 `most_similar` at once": seconds(lambda: many(words), 2),
}))
"""

GENSIM_SIMILAR = """
import sys
from gensim.models import KeyedVectors
for word, score in KeyedVectors.load(sys.argv[1], mmap="r").most_similar(sys.argv[2]):
    print(f"{score:.4f}\\t{word}")
"""


def random_vectors(count):
    from wordkiln import KeyedVectors

    vectors = np.random.default_rng(1).standard_normal((count, SIZE), np.float32)
    vectors *= 0.3
    wv = KeyedVectors(SIZE)
    wv.replace([f"word{row}" for row in range(count)], vectors, np.arange(count, 0, -1))
    return wv


def in_process(scratch, count=70_000):
    random_vectors(count).save_word2vec_format(scratch / "source.bin", binary=True)
    theirs, ours = (
        run_python(JOBS, library, scratch / "source.bin", scratch).result
        for library in ("gensim", "wordkiln")
    )
    return [Row(f"{job}, {count:,} words", 1e3 * ours[job], 1e3 * theirs[job], "ms") for job in ours]


def whole_process(scratch, count=1_000_000):
    import gensim

    from wordkiln.formats import container

    wv = random_vectors(count)
    # A trained model also holds output weights, which opening it checks; gensim gets the vectors alone.
    tensors = wv.to_tensors() | {"syn1neg": wv.vectors}
    container.write(scratch / "million.kiln", "model", container.MODEL_VERSION, tensors, {})
    twin = gensim.models.KeyedVectors(SIZE)
    twin.index_to_key, twin.key_to_index = wv.index_to_key, wv.key_to_index
    twin.vectors, twin.expandos = wv.vectors, wv.expandos
    twin.save(str(scratch / "million.kv"))

    word = f"word{count // 2}"
    ours = [run_cli("similar", scratch / "million.kiln", word) for _ in range(3)]
    theirs = [run_python(GENSIM_SIMILAR, scratch / "million.kv", word) for _ in range(3)]
    if ours[0].output.split()[1::2] != theirs[0].output.split()[1::2]:
        raise RuntimeError(f"The neighbours differ:\n{ours[0].output}\n{theirs[0].output}")
    best = (min(run.seconds for run in runs) for runs in (ours, theirs))
    return [Row(f"`wordkiln similar`, {count:,} words, whole process", *best)]


def run(data, scratch):
    return whole_process(scratch) + in_process(scratch)
