"""A model, and all that comes of it, reads new text as it read its first."""

import pickle

import numpy as np
import pytest

from wordkiln import Corpus, KeyedVectors, Word2Vec
from wordkiln.cli import main
from wordkiln.documents import Reading, id_matrix
from wordkiln.errors import ParameterError
from wordkiln.sklearn import Word2VecVectorizer

TEXTS = [f"Rare{n}a rare{n}b, rare{n}c. " + ("New York, Paris!" if n < 30 else "") for n in range(600)]
RAW, WORDS = "PARIS; New York?", ["paris", "new_york"]
SMALL = {"vector_size": 8, "epochs": 1, "workers": 1}


@pytest.fixture
def saved(tmp_path):
    corpus = Corpus(TEXTS, tokenize="words", lowercase=True)
    Word2Vec(corpus, phrases=True, **SMALL).save(tmp_path / "model.kiln")
    return tmp_path / "model.kiln"


def test_ids_and_features(saved, tmp_path):
    model = Word2Vec.load(saved)
    model.wv.save(tmp_path / "vectors.kiln")
    index, _ = model.wv.embedding_matrix()
    holders = [
        model,
        model.wv,
        pickle.loads(pickle.dumps(model)),
        KeyedVectors.load(tmp_path / "vectors.kiln"),
    ]
    for holder in (*holders, index):
        assert id_matrix([RAW], holder).tolist() == [[index[word] for word in WORDS]]
    for holder in (*holders, saved, tmp_path / "vectors.kiln"):
        pooled = Word2VecVectorizer(holder).fit_transform([RAW])
        np.testing.assert_allclose(pooled[0], model.wv[WORDS].mean(axis=0), atol=1e-7)
    assert id_matrix(["Paris paris"], model, lowercase=False).tolist() == [[0, index["paris"]]]


def test_updating_training_scoring_and_predicting(saved, tmp_path):
    model, path = Word2Vec.load(saved), tmp_path / "more.txt"
    before = set(model.wv.index_to_key)
    path.write_text(f"{RAW} Lyon.\n\n" * 5)
    model.build_vocab(corpus_file=path, update=True)
    model.build_vocab([["Paris", "Nice"]] * 5, update=True)
    assert set(model.wv.index_to_key) - before == {"lyon", "nice"}
    assert model.train(corpus_file=path, epochs=1, total_words=1)[1] == 15
    assert np.array_equal(model.score(Corpus(path)), model.score([[*WORDS, "lyon"], []] * 5))
    assert model.predict_output_word(["Paris", "New", "York"]) == model.predict_output_word(WORDS)


def test_the_reading_passes_through_an_encoded_corpus_to_info(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    for command in (
        "encode a.txt -o a.corpus --tokenize words --lowercase",
        "train a.corpus -o a.kiln --vector-size 8 --epochs 1",
        "info a.kiln",
    ):
        with pytest.raises(SystemExit) as exit:
            main(command.split())
        assert not exit.value.code
    assert "tokenize=words, lower case" in capsys.readouterr().out
    assert Word2Vec.load("a.kiln").reading == Reading("words", lowercase=True)


def test_a_function_must_be_given_again_after_loading(tmp_path):
    def split(text):
        return text.split("/")

    model = Word2Vec(Corpus(iter(["a b/c"] * 9), tokenize=split), **SMALL)
    model.save(tmp_path / "model.kiln")
    loaded, expected = Word2Vec.load(tmp_path / "model.kiln"), id_matrix([["a b", "c"]], model).tolist()
    assert id_matrix(["a b/c"], model).tolist() == expected
    assert id_matrix(["a b/c"], loaded, tokenize=split).tolist() == expected
    with pytest.raises(ParameterError, match=r"split.*tokenize="):
        id_matrix(["a b/c"], loaded)
