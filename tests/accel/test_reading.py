"""The accelerator counts just what gensim counts."""

import gzip

import numpy as np
import pytest
from gensim.models.word2vec import LineSentence, PathLineSentences, Text8Corpus, Word2Vec
from hypothesis import given, settings
from hypothesis import strategies as st

import wordkiln.accel
from wordkiln.accel import reading, support
from wordkiln.accel.reading import Reader

PIECES = ["a", "bc", "北京", " ", "  ", "\n", "\r\n", "\r", "\t", "\u3000", "\x1c", "\x85", "\ufeff", "\0"]


class Model:
    workers = 1


def sentences_of(source):
    _, text = Reader().open(source, Model(), 0)
    return list(text.corpus)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    text=st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    longest=st.integers(1, 5),
    limit=st.none() | st.integers(1, 4),
    block=st.integers(1, 30),
)
def test_files_give_gensims_sentences(tmp_path_factory, text, longest, limit, block):
    folder = tmp_path_factory.getbasetemp() / "lines"
    folder.mkdir(exist_ok=True)
    (folder / "a[1].txt").write_bytes(text.encode())
    (folder / "b.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "BATCH_BYTES", block)
        for source in (
            LineSentence(folder / "a[1].txt", longest, limit),
            PathLineSentences(str(folder), longest, limit),
        ):
            assert sentences_of(source) == list(source)
        words = text.split()
        expected = [words[start : start + longest] for start in range(0, len(words), longest)]
        assert sentences_of(Text8Corpus(str(folder / "b.gz"), longest)) == expected


def test_a_file_that_is_not_utf8_raises_what_gensim_does(tmp_path, accelerated):
    (tmp_path / "gbk.txt").write_bytes("北京 上海\n".encode("gbk") * 2000)
    with pytest.raises(UnicodeDecodeError):
        Word2Vec(corpus_file=str(tmp_path / "gbk.txt"))


class Stream:
    def __init__(self, sentences):
        self.sentences = sentences

    def __iter__(self):
        return iter(self.sentences)


@pytest.mark.parametrize("container", [list, Stream, iter])
@pytest.mark.parametrize(
    "tokens",
    [
        [f"w{number}" for number in range(300)],
        list(range(-5, 300)),
        ["a b", "", "\0", "7", 7, 2**70, (1, 2), b"a", None, 1.5, "\ud800", frozenset()],
    ],
    ids=["words", "integers", "anything"],
)
def test_the_vocabulary_and_the_tree_are_gensims(tokens, container, monkeypatch, request):
    rng = np.random.default_rng(0)
    sentences = [[tokens[i % len(tokens)] for i in rng.zipf(1.3, rng.integers(12))] for _ in range(900)]
    options = {"min_count": 2, "hs": 1, "vector_size": 4}
    expected = Word2Vec(**options)
    # gensim cannot tell an integer key from a row, and so cannot build these itself.
    steps = "scan_vocab" if not isinstance(tokens[-1], str) else "build_vocab"
    expected_result = getattr(expected, steps)(container(sentences))

    request.getfixturevalue("accelerated")
    monkeypatch.setattr(reading, "STRETCH_TOKENS", 1000)
    monkeypatch.setattr(reading, "BATCH_TOKENS", 300)
    model = Word2Vec(**options)
    assert sum(map(len, sentences)) > support.LEAST_TOKENS
    assert getattr(model, steps)(container(sentences)) == expected_result
    assert list(model.raw_vocab.items()) == list(expected.raw_vocab.items())
    assert (model.corpus_count, model.corpus_total_words) == (
        expected.corpus_count,
        expected.corpus_total_words,
    )
    assert model.wv.index_to_key == expected.wv.index_to_key
    np.testing.assert_array_equal(model.cum_table, expected.cum_table, strict=True)
    assert list(model.wv.expandos) == list(expected.wv.expandos)
    for name, column in expected.wv.expandos.items():
        for ours, theirs in zip(model.wv.expandos[name], column, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_a_corpus_that_has_changed_is_read_again(tmp_path):
    reader, model = Reader(), Model()
    sentences = [["a", "b"], ["c"]]
    first = reader.open(sentences, model, 0)[1]
    assert reader.open(sentences, model, 0)[1] is first
    sentences[0].reverse()
    assert list(reader.open(sentences, model, 0)[1].corpus) == [["b", "a"], ["c"]]
    for text in "a b", "c d e":
        (tmp_path / "text").write_text(text)
        assert list(reader.open(LineSentence(tmp_path / "text"), model, 0)[1].corpus) == [text.split()]


def test_installing_twice_is_undone_at_once():
    before = dict(vars(Word2Vec))
    wordkiln.accel.load_ipython_extension(None)
    wordkiln.accel.install()
    assert Word2Vec.train is not before["train"] and Word2Vec.train.__doc__ == before["train"].__doc__
    wordkiln.accel.unload_ipython_extension(None)
    assert dict(vars(Word2Vec)) == before
