"""What the presets and `position_weights` imply, and what they gain."""

import numpy as np
import pytest
from graded import graded_score, graded_sentences

from wordkiln import Word2Vec

SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1}


@pytest.mark.parametrize(
    ("given", "implied"),
    [
        ({"preset": "quality"}, (True, False, True, True)),
        ({"position_weights": True}, (True, False, True, True)),
        ({"position_weights": True, "hs": 1}, (True, False, False, True)),
        ({"preset": "quality", "add_outputs": True}, (True, False, True, False)),
        ({"preset": "quality", "add_outputs": False}, (False, True, False, False)),
        ({"preset": "quality", "sg": 1}, (False, True, True, True)),
        ({"preset": "quality", "window": 5000}, (False, True, True, True)),
        ({"preset": "quality", "hs": 1}, (False, True, False, True)),
    ],
    ids=str,
)
def test_implied_values_give_way_to_given_ones(given, implied):
    model = Word2Vec(**given)
    assert (model.position_weights, model.shrink_windows, model.add_outputs, model.balance_outputs) == implied


def test_a_balanced_sum_adds_outputs_as_long_as_the_inputs():
    model = Word2Vec(graded_sentences(), preset="fast", **SMALL)
    inputs, outputs = model.weights["vectors"], model.syn1neg
    scale = np.linalg.norm(inputs, axis=1) / np.linalg.norm(outputs, axis=1)
    np.testing.assert_allclose(model.wv.vectors, inputs + outputs * scale[:, None], atol=1e-5)


@pytest.mark.parametrize("preset", ["fast", "quality"])
def test_a_preset_beats_the_textbook_on_a_small_corpus(preset):
    ours, textbook = (
        graded_score(Word2Vec(graded_sentences(), **SMALL, **parameters).wv)
        for parameters in ({"preset": preset}, {"adaptive": False})
    )
    assert ours > textbook + 0.15
