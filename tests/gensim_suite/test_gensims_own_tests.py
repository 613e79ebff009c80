"""gensim's own tests, run from its installed wheel with our classes swapped in."""

import unittest

import gensim
import pytest
from gensim.test import test_keyedvectors, test_word2vec

import wordkiln

PICKLE = "loads one of gensim's pickles"
LOG = "expects the wording of a log line"
LEFT_OUT = {
    "test_load_old_model": PICKLE,
    "test_load_old_model_separates": PICKLE,
    "test_load_old_models_1_x": PICKLE,
    "test_load_old_models_2_x": PICKLE,
    "test_load_old_models_3_x": PICKLE,
    "test_persistence_backwards_compatible": PICKLE,
    "test": PICKLE,
    "test_train_hs_and_neg": LOG,
    "test_train_warning": LOG,
    "test_build_vocab_warning": "strings as sentences are an error here, not a warning",
    "test_predict_output_word": "expects an error under hierarchical softmax, where we predict",
    "test_evaluate_word_analogies": "expects similarity_function to be ignored, as gensim ignores it",
    "test_vocab": "reads the private attribute 'code'",
    "test_load_word2vec_format_basic": "calls gensim's private reader",
    "test_load_word2vec_format_limit": "calls gensim's private reader",
    "test_method_in_bulk": "gensim skips it too",
    "test_file_should_not_be_compressed": "expects compressed files to be refused, and we read them",
    "test_cython_line_sentence_works_with_filename": "tests a private class, not swapped",
    "test_word2vec_stand_alone_script": "runs gensim in another process, not swapped",
}

CASES = {
    f"{module.__name__.rpartition('.')[2]}::{type(case).__name__}::{case._testMethodName}": case
    for module in (test_word2vec, test_keyedvectors)
    for suite in unittest.defaultTestLoader.loadTestsFromModule(module)
    for case in suite
}


@pytest.fixture(autouse=True)
def swapped(monkeypatch):
    monkeypatch.setattr(test_word2vec, "word2vec", wordkiln.models.word2vec)
    monkeypatch.setattr(test_word2vec, "keyedvectors", wordkiln.models.keyedvectors)
    monkeypatch.setattr(test_keyedvectors, "KeyedVectors", wordkiln.KeyedVectors)
    for module in gensim.models, gensim.models.keyedvectors:
        monkeypatch.setattr(module, "KeyedVectors", wordkiln.KeyedVectors)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CASES if name.rpartition("::")[2] not in LEFT_OUT])
def test_gensim(name):
    CASES[name].debug()
