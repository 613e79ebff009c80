import copy
import itertools
import pickle
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from wordkiln.corpus import Corpus, encode, is_read_once
from wordkiln.errors import CorpusError, LimitError, ParameterError

SENTENCES = [["a", "北京"], ["c", "a"], ["d", "e"]]
TEXTS = [" ".join(sentence) for sentence in SENTENCES]
SOURCES = {
    "generator": lambda: (sentence for sentence in SENTENCES),
    "map": lambda: map(str.split, TEXTS),
    "tuples": lambda: tuple(map(tuple, SENTENCES)),
    "iterators": lambda: list(map(iter, SENTENCES)),
    "numpy rows": lambda: list(map(np.array, SENTENCES)),
    "numpy matrix": lambda: np.array(SENTENCES),
    "pandas lists": lambda: pd.Series(SENTENCES, index=[9, 4, 7]),
    "pandas strings": lambda: pd.Series(TEXTS),
    "pandas objects": lambda: pd.Series(TEXTS, dtype=object),
    "pandas categories": lambda: pd.Series(TEXTS, dtype="category"),
    "pandas arrow lists": lambda: pd.Series(SENTENCES, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "pandas values": lambda: pd.Series(TEXTS).values,
    "arrow slice": lambda: pa.array([["x"], *SENTENCES])[1:],
    "arrow chunks": lambda: pa.chunked_array([TEXTS[:1], [], TEXTS[1:]]),
    "arrow dictionary": lambda: pa.array(TEXTS).dictionary_encode(),
    "polars lists": lambda: pl.Series(SENTENCES),
    "polars strings": lambda: pl.Series(TEXTS),
    "polars categories": lambda: pl.Series(TEXTS, dtype=pl.Categorical),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_every_container(make, each_encoder):
    assert is_read_once(make())
    assert list(encode(make())) == SENTENCES
    assert list(Corpus(make(), nrows=2)) == SENTENCES[:2]


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda data: pa.table(data).to_reader(),
        lambda data: pa.table(data).to_pylist(),
    ],
)
def test_data_frames_and_records(make):
    data = {"id": [1, 2, 3], "text": TEXTS}
    assert list(Corpus(make(data), column="text")) == SENTENCES
    with pytest.raises(CorpusError, match="'id', 'text'"):
        encode(make(data))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array, lambda texts: pd.Series(texts).str.split()])
def test_missing_values_keep_rows_aligned(make):
    corpus = encode(make([None, "a b", "", "c"]))
    assert (list(corpus), corpus.empty_rows) == ([[], ["a", "b"], [], ["c"]], 2)


@pytest.mark.parametrize(
    "source", [["a b c", "d e"], iter(["a b"]), [["a"], "b c"], np.array(TEXTS), [b"a b"]]
)
def test_strings_in_place_of_token_lists(source):
    with pytest.raises(TypeError, match=r"text\.split\(\) for text in texts"):
        encode(source)


def test_corpus_tokenizes_strings():
    assert list(Corpus(["A b", "北京"], lowercase=True)) == [["a", "b"], ["北京"]]
    assert list(Corpus([["A b", 1]], lowercase=True)) == [["a b", 1]]
    assert list(Corpus(encode([["A b"]]))) == [["A b"]]
    assert list(Corpus(encode([["A b"]]), lowercase=True)) == [["a b"]]


@pytest.mark.parametrize(
    "make", [list, np.array, pl.Series, lambda rows: [list(np.int32(row)) for row in rows]]
)
def test_integer_tokens_stay_integers(make, each_encoder):
    words = encode(make([[520477, 3], [3, -1]])).words()
    assert words == [520477, 3, -1]
    assert set(map(type, words)) == {int}


@pytest.mark.parametrize("token", [None, 1.5, float("nan"), ("a", "DET"), b"a"])
def test_other_tokens_are_refused(token):
    for sentence in (["a", token], [1, token]):
        with pytest.raises(CorpusError, match="string or an integer"):
            encode([sentence])


def test_other_mistakes():
    with pytest.raises(LimitError, match="64 bits"):
        encode([[2**64]])
    for source in (None, 5, [1, 2], iter([Path("a.txt")])):
        with pytest.raises(TypeError):
            encode(source)
    for options in ({"column": "text"}, {"tokenize": "words"}, {"format": "csv"}):
        with pytest.raises(ParameterError):
            list(Corpus(SENTENCES, **options))


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_iterator_that_raises_leaves_no_thread(error, each_encoder):
    def sentences():
        yield from SENTENCES * 50
        raise error

    threads = threading.enumerate()
    corpus = Corpus(sentences())
    with pytest.raises(error):
        corpus.encoded(workers=2)
    assert threading.enumerate() == threads
    with pytest.raises(CorpusError, match="only once"):
        corpus.encoded()


def test_a_list_that_the_iterator_reuses():
    def sentences():
        buffer = []
        for sentence in SENTENCES:
            buffer[:] = sentence
            yield buffer

    assert list(encode(sentences())) == SENTENCES


def test_an_empty_source(each_encoder):
    assert (len(encode([])), encode([]).words(), list(encode([[], []]))) == (0, [], [[], []])


def test_other_iterables_are_read_each_epoch_unless_wrapped():
    class Walks(list):
        passes = itertools.count()

        def __iter__(self):
            yield [next(self.passes)]

    assert not is_read_once(Walks())
    corpus = Corpus(Walks())
    assert is_read_once(corpus)
    assert list(corpus) == list(corpus) == [[0]]


def test_a_corpus_of_a_generator_can_be_copied():
    corpus = Corpus(sentence for sentence in SENTENCES)
    assert (
        list(pickle.loads(pickle.dumps(corpus))) == list(copy.deepcopy(corpus)) == list(corpus) == SENTENCES
    )
