import logging

import pytest
from gensim.models import fasttext, word2vec

import wordkiln.accel


@pytest.fixture
def accelerated(caplog):
    caplog.set_level(logging.INFO, "wordkiln.accel")
    wordkiln.accel.install()
    yield
    wordkiln.accel.uninstall()


@pytest.fixture
def engine_only(accelerated, monkeypatch):
    """Fails the test if gensim's own code trains anything."""
    calls = []

    def note(model, *arguments):
        calls.append(model)
        return (0, 0, 0) if len(arguments) > 5 else 0

    for name in "train_batch_sg", "train_batch_cbow", "train_epoch_sg", "train_epoch_cbow":
        monkeypatch.setattr(word2vec, name, note)
    for name in "train_batch_any", "train_epoch_sg", "train_epoch_cbow":
        monkeypatch.setattr(fasttext, name, note)
    yield
    assert not calls
