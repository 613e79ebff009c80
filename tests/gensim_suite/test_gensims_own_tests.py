"""gensim's own tests, run from its installed wheel with our classes swapped in."""

import gensim
import pytest
from gensim.test import test_keyedvectors, test_word2vec
from gensim_cases import cases_of

import wordkiln

MODEL = "TestWord2VecModel::"
LOG = "expects the wording of a log line"
UNKNOWN_TOTAL = "expects None for a total that an old file lacks, where we have 0"
LEFT_OUT = {
    f"{MODEL}test_load_old_model": "reads the private attribute 'cum_table'",
    f"{MODEL}test_load_old_model_separates": "reads the private attribute 'cum_table'",
    f"{MODEL}test_load_old_models_1_x": UNKNOWN_TOTAL,
    f"{MODEL}test_load_old_models_2_x": UNKNOWN_TOTAL,
    f"{MODEL}test_load_old_models_3_x": UNKNOWN_TOTAL,
    f"{MODEL}test_persistence_backwards_compatible": "scores a string as a sentence, which is an error here",
    f"{MODEL}test_evaluate_word_analogies": "expects similarity_function to be ignored, as gensim ignores it",
    f"{MODEL}test_train_hs_and_neg": LOG,
    f"{MODEL}test_train_warning": LOG,
    f"{MODEL}test_build_vocab_warning": "strings as sentences are an error here, not a warning",
    f"{MODEL}test_predict_output_word": "expects an error under hierarchical softmax, where we predict",
    f"{MODEL}test_vocab": "reads the private attribute 'code'",
    f"{MODEL}test_method_in_bulk": "gensim skips it too",
    f"{MODEL}test_file_should_not_be_compressed": "expects compressed files to be refused, and we read them",
    "LoadWord2VecFormatTest::test_load_word2vec_format_basic": "calls gensim's private reader",
    "LoadWord2VecFormatTest::test_load_word2vec_format_limit": "calls gensim's private reader",
    "TestWord2VecSentenceIterators::test_cython_line_sentence_works_with_filename": "tests a private class",
    "TestWord2VecScripts::test_word2vec_stand_alone_script": "runs gensim in another process, not swapped",
}
CASES = cases_of(test_word2vec) | cases_of(test_keyedvectors)


@pytest.fixture(autouse=True)
def swapped(monkeypatch):
    monkeypatch.setattr(test_word2vec, "word2vec", wordkiln.models.word2vec)
    monkeypatch.setattr(test_word2vec, "keyedvectors", wordkiln.models.keyedvectors)
    monkeypatch.setattr(test_keyedvectors, "KeyedVectors", wordkiln.KeyedVectors)
    for module in gensim.models, gensim.models.keyedvectors:
        monkeypatch.setattr(module, "KeyedVectors", wordkiln.KeyedVectors)


def test_most_are_run():
    assert LEFT_OUT.keys() <= CASES.keys()
    assert len(CASES) - len(LEFT_OUT) >= 85


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CASES if name not in LEFT_OUT])
def test_gensim(name):
    CASES[name].debug()
