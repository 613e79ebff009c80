"""Files written by a release keep opening, whole.

`released/N` holds one of each kind, in version N of the formats. They are never written again.
"""

from pathlib import Path

import numpy as np
import pytest

from wordkiln import Corpus, KeyedVectors, Word2Vec
from wordkiln.models.phrases import FrozenPhrases, Phrases

FOLDER = Path(__file__).parent / "released" / "1"
SENTENCES = [["new", "york", "北京", 7], ["new", "york", "a b"], ["北京", "a b", 7, "rare"]] * 4
PARAMETERS = {
    "vector_size": 3,
    "min_count": 1,
    "sample": 0,
    "hs": 1,
    "negative": 2,
    "epochs": 2,
    "workers": 1,
}
# Phrases join strings only.
TEXT = [list(map(str, sentence)) for sentence in SENTENCES]


def test_corpus():
    assert list(Corpus(FOLDER / "text.corpus")) == SENTENCES


@pytest.mark.parametrize("name", ["vectors.kiln", "model.kiln"])
def test_vectors(name):
    wv = KeyedVectors.load(FOLDER / name)
    assert wv.index_to_key == ["a b", "7", "北京", "new_york", "rare"]
    assert wv.get_vecattr("7", "count") == 8
    np.testing.assert_allclose(wv["7"], [0.29189143, -0.29155776, -0.23919591], rtol=1e-6)


def test_model():
    model = Word2Vec.load(FOLDER / "model.kiln")
    assert {name: getattr(model, name) for name in PARAMETERS} == PARAMETERS
    assert (model.comment, len(model.losses), model.phrases[["new", "york"]]) == ("kept", 2, ["new_york"])
    assert model.score(TEXT[:1])[0] == pytest.approx(-4.154662, rel=1e-5)
    assert model.predict_output_word(["7"], 1)[0] == ("new_york", pytest.approx(0.201456, rel=1e-5))
    assert model.train(TEXT, total_examples=1, epochs=1) == (36, 36)


def test_checkpoint(tmp_path):
    (tmp_path / "checkpoint.kiln").write_bytes((FOLDER / "checkpoint.kiln").read_bytes())
    resumed, unbroken = (
        Word2Vec(SENTENCES, checkpoint=tmp_path, **PARAMETERS),
        Word2Vec(SENTENCES, **PARAMETERS),
    )
    np.testing.assert_allclose(resumed.wv.vectors, unbroken.wv.vectors, atol=1e-5)


@pytest.mark.parametrize(("kind", "name"), [(Phrases, "counted.phrases"), (FrozenPhrases, "frozen.phrases")])
def test_phrases(kind, name):
    assert kind.load(FOLDER / name)[["new", "york"]] == ["new_york"]
