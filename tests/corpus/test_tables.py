import ast
import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import WordkilnError
from wordkiln.corpus import Corpus, encode, limits
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.readers import parquet
from wordkiln.errors import CorpusError

CLEAN = "id,word_seg,class\n0,北京 上海,1\n1,NA,2\n2,null,1\n3,007,3\n"
SENTENCES = [["北京", "上海"], ["NA"], ["null"], ["007"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "News, as of 2018\n\n" + CLEAN,
        "word_seg\n" + CLEAN,
        CLEAN.replace("word_seg", "Word_Seg "),
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
        CLEAN.replace("北京 上海", '"北京\n上海"'),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n1,", "\n\n,,\n  \n9,,1\n1,"),
        "word_seg\n北京 上海\nNA\nnull\n007",
    ],
)
def test_a_resaved_table_is_the_clean_one(write, content):
    assert list(Corpus(write("a.csv", content), column="word_seg")) == SENTENCES


@pytest.mark.parametrize(("encoding", "line"), [("gbk", 2), ("utf-16", 1)])
def test_another_encoding(write, encoding, line):
    path = write("a.csv", CLEAN.encode(encoding))
    with pytest.raises(CorpusError, match=rf"a\.csv, line {line},.*encoding="):
        list(Corpus(path, column="word_seg"))
    assert list(Corpus(path, column="word_seg", encoding=encoding)) == SENTENCES


@pytest.mark.parametrize("row", [b"1,b\xffd\n", b"1,b\xffd,and ragged\n"])
def test_a_damaged_byte_far_into_the_file(write, row):
    with pytest.raises(CorpusError, match="line 200,002, is not utf-8"):
        list(Corpus(write("a.csv", b"id,t\n" + b"1,good\n" * 200_000 + row), column="t"))


def test_empty_rows_are_counted(write):
    corpus = Corpus(write("a.csv", 'id,t\n1,a\n2,\n\n,\n3," "\n4,b\n'), column="t").encoded()
    assert (list(corpus), corpus.empty_rows) == ([["a"], ["b"]], 4)


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_cell_of_millions_of_characters(write, gap):
    cell = f"北京{gap}" * 700_000
    corpus = Corpus(write("a.csv", f'id,t,class\n1,a,2\n2,"{cell}",3\n3,b,4\n'), column="t").encoded()
    assert corpus.offsets.tolist() == [0, 1, 700_001, 700_002]


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.csv", CLEAN, None),
        ("a.csv", "A title\n" + CLEAN, "text"),
        ("a.txt", CLEAN, None),
        ("a.csv", CLEAN, "null"),
        ("a", CLEAN.replace(",", "\t"), None),
        ("a.jsonl", '{"id": 0, "word_seg": "a", "class": 1}', None),
        ("a.jsonl", '{"id": 0, "word_seg": "a", "class": 1}', "text"),
    ],
)
def test_a_missing_or_wrong_column_lists_the_columns(write, name, content, column):
    with pytest.raises(CorpusError, match=r"'id', 'word_seg', 'class'\..*column="):
        list(Corpus(write(name, content), column=column))


def test_a_table_can_be_read_as_text(write):
    assert next(iter(Corpus(write("a.csv", CLEAN), format="text"))) == ["id,word_seg,class"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,t\r\n1,a\r\n2,b, c\r\n", "line 3, has 3 cells"),
        ('id,t\n1,"a ""b"""\n2,"b\n3,c\n', "line 3, opens a quote"),
        ('id,t,class\n1,"a\n2,b,c\n', "line 2, opens a quote"),
        ("t,t\na,b\n", "2 columns named"),
    ],
)
def test_an_ambiguous_table_is_refused(write, content, message):
    with pytest.raises(CorpusError, match=message):
        list(Corpus(write("a.csv", content), column="t"))


def test_rows_past_nrows_do_not_matter(write):
    path = write("a.csv", 'id,t\n1,a\n\n2,b\n3,c,d\n4,"e')
    assert list(Corpus(path, column="t", nrows=2)) == [["a"], ["b"]]
    with pytest.raises(CorpusError, match="line 5"):
        list(Corpus(path, column="t", nrows=3))


