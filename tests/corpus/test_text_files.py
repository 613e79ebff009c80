import bz2
import gzip
import io
import lzma
import pickle
import sys

import gensim.models.word2vec as reference
import pyarrow as pa
import pytest
from gensim.test.utils import datapath

from wordkiln import WordkilnError
from wordkiln.corpus import Corpus, LineSentence, PathLineSentences, Text8Corpus, encode, is_read_once, limits
from wordkiln.errors import CorpusError, LimitError, ParameterError

TEXT = "北京 上海 是 城市\nthe cat sat\n"
SENTENCES = [["北京", "上海", "是", "城市"], ["the", "cat", "sat"]]
UNSEGMENTED = "今天北京的天气很好，我们去公园散步。\n上海是中国最大的城市之一\n"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace(" ", "\u3000"),
        "\ufeff" + TEXT,
        "\ufeff" + TEXT.replace("\nthe", "\n\ufeffthe"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \n\n"),
        TEXT.rstrip(),
    ],
)
def test_a_resaved_file_is_the_clean_one(write, each_encoder, content):
    assert encode(write("a.txt", content)).fingerprint() == encode(SENTENCES).fingerprint()


@pytest.mark.parametrize(("encoding", "line"), [("gbk", 3), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_named_with_its_line(write, each_encoder, encoding, line):
    path = write("a.txt", ("first\nsecond\n" + TEXT).encode(encoding))
    with pytest.raises(CorpusError, match=rf"a\.txt, line {line},.*encoding="):
        encode(path)
    assert list(Corpus(path, encoding=encoding))[2:] == SENTENCES


def test_damaged_bytes(write, each_encoder):
    path = write("a.txt", b"good line\n" * 500 + b"b\xffd\n")
    with pytest.raises(UnicodeError, match="line 501,"):
        encode(path)
    assert len(Corpus(path, nrows=500)) == 500
    assert list(Corpus(path, unicode_errors="ignore"))[-1] == ["bd"]


def test_a_corpus_of_one_line_keeps_every_token(write):
    tokens = [f"w{number % 300_001}" for number in range(700_000)]
    corpus = encode(write("a.txt", " ".join(tokens)))
    assert list(corpus) == [tokens]
    assert corpus.fingerprint() == encode([tokens], workers=1).fingerprint()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", True)),
    ],
)
def test_compressed(write, suffix, compress):
    assert list(Corpus(write(f"a.txt.{suffix}", compress(TEXT.encode())))) == SENTENCES
    assert list(Corpus(write(f"a.csv.{suffix}", compress(b"id,t\n1,a b\n")), column="t")) == [["a", "b"]]
    with pytest.raises(WordkilnError):
        encode(write(f"cut.{suffix}", compress(TEXT.encode() * 99)[:-9]))


def test_folders_and_globs(write, tmp_path):
    for name in ("b.txt", "a.txt", "sub/c.txt", ".hidden", "d[1].md"):
        write(name, name[:3])
    assert list(Corpus(tmp_path)) == [["a.t"], ["b.t"], ["d[1"], ["sub"]]
    assert list(Corpus(f"{tmp_path}/**/*.txt")) == [["a.t"], ["b.t"], ["sub"]]
    assert list(Corpus(f"{tmp_path}/d[1].md")) == [["d[1"]]
    assert len(Corpus(f"{tmp_path}/**")) == 4
    for missing in (
        f"{tmp_path}/*.csv",
        ["no such file.txt"],
        ["corpus"],
        [str(tmp_path / "a.txt"), "a typo"],
    ):
        with pytest.raises(FileNotFoundError):
            Corpus(missing)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    corpus = Corpus("-")
    with pytest.raises(CorpusError, match="pipe"):
        corpus.split(2)
    assert list(pickle.loads(pickle.dumps(corpus))) == list(corpus) == SENTENCES


def test_nrows_holds_for_each_file(write, each_encoder):
    paths = [write("a.txt", "a " * 99 + "\nb\nc\n"), write("b.txt", "d\ne\nf")]
    assert list(Corpus(paths, nrows=2)) == [["a"] * 99, ["b"], ["d"], ["e"]]
    assert list(Corpus(paths, nrows=0)) == []


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ({"lowercase": True}, ["don't,", "été_2", "हिन्दी!"]),
        ({"tokenize": "words"}, ["Don", "t", "ÉTÉ_2", "हिन्दी"]),
        ({"tokenize": lambda text: text.split(","), "lowercase": True}, ["don't", " été_2 हिन्दी!"]),
    ],
)
def test_tokenizers(write, each_encoder, options, tokens):
    assert list(Corpus(write("a.txt", "Don't, ÉTÉ_2 हिन्दी!\r\n"), **options)) == [tokens]


