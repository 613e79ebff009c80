"""Other threads and signal handlers reach a model in the middle of an epoch."""

import itertools
import os
import signal
import threading

import numpy as np
import pytest
from corpora import topic_purity, topic_sentences

from wordkiln import Corpus, Word2Vec, WordkilnError
from wordkiln.models import state
from wordkiln.progress import Progress
from wordkiln.vectors import norms

CORPUS = Corpus(topic_sentences())
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "epochs": 5}


class MidEpoch(Progress):
    """Calls `action` once, on a training thread, and keeps what it gives or raises."""

    def __init__(self, action):
        self._action, self._jobs, self.outcome = action, None, None

    def start(self, stage, total, unit):
        self._jobs = 0 if stage == "Training" else None

    def advance(self, amount):
        if self._jobs is not None:
            self._jobs += 1
        if self._jobs == 8:
            try:
                self.outcome = self._action()
            except WordkilnError as error:
                self.outcome = error


def train(model, **options):
    return model.train(CORPUS, total_examples=1, epochs=5, **options)


def trained_with(action, **parameters):
    model = Word2Vec(**SMALL, **parameters)
    model.build_vocab(CORPUS)
    model.progress = MidEpoch(lambda: action(model))
    train(model)
    return model, model.progress.outcome


@pytest.mark.parametrize("add_outputs", [False, True])
def test_a_save_gives_a_whole_file_and_does_not_disturb_the_run(add_outputs, tmp_path):
    model, _ = trained_with(lambda model: model.save(tmp_path / "model.kiln"), add_outputs=add_outputs)
    assert np.array_equal(model.wv.vectors, Word2Vec(CORPUS, add_outputs=add_outputs, **SMALL).wv.vectors)
    saved = Word2Vec.load(tmp_path / "model.kiln")
    assert saved.syn1neg.any() and not np.array_equal(saved.syn1neg, model.syn1neg)
    assert np.array_equal(saved.wv.vectors, saved.weights["vectors"] + add_outputs * saved.syn1neg)


@pytest.mark.parametrize(
    "action",
    [
        train,
        lambda model: model.build_vocab(CORPUS),
        lambda model: model.build_vocab([["new"] * 9], update=True),
        lambda model: model.init_weights(),
        lambda model: setattr(model, "syn1neg", None),
    ],
)
def test_what_would_lose_the_runs_work_is_refused(action):
    model, outcome = trained_with(action)
    assert isinstance(outcome, WordkilnError) and "train()" in str(outcome)
    assert np.array_equal(model.wv.vectors, Word2Vec(CORPUS, **SMALL).wv.vectors)


@pytest.mark.parametrize("add_outputs", [False, True])
def test_a_vector_that_is_added_meanwhile_loses_nothing(add_outputs):
    model, _ = trained_with(lambda model: model.wv.add_vector("new", np.ones(17)), add_outputs=add_outputs)
    expected = Word2Vec(CORPUS, add_outputs=add_outputs, **SMALL).wv.vectors
    assert np.array_equal(model.wv.vectors, np.vstack((expected, np.ones(17))))


@pytest.mark.parametrize("add_outputs", [False, True])
def test_a_reader_always_sees_trained_vectors(add_outputs):
    model, ended, purities = Word2Vec(CORPUS, add_outputs=add_outputs, **SMALL), threading.Event(), []

    def read():
        while not purities or not ended.is_set():
            purities.append(topic_purity(model.wv))

    reader = threading.Thread(target=read)
    reader.start()
    for _ in range(3):
        train(model)
    ended.set()
    reader.join()
    assert set(purities) == {1}


def test_a_signal_handler_may_save_in_the_middle_of_a_query(tmp_path, monkeypatch):
    model, measure = Word2Vec(CORPUS, **SMALL), norms.row_norms

    def interrupted(vectors):
        model.save(tmp_path / "model.kiln")
        return measure(vectors)

    monkeypatch.setattr(norms, "row_norms", interrupted)
    assert topic_purity(model.wv) == 1 and (tmp_path / "model.kiln").exists()


def test_ctrl_c_while_the_vectors_are_published_leaves_them_right(monkeypatch):
    derive = state.derived_vectors

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return derive(*arguments)

    model, twin = (Word2Vec(CORPUS, add_outputs=True, **SMALL) for _ in range(2))
    train(twin)
    monkeypatch.setattr(state, "derived_vectors", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train(model)
    finally:
        signal.signal(signal.SIGINT, before)
    assert np.array_equal(model.wv.vectors, twin.wv.vectors)
    assert np.array_equal(model.weights["vectors"], twin.weights["vectors"])


@pytest.mark.skipif(not hasattr(signal, "SIGUSR1"), reason="needs a signal of the user's own")
def test_a_signal_handler_may_save_while_a_checkpoint_is_written(tmp_path, monkeypatch):
    model, saves = Word2Vec(add_outputs=True, **SMALL), []
    model.build_vocab(CORPUS)
    find_edits, looks = state.ModelState._with_edited_vectors, itertools.count(1)

    def signalled(self, values):
        """A checkpoint looks at `wv` to publish it, and then again to write it."""
        if self._training and next(looks) == 2:
            os.kill(os.getpid(), signal.SIGUSR1)
        return find_edits(self, values)

    monkeypatch.setattr(state.ModelState, "_with_edited_vectors", signalled)
    before = signal.signal(signal.SIGUSR1, lambda *_: saves.append(model.save(tmp_path / "model.kiln")))
    try:
        train(model, checkpoint=tmp_path)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert saves and Word2Vec.load(tmp_path / "model.kiln").syn1neg.any()