def test_printed_lists(write):
    path = write("a.csv", "id,t\n1,\"['the', 'cat', 'sat']\"\n")
    with pytest.raises(CorpusError, match="saved as text"):
        list(Corpus(path, column="t"))
    assert list(Corpus(path, column="t", tokenize=ast.literal_eval)) == [["the", "cat", "sat"]]


def test_json_lines(write):
    records = [{"id": 1}, {"Text": "北京 b"}, {"Text": None}, {"Text": ["new york", 3]}]
    path = write("a.jsonl", "\n".join(map(json.dumps, records)) + "\n\n{broken\n")
    corpus = Corpus(path, column="text", nrows=4).encoded()
    assert (list(corpus), corpus.empty_rows) == ([["北京", "b"], ["new york", 3]], 2)
    with pytest.raises(CorpusError, match="line 6, is not JSON"):
        list(Corpus(path, column="text"))
    assert list(encode(write("b.jsonl", '["a", "b"]\n"c d"\n'))) == [["a", "b"], ["c", "d"]]


def test_parquet(tmp_path, each_encoder):
    sentences = [[f"w{row}", "北京"] for row in range(40)]
    path = tmp_path / "a.parquet"
    table = pa.table(
        {"id": range(41), "text": [*map(" ".join, sentences), None], "tokens": [*sentences, None]}
    )
    pq.write_table(table, path, row_group_size=5)
    for column in ("text", "tokens"):
        assert list(Corpus(path, column=column, nrows=7)) == sentences[:7]
        pieces = [list(piece) for piece in Corpus(path, column=column).split(4)]
        assert [sentence for piece in pieces for sentence in piece] == sentences
        assert len(pieces) == 4
    with pytest.raises(CorpusError, match="'id', 'text', 'tokens'"):
        encode(path)
    with pytest.raises(CorpusError, match="where text or a list of tokens belongs"):
        list(Corpus(path, column="id"))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(WordkilnError, match="Parquet"):
        list(Corpus(path, column="text"))


def test_blocks_that_nearly_all_end_inside_a_cell(write, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 200)
    monkeypatch.setattr(limits, "ROW_BYTES", 400)
    content = "id,t,class\n" + ('1,"' + "a\n" * 50 + '",2\n') * 40
    assert list(Corpus(write("a.csv", content), column="t")) == [["a"] * 50] * 40
    with pytest.raises(CorpusError, match="line 2,042, has 2 cells"):
        list(Corpus(write("a.csv", content + "1,a\n"), column="t"))


def test_tabs_without_quoting(write):
    path = write("a.tsv", 'id\tt\n1\ta\n2\t"well\n3\t6" nail\n')
    with pytest.raises(CorpusError, match=r"line 3, opens a quote.*raw-tsv"):
        list(Corpus(path, column="t"))
    assert list(Corpus(path, column="t", format="raw-tsv")) == [["a"], ['"well'], ['6"', "nail"]]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_table_without_a_header(write, delimiter):
    path = write("a.txt", '0|"ferns, like shade"\n1|moss likes rain\n'.replace("|", delimiter))
    for column in (1, "1"):
        assert list(Corpus(path, column=column)) == [["ferns,", "like", "shade"], ["moss", "likes", "rain"]]
    assert list(Corpus(path, column="0")) == [["0"], ["1"]]
    for column in ("text", 2):
        with pytest.raises(CorpusError, match="no header"):
            list(Corpus(path, column=column))


def test_rows_above_a_table_without_a_header_are_not_taken_for_it(write):
    with pytest.raises(CorpusError, match="line 1, has 2 cells"):
        list(Corpus(write("a.tsv", "Rows\t3\n" + "1\ta b\tc\n" * 3), column=1))


def test_a_number_is_not_taken_for_a_position_where_there_is_a_header(write):
    assert list(Corpus(write("a.csv", ",0,1\n0,a b,c d\n"), column="1")) == [["c", "d"]]
    with pytest.raises(CorpusError, match=r"'id', 'word_seg', 'class'.*without a header"):
        list(Corpus(write("a.csv", CLEAN), column=1))


