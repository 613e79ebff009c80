"""The first user's job."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from corpora import topic_purity, topic_sentences

import wordkiln as gensim


@pytest.fixture(autouse=True)
def contest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["train_set.csv", "test_set.csv"]):
        texts = [" ".join(sentence) for sentence in topic_sentences(3000, seed=seed)]
        pd.DataFrame({"article": [" ".join(text) for text in texts], "word_seg": texts}).to_csv(name)


def test_a_gensim_3_script_runs_with_one_import_changed():
    frames = [pd.read_csv(name, nrows=5000) for name in ("train_set.csv", "test_set.csv")]
    sentences = [row for frame in frames for row in frame["word_seg"].apply(str.split)]
    model = gensim.models.Word2Vec(
        sentences=sentences, size=100, window=5, min_count=5, workers=8, sg=0, iter=5
    )
    with pytest.warns(FutureWarning, match="embedding_matrix"):
        words = model.wv.index2word
    assert model.wv.vectors.shape == (len(words), 100)
    assert topic_purity(model.wv) == 1


@pytest.mark.parametrize("column", ["word_seg", "article"])
def test_the_example_maps_each_word_to_its_own_vector(column, monkeypatch):
    monkeypatch.setattr("sys.argv", ["daguan.py", ".", column])
    wv = runpy.run_path(Path(__file__).parents[2] / "examples/daguan.py")["model"].wv
    index = pickle.loads(Path(f"{column}_word_idx_dict.pkl").read_bytes())
    matrix = pickle.loads(Path(f"{column}_vectors_arr.pkl").read_bytes())
    assert type(index) is dict and sorted(index.values()) == list(range(1, len(wv) + 1))
    assert matrix.dtype == np.float32 and not matrix[0].any()
    assert all(np.array_equal(matrix[row], wv[word]) for word, row in index.items())
