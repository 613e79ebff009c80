"""What gensim saved opens as our own classes, and trains on."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import gensim
import numpy as np
import pytest
from corpora import MODES, topic_purity, topic_sentences
from gensim.test.utils import datapath

import wordkiln
from wordkiln import KeyedVectors, Word2Vec, WordkilnError
from wordkiln.cli.info import info
from wordkiln.errors import FormatError
from wordkiln.method.gensim_tree import paths_of, tree_of
from wordkiln.method.huffman import Tree
from wordkiln.models import Phrases

GENSIM_3 = Path(__file__).parents[1] / "formats" / "gensim_3"
SENTENCES = topic_sentences()


def gensim_model(mode, **options):
    objective = {"negative": 0} if MODES[mode]["hs"] else {}
    return gensim.models.Word2Vec(SENTENCES, vector_size=16, workers=1, **MODES[mode], **objective, **options)


@pytest.mark.parametrize("mode", MODES)
def test_a_model_loads_and_trains_on(mode, tmp_path):
    old = gensim_model(mode, sample=0, window=3, epochs=3, comment="mine")
    old.wv.vectors_lockf = np.float32([0] + [1] * 95)
    old.save(path := str(tmp_path / "old.model"), sep_limit=1)
    model = Word2Vec.load(path, mmap="r")
    assert model.wv.index_to_key == old.wv.index_to_key
    np.testing.assert_array_equal(model.wv.vectors, old.wv.vectors)
    for name in (
        "sg",
        "hs",
        "negative",
        "window",
        "epochs",
        "sample",
        "corpus_count",
        "train_count",
        "comment",
    ):
        assert getattr(model, name) == getattr(old, name)
    assert not model.adaptive
    if model.hs:
        np.testing.assert_allclose(model.score(SENTENCES[:20]), old.score(SENTENCES[:20], 20), rtol=0.04)
    else:
        np.testing.assert_array_equal(model.syn1neg, old.syn1neg)

    more = SENTENCES[:500] + topic_sentences(prefix="n")
    model.build_vocab(more, update=True)
    model.train(more, total_examples=len(more), epochs=5)
    assert topic_purity(model.wv) == topic_purity(model.wv, "n") == 1
    assert (model.wv.vectors[:96] != old.wv.vectors).any(axis=1).tolist() == [False] + [True] * 95
    model.save(tmp_path / "new.kiln")
    np.testing.assert_array_equal(Word2Vec.load(tmp_path / "new.kiln").wv.vectors, model.wv.vectors)
    np.testing.assert_array_equal(KeyedVectors.load(path).vectors, old.wv.vectors)


@pytest.mark.parametrize("name", ["model-from-gensim-3.8.0.w2v", "word2vec_3.3", "word2vec_old_sep"])
def test_the_models_in_gensims_wheel(name):
    model = Word2Vec.load(datapath(name))
    if name != "word2vec_old_sep":  # Too old for gensim 4.
        old = gensim.models.Word2Vec.load(datapath(name))
        assert model.wv.index_to_key == old.wv.index_to_key
        np.testing.assert_array_equal(model.wv.vectors, old.wv.vectors)
    before, model.sample = model.wv.vectors.copy(), 0
    model.train([model.wv.index_to_key] * 50, total_examples=50, epochs=2)
    assert not np.array_equal(model.wv.vectors, before)


def test_gensim_3s_tree_and_phrases():
    expected = json.loads((GENSIM_3 / "expected.json").read_text())
    model = Word2Vec.load(GENSIM_3 / "model")
    model.negative = 0  # gensim scores by the tree alone.
    np.testing.assert_allclose(model.score(expected["sentences"]), expected["scores"], rtol=0.04)
    for name in "phrases", "phraser":
        phrases = Phrases.load(GENSIM_3 / name)
        assert [phrases[sentence] for sentence in expected["sentences"]] == expected["joined"]


def test_words_that_were_added_by_hand_get_outputs(tmp_path):
    old = gensim.models.Word2Vec(SENTENCES[:200], vector_size=16, hs=1, cbow_mean=0, epochs=1)
    old.wv.add_vectors(["x", "y"], np.ones((2, 16), np.float32))
    old.save(path := str(tmp_path / "old.model"))
    model = Word2Vec.load(path)
    assert model.average_error and (model.hs, model.negative) == (1, 5)
    assert model.wv["y"].tolist() == [1] * 16
    assert np.isfinite(model.score([["x", "t0w0", "y"]])).all()


def test_a_model_without_words_or_outputs(tmp_path):
    gensim.models.Word2Vec(vector_size=16, window=2, sample=0).save(path := str(tmp_path / "old.model"))
    model = Word2Vec.load(path)
    model.build_vocab(SENTENCES)
    assert (model.window, model.wv.vectors.shape) == (2, (96, 16))
    model.wv.save_word2vec_format(tmp_path / "vectors")
    gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "vectors").save(path)
    with pytest.raises(FormatError, match="KeyedVectors"):
        Word2Vec.load(path)


def test_only_the_paths_of_a_tree_make_one():
    tree = Tree.build(np.arange(1, 9))
    codes, points = paths_of(tree)
    np.testing.assert_array_equal(tree_of(codes, points).node_links, tree.node_links)
    for word in range(8):
        for paths in codes, points:
            for step in range(len(paths[word])):
                paths[word][step] ^= 1
                with pytest.raises(ValueError, match="path"):
                    tree_of(codes, points)
                paths[word][step] ^= 1


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_model_is_whole_or_refused(tmp_path):
    gensim.models.Word2Vec([list("abcde") * 9], vector_size=2, hs=1).save(path := str(tmp_path / "model"))
    whole, rng, loaded = Path(path).read_bytes(), random.Random(0), 0
    # Most of the file is the state of a random generator.
    places = [at for at in range(len(whole)) if not 0 < at - whole.index(b"MT19937") - 200 < 2400]
    for _ in range(int(os.environ.get("WORDKILN_FUZZ_ROUNDS", 400))):
        data = bytearray(whole)
        data[rng.choice(places)] = rng.choice([0, 1, 255, rng.randrange(256)])
        Path(path).write_bytes(data)
        try:
            Word2Vec.load(path).save(tmp_path / "again")
            loaded += 1
        except WordkilnError:
            pass
    assert loaded > 50


def test_info_shows_a_models_parameters(capsys):
    info([str(GENSIM_3 / "model"), "--json"], standalone_mode=False)
    assert json.loads(capsys.readouterr().out).items() >= {"words": 12, "sentences": 200, "epochs": 7}.items()


def test_gensim_is_not_needed():
    program = "import sys, wordkiln; sys.modules['gensim'] = None; print(wordkiln.Word2Vec.load(sys.argv[1]))"
    result = subprocess.run(
        [sys.executable, "-c", program, GENSIM_3 / "model"], capture_output=True, text=True
    )
    assert result.stdout.startswith("Word2Vec<vocab=12,"), result.stderr


@pytest.mark.parametrize(
    ("statement", "error", "advice"),
    [
        ("import wordkiln.downloader as api", ImportError, "open_vectors"),
        ("from wordkiln import downloader", ImportError, "-m wordkiln.accel"),
        ("wordkiln.downloader", AttributeError, "-m wordkiln.accel"),
        ("from wordkiln.test.utils import common_texts", ImportError, "-m wordkiln.accel"),
        ("from wordkiln.models import Doc2Vec", ImportError, "get_mean_vector"),
        ("from wordkiln.models.doc2vec import TaggedDocument", ImportError, "-m wordkiln.accel"),
        ("wordkiln.models.LdaModel", AttributeError, "-m wordkiln.accel"),
        ("from wordkiln.models.word2vec import BrownCorpus", ImportError, "nltk"),
        ("from wordkiln.models.keyedvectors import Vocab", ImportError, "key_to_index"),
        ("from wordkiln.utils import SaveLoad", ImportError, "-m wordkiln.accel"),
        ("Word2Vec()['king']", TypeError, r"model\.wv\[word\]"),
        ("'king' in Word2Vec()", TypeError, r"word in model\.wv"),
        ("Word2Vec().most_similar", AttributeError, r"model\.wv\.most_similar"),
    ],
)
def test_a_name_of_gensims_that_we_lack_says_what_to_write(statement, error, advice):
    with pytest.raises(error, match=advice):
        exec(statement, {"wordkiln": wordkiln, "Word2Vec": Word2Vec})


def test_other_missing_names_are_as_ever():
    assert not hasattr(wordkiln, "downloader") and not hasattr(wordkiln.utils, "nonsense")
    with pytest.raises(ModuleNotFoundError, match="No module named"):
        __import__("wordkiln.nonsense")
