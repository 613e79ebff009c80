"""Whole jobs as people run them: the contest, token lists, a small corpus, and scoring."""

import itertools
import os
import statistics
import sys
from pathlib import Path

from benchmarks import trainers
from benchmarks.harness import Row, run_command, run_python

EXAMPLE = Path(__file__).parents[1] / "examples" / "daguan.py"

READ_WITH_PANDAS = """
import importlib, json, pickle, sys, time
import numpy as np, pandas as pd
Word2Vec = importlib.import_module(sys.argv[2]).models.Word2Vec
frames = [pd.read_csv(f"{sys.argv[1]}/{name}_set.csv", nrows=5000) for name in ("train", "test")]
sentences = [row for frame in frames for row in frame["word_seg"].apply(str.split)]
"""
CONTEST_SCRIPT = (
    READ_WITH_PANDAS
    + """
start = time.perf_counter()
model = Word2Vec(sentences, vector_size=100, window=5, min_count=5, workers=8, sg=0, epochs=5)
seconds = time.perf_counter() - start
pickle.dump({word: row for row, word in enumerate(model.wv.index_to_key, 1)}, open("index.pkl", "wb"))
pickle.dump(np.vstack([np.zeros(100), model.wv.vectors]), open("matrix.pkl", "wb"))
print(seconds)
"""
)
SCORING = (
    READ_WITH_PANDAS
    + """
times = []
for sg in 0, 1:
    model = Word2Vec(sentences[:500], sg=sg, hs=1, negative=0, epochs=1, workers=2)
    model.score(sentences[:5])
    start = time.perf_counter()
    model.score(sentences[:1000], 1000)
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""
)
SMALL_CALLS = """
import importlib, json, statistics, sys, timeit
Word2Vec, times = importlib.import_module(sys.argv[1]).models.Word2Vec, []
for words in map(int, sys.argv[2:]):
    model = Word2Vec(min_count=1, workers=2)
    model.build_vocab_from_freq({f"w{rank}": 5 + 10**6 // rank for rank in range(1, words + 1)})
    batch = [[f"w{1 + (20 * line + place) * 37}" for place in range(20)] for line in range(50)]
    call = lambda: model.train(batch, total_examples=len(batch), epochs=1)
    times.append(1000 * statistics.median(timeit.repeat(call, number=1, repeat=21)))
print(json.dumps(times))
"""


def contest(data, scratch):
    news, here = (data / "news-zh").resolve(), Path.cwd()
    trainers.warm_up(scratch, {})
    os.chdir(scratch)
    try:
        examples = [run_command([sys.executable, EXAMPLE, news]) for _ in range(2)]
        ours, theirs = (run_python(CONTEST_SCRIPT, news, library) for library in ("wordkiln", "gensim"))
        examples.append(run_command([sys.executable, EXAMPLE, news]))
    finally:
        os.chdir(here)
    against = "pandas and gensim"
    return [
        Row(
            "the contest job",
            statistics.median(run.seconds for run in examples),
            theirs.seconds,
            "s",
            against,
        ),
        Row("peak memory", max(run.peak_mb for run in examples), theirs.peak_mb, "MB", against),
        Row("`Word2Vec(token_lists)` on the same rows", ours.result, theirs.result),
    ]


def scoring(data):
    ours, theirs = (
        run_python(SCORING, data / "news-zh", library).result for library in ("wordkiln", "gensim")
    )
    works = (f"`score`, 1,000 rows, {name} with hierarchical softmax" for name in ("CBOW", "skip-gram"))
    return list(map(Row, works, ours, theirs))


def small_corpus(data, scratch):
    corpus = scratch / "small.txt"
    with (data / "wiki-en.txt").open(encoding="utf-8") as lines:
        corpus.write_text("".join(itertools.islice(lines, 1000)), encoding="utf-8")
    equal = {"epochs": 5}
    runs = [
        (
            trainers.wordkiln(corpus, scratch, equal)[0].seconds,
            trainers.wordkiln(corpus, scratch, equal, NUMBA_CACHE_DIR=str(scratch / f"cache{n}"))[0].seconds,
            min(trainers.gensim(corpus, scratch, {}, path).seconds for path in trainers.INPUT_PATHS),
        )
        for n in range(3)
    ]
    warm, cold, theirs = map(statistics.median, zip(*runs, strict=True))
    return [
        Row("1,000 sentences, whole process", warm, theirs),
        Row("the same, first run ever", cold, theirs),
    ]


def small_calls():
    sizes = 200_000, 1_000_000
    ours, theirs = (run_python(SMALL_CALLS, library, *sizes).result for library in ("wordkiln", "gensim"))
    works = (f"`train` on 1,000 tokens, with {words:,} words" for words in sizes)
    return [Row(*row, "ms") for row in zip(works, ours, theirs, strict=True)]


def run(data, scratch):
    return contest(data, scratch) + small_corpus(data, scratch) + scoring(data) + small_calls()
