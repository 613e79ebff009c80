"""gensim's FastText, trained by the engine."""

import numpy as np
import pytest
from corpora import topic_purity, topic_sentences
from gensim.models import FastText

import wordkiln.accel

SENTENCES = topic_sentences()
OPTIONS = {"vector_size": 16, "workers": 1, "sample": 0, "bucket": 5000}


@pytest.mark.parametrize("mode", [{}, {"sg": 1, "hs": 1, "negative": 0}])
def test_words_and_their_ngrams_are_trained(engine_only, mode):
    model = FastText(**OPTIONS | mode)
    model.build_vocab([*SENTENCES, ["absent"] * 5])
    own, ngrams, absent = model.wv.vectors_vocab, model.wv.vectors_ngrams, model.wv.vectors_vocab[-1].copy()
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=5)
    assert model.wv.vectors_vocab is own and model.wv.vectors_ngrams is ngrams
    assert topic_purity(model.wv) == 1
    assert all(model.wv.most_similar(f"t{topic}wx")[0][0].startswith(f"t{topic}") for topic in range(8))
    np.testing.assert_array_equal(own[model.wv.key_to_index["absent"]], absent)


def test_without_ngrams(engine_only):
    assert topic_purity(FastText(SENTENCES, max_n=0, **OPTIONS).wv) == 1


@pytest.mark.parametrize(("min_n", "max_n"), [(3, 6), (1, 2), (0, 3), (5, 5)])
def test_vectors_are_composed_as_by_gensim(accelerated, min_n, max_n):
    model = FastText(min_count=1, min_n=min_n, max_n=max_n, **OPTIONS)
    model.build_vocab([["a", "", "北京", "naïve", "two words", "<>"]])
    ours = model.wv.vectors
    wordkiln.accel.uninstall()
    model.wv.adjust_vectors()
    np.testing.assert_allclose(ours, model.wv.vectors, atol=1e-7)


def test_locked_ngrams_are_left_to_gensim(accelerated, caplog):
    model = FastText(**OPTIONS)
    model.build_vocab(SENTENCES)
    model.wv.vectors_ngrams_lockf[0], before = 0, model.wv.vectors_ngrams.copy()
    model.train(SENTENCES, total_examples=len(SENTENCES), epochs=1)
    assert "locked" in caplog.text and model.syn1neg.any()
    np.testing.assert_array_equal(model.wv.vectors_ngrams, before)
