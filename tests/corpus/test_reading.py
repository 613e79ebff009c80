import copy
import dataclasses
import inspect
import json
import pickle
import threading

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.corpus import Corpus, LineSentence, encode, is_read_once, name_of
from wordkiln.corpus.encoding.renumbering import excerpt
from wordkiln.corpus.options import Options
from wordkiln.documents import Reading
from wordkiln.errors import CorpusError, FormatError, ParameterError
from wordkiln.phrases import Phrases

WORDS = Reading("words", lowercase=True)
TEXT = "New York, Paris."


def new_york():
    phrases = Phrases().freeze()
    phrases.phrasegrams["new_york"] = 100.0
    return phrases


def stored_and_loaded(reading):
    stored = reading.stored()
    return Reading.load(json.loads(json.dumps(stored.metadata)), stored.tensors)


def test_every_option_is_an_argument_of_corpus():
    _, *arguments = inspect.signature(Corpus).parameters.values()
    options = {field.name: field.default for field in dataclasses.fields(Options) if field.metadata}
    assert {argument.name: argument.default for argument in arguments} == options


def test_the_reading_of_every_kind_of_source(write, tmp_path):
    corpus = Corpus(write("a.txt", TEXT), tokenize="words", lowercase=True)
    encode(corpus).save(tmp_path / "a.corpus")
    sources = [corpus, encode(corpus), tmp_path / "a.corpus", Corpus(corpus), new_york()[corpus]]
    assert [Reading.of(source) for source in sources] == [WORDS] * 5
    assert Reading.of(tmp_path / "a.txt") == Reading.of([["A"]]) == Reading()
    assert [name_of(source) for source in (corpus, new_york()[corpus], [["a"]])] == ["a.txt", "a.txt", None]


def test_strings_are_read_as_the_first_corpus_was(write, each_encoder):
    reading = stored_and_loaded(dataclasses.replace(WORDS, phrases=new_york()))
    path, read_before = write("a.txt", TEXT), Corpus([TEXT])
    assert list(read_before) == [["New", "York,", "Paris."]]
    sources = path, Corpus(path), read_before, Corpus(iter([TEXT])), Corpus(Corpus(path)), pd.Series([TEXT])
    for source in sources:
        assert list(reading.encode(source)) == [["new_york", "paris"]]
    assert list(WORDS.encode(new_york()[Corpus(path)])) == [["new_york", "paris"]]
    assert str(reading) == "tokenize=words, lower case, 1 phrases"


def test_tokens_are_lowered_but_not_split_again(write, tmp_path):
    tokens = [["Paris,", "paris,", "U.S."]]
    encode(tokens).save(tmp_path / "a.corpus")
    lines = LineSentence(write("a.txt", " ".join(tokens[0])))
    for source in (tokens, iter(tokens), Corpus(tokens), pd.Series(tokens), tmp_path / "a.corpus", lines):
        assert list(WORDS.encode(source)) == [["paris,", "paris,", "u.s."]]
    assert Reading("words", True, new_york()).tokens(["New", "York", "U.S."]) == ["new_york", "u.s."]


def test_what_a_corpus_names_wins():
    assert list(WORDS.encode(Corpus([TEXT], lowercase=False))) == [["New", "York", "Paris"]]
    assert list(WORDS.encode(Corpus([TEXT], tokenize="whitespace"))) == [["new", "york,", "paris."]]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.lists(st.text("aAΣσİ", min_size=1, max_size=2) | st.integers(0, 2), max_size=5)))
def test_lowering_an_encoded_corpus_is_lowering_its_tokens(sentences):
    expected = encode([[t.lower() if isinstance(t, str) else t for t in tokens] for tokens in sentences])
    found = WORDS.encode(encode(sentences))
    assert (found.fingerprint(), found.counts.tolist()) == (expected.fingerprint(), expected.counts.tolist())


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from("abcde"), max_size=5), min_size=3), st.integers(0, 1), st.integers(2, 3)
)
def test_an_excerpt_is_its_sentences_encoded(sentences, start, stop):
    expected, found = encode(sentences[start:stop]), excerpt(encode(sentences), start, stop)
    assert (found.fingerprint(), found.counts.tolist()) == (expected.fingerprint(), expected.counts.tolist())


def test_a_source_is_read_as_often_as_before():
    class Stream:
        def __iter__(self):
            yield ["A"]

    assert not is_read_once(WORDS.apply(Stream()))
    assert is_read_once(WORDS.apply([["A"]]))
    once = Corpus(iter([TEXT]))
    assert WORDS.encode(once) is WORDS.encode(once)
    spent = Corpus(iter([TEXT]))
    assert len(spent) == 1
    with pytest.raises(CorpusError, match="another tokenizer"):
        WORDS.encode(spent)


def test_a_function_is_kept_in_memory_and_asked_for_after_loading():
    reading = Reading.of(Corpus([TEXT], tokenize=lambda text: text.split(", ")))
    assert list(copy.deepcopy(reading).encode(Corpus([TEXT]))) == [["New York", "Paris."]]
    for loaded in (stored_and_loaded(reading), pickle.loads(pickle.dumps(reading))):
        with pytest.raises(ParameterError, match=r"function .*<lambda>.*tokenize="):
            loaded.encode(Corpus([TEXT]))
        assert list(loaded.encode([["a b"]])) == [["a b"]]
        assert list(loaded.encode(Corpus([TEXT], tokenize=str.splitlines))) == [[TEXT]]


def test_a_tokenizer_that_this_version_does_not_know_is_refused():
    with pytest.raises(FormatError, match="korean"):
        Reading.load({"reading": {"tokenize": "korean", "lowercase": False}}, {})


def test_empty_rows_can_be_kept(write):
    table = Corpus(write("a.csv", "id,t\n1,a\n2,\n\n3,b\n"), column="t")
    for source in (table, write("a.txt", "a\n\nb\n"), new_york()[table]):
        assert list(Reading().encode(source)) == [["a"], ["b"]]
        assert list(Reading().encode(source, keep_empty=True)) == [["a"], [], ["b"]]


def test_a_second_thread_waits_for_the_one_reading_of_a_generator():
    def sentences():
        second.start()
        second.join(0.05)
        yield ["a"]

    corpus, found = Corpus(sentences()), []
    second = threading.Thread(target=lambda: found.append(corpus.encoded()))
    first = corpus.encoded()
    second.join()
    assert found == [first]