@pytest.mark.parametrize("content", [UNSEGMENTED, UNSEGMENTED.replace("，", " ") * 50, "a b\n" + UNSEGMENTED])
def test_unsegmented_chinese_is_refused(write, content):
    path = write("a.txt", content)
    for source in (path, LineSentence(path), Corpus(path, tokenize="words")):
        with pytest.raises(CorpusError, match=r"unsegmented Chinese.*tokenize='chinese'"):
            encode(source)
    assert {"北京", "上海"} <= set(Corpus(path, tokenize="chinese").encoded().words())
    assert next(iter(Corpus(path, checks=False))) == content.split("\n")[0].split()


@pytest.mark.parametrize(
    "content",
    [
        "中华人民共和国 北京市海淀区人民法院 中国石油天然气集团有限公司\n" * 9,
        TEXT * 50 + UNSEGMENTED,
        "apple\tpear\tplum\nfig\tdate\tlime\npear\tfig\tplum\n",
        "Yes, sir\nNo, thank you\nWell, good night\n",
        "520477 816903\n3 520477\n",
    ],
)
def test_real_corpora_raise_no_alarm(write, content):
    assert list(Corpus(write("a.txt", content))) == [line.split() for line in content.splitlines()]


def test_limits(write, monkeypatch):
    assert encode(write("a.txt", "x" * limits.TOKEN_BYTES)).counts.tolist() == [1]
    for source in (write("a.txt", "a " + "x" * (limits.TOKEN_BYTES + 1)), [["x" * 2 * limits.TOKEN_BYTES]]):
        with pytest.raises(LimitError, match="token longer than the limit"):
            encode(source)
    monkeypatch.setattr(limits, "DISTINCT_WORDS", 1000)
    with pytest.raises(LimitError, match="distinct words"):
        encode([number] for number in range(10**12))


@pytest.mark.parametrize(
    "options",
    [
        {"nrows": -1},
        {"nrows": 1.5},
        {"encoding": "utf-9"},
        {"encoding": "hex"},
        {"tokenize": "x"},
        {"column": -1},
        {"sentence": "page"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        Corpus([["a"]], **options)


@pytest.mark.parametrize(
    ("reader", "name", "arguments"),
    [
        (LineSentence, "lee_background.cor", ()),
        (LineSentence, "lee_background.cor", (50, 20)),
        (LineSentence, "head500.noblanks.cor.bz2", (10_000, 3)),
        (PathLineSentences, "PathLineSentences", (7, 2)),
        (Text8Corpus, "PathLineSentences/1.txt", (3,)),
    ],
)
def test_gensims_readers(reader, name, arguments):
    expected = list(getattr(reference, reader.__name__)(datapath(name), *arguments))
    ours = reader(datapath(name), *arguments)
    assert list(ours) == list(encode(ours)) == expected
    assert is_read_once(ours)


@pytest.mark.parametrize("file", [io.BytesIO(TEXT.encode()), io.StringIO(TEXT)])
def test_line_sentence_rewinds_an_open_file(file):
    assert list(LineSentence(file)) == list(encode(LineSentence(file))) == SENTENCES


def test_a_subclass_that_changes_sentences_is_obeyed(write):
    class Reversed(LineSentence):
        def __iter__(self):
            return (sentence[::-1] for sentence in super().__iter__())

    source = Reversed(write("a.txt", "a b"))
    assert list(encode(source)) == [["b", "a"]]
    assert not is_read_once(source)


def test_line_sentence_as_a_corpus_that_can_be_split(write):
    pieces = LineSentence(write("a.csv", "a b\nc d\n")).as_corpus().split(2)
    assert list(map(list, pieces)) == [[["a", "b"]], [["c", "d"]]]


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("Japanese", "きのう は 雨 が ふっ た ので 、 家 で 本 を よみ まし た 。"),
        ("Japanese", "コンピューター を ありがとう と いい ます"),
        ("Thai", "เมื่อวาน ฝน ตก ฉัน จึง อ่าน หนังสือ อยู่ ที่ บ้าน"),
    ],
)
def test_other_unsegmented_languages(write, language, words):
    with pytest.raises(CorpusError, match=rf"unsegmented {language}.*tokenize="):
        encode(write("a.txt", (words.replace(" ", "") + "\n") * 5))
    assert list(Corpus(write("a.txt", words))) == [words.split()]


def test_half_an_emoji_does_not_stop_the_chinese_tokenizer():
    assert list(Corpus(["北京\ud83d上海"], tokenize="chinese")) == [["北京", "\ud83d", "上海"]]
