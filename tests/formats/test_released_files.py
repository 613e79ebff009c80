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


def test_a_model_goes_on_under_the_textbook_rule():
    assert Word2Vec.load(FOLDER / "model.kiln").adaptive is False


def test_a_model_whose_outputs_were_added(tmp_path):
    Word2Vec.load(FOLDER / "summed.kiln").save(tmp_path / "again.kiln")
    for model in Word2Vec.load(FOLDER / "summed.kiln", mmap="r"), Word2Vec.load(tmp_path / "again.kiln"):
        assert model.score(SENTENCES[:1])[0] == pytest.approx(-6.1779075, rel=1e-5)
        model.train(SENTENCES, total_examples=1, epochs=1, start_alpha=1e-9, end_alpha=0)
        assert model.wv["a b"].tolist() == [-0.01787424087524414, 0.0078810453414917, 0.17011165618896484]
        np.testing.assert_allclose(model.wv[7], [0.80236858, -0.59203649, -0.77544022], rtol=1e-6)


class Reread:
    def __iter__(self):
        return iter(SENTENCES)


class StopAfterEpoch:
    def on_epoch_end(self, model):
        raise InterruptedError


PLAIN = {"vector_size": 3, "min_count": 1, "sample": 0, "workers": 1}
# Each was stopped after one epoch of 44 words. The vector is what that release made of "new" on resuming.
CHECKPOINTS = [
    ("checkpoint.kiln", SENTENCES, PARAMETERS, [-0.15110952, 0.21771723, -0.16220741]),
    (
        "checkpoint-preset.kiln",
        SENTENCES,
        PLAIN | {"preset": "quality"},
        [-0.60848612, 0.60576695, -0.38526785],
    ),
    ("checkpoint-iterable.kiln", Reread(), PLAIN, [-0.12413607, 0.27767676, -0.21399385]),
]


@pytest.mark.parametrize("way", ["constructor", "train", "twice"])
@pytest.mark.parametrize(
    ("name", "corpus", "parameters", "expected"), CHECKPOINTS, ids=[c[0] for c in CHECKPOINTS]
)
def test_an_unchanged_program_resumes_its_checkpoint(name, corpus, parameters, expected, way, tmp_path):
    (tmp_path / "checkpoint.kiln").write_bytes((FOLDER / name).read_bytes())
    if way == "twice":
        with pytest.raises(InterruptedError):
            Word2Vec(corpus, checkpoint=tmp_path, callbacks=[StopAfterEpoch()], **parameters)
    if way == "train":
        model = Word2Vec(**parameters)
        model.build_vocab(corpus)
        model.train(corpus, total_examples=1, epochs=model.epochs, checkpoint=tmp_path)
    else:
        model = Word2Vec(corpus, checkpoint=tmp_path, **parameters)
    assert (model.resumed_words, model.adaptive) == (88 if way == "twice" else 44, False)
    np.testing.assert_allclose(model.wv["new"], expected, atol=1e-5)


@pytest.mark.parametrize(("kind", "name"), [(Phrases, "counted.phrases"), (FrozenPhrases, "frozen.phrases")])
def test_phrases(kind, name):
    assert kind.load(FOLDER / name)[["new", "york"]] == ["new_york"]
