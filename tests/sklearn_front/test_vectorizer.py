import pickle

import gensim
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wordkiln
from wordkiln.documents import id_matrix
from wordkiln.errors import ParameterError, UsageError, VocabularyError
from wordkiln.sklearn import Word2VecVectorizer

RANDOM = np.random.default_rng(1)
WORDS = [f"w{n}" for n in range(40)]
LABELS = np.arange(120) % 2
TEXTS = [" ".join(RANDOM.choice([*WORDS[label * 18 : label * 18 + 20], "unknown"], 25)) for label in LABELS]
NEW = ["w39 w1 w1 w1 never", "w20", "w3 w30"]
WV = wordkiln.KeyedVectors(6)
WV.add_vectors(WORDS, RANDOM.normal(size=(40, 6)) + 1)
SMALL = {"vector_size": 8, "sg": 1, "epochs": 10, "workers": 1, "training": {"sample": 0}}


def test_mean_leaves_out_unknown_words():
    pooled = Word2VecVectorizer(WV).fit(TEXTS).transform([NEW[0], "", "never", None])
    assert pooled.dtype == np.float32
    np.testing.assert_allclose(pooled[0], (WV["w39"] + 3 * WV["w1"]) / 4, atol=1e-6)
    assert not pooled[1:].any()


@pytest.mark.parametrize("sublinear_tf", [False, True])
@pytest.mark.parametrize("batch", [60, 2**22])
def test_tfidf_weights_are_scikit_learns(monkeypatch, sublinear_tf, batch):
    monkeypatch.setattr("wordkiln.sklearn._BATCH_TOKENS", batch)
    documents = ["", *NEW, *TEXTS, ""]
    weights = TfidfVectorizer(vocabulary=WORDS, norm="l1", sublinear_tf=sublinear_tf).fit(TEXTS)
    ours = Word2VecVectorizer(WV, pooling="tfidf", sublinear_tf=sublinear_tf).fit(TEXTS)
    np.testing.assert_allclose(
        ours.transform(documents), weights.transform(documents) @ WV.vectors, atol=1e-5
    )


def test_sif_removes_the_direction_of_the_fitted_documents():
    fitted, new = (CountVectorizer(vocabulary=WORDS).transform(texts).toarray() for texts in (TEXTS, NEW))
    weights = 0.01 / (0.01 + fitted.sum(axis=0) / (25 * len(TEXTS)))
    fitted, new = (counts * weights @ WV.vectors / counts.sum(axis=1)[:, None] for counts in (fitted, new))
    direction = np.linalg.svd(fitted)[2][0]
    ours = Word2VecVectorizer(WV, pooling="sif", sif_smoothing=0.01).fit(TEXTS)
    np.testing.assert_allclose(ours.transform(NEW), new - np.outer(new @ direction, direction), atol=1e-5)


@pytest.mark.parametrize("pooling", ["mean", "tfidf", "sif"])
def test_all_ways_in_give_one_result(pooling, tmp_path):
    vectorizer = Word2VecVectorizer(WV, pooling=pooling)
    expected = vectorizer.fit_transform(text.split() for text in TEXTS)
    WV.save_word2vec_format(tmp_path / "vectors.bin", binary=True)
    for found in (
        vectorizer.transform(TEXTS),
        np.vstack([vectorizer.transform([text]) for text in TEXTS]),
        pickle.loads(pickle.dumps(vectorizer)).transform(TEXTS),
        Word2VecVectorizer(tmp_path / "vectors.bin", pooling=pooling).fit_transform(TEXTS),
        make_column_transformer((vectorizer, "text")).fit_transform(pd.DataFrame({"text": TEXTS})),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_clone_keeps_trained_vectors_and_forgets_the_fit():
    fitted = Word2VecVectorizer(WV, pooling="tfidf").set_output(transform="pandas").fit(TEXTS)
    twin = clone(make_pipeline(fitted))[0]
    assert twin.vectors is fitted.vectors is WV
    with pytest.raises(NotFittedError):
        twin.transform(TEXTS)
    pd.testing.assert_frame_equal(twin.fit_transform(TEXTS), fitted.transform(TEXTS))


def test_parallel_grid_search_over_given_and_trained_vectors():
    pipeline = make_pipeline(Word2VecVectorizer(), StandardScaler(), LogisticRegression())
    grid = {"word2vecvectorizer": [Word2VecVectorizer(WV), Word2VecVectorizer(**SMALL)]}
    grid["word2vecvectorizer__pooling"] = ["mean", "sif"]
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS, LABELS)
    assert (search.cv_results_["mean_test_score"] > [0.7, 0.7, 0.95, 0.95]).all()


