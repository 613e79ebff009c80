"""The encoder against `str.split` and `Counter`. WORDKILN_FUZZ multiplies the number of examples."""

import contextlib
import csv
import io
import itertools
import os
import re
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wordkiln import WordkilnError
from wordkiln.corpus import Corpus, LineSentence, Text8Corpus, encode
from wordkiln.corpus.tokenizers import splitter

pytestmark = pytest.mark.usefixtures("each_encoder")
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40 * int(os.environ.get("WORDKILN_FUZZ", 1)),
    suppress_health_check=list(HealthCheck),
)

WHITESPACE = [char for char in map(chr, range(sys.maxunicode + 1)) if char.isspace()]
characters = st.characters(codec="utf-8", exclude_characters="\0\ufeff")
# Words that differ only at or past the 15 bytes that the table compares first.
lookalikes = st.builds(
    lambda size, end: "x" * size + end, st.sampled_from([7, 8, 14, 15, 22, 254, 256]), characters
)
pieces = st.one_of(
    st.sampled_from([*WHITESPACE, "\r\n", "北京", "。", '"', ",", "É"]), characters, lookalikes
)
texts = st.lists(st.one_of(pieces, st.sampled_from(" \nab")), max_size=120).map("".join)


def assert_encodes(corpus, sentences):
    counts = Counter(itertools.chain.from_iterable(sentences))
    assert list(corpus) == sentences
    assert corpus.words() == list(counts)
    assert corpus.counts.tolist() == list(counts.values())
    assert (corpus.ids.dtype, corpus.offsets.dtype, corpus.counts.dtype) == (np.int32, np.int64, np.int64)


def lines_of(text, split=str.split):
    return [tokens for line in re.split("\r\n|\r|\n", text) if (tokens := split(line))]


@seeded
@given(texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]), st.sampled_from([1, 2]))
def test_text_file(write, text, encoding, workers):
    corpus = Corpus(write("a.txt", text.encode(encoding)), encoding=encoding, checks=False)
    assert_encodes(corpus.encoded(workers=workers), lines_of(text))


def test_every_character_separates_exactly_if_python_says_so(write):
    text = "".join(f"a{chr(code)}b " for code in range(1, 0x3100)) + "".join(WHITESPACE)
    assert_encodes(Corpus([text], checks=False).encoded(), [text.split()])


@seeded
@given(texts)
def test_words_tokenizer_and_lowercase(write, text):
    text = text.replace(
        "Σ", ""
    )  # Its lower case depends on its neighbours, which a long line's cut may hide.
    corpus = Corpus(write("a.txt", text), tokenize="words", lowercase=True, checks=False)
    assert_encodes(corpus.encoded(), lines_of(text.lower(), splitter("words")))


@seeded
@given(st.lists(texts, max_size=8))
def test_documents_in_memory(documents):
    assert_encodes(Corpus(iter(documents), checks=False).encoded(), [text.split() for text in documents])


@seeded
@given(st.lists(texts, max_size=8), st.sampled_from(",;\t"), st.none() | st.integers(0, 9), st.booleans())
def test_csv_cells(write, cells, delimiter, nrows, last):
    table = io.StringIO()
    rows = [("id", "text"), *enumerate(cells)]
    csv.writer(table, delimiter=delimiter).writerows(row if last else row[::-1] for row in rows)
    corpus = Corpus(write("a.csv", table.getvalue()), column="text", nrows=nrows, checks=False).encoded()
    assert_encodes(corpus, [cell.split() for cell in cells[:nrows] if cell.split()])
    assert corpus.empty_rows == sum(not cell.split() for cell in cells[:nrows])


any_string = st.text(st.characters(), max_size=3) | lookalikes
any_integer = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 5)


@seeded
@given(st.one_of(st.lists(st.lists(kind)) for kind in (any_string, any_integer, any_string | any_integer)))
def test_token_lists(sentences):
    assert_encodes(encode(sentences), sentences)


@seeded
@given(texts, st.integers(1, 5))
def test_long_lines_are_divided_alike_when_streamed_and_encoded(write, text, longest):
    path = write("a.txt", text)
    for reader, lines in ((LineSentence, lines_of(text)), (Text8Corpus, [text.split()])):
        expected = [line[start : start + longest] for line in lines for start in range(0, len(line), longest)]
        assert list(reader(path, longest)) == expected
        assert_encodes(encode(reader(path, longest)), expected)


@seeded
@given(st.lists(texts, min_size=1, max_size=3), st.integers(1, 9))
def test_pieces_add_up_to_the_whole(write, contents, count):
    corpus = Corpus([write(f"{number}.txt", text) for number, text in enumerate(contents)], checks=False)
    parts = corpus.split(count)
    assert 1 <= len(parts) <= count
    assert [sentence for part in parts for sentence in part] == list(corpus)


scraps = st.sampled_from(
    [b'"', b",", b"\n", b"\r", b"\xff", b"\xe4", b"text", b"{", b"}", b'"text":', b"[1]", b"\0"]
)


@seeded
@given(st.lists(scraps | st.binary(max_size=9), max_size=60).map(b"".join), st.booleans())
def test_any_bytes_are_read_or_refused(write, content, with_header):
    for name, column in (("a.txt", None), ("a.csv", "text"), ("a.csv", None), ("a.jsonl", "text")):
        path = write(name, b"id,text\n" * (with_header and name == "a.csv") + content)
        with contextlib.suppress(WordkilnError):
            corpus = Corpus(path, column=column).encoded()
            assert corpus.counts.sum() == len(corpus.ids) == corpus.offsets[-1]
            assert len(set(corpus.words())) == len(corpus.counts)
