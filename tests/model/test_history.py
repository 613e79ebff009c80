"""A word's rate follows how long it has been trained, so every way out of a run must keep that count."""

import copy

import numpy as np
import pytest
from corpora import topic_sentences

from wordkiln import Word2Vec

SENTENCES = topic_sentences(200)
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "epochs": 3}


class AfterEpochs:
    def __init__(self, epochs, action):
        self._left, self._action = epochs, action

    def on_epoch_end(self, model):
        self._left -= 1
        if not self._left:
            self._action(model)


def stop(model):
    raise InterruptedError


def train(model, corpus=SENTENCES, **options):
    return model.train(corpus, total_examples=1, epochs=3, **options)


def test_a_checkpoint_and_a_callbacks_copies_have_it(tmp_path):
    copies = []

    def keep(model):
        model.save(tmp_path / "m.kiln")
        copies.append(copy.deepcopy(model))

    Word2Vec(SENTENCES, checkpoint=tmp_path, callbacks=[AfterEpochs(2, keep)], **SMALL)
    assert set(Word2Vec.load(tmp_path / "checkpoint.kiln").weights.passes) == {3}
    assert set(Word2Vec.load(tmp_path / "m.kiln").weights.passes) == set(copies[0].weights.passes) == {2}


@pytest.mark.parametrize("is_resumed", [False, True])
def test_an_interrupted_run_counts_each_epoch_once(is_resumed, tmp_path):
    model = Word2Vec(**SMALL)
    model.build_vocab(SENTENCES)
    with pytest.raises(InterruptedError):
        train(model, checkpoint=tmp_path, callbacks=[AfterEpochs(2, stop)])
    train(model, checkpoint=tmp_path if is_resumed else None)
    assert set(model.weights.passes) == {3 if is_resumed else 5}


def test_a_callback_may_add_words_after_the_last_epoch():
    grow = AfterEpochs(3, lambda model: model.build_vocab([["new", "words"]] * 9, update=True))
    assert Word2Vec(SENTENCES, callbacks=[grow], **SMALL).weights.passes.tolist() == [3] * 96 + [0, 0]


@pytest.mark.parametrize("way", ["callback", "checkpoint", "resumed"])
def test_the_rates_stay_as_they_were_when_the_run_began(way, tmp_path):
    # Frequent and rare words, so that the rates differ and lie between their limits.
    text = [[f"w{rank}" for rank in ranks] for ranks in np.random.default_rng(0).zipf(1.3, (4000, 12)) % 500]
    plain = Word2Vec(text, **SMALL)
    other = copy.deepcopy(plain)
    train(plain, text)
    if way == "resumed":
        with pytest.raises(InterruptedError):
            train(other, text, checkpoint=tmp_path, callbacks=[AfterEpochs(1, stop)])
    options = {"callbacks": [AfterEpochs(9, stop)]} if way == "callback" else {"checkpoint": tmp_path}
    train(other, text, **options)
    assert np.array_equal(other.wv.vectors, plain.wv.vectors)
