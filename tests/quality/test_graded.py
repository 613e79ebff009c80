"""The vectors recover a known geometry as well as gensim's do, and a spoiled trainer's do not."""

import functools

import gensim
import pytest
from corpora import MODES
from graded import graded_score, graded_sentences

from wordkiln import Word2Vec

# So short that no mode has finished learning: whatever slows the learning shows in the score.
SHORT = {"vector_size": 17, "epochs": 5, "workers": 1}
# Seeds differ by about half of this.
NOISE = 0.03


def our_score(**parameters):
    return graded_score(Word2Vec(graded_sentences(), compute_loss=True, **SHORT | parameters).wv)


@functools.cache
def gensim_score(sg=0, hs=0, **parameters):
    settings = SHORT | {"sg": sg, "hs": hs, "negative": 0 if hs else 5} | parameters
    return graded_score(gensim.models.Word2Vec(graded_sentences(), **settings).wv)


@pytest.mark.parametrize("mode", MODES)
def test_as_good_as_gensim(mode):
    assert our_score(adaptive=False, **MODES[mode]) > gensim_score(**MODES[mode]) - NOISE


@pytest.mark.parametrize("mode", MODES)
def test_a_rate_that_is_a_third_too_low_is_noticed(mode):
    spoiled = our_score(adaptive=False, alpha=0.025 * 2 / 3, **MODES[mode])
    assert spoiled < gensim_score(**MODES[mode]) - NOISE
