import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import Corpus, KeyedVectors
from wordkiln.documents import Reading, id_matrix
from wordkiln.errors import CorpusError, ParameterError, UsageError

WV = KeyedVectors(2)
WV.add_vectors(["a", "b", "北京", "notes.txt"], np.arange(1, 9).reshape(4, 2))
TEXTS = ["b a", "", "北京 x a"]
IDS = [[2, 1, 0], [0, 0, 0], [3, 0, 1]]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    documents=st.lists(st.lists(st.sampled_from(["a", "b", "北京", "x"]), max_size=6), max_size=5),
    length=st.integers(1, 7),
    padding=st.booleans(),
    drop=st.booleans(),
    pad=st.sampled_from(["start", "end"]),
    truncate=st.sampled_from(["start", "end"]),
)
def test_ids_select_each_words_own_vector(documents, length, padding, drop, pad, truncate):
    index, matrix = WV.embedding_matrix(padding=padding, unknown="mean" if padding else "zeros")
    options = {"pad": pad, "truncate": truncate, "unknown": "drop" if drop else None}
    ids = id_matrix(documents, index, length, **options)
    assert ids.shape == (len(documents), length) and ids.dtype == np.int32
    assert np.array_equal(ids, id_matrix(documents, WV, length, padding=padding, **options))
    for document, row in zip(documents, ids, strict=True):
        words = [word for word in document if word in WV or not drop]
        words = words[:length] if truncate == "end" else words[-length:]
        vectors = [WV[word].tolist() if word in WV else [4, 5] if padding else [0, 0] for word in words]
        filler = [[0, 0]] * (length - len(words))
        assert matrix[row].tolist() == (vectors + filler if pad == "end" else filler + vectors)


@pytest.mark.parametrize(
    "documents",
    [
        TEXTS,
        iter(TEXTS),
        ["b\u3000a", None, "北京 x a"],
        np.array(TEXTS),
        np.array(TEXTS)[:, None],
        pd.Series(["b a", np.nan, "北京 x a"], index=[7, 3, 5]),
        pl.Series(TEXTS),
        Corpus(TEXTS),
    ],
    ids=lambda documents: type(documents).__name__,
)
def test_every_kind_of_column_keeps_its_rows(documents):
    assert id_matrix(documents, WV).tolist() == IDS


def test_a_document_that_looks_like_a_path_is_text():
    assert id_matrix(["notes.txt"], WV).tolist() == [[4]]


def test_tokenizing_and_a_foreign_index():
    keras_index = {"<OOV>": 1, "a": 2}
    ids = id_matrix(["A, b!"], keras_index, unknown=1, lowercase=True, tokenize="words")
    assert ids.tolist() == [[2, 1]]


def test_a_file_with_empty_rows_keeps_them(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("id,text\n1,b a\n2,a\n")
    assert id_matrix(Corpus(path, column="text"), WV).tolist() == [[2, 1], [1, 0]]
    path.write_text("id,text\n1,b a\n2,\n3,a\n")
    corpus = Corpus(path, column="text")
    assert len(corpus) == 2
    assert id_matrix(corpus, WV).tolist() == [[2, 1], [0, 0], [1, 0]]
    with pytest.raises(CorpusError, match="line up"):
        id_matrix(corpus.encoded(), WV)


@pytest.mark.parametrize(
    ("documents", "index", "options", "error", "message"),
    [
        ("b a", WV, {}, UsageError, "list of documents"),
        (TEXTS, WV.key_to_index, {}, ParameterError, "key_to_index"),
        (TEXTS, {"a": 1}, {"padding": True}, ParameterError, "padding=True"),
        (["1 2"], {1: 1, 2: 2}, {}, ParameterError, "both integers"),
        (TEXTS, WV, {"length": 0}, ParameterError, "length"),
        (TEXTS, WV, {"pad": "post"}, ParameterError, "pad must"),
        (TEXTS, WV, {"unknown": -1}, ParameterError, "unknown"),
    ],
)
def test_mistakes_are_named(documents, index, options, error, message):
    with pytest.raises(error, match=message):
        id_matrix(documents, index, **options)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda index: index.copy()])
def test_a_copy_of_an_index_reads_as_its_model(copied):
    wv = KeyedVectors(1)
    wv.add_vectors(["paris"], [[1]])
    wv.reading = Reading("words", lowercase=True)
    assert id_matrix(["Paris!"], copied(wv.embedding_matrix()[0])).tolist() == [[1]]
