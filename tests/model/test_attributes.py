"""A model is an ordinary Python object, whose parameters are ordinary attributes."""

import copy
import pickle
from unittest import mock

import gensim
import numpy as np
import pytest
from corpora import topic_sentences

from wordkiln import Corpus, Word2Vec, WordkilnError

SENTENCES = topic_sentences(200)
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "epochs": 2}


def train(model):
    return model.train(SENTENCES, total_examples=1, epochs=2)


def test_parameters_live_in_the_models_dict():
    model = Word2Vec(window=3)
    assert vars(model)["window"] == 3
    vars(model).update(window=7)
    assert model.config.window == 7
    with mock.patch.object(model, "window", 2):
        assert model.config.window == 2
    assert model.config.window == 7


def test_a_subclass_may_use_the_parameters_names():
    class Mine(Word2Vec):
        sg = 1

        def __init__(self, window):
            self.window = window
            super().__init__(window=window)

    model = Mine(3)
    model.window = 9
    assert (model.window, model.sg) == (model.config.window, model.config.sg) == (9, 0)


@pytest.mark.parametrize("add_outputs", [False, True])
def test_setting_a_shallow_copys_attributes_leaves_the_original(add_outputs):
    model, twin = (Word2Vec(SENTENCES, add_outputs=add_outputs, **SMALL) for _ in range(2))
    small = copy.copy(model)
    assert small.wv is model.wv and small.syn1neg is model.syn1neg
    small.window, small.workers, small.syn1neg = 1, 2, None
    small.wv = model.wv.vectors_for_all(["t0w0", "t0w1"], copy_vecattrs=True)
    train(small), train(model), train(twin)
    assert model.parameters == twin.parameters
    assert np.array_equal(model.wv.vectors, twin.wv.vectors)


@pytest.mark.parametrize("add_outputs", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.build_vocab(SENTENCES, update=True),
        lambda model: model.seed_vectors(model.wv.vectors_for_all(["t0w0"])),
        lambda model: model.wv.unit_normalize_all(),
    ],
)
def test_a_model_that_is_unpickled_into_read_only_memory_can_be_changed(change, add_outputs):
    model, buffers = Word2Vec(SENTENCES, add_outputs=add_outputs, **SMALL), []
    pickled = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    twin = pickle.loads(pickled, buffers=[bytes(buffer.raw()) for buffer in buffers])
    for each in model, twin:
        change(each)
        each.score(SENTENCES[:1])
        train(each)
    assert np.array_equal(twin.wv.vectors, model.wv.vectors)


def test_gensims_vectors_may_be_given_as_wv():
    theirs, model = gensim.models.KeyedVectors(17), Word2Vec(**SMALL)
    theirs.add_vectors(["t0w0", "t0w1"], np.eye(2, 17, dtype=np.float32))
    theirs.vectors_lockf = np.float32([0, 1])
    model.wv = theirs
    train(model)
    assert np.array_equal(model.wv.vectors, theirs.vectors)
    assert (theirs.vectors == np.eye(2, 17)).all(axis=1).tolist() == [True, False]


def test_the_outputs_may_be_deleted_to_free_memory():
    model = Word2Vec(SENTENCES, **SMALL)
    del model.syn1neg
    assert model.syn1neg is None and model.wv.most_similar("t0w0")


@pytest.mark.parametrize("cbow_mean", [0, 1])
def test_setting_cbow_mean_is_the_same_as_giving_it(cbow_mean):
    model, chosen = Word2Vec(cbow_mean=1 - cbow_mean), Word2Vec(average_error=bool(cbow_mean))
    model.cbow_mean = chosen.cbow_mean = cbow_mean
    assert model.config == Word2Vec(cbow_mean=cbow_mean).config
    assert chosen.average_error == cbow_mean


def test_a_failed_build_leaves_how_the_model_reads():
    model = Word2Vec(SENTENCES, **SMALL)
    before = model.reading
    with pytest.raises(WordkilnError, match="No word is left"):
        model.build_vocab(Corpus(["Too few words."], tokenize="words", lowercase=True))
    assert model.reading == model.wv.reading == before


def test_phrases_are_learnt_from_the_corpus_that_gives_the_vocabulary():
    model = Word2Vec(phrases=True, **SMALL)
    with pytest.raises(WordkilnError, match="No word is left"):
        model.build_vocab([["too", "few"]])
    model.build_vocab([["new", "york"]] * 20 + topic_sentences(200, topics=40))
    assert "new_york" in model.wv
