"""The default rule learns more than the textbook's, and stays safe however it is driven."""

import numpy as np
import pytest
from corpora import MODES
from graded import WORDS, graded_score, graded_sentences

from wordkiln import Corpus, Word2Vec

SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1}
NOISE = 0.03


@pytest.fixture(scope="module")
def text():
    return Corpus(graded_sentences()).encoded()


@pytest.fixture(scope="module")
def other_text():
    return graded_sentences(1000, seed=2)


def train(model, corpus, epochs=5):
    model.train(corpus, total_examples=1, epochs=epochs)
    return model


@pytest.mark.parametrize("mode", MODES)
def test_a_short_run_learns_more(text, mode):
    ours, textbook = (
        graded_score(Word2Vec(text, epochs=3, adaptive=adaptive, **SMALL, **MODES[mode]).wv)
        for adaptive in (True, False)
    )
    assert ours > textbook + 0.15


@pytest.mark.parametrize(
    ("parameters", "lead"), [({"epochs": 100}, 0), ({"alpha": 0.2, "epochs": 20}, NOISE)]
)
def test_a_long_or_fast_run_does_not_overfit(text, parameters, lead):
    ours, textbook = (
        graded_score(Word2Vec(text, adaptive=adaptive, **SMALL, **parameters).wv)
        for adaptive in (True, False)
    )
    assert ours > textbook + lead


def test_a_loop_of_single_epochs_stays_ahead(text):
    scores = []
    for adaptive in True, False:
        model = Word2Vec(adaptive=adaptive, **SMALL)
        model.build_vocab(text)
        for _ in range(60):
            train(model, text, epochs=1)
        scores.append(graded_score(model.wv))
    assert scores[0] > scores[1]


def test_a_small_text_does_not_undo_a_large_one(text, other_text):
    model = Word2Vec(text, **SMALL)
    before, old_words = graded_score(model.wv), [word for word in range(WORDS) if f"w{word}" in model.wv]
    model.build_vocab(other_text, update=True)
    assert graded_score(train(model, other_text, epochs=20).wv, old_words) > before - NOISE


@pytest.mark.parametrize("by_hand", [False, True])
def test_pretrained_vectors_train_as_by_the_textbook(text, other_text, by_hand):
    pretrained, trained = Word2Vec(text, adaptive=False, alpha=0.1, **SMALL).wv, []
    for adaptive in True, False:
        model = Word2Vec(adaptive=adaptive, **SMALL)
        model.build_vocab(other_text)
        if by_hand:
            model.wv.vectors[:] = pretrained[model.wv.index_to_key]
        else:
            model.seed_vectors(pretrained)
        trained.append(train(model, other_text).wv.vectors)
    assert np.array_equal(*trained)


def test_locked_words_and_those_outside_the_text_do_not_fade(text):
    model = Word2Vec(text, epochs=2, **SMALL)
    model.wv.vectors_lockf = np.resize(np.float32([0, 1]), len(model.wv))
    before, words = model.wv.vectors.copy(), set(model.wv.index_to_key[:600])
    train(model, [[word for word in sentence if word in words] for sentence in graded_sentences()])
    has_moved = (model.wv.vectors != before).any(axis=1)
    assert np.array_equal(np.flatnonzero(has_moved), np.arange(1, 600, 2))


@pytest.mark.parametrize(
    ("tokens", "parameters", "epochs"),
    [
        (100, {}, 20),
        (2_500_000, {}, 10),
        (5_000_000, {}, 5),
        (2_500_000, {"preset": "fast"}, 4),
        (100, {"epochs": 5}, 5),
        (100, {"adaptive": False}, 5),
    ],
)
def test_a_small_corpus_gets_more_epochs(tokens, parameters, epochs):
    model = Word2Vec(**SMALL, **parameters)
    model.build_vocab_from_freq({"a": tokens // 2, "b": tokens // 2})
    assert model.epochs == epochs


def test_a_tiny_vocabulary_trains_by_the_textbook():
    text = graded_sentences(500, words=30)
    ours, textbook = (Word2Vec(text, epochs=5, adaptive=rule, **SMALL).wv.vectors for rule in (True, False))
    assert np.array_equal(ours, textbook)
