"""One unedited gensim script as a whole process, with and without the accelerator."""

import itertools
import json
import sys

from benchmarks import gensim_script
from benchmarks.harness import run_command
from benchmarks.trainers import MODES, THREADS, english_quality

HEADER = ["work", "gensim", "accelerated", "ratio", "gensim's analogies / pairs", "accelerated"]
LARGE = [
    *itertools.product(["CBOW, negative sampling"], gensim_script.SOURCES),
    *itertools.product(["skip-gram, negative sampling"], ["lists", "LineSentence", "corpus_file"]),
]
# The first is left to gensim, and the second is about the smallest that the engine takes.
SMALL_LINES = (10, 60, 2000)


def timed(corpus, source, parameters, output, is_accelerated):
    python = [sys.executable, "-m", "wordkiln.accel"] if is_accelerated else [sys.executable]
    settings = json.dumps({"workers": THREADS} | parameters)
    return run_command([*python, gensim_script.__file__, corpus, source, settings, output]).seconds


def first_lines(corpus, lines, scratch):
    with open(corpus, "rb") as file:
        (path := scratch / f"{lines}.txt").write_bytes(b"".join(itertools.islice(file, lines)))
    return path


def times(theirs, ours):
    return [f"{theirs:.1f} s", f"{ours:.1f} s", f"{theirs / ours:.1f}x"]


def large_row(corpus, questions, scratch, mode, source):
    output, seconds, qualities = scratch / "gensim.model", [], []
    # Fills the compile cache, on enough text for the compiled reader.
    timed(first_lines(corpus, 5000, scratch), source, MODES[mode] | {"epochs": 1}, output, True)
    for is_accelerated in False, True:
        seconds.append(timed(corpus, source, MODES[mode], output, is_accelerated))
        qualities.append("{:.1f} / {:.3f}".format(*english_quality(output, questions)))
    return [f"{mode}, from {source}", *times(*seconds), *qualities]


def small_row(corpus, scratch, lines):
    small, output = first_lines(corpus, lines, scratch), scratch / "gensim.model"
    best = (min(timed(small, "lists", {}, output, each) for _ in range(3)) for each in (False, True))
    return [f"CBOW on {len(small.read_bytes().split()):,} words", *times(*best), "", ""]


def run(data, scratch):
    corpus = data / "wiki-en.txt"
    rows = [large_row(corpus, data / "eval", scratch, mode, source) for mode, source in LARGE]
    return rows + [small_row(corpus, scratch, lines) for lines in SMALL_LINES]
