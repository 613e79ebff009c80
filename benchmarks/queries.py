"""Opening vectors, asking for neighbours, and the word2vec formats, beside gensim."""

import numpy as np

from benchmarks.harness import Row, run_cli, run_python

SIZE = 100

# Both libraries take turns in one process, so that they meet the same machine. Prints their seconds.
JOBS = """
import json, statistics, sys, time
from gensim.models import KeyedVectors as Theirs
from wordkiln import KeyedVectors as Ours
source, text, binary = (f"{sys.argv[1]}/{name}" for name in ("source.bin", "out.txt", "out.bin"))
pair = [library.load_word2vec_format(source, binary=True) for library in (Ours, Theirs)]
words = pair[0].index_to_key[:1000]

def seconds(job, turns=1, repeats=1):
    times = [], []
    for _ in range(turns):
        for wv, spent in zip(pair, times):
            for _ in range(repeats):
                start = time.perf_counter()
                job(wv)
                spent.append(time.perf_counter() - start)
    return list(map(statistics.median, times))

def many(wv):
    return wv.most_similar_batch(words) if isinstance(wv, Ours) else [wv.most_similar(word) for word in words]

print(json.dumps({
    "save word2vec text": seconds(lambda wv: wv.save_word2vec_format(text), 3),
    "load word2vec text": seconds(lambda wv: wv.load_word2vec_format(text)),
    "save word2vec binary": seconds(lambda wv: wv.save_word2vec_format(binary, binary=True), 3),
    "load word2vec binary": seconds(lambda wv: wv.load_word2vec_format(source, binary=True), 3),
    "one `most_similar`": seconds(lambda wv: wv.most_similar(words[500]), 10, 50),
    "1,000 `most_similar` at once": seconds(many, 3),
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
    run_python("import wordkiln.formats.float_text")
    times = run_python(JOBS, scratch).result
    return [
        Row(f"{job}, {count:,} words", 1e3 * ours, 1e3 * theirs, "ms")
        for job, (ours, theirs) in times.items()
    ]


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
    ours, theirs = [], []
    for _ in range(4):
        ours.append(run_cli("similar", scratch / "million.kiln", word))
        theirs.append(run_python(GENSIM_SIMILAR, scratch / "million.kv", word))
    if ours[0].output.split()[1::2] != theirs[0].output.split()[1::2]:
        raise RuntimeError(f"The neighbours differ:\n{ours[0].output}\n{theirs[0].output}")
    best = (min(run.seconds for run in runs) for runs in (ours, theirs))
    return [Row(f"`wordkiln similar`, {count:,} words, whole process", *best)]


def run(data, scratch):
    return whole_process(scratch) + in_process(scratch)
