import re

import numpy as np
import pytest

from wordkiln import Word2Vec
from wordkiln.evaluation.usability import why_unusable
from wordkiln.method.config import Config


def vectors(words, cosine):
    """Any two of them have about this cosine."""
    rows = np.random.default_rng(0).normal(size=(words, 400)) * np.sqrt((1 - cosine) / 400)
    return rows + np.sqrt(cosine) * np.eye(400)[0]


@pytest.mark.parametrize(
    ("words", "count", "cosine", "expected"),
    [
        (2000, 100, 0.35, None),
        (2000, 100, 0.8, "about 0.80.*adaptive=True.*from 5 to 20"),
        (2000, 10, 0.1, "20,000 tokens are far too little text for 2,000 words"),
        (30, 500, 0.7, None),
        (30, 500, 0.99, "nearly parallel"),
        (1, 500, 0.99, None),
    ],
)
def test_verdicts(words, count, cosine, expected):
    reason = why_unusable(vectors(words, cosine), np.full(words, count), Config(adaptive=False))
    assert re.search(expected, reason) if expected else reason is None


def test_only_the_frequent_words_count():
    rare_first = np.vstack([vectors(3000, 0.99), vectors(1000, 0.1)])
    assert why_unusable(rare_first, np.repeat([5, 500], [3000, 1000]), Config()) is None


def test_a_first_training_warns_and_later_or_pretrained_ones_do_not(caplog):
    sentences = [[f"w{(row + n) % 50}" for n in range(10)] for row in range(60)]
    model = Word2Vec(sentences, vector_size=16)
    assert "far too little text" in caplog.text
    caplog.clear()
    model.train(sentences, total_examples=60, epochs=1)
    Word2Vec(sentences, vector_size=16, pretrained=model.wv)
    in_batches = Word2Vec(vector_size=16)
    in_batches.build_vocab(sentences)
    in_batches.train(sentences[:5], total_examples=5, epochs=1)
    assert not caplog.text


@pytest.mark.parametrize(("cosine", "is_usable"), [(0.6, True), (0.99, False)])
def test_many_negatives_excuse_a_common_direction(cosine, is_usable):
    assert (
        why_unusable(vectors(2000, cosine), np.full(2000, 100), Config(negative=100)) is None
    ) == is_usable
