"""gensim's own tests of its own Word2Vec, with the accelerator installed."""

import pytest
from gensim.test import test_word2vec
from gensim_cases import cases_of

import wordkiln.accel
from wordkiln.accel import support

LEFT_OUT = {
    "TestWord2VecModel::test_method_in_bulk": "gensim skips it too",
    "TestWord2VecScripts::test_word2vec_stand_alone_script": "runs in another process, not accelerated",
}
CASES = cases_of(test_word2vec)


@pytest.fixture(autouse=True)
def accelerated(monkeypatch):
    # Many of the tests train on nine sentences, which would be left to gensim.
    monkeypatch.setattr(support, "LEAST_TOKENS", 1)
    monkeypatch.setattr(support, "TOKENS_PER_WORD", 0)
    wordkiln.accel.install()
    yield
    wordkiln.accel.uninstall()


def test_nearly_all_are_run():
    assert LEFT_OUT.keys() <= CASES.keys()
    assert len(CASES) - len(LEFT_OUT) >= 80


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CASES if name not in LEFT_OUT])
def test_gensim(name, caplog):
    CASES[name].debug()
    assert "at its own speed" not in caplog.text
