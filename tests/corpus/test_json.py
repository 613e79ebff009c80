import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.corpus import Corpus, limits
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.json_files import json_rows
from wordkiln.corpus.readers.text import TextStream
from wordkiln.errors import CorpusError

TEXTS = ["ferns like shade", "北京 moss"]
SENTENCES = [text.split() for text in TEXTS]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["a.json", "wiki_00", "a.txt"])
@pytest.mark.parametrize("dump", [json.dumps, lambda rows: "\ufeff" + json.dumps(rows, indent=2), lines])
def test_an_array_and_lines_give_the_same_rows(write, name, dump):
    assert list(Corpus(write(name, dump(SENTENCES)))) == SENTENCES
    path = write(name, dump(RECORDS))
    assert list(Corpus(path, column="text")) == SENTENCES
    assert [row for piece in Corpus(path, column="text").split(2) for row in piece] == SENTENCES
    with pytest.raises(CorpusError, match="'id', 'text'"):
        list(Corpus(path))
    if dump is not lines:
        assert list(Corpus(write(name, dump(TEXTS)))) == SENTENCES


def test_an_array_of_records_under_the_name_of_lines(write):
    assert list(Corpus(write("a.jsonl", json.dumps(RECORDS)), column="text")) == SENTENCES


def test_one_list_of_single_words_is_one_sentence(write):
    assert list(Corpus(write("a.json", '["a", "b"]'))) == [["a", "b"]]
    with pytest.raises(CorpusError, match="unsegmented"):
        list(Corpus(write("a.json", json.dumps(["今天北京的天气很好，我们去公园散步。"] * 2))))


@pytest.mark.parametrize("line", ['["Yes"] he said', "[1] A note", "{braces} and more", '"Quoted": text'])
def test_text_with_brackets_is_text(write, line):
    assert list(Corpus(write("a.txt", line))) == [line.split()]


def test_a_function_is_given_the_lines_to_parse(write):
    corpus = Corpus(write("wiki_00", lines(RECORDS)), tokenize=lambda line: json.loads(line)["text"].split())
    assert list(corpus) == SENTENCES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n"a b",\n"c d', "line 3, is not JSON"),
        ('[\n"a b",\n"c d"', "line 3, is not JSON"),
        ('[\n"a b"\n"c d"]', "line 3, is not JSON"),
        ('[\n"a b"]\n["c d"]', "line 3, is not JSON .More follows"),
        (b'[\n"a b",\n"\xff"]', "line 3, is not utf-8"),
        ("[" * 100_000, "line 1, is not JSON"),
    ],
    ids=range(6),
)
def test_a_damaged_array_is_refused_with_its_line(write, content, message):
    with pytest.raises(CorpusError, match=message):
        list(Corpus(write("a.json", content)))


def test_a_row_has_a_limit_and_an_array_has_none(write, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 50)
    monkeypatch.setattr(limits, "ROW_BYTES", 200)
    assert list(Corpus(write("a.json", json.dumps(TEXTS * 100)))) == SENTENCES * 100
    with pytest.raises(CorpusError, match="longer than the limit"):
        list(Corpus(write("a.json", json.dumps(["a b" * 1000]))))


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a北",]\\\n', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("k"), inner),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(rows=st.lists(VALUES, max_size=5), indent=st.sampled_from([None, 1]), size=st.integers(1, 9))
def test_the_elements_are_those_of_json_loads(rows, indent, size):
    stream = io.BytesIO(json.dumps(rows, indent=indent, ensure_ascii=False).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_BYTES", size)
        assert list(json_rows(TextStream(stream, "a.json", Options()), "json")) == rows


@pytest.mark.parametrize("dump", [json.dumps, lambda rows: json.dumps(rows, indent=1), lines])
@pytest.mark.parametrize(
    "rows",
    [[[520477, 3], [4]], [list(range(20_000)), [4]], [[], ["a", "b"]]],
    ids=["ids", "many ids", "empty row first"],
)
def test_lists_are_recognised_without_a_suffix(write, dump, rows):
    assert list(Corpus(write("part-0", dump(rows)))) == [row for row in rows if row]


@pytest.mark.parametrize("text", ["[1] Smith, 1999", "[1, 2] show that", "[1, 2], and others", "[12]"])
def test_text_that_starts_with_a_citation_is_text(write, text):
    assert next(iter(Corpus(write("notes", text + "\nferns like shade\n")))) == text.split()


def test_an_array_whose_first_text_is_long_is_recognised_without_a_suffix(write):
    assert list(Corpus(write("part-0", json.dumps(["a b " * 20_000, "c"])))) == [["a", "b"] * 20_000, ["c"]]
