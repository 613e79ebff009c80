"""Training needs no model object."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from corpora import MODES, topic_sentences

from wordkiln import Word2Vec, WordkilnError
from wordkiln.corpus import encode
from wordkiln.method.census import by_falling_count
from wordkiln.method.config import Config
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import Weights
from wordkiln.training.driver import train
from wordkiln.training.task import Task

CORPUS = encode(topic_sentences())
SMALL = {"vector_size": 17, "compute_loss": True, "epochs": 2}


def values(**parameters):
    config, order = Config(**SMALL, **parameters), by_falling_count(CORPUS.counts)
    vocabulary = Vocabulary.of(CORPUS.words(order), CORPUS.counts[order], config.sample, tree=config.hs)
    weights = Weights.start(config, vocabulary)
    return Task.of(CORPUS, config, vocabulary, weights, workers=1), weights


@pytest.mark.parametrize("mode", MODES)
def test_plain_values_train_in_place_as_a_model_does(mode):
    task, weights = values(**MODES[mode])
    inputs, model = weights["vectors"], Word2Vec(CORPUS, workers=1, **SMALL, **MODES[mode])
    assert tuple(tally.loss for tally in train(CORPUS, task, weights)) == model.losses
    assert np.array_equal(inputs, model.wv.vectors)


@pytest.mark.parametrize(
    "matrix", [np.zeros((95, 17), np.float32), np.zeros((96, 17)), np.zeros((96, 34), "f4")[:, ::2], None]
)
def test_a_matrix_that_the_kernel_would_misread_is_refused(matrix):
    task, weights = values()
    with pytest.raises(WordkilnError, match="syn1neg"):
        train(CORPUS, task, weights.with_matrix("syn1neg", matrix))


def test_tables_that_the_kernel_would_read_past_are_refused():
    task, weights = values(hs=1)
    with pytest.raises(WordkilnError, match="another corpus"):
        train(encode(topic_sentences(topics=9)), task, weights)
    with pytest.raises(WordkilnError, match="places in the tree"):
        dataclasses.replace(task.vocabulary, tree=task.vocabulary.tree.take(np.arange(95)))


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    names = {}
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["weights"]["syn1neg"].any()
