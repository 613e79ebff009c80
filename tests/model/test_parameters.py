import dataclasses
import inspect

import gensim
import pytest
from corpora import topic_sentences

from wordkiln import KeyedVectors, Word2Vec, WordkilnError
from wordkiln._core import machine
from wordkiln.cli.train import train
from wordkiln.method import weights
from wordkiln.method.config import PARAMETERS, Config


def unread():
    raise AssertionError("The corpus was read.")
    yield


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"windwo": 3}, "windwo.*Did you mean window"),
        ({"window": -1}, "window"),
        ({"window": 2.5}, "window"),
        ({"vector_size": 0}, "vector_size"),
        ({"vector_size": "100"}, "vector_size"),
        ({"vector_size": 10**9}, "vector_size.*limit"),
        ({"size": 5, "vector_size": 5}, "twice"),
        ({"alpha": float("nan")}, "alpha"),
        ({"alpha": 0}, "alpha"),
        ({"min_alpha": 1}, "min_alpha"),
        ({"sample": float("inf")}, "sample"),
        ({"epochs": None}, "epochs"),
        ({"workers": 0}, "workers"),
        ({"sg": 2}, "sg"),
        ({"hs": 0, "negative": 0}, "hs=0 and negative=0"),
        ({"hs": 1, "add_outputs": True}, "add_outputs"),
        ({"null_word": 1}, "null_word"),
        ({"preset": "best"}, "preset"),
        ({"trim_rule": 3}, "trim_rule"),
        ({"callbacks": [print]}, "callback"),
        ({"freeze": True}, "freeze"),
        ({"phrases": "yes"}, "phrases"),
        ({"phrases": {"scoring": "best"}}, "scoring"),
        ({"pretrained": KeyedVectors(3)}, "vector_size"),
        ({"corpus_file": "also.txt"}, "corpus_file"),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_before_any_reading(parameters, named):
    with pytest.raises(WordkilnError, match=named):
        Word2Vec(unread(), **parameters)


@pytest.mark.parametrize("method", ["__init__", "train", "build_vocab", "build_vocab_from_freq", "score"])
def test_positional_order_is_gensims(method):
    theirs, ours = (
        inspect.signature(getattr(c, method)).parameters for c in (gensim.models.Word2Vec, Word2Vec)
    )
    names = [name for name in theirs if name != "kwargs"]
    assert list(ours)[: len(names)] == names


def test_each_parameter_is_an_argument_and_a_flag_with_the_same_default():
    arguments, flags = inspect.signature(Word2Vec).parameters, {flag.name: flag for flag in train.params}
    for field in dataclasses.fields(Config):
        assert arguments[field.name].default == field.default and field.name in Word2Vec.__doc__
        shown = flags[field.name].help.partition("  [default: ")[2]
        assert shown == ("" if field.default is None else f"{field.default}]")
    assert Word2Vec().config == Config()


def test_the_defaults_are_gensims():
    theirs, ours = gensim.models.Word2Vec(), Word2Vec()
    differing = {
        name for name in PARAMETERS if getattr(theirs, name, getattr(ours, name)) != getattr(ours, name)
    }
    assert differing <= {"workers"}


def test_hs_means_hierarchical_softmax_alone():
    assert (Word2Vec(hs=1).negative, Word2Vec(hs=1, negative=5).negative) == (0, 5)
    assert Word2Vec(hs=1, preset="quality").negative == 0


def test_given_values_beat_the_preset_even_when_they_are_the_defaults():
    model = Word2Vec(None, None, 100, 0.025, iter=5, preset="quality")
    assert (model.alpha, model.epochs, model.window) == (0.025, 5, 10)


def test_a_changed_attribute_is_checked_when_it_is_used():
    model = Word2Vec(topic_sentences(200), vector_size=17, compute_loss=True)
    model.alpha -= 1
    with pytest.raises(ValueError, match="alpha"):
        model.train(unread(), total_examples=1, epochs=1)


def test_an_empty_vocabulary_says_why():
    with pytest.raises(RuntimeError, match="no words"):
        Word2Vec([[], []])
    with pytest.raises(RuntimeError, match=r"3 words, 2 distinct, none seen over 2 times.*min_count is 5"):
        Word2Vec([["a", "b", "a"]])


def test_a_model_that_cannot_fit_is_refused(monkeypatch):
    for module in weights, machine:
        monkeypatch.setattr(module, "memory_bytes", lambda: 1e9)
    with pytest.raises(WordkilnError, match=r"1\.6 GB"):
        Word2Vec([list(range(2000))], min_count=1, vector_size=100_000)
