"""Subwords beside fastText and gensim, all with fastText's default parameters, and opening a .bin file.

One of those has no option: it draws negatives by the root of their counts, which is `ns_exponent=0.5`.
fastText needs a C compiler, so it is installed apart: see docs/performance.md.
"""

import dataclasses
import itertools
import statistics

import numpy as np

from benchmarks.harness import Row, run_cli, run_command, run_python
from benchmarks.rivals import PROGRAMS
from benchmarks.trainers import THREADS
from wordkiln.formats import fasttext

SLICE_LINES = 61_000  # 5M words.
EPOCHS = 5
ARCHITECTURES = {"CBOW": 0, "skip-gram": 1}

FASTTEXT = """
import sys, fasttext
corpus, sg, epochs, threads, output, *lengths = sys.argv[1:]
options = dict(zip(("minn", "maxn"), map(int, lengths)), epoch=int(epochs), thread=int(threads), verbose=0)
fasttext.train_unsupervised(corpus, "skipgram" if int(sg) else "cbow", **options).save_model(output)
"""
GENSIM = """
import sys, gensim
corpus, sg, epochs, threads, output = sys.argv[1:]
model = gensim.models.FastText(sg=int(sg), alpha=0.05, sample=1e-4, ns_exponent=0.5, workers=int(threads))
model.build_vocab(corpus_file=corpus)
if int(epochs):
    model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=int(epochs))
model.save(output)
"""
FIRST_VECTOR = {
    "wordkiln": "from wordkiln.models.fasttext import load_facebook_vectors as load",
    "fastText": "from fasttext import load_model as load",
}


def english_slice(data, scratch):
    with (data / "wiki-en.txt").open(encoding="utf-8") as lines:
        (scratch / "wiki-5m.txt").write_text("".join(itertools.islice(lines, SLICE_LINES)), "utf-8")
    return scratch / "wiki-5m.txt"


def run_wordkiln(corpus, sg, epochs, output, min_n=3, max_n=6):
    flags = f"--alpha=0.05 --sample=1e-4 --sg={sg} --epochs={epochs} --min-n={min_n} --max-n={max_n}"
    flags += f" --ns-exponent=0.5 --subwords --workers={THREADS}"
    return run_cli("train", corpus, "-o", output, *flags.split())


def run_fasttext(corpus, sg, epochs, output, *lengths):
    return run_command([PROGRAMS / "python", "-c", FASTTEXT, corpus, sg, epochs, THREADS, output, *lengths])


def run_gensim(corpus, sg, epochs, output):
    return run_python(GENSIM, corpus, sg, epochs, THREADS, output)


def whole(train, corpus, sg, output):
    return train(corpus, sg, EPOCHS, output)


def from_one_epoch(train, corpus, sg, output):
    """Where a rival would take many minutes: the time that one epoch adds to none counts five times."""
    idle, one = (train(corpus, sg, epochs, output) for epochs in (0, 1))
    return dataclasses.replace(one, seconds=idle.seconds + EPOCHS * (one.seconds - idle.seconds))


def training_rows(work, corpus, sg, scratch, measure):
    """wordkiln runs before, between and after the others, and its median counts."""
    output = scratch / "ours.kiln"
    run_wordkiln(corpus, sg, 1, output)  # Fills the compile cache.
    ours, rivals = [whole(run_wordkiln, corpus, sg, output)], {}
    for rival, train in ("fastText", run_fasttext), ("gensim", run_gensim):
        rivals[rival] = measure(train, corpus, sg, scratch / "theirs")
        ours.append(whole(run_wordkiln, corpus, sg, output))
    for rival, theirs in rivals.items():
        yield Row(work, statistics.median(run.seconds for run in ours), theirs.seconds, "s", rival)
    rival = min(rivals, key=lambda name: rivals[name].peak_mb)
    yield Row("peak memory", max(run.peak_mb for run in ours), rivals[rival].peak_mb, "MB", rival)


def write_large_file(path, words=2_000_000, size=84):
    """2 GB of random numbers, with as many words and buckets as the published models have."""
    block = np.random.default_rng(0).random((words // 20, size), np.float32)
    spellings = [b"word%x" % number for number in range(words)]
    with path.open("wb") as file:
        arguments = fasttext.Arguments(size, bucket=words)
        fasttext.write(
            file, arguments, spellings, np.arange(words, 0, -1), words**2, [block] * 40, [block] * 20
        )


def opening_rows(scratch):
    write_large_file(path := scratch / "large.bin")
    ours, theirs = (f"{load}; load({str(path)!r})['kingdomless']" for load in FIRST_VECTOR.values())
    ours, theirs = run_python(ours), run_command([PROGRAMS / "python", "-c", theirs])
    yield Row("the first vector from a 2 GB `.bin`", ours.seconds, theirs.seconds, "s", "fastText")
    yield Row("peak memory", ours.peak_mb, theirs.peak_mb, "MB", "fastText")


def run(data, scratch):
    texts = ("5M", english_slice(data, scratch), whole), ("17M", data / "wiki-en.txt", from_one_epoch)
    rows = []
    for (words, corpus, measure), (name, sg) in itertools.product(texts, ARCHITECTURES.items()):
        rows += training_rows(f"{name}, {words} words", corpus, sg, scratch, measure)
    return [*rows, *opening_rows(scratch)]
