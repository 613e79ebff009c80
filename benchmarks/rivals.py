"""fastText without subwords and the PyPI build of word2vec.c, beside wordkiln.

They need a C compiler, so they are installed apart: see docs/performance.md.
"""

import os
import sys
from pathlib import Path

from benchmarks import trainers
from benchmarks.harness import run_command
from benchmarks.trainers import MODES, THREADS

HEADER = ["work", "trainer", "seconds", "times ours", "analogies / pairs"]
# The slowest takes minutes for each epoch of skip-gram.
EPOCHS = {"CBOW, negative sampling": 5, "skip-gram, negative sampling": 1}
PROGRAMS = Path(os.environ.get("RIVALS_BIN", Path(sys.executable).parent))

FASTTEXT = """
import sys, fasttext
corpus, sg, epochs, threads, output = sys.argv[1:]
model = fasttext.train_unsupervised(
    corpus, model="skipgram" if int(sg) else "cbow", epoch=int(epochs), thread=int(threads),
    dim=100, ws=5, neg=5, minCount=5, lr=0.025, t=1e-3, minn=0, maxn=0, bucket=0, verbose=0,
)
with open(output, "wb") as out:
    out.write(f"{len(model.words)} 100\\n".encode())
    for word, vector in zip(model.words, model.get_input_matrix()):
        out.write(word.encode() + b" " + vector.tobytes() + b"\\n")
"""


def runs(corpus, scratch, parameters):
    """(trainer, run, vectors) for each, ours first."""
    sg, epochs, vectors = parameters["sg"], parameters["epochs"], scratch / "vectors.bin"
    trainers.warm_up(scratch, parameters)
    yield "wordkiln", *trainers.wordkiln(corpus, scratch, parameters)
    yield (
        "fastText",
        run_command([PROGRAMS / "python", "-c", FASTTEXT, corpus, sg, epochs, THREADS, vectors]),
        vectors,
    )
    flags = f"-cbow {1 - sg} -iter {epochs} -threads {THREADS} -size 100 -window 5 -negative 5 -hs 0"
    flags += " -min-count 5 -alpha 0.025 -sample 1e-3 -binary 1 -debug 0"
    command = [PROGRAMS / "word2vec", "-train", corpus, "-output", vectors, *flags.split()]
    yield "word2vec.c", run_command(command), vectors


def run(data, scratch):
    rows = []
    for mode, epochs in EPOCHS.items():
        seconds = []
        for trainer, timing, vectors in runs(data / "wiki-en.txt", scratch, MODES[mode] | {"epochs": epochs}):
            work = "" if seconds else f"{mode}, `epochs={epochs}`"
            seconds.append(timing.seconds)
            quality = "{:.1f} / {:.3f}".format(*trainers.english_quality(vectors, data / "eval"))
            rows.append([work, trainer, f"{seconds[-1]:.1f}", f"{seconds[-1] / seconds[0]:.1f}", quality])
    return rows