@pytest.mark.parametrize("size", [40, 2**20])
def test_quotes_escaped_by_backslashes(write, monkeypatch, size):
    monkeypatch.setattr(batches, "BATCH_BYTES", size)
    rows = '"7"\t"\\"Tall Ferns\\" was\nfun"\n"8"\t"a\\b \\\\ 6\\""\n'
    expected = [['"Tall', 'Ferns"', "was", "fun"], ["a\\b", "\\", '6"']]
    assert list(Corpus(write("a.tsv", "id\treview\n" + rows * 5), column="review")) == expected * 5


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.text('a\\", \n', max_size=8), max_size=4), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
)
def test_backslashes_in_standard_csv_are_text(cells, quoting):
    file = io.StringIO()
    csv.writer(file, quoting=quoting).writerows([["t", "u"], *([cell, cell] for cell in cells)])
    file.seek(0)
    assert list(Corpus(file, column="t")) == [cell.split() for cell in cells if cell.strip()]


def test_a_parquet_column_with_a_dot_in_its_name(tmp_path):
    table = pa.table({"meta": [{"text": "nested"}], "meta.text": ["a b"]})
    pq.write_table(table, tmp_path / "a.parquet")
    assert list(Corpus(tmp_path / "a.parquet", column="meta.text")) == [["a", "b"]]


@pytest.mark.parametrize("as_tokens", [False, True])
@pytest.mark.parametrize("by_prefix", [False, True])
def test_parquet_batches_are_small_however_well_they_compress(tmp_path, monkeypatch, as_tokens, by_prefix):
    cell = "a" * 20_000
    table = pa.table({"t": [[cell] if as_tokens else cell] * 500})
    settings = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"} if by_prefix else {}
    pq.write_table(table, tmp_path / "a.parquet", **settings)
    sizes = []
    monkeypatch.setattr(parquet, "_DECODED_BYTES", 2**20)
    monkeypatch.setattr(parquet, "column_batches", lambda chunks, *_: sizes.extend(map(len, chunks)) or [])
    encode(Corpus(tmp_path / "a.parquet", column="t"))
    assert sum(sizes) == 500 and max(sizes) <= 64


def test_unsigned_ids(tmp_path):
    ids = [[2**64 - 1, 2**63, 1]]
    pq.write_table(pa.table({"t": pa.array(ids, pa.list_(pa.uint64()))}), tmp_path / "a.parquet")
    encode(Corpus(tmp_path / "a.parquet", column="t")).save(tmp_path / "a.corpus")
    assert list(encode(tmp_path / "a.corpus")) == list(encode(np.array(ids, np.uint64))) == ids


def test_an_escaped_quote_at_the_end_of_a_cell_swallows_no_row(write):
    path = write("a.csv", 'id,t\n1,"size 6\\""\n2,"a b"\n3,"size 7\\""\n4,"c"\n')
    assert list(Corpus(path, column="t")) == [["size", '6"'], ["a", "b"], ["size", '7"'], ["c"]]


def test_escaped_quotes_in_a_table_without_a_header(write):
    path = write("a.csv", '"a \\"b\\", c",1\n"d \\"e\\", f",2\n')
    assert list(Corpus(path, column=0)) == [["a", '"b",', "c"], ["d", '"e",', "f"]]


def test_a_table_without_a_header_that_splits_in_two_ways(write):
    with pytest.raises(CorpusError, match="',' or ';' equally well"):
        list(Corpus(write("a.csv", "4,5;sehr gut\n2,0;nicht gut\n"), column=1))
    assert list(Corpus(write("b.csv", '4,5;"sehr gut"\n'), column=1)) == [["sehr", "gut"]]
    assert list(Corpus(write("c.csv", "4,5\tsehr gut\n"), column=1)) == [["sehr", "gut"]]


def test_printed_lists_of_ids_are_refused(write):
    with pytest.raises(CorpusError, match="saved as text"):
        list(Corpus(write("a.csv", 't\n"[1, 2, 3]"\n"[4,5]"\n'), column="t"))


def test_one_long_parquet_cell_among_short_ones(tmp_path, monkeypatch):
    texts = ["a " * 5000, *map(str, range(3000))]
    pq.write_table(pa.table({"t": texts}), tmp_path / "a.parquet")
    monkeypatch.setattr(parquet, "_DECODED_BYTES", 2**16)
    assert list(Corpus(tmp_path / "a.parquet", column="t")) == [text.split() for text in texts]
