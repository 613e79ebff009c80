"""gensim's own FastText tests, run from its installed wheel with our classes swapped in."""

import functools
import unittest

import gensim
import pytest
from gensim.test import test_fasttext

import wordkiln
from wordkiln.models import fasttext

PRIVATE = "tests a private function of gensim's"
PROGRAM = "needs the fasttext program; tests/formats/test_fasttext.py has a file that it wrote"
BITS = "expects a .bin file to give back the same bits; test_fasttext.py holds it to 1e-5"
LEFT_OUT = {
    "FTHashFunctionsTest": PRIVATE,
    "NgramsTest": PRIVATE,
    "TestFromfile": PRIVATE,
    "UnicodeVocabTest": PRIVATE,
    "UnpackTest": PRIVATE,
    "TestWord2VecModel": "is Word2Vec's, and runs in test_gensims_own_tests.py",
    "SaveFacebookByteIdentityTest": PROGRAM,
    "SaveFacebookFormatReadingTest": PROGRAM,
    "SaveFacebookFormatModelTest": BITS + ". It also expects one file to hold both kinds of output",
    "SaveGensimByteIdentityTest": BITS,
    "test_compatibility_true": "loads a FastText that gensim pickled, which is refused by name",
    "test_contains": "expects every string to be `in` the vectors, where we mean the vocabulary",
    "test_estimate_memory": "expects gensim's own byte counts, with a row for every bucket",
    "test_fast_text_train_parameters": "expects token lists as corpus_file to be refused; we train on them",
    "test_sanity": "compares gensim's inner attributes, such as cum_table",
}


def cases():
    for suite in unittest.defaultTestLoader.loadTestsFromModule(test_fasttext):
        for case in suite:
            yield f"{type(case).__name__}::{case._testMethodName}", case.debug
    for name, function in vars(test_fasttext).items():
        if name.startswith("test_"):
            for shrink_windows in True, False:
                yield f"{name}::shrink_windows={shrink_windows}", functools.partial(function, shrink_windows)


CASES = dict(cases())


@pytest.fixture(autouse=True)
def swapped(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(test_fasttext, "FT_gensim", wordkiln.FastText)
    monkeypatch.setattr(test_fasttext, "FastTextKeyedVectors", fasttext.FastTextKeyedVectors)
    monkeypatch.setattr(test_fasttext, "KeyedVectors", wordkiln.KeyedVectors)
    monkeypatch.setattr(gensim.models, "fasttext", fasttext)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CASES if LEFT_OUT.keys().isdisjoint(name.split("::"))])
def test_gensim(name):
    CASES[name]()
