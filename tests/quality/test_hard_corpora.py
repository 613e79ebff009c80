"""Corpora on which the kernel's short cuts would cost quality, under both rules."""

import gensim
import numpy as np
import pytest
from corpora import topic_purity, topic_sentences
from graded import graded_score, graded_sentences

from wordkiln import Corpus, Word2Vec

SMALL = {"vector_size": 17, "workers": 1, "sample": 0, "epochs": 3}
both_rules = pytest.mark.parametrize("adaptive", [True, False])


def units(wv, words):
    return wv[words] / np.linalg.norm(wv[words], axis=1, keepdims=True)


@both_rules
def test_a_summed_wide_context(adaptive):
    text = topic_sentences(200, length=100)
    assert topic_purity(Word2Vec(text, cbow_mean=0, window=50, adaptive=adaptive, **SMALL).wv) == 1


def test_the_error_is_divided_by_default_only_where_the_context_is_summed():
    assert Word2Vec(cbow_mean=0).average_error
    assert not Word2Vec(cbow_mean=0, average_error=False).average_error
    assert not Word2Vec().average_error


@both_rules
def test_one_word_that_makes_most_of_the_text(adaptive):
    rng = np.random.default_rng(0)
    text = [["x" if rng.random() < 0.8 else word for word in words] for words in topic_sentences(length=30)]
    wv = Word2Vec(text, negative=50, adaptive=adaptive, **SMALL | {"epochs": 8}).wv
    assert np.abs(wv.vectors).max() < 10
    assert topic_purity(wv) == 1


@both_rules
def test_skip_gram_on_long_repeats_gives_gensims_geometry(adaptive):
    rng = np.random.default_rng(0)
    text = [np.repeat(words, rng.integers(1, 9, 6)).tolist() for words in topic_sentences(1000, 3, 4, 6)]
    ours = Word2Vec(text, sg=1, window=10, adaptive=adaptive, compute_loss=True, **SMALL).wv
    theirs = gensim.models.Word2Vec(text, sg=1, window=10, **SMALL).wv
    cosines = [units(wv, ours.index_to_key) @ units(wv, ours.index_to_key).T for wv in (ours, theirs)]
    assert abs(cosines[0].mean() - cosines[1].mean()) < 0.03


@both_rules
def test_skip_gram_on_walks_skips_a_pair_with_an_extreme_score(adaptive):
    text = topic_sentences(100)
    model = Word2Vec(sg=1, adaptive=adaptive, compute_loss=True, **SMALL)
    model.build_vocab(text)
    model.wv.vectors[:], model.syn1neg[:] = 1, -6.5 / 17
    model.train(text, total_examples=1, epochs=1)
    assert (model.wv.vectors == 1).all()


def test_threads_do_not_slow_a_short_runs_learning(monkeypatch):
    monkeypatch.setattr("wordkiln._core.machine.available_cores", lambda: 8)
    text = Corpus(graded_sentences() * 7).encoded()

    def score(workers):
        return graded_score(Word2Vec(text, vector_size=17, epochs=1, adaptive=False, workers=workers).wv)

    # The threads take turns differently in each run.
    one, many = score(1), np.median([score(8) for _ in range(7)])
    assert many > one - 0.02