def test_training_gives_word2vecs_own_vectors():
    model = wordkiln.Word2Vec(
        [text.split() for text in TEXTS], vector_size=8, sg=1, epochs=10, workers=1, sample=0
    )
    assert np.array_equal(Word2VecVectorizer(**SMALL).fit(TEXTS).wv_.vectors, model.wv.vectors)


def test_a_models_phrases_are_joined_in_new_text(tmp_path):
    texts = [f"{text} rare{n}a rare{n}b rare{n}c" for n, text in enumerate(TEXTS * 20)]
    texts[:30] = [f"new york {text}" for text in texts[:30]]
    vectorizer = Word2VecVectorizer(phrases=True, vector_size=4, epochs=1).fit(texts)
    assert np.array_equal(vectorizer.transform(["new york"])[0], vectorizer.wv_["new_york"])
    model = wordkiln.Word2Vec(wordkiln.Corpus(texts), phrases=True, vector_size=4, epochs=1)
    model.save(tmp_path / "model.kiln")
    for source in (model, tmp_path / "model.kiln"):
        pooled = Word2VecVectorizer(source).fit(texts).transform(["new york"])
        assert np.array_equal(pooled[0], model.wv["new_york"])
    assert id_matrix(["new york"], model).tolist() == [[model.wv.embedding_matrix()[0]["new_york"]]]


@pytest.mark.parametrize(
    ("options", "documents", "error", "message"),
    [
        ({"vectors": WV, "pooling": "max"}, TEXTS, ParameterError, "pooling"),
        ({"vectors": WV, "sif_smoothing": 0}, TEXTS, ParameterError, "sif_smoothing"),
        ({"vectors": WV, "window": 3}, TEXTS, ParameterError, "window cannot apply"),
        ({"sg": 1, "training": {"sg": 0}}, TEXTS, ParameterError, "sg: given both"),
        ({"vectors": WV.vectors}, TEXTS, UsageError, "ndarray"),
        ({"vectors": WV}, ["other words"], VocabularyError, "No word"),
        ({"vectors": WV}, TEXTS[0], UsageError, "list of documents"),
    ],
)
def test_mistakes_are_named(options, documents, error, message):
    with pytest.raises(error, match=message):
        Word2VecVectorizer(**options).fit(documents)


def test_a_fitted_vectorizer_does_not_follow_its_file(tmp_path):
    WV.save(tmp_path / "vectors.kiln")
    vectorizer = Word2VecVectorizer(tmp_path / "vectors.kiln").fit(TEXTS)
    before = vectorizer.transform(NEW)
    with open(tmp_path / "vectors.kiln", "r+b") as file:
        file.write(bytes((tmp_path / "vectors.kiln").stat().st_size))
    assert before.any() and np.array_equal(vectorizer.transform(NEW), before)


def test_a_frame_of_one_column_is_that_column():
    transformer = make_column_transformer((Word2VecVectorizer(WV), ["text"]))
    found = transformer.fit_transform(pd.DataFrame({"text": TEXTS, "label": LABELS}))
    assert np.array_equal(found, Word2VecVectorizer(WV).fit_transform(TEXTS))


def test_words_that_the_vectors_compose_are_pooled_with_their_own_weights():
    class Composing(wordkiln.KeyedVectors):
        def compose(self, keys):
            return np.ones((len(keys), 2), np.float32) * [0, 1], np.array([key != "?" for key in keys])

    wv = Composing(2)
    wv.add_vectors(["a"], [[1, 0]])
    fitted, new = ["a b", "a", "a ?"], ["a b", "a never ?"]
    weights = TfidfVectorizer(vocabulary=["a", "b", "never"], analyzer=str.split, norm="l1").fit(fitted)
    found = Word2VecVectorizer(wv, pooling="tfidf").fit(fitted).transform(new)
    np.testing.assert_allclose(found, weights.transform(new) @ [[1, 0], [0, 1], [0, 1]], atol=1e-6)


def test_training_with_subwords_gives_unseen_words_a_vector():
    vectorizer = Word2VecVectorizer(subwords=True, **SMALL).fit(TEXTS)
    pooled = vectorizer.transform(["unknowns"])[0]
    assert pooled.any() and np.allclose(pooled, vectorizer.wv_["unknowns"])


def test_gensims_vectors_can_be_pooled():
    theirs = gensim.models.KeyedVectors(6)
    theirs.add_vectors(WORDS, WV.vectors)
    assert np.array_equal(*(Word2VecVectorizer(wv).fit_transform(NEW) for wv in (theirs, WV)))
