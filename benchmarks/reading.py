"""Reading, counting and encoding against gensim's `build_vocab`, and phrases against its `Phrases`.

Imports and the loading of compiled code come before the clock, on both sides.
"""

from pathlib import Path

from benchmarks.harness import Row, run_python

TIMER = """
import json, sys, time
seconds = {}
def timed(name, work):
    start = time.perf_counter()
    result = work()
    seconds[name] = time.perf_counter() - start
    return result
text, *tables = sys.argv[1:]
def token_lists():
    import pandas
    frames = (pandas.read_csv(table, usecols=["word_seg"], nrows=5000) for table in tables)
    return [cell.split() for frame in frames for cell in frame["word_seg"].fillna("")]
"""

OURS = """
import pyarrow.csv
from wordkiln.corpus import Corpus, LineSentence, encode
from wordkiln.phrases import Phrases
warm_up = Corpus(text, nrows=10_000)
Phrases(warm_up).freeze().join(warm_up)

words = len(timed("text", lambda: encode(text)).counts)
table_words = len(timed("tables", lambda: encode(Corpus(tables, column="word_seg", nrows=5000))).counts)
lists = token_lists()
timed("lists", lambda: encode(lists))
del lists
half = LineSentence(text, limit=100_000)
frozen = timed("learn", lambda: Phrases(half).freeze())
joined = timed("join", lambda: len(encode(frozen[half]).ids))
print(json.dumps([seconds, [words, table_words, sorted(frozen.phrasegrams), joined]]))
"""

THEIRS = """
import pandas
from gensim.models import Phrases, Word2Vec
from gensim.models.word2vec import LineSentence
def build_vocab(**source):
    model = Word2Vec()
    model.scan_vocab(**source)  # The reading and counting of build_vocab, without its weights.
    return len(model.raw_vocab)

words = timed("text", lambda: build_vocab(corpus_file=text))
lists = timed("tables", token_lists)
table_words = timed("lists", lambda: build_vocab(corpus_iterable=lists))
seconds["tables"] += seconds["lists"]
del lists
half = LineSentence(text, limit=100_000)
frozen = timed("learn", lambda: Phrases(half).freeze())
joined = timed("join", lambda: sum(map(len, frozen[half])))
print(json.dumps([seconds, [words, table_words, sorted(frozen.phrasegrams), joined]]))
"""

WORKS = {
    "text": "read, count and encode wiki-en",
    "tables": "the same for 5,000 rows of each news-zh file (theirs with pandas)",
    "lists": "count and encode those rows as token lists",
    "learn": "read 100,000 lines of wiki-en, learn their phrases and freeze them",
    "join": "read those lines and join the phrases",
}


def run(data: Path, scratch: Path) -> list[Row]:
    files = data / "wiki-en.txt", data / "news-zh/train_set.csv", data / "news-zh/test_set.csv"
    (ours, our_results), (theirs, their_results) = (
        run_python(TIMER + code, *files).result for code in (OURS, THEIRS)
    )
    if our_results != their_results:
        raise AssertionError("wordkiln and gensim found different words or phrases.")
    return [Row(work, ours[name], theirs[name]) for name, work in WORKS.items()]
