import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.errors import ParameterError, UnknownWordError
from wordkiln.method import subwords
from wordkiln.method.ngram_links import link
from wordkiln.method.subwords import Hashing, NgramTable
from wordkiln.vectors.subwords import FastTextKeyedVectors

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
texts = st.text("abé北🚒 <", max_size=8)


@pytest.fixture
def wv():
    wv = FastTextKeyedVectors(4, bucket=10**9)
    wv.add_vectors(["walking", "talking", "12"], np.eye(4)[:3])
    wv.ngrams, _ = link(wv.ngrams, [b"walking", b"talking"])
    wv.ngrams.vectors[1:] = np.random.default_rng(0).normal(size=(len(wv.ngrams.vectors) - 1, 4))
    return wv


@quick
@given(st.lists(texts, max_size=5), st.integers(1, 4), st.integers(0, 7))
def test_buckets_are_gensims(words, min_n, max_n):
    buckets, counts = Hashing(min_n, max_n, 2_000_000).ngrams([word.encode() for word in words])
    expected = [ft_ngram_hashes(word, min_n, max_n, 2_000_000) for word in words]
    assert counts.tolist() == list(map(len, expected))
    assert buckets.tolist() == [bucket for word in expected for bucket in word]


@quick
@given(st.lists(st.lists(texts, min_size=1, max_size=6, unique=True), max_size=4), st.sampled_from([7, 9999]))
def test_shared_rows_train_as_one_row_for_each_bucket_would(batches, bucket):
    hashing, random = Hashing(1, 3, bucket), np.random.default_rng(0)
    table, plain = NgramTable.empty(hashing, 1), np.zeros(bucket)
    for words in batches:
        spellings = [word.encode() for word in words]
        table, (starts, rows, scales, _) = link(table, spellings)
        assert link(table, spellings[:2])[0] is table
        for word, spelling in enumerate(spellings):
            change, own, buckets = (
                random.normal(),
                slice(*starts[word : word + 2]),
                hashing.ngrams([spelling])[0],
            )
            np.add.at(table.vectors, rows[own], change)
            np.add.at(plain, buckets, change)
            expected = plain[buckets].sum() / (len(buckets) + 1)
            shares = scales[word] * table.buckets_in_row[rows[own]]
            assert shares @ table.vectors[rows[own], 0] == pytest.approx(expected, abs=1e-4)
        np.testing.assert_allclose(table.with_row_for_each_bucket().vectors[:, 0], plain, atol=1e-4)
        assert table.buckets_in_row[1:].all()


def test_the_table_follows_the_ngrams_in_use(wv):
    # Zeros, what only "walking" has, what only "talking" has, and what both have.
    assert len(wv.ngrams.vectors) == 4


def test_in_means_the_vocabulary_and_any_string_has_a_vector(wv):
    assert "walking" in wv and "stalking" not in wv
    vectors, found = wv.lookup(["walking", "stalking", "xyz"])
    assert found.tolist() == [True, True, False] and vectors[1].any()
    assert np.array_equal(wv[["walking", "stalking", "xyz"]], vectors) and not wv["xyz"].any()
    assert len(wv.most_similar("stalking")) == 3
    assert np.array_equal(wv.get_sentence_vector("stalking xyz"), wv.get_mean_vector(["stalking"]))
    with pytest.raises(UnknownWordError):
        wv[12]


def test_pieces_give_the_same_vectors_as_single_words(wv, monkeypatch):
    words = ["stalking", "", "talk" * 20, "walks", "talks", "king", "alk"]
    expected = [wv[word] for word in words]
    monkeypatch.setattr(subwords, "_WORDS_AT_ONCE", 2)
    monkeypatch.setattr(subwords, "_FLOATS_AT_ONCE", 64)
    np.testing.assert_allclose(wv[words], expected, atol=1e-6)


def test_ngrams_are_not_mixed_with_vectors_of_another_size(wv):
    wv.vectors = wv.vectors[:, :2]
    with pytest.raises(UnknownWordError):
        wv["stalking"]


def test_a_write_that_would_be_lost_is_refused(wv):
    with pytest.raises(ValueError, match="read-only"):
        wv.vectors_vocab[0] = 0


def test_limits_are_named():
    with pytest.raises(ParameterError, match="max_n"):
        FastTextKeyedVectors(4, max_n=65)
