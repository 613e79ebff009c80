"""The files of `released/2` keep opening, whole. Its encoded corpus is tested with the corpora."""

from pathlib import Path

import numpy as np
import pytest

from wordkiln import Corpus, FastText, KeyedVectors, Word2Vec

FOLDER = Path(__file__).parent / "released" / "2"
DOCUMENTS = ["New York, Beijing and Paris.", "New York ferns", "Beijing ferns and moss"] * 4
PARAMETERS = {"vector_size": 3, "min_count": 1, "sample": 0, "workers": 1, "epochs": 3, "window": 2}


def test_model():
    model = Word2Vec.load(FOLDER / "model.kiln")
    assert model.wv.index_to_key == ["ferns", "and", "beijing", "new_york", "moss", "paris"]
    assert (model.adaptive, model.position_weights, model.balance_outputs) == (True, True, True)
    assert model.weights.passes.tolist() == [3, 3, 3, 3, np.inf, 3]
    assert model.score(Corpus(iter(DOCUMENTS[:1])))[0] == pytest.approx(-6.9127483, rel=1e-5)
    model.train(Corpus(iter(DOCUMENTS)), total_examples=1, epochs=1, start_alpha=1e-9, end_alpha=0)
    np.testing.assert_allclose(
        model.wv[["ferns", "moss"]], [[-0.1976229, 0.1813837, 0.1120463], [1, 2, 3]], atol=1e-6
    )


def test_subwords():
    model = FastText.load(FOLDER / "subwords.kiln")
    for wv in model.wv, KeyedVectors.load(FOLDER / "vectors.kiln"):
        np.testing.assert_allclose(wv["fern"], [0.05001794, 0.09074461, -0.11418553], rtol=1e-5)
    assert model.train(Corpus(iter(DOCUMENTS)), total_examples=1, epochs=1) == (48, 48)


def test_checkpoint(tmp_path):
    (tmp_path / "checkpoint.kiln").write_bytes((FOLDER / "checkpoint.kiln").read_bytes())
    corpus = Corpus(iter(DOCUMENTS), tokenize="words", lowercase=True)
    assert Word2Vec(corpus, checkpoint=tmp_path, **PARAMETERS).resumed_words == 48
