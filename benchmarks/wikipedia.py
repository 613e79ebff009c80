"""A Wikipedia dump to counted words, against gensim's `WikiCorpus` on as many processes as there are cores.

The dump is the one among gensim's test data, and then its pages ten times over. Imports and the loading of
compiled code come before the clock, on both sides; the start of child processes does not.
"""

import bz2
from pathlib import Path

from gensim.test.utils import datapath

from benchmarks.harness import Row, run_python

DUMP = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")

OURS = """
import sys, time
import wordkiln.formats.wikitext
from wordkiln import Corpus
Corpus(["warm up " * 200_000], tokenize="words").encoded()
start = time.perf_counter()
words = len(Corpus(sys.argv[1], lowercase=True).encoded().ids)
print([time.perf_counter() - start, words])
"""

THEIRS = """
import os, sys, time
from gensim.corpora import WikiCorpus
start = time.perf_counter()
corpus = WikiCorpus(sys.argv[1], dictionary={}, processes=len(os.sched_getaffinity(0)))
words = sum(map(len, corpus.get_texts()))
print([time.perf_counter() - start, words])
"""


def repeated(times: int, path: Path) -> Path:
    text = bz2.decompress(Path(DUMP).read_bytes())
    first, end = text.index(b"<page>"), text.rindex(b"</mediawiki>")
    start, pages, close = map(bz2.compress, (text[:first], text[first:end], text[end:]))
    path.write_bytes(start + pages * times + close)
    return path


def run(data: Path, scratch: Path) -> list[Row]:
    rows = []
    for size, path in (("6 MB", DUMP), ("60 MB", repeated(10, scratch / "dump.xml.bz2"))):
        (ours, our_words), (theirs, their_words) = (run_python(code, path).result for code in (OURS, THEIRS))
        if not 0.8 < our_words / their_words < 1.25:
            raise AssertionError(f"wordkiln found {our_words:,} words, and gensim {their_words:,}.")
        rows.append(Row(f"read a Wikipedia dump of {size}", ours, theirs))
    return rows
