"""Archives, open files, pipes and folders."""

import gzip
import io
import os
import pickle
import sys
import tarfile
import tempfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.corpus import Corpus, Text8Corpus, encode
from wordkiln.corpus.encoding import batches
from wordkiln.errors import CorpusError, FormatError, LimitError, ParameterError

SENTENCES = [["ferns", "like", "shade"], ["北京", "moss"]]
TEXT = "ferns like shade\n北京 moss\n"


def parquet_bytes():
    sink = io.BytesIO()
    pq.write_table(pa.table({"t": TEXT.splitlines()}), sink)
    return sink.getvalue()


def archive(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in files.items():
                packed.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz") as packed:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            packed.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_each_file_of_an_archive_is_read_in_its_own_format(tmp_path, name):
    files = {
        "d/1.csv": "id,t\n1,ferns like shade\n2,北京 moss\n".encode(),
        "d/2.jsonl.gz": gzip.compress('{"t": "ferns like shade"}\n{"t": "北京 moss"}'.encode()),
        "d/3.parquet": parquet_bytes(),
        "__MACOSX/d/._1.csv": b"\0\5\26\7",
    }
    path = archive(tmp_path / name, files)
    assert list(Corpus(path, column="t")) == SENTENCES * 3
    one = Corpus(path / "d/1.csv", column="t")
    assert [list(piece) for piece in one.split(2)] == [SENTENCES]
    assert one.reads(path)
    with open(path, "rb") as file:
        assert list(Corpus(file, column="t")) == SENTENCES * 3


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(st.text("a北 \n", max_size=12), min_size=1, max_size=4), st.sampled_from(["a.zip", "a.tgz"]))
def test_an_archive_gives_the_lines_of_its_files(tmp_path_factory, texts, name):
    files = {f"{number}.txt": text.encode() for number, text in enumerate(texts)}
    path = archive(tmp_path_factory.mktemp("archive") / name, files)
    expected = [line.split() for text in texts for line in text.splitlines() if line.strip()]
    assert list(Corpus(path)) == list(Corpus(io.BytesIO(path.read_bytes()))) == expected


def test_text8_as_it_is_published(tmp_path):
    path = archive(tmp_path / "text8.zip", {"text8": b" a b c"})
    assert list(Corpus(path)) == [["a", "b", "c"]]
    assert list(Text8Corpus(path, 2)) == [["a", "b"], ["c"]]


def test_open_files_are_read_once_and_left_open(write):
    path = write("a.txt.gz", gzip.compress(TEXT.encode()))
    with (
        gzip.open(path, "rt", encoding="utf-8") as text,
        open(path, "rb") as packed,
        tempfile.NamedTemporaryFile() as temporary,
    ):
        temporary.write(TEXT.encode())
        temporary.seek(0)
        for file in (text, packed, temporary, io.StringIO(TEXT), io.BytesIO(TEXT.encode())):
            corpus = Corpus(file)
            assert list(corpus) == list(pickle.loads(pickle.dumps(corpus))) == SENTENCES
            assert not file.closed
    assert list(encode(io.StringIO(TEXT))) == SENTENCES
    assert list(Corpus(io.StringIO("id;t\n1;a b\n"), column="t")) == [["a", "b"]]
    assert list(Corpus(io.BytesIO(parquet_bytes()), column="t")) == SENTENCES


def test_gzip_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert list(Corpus("-")) == SENTENCES


def test_links_do_not_repeat_a_folder(write, tmp_path):
    write("data/v2/a.txt", TEXT)
    os.symlink("v2", tmp_path / "data/latest")
    os.symlink("..", tmp_path / "data/v2/up")
    os.symlink("v2/a.txt", tmp_path / "data/b.txt")
    for source in (tmp_path / "data", f"{tmp_path}/data/*", [tmp_path / "data/v2", tmp_path / "data/latest"]):
        assert list(Corpus(source)) == SENTENCES
    assert list(Corpus([tmp_path / "data/b.txt"] * 2)) == SENTENCES * 2


def test_a_folder_is_not_read_with_its_own_encoded_corpus(write, tmp_path):
    text = write("a.txt", TEXT)
    encode(tmp_path).save(tmp_path / "all.corpus")
    for source in (tmp_path, f"{tmp_path}/a*", sorted(tmp_path.iterdir())):
        with pytest.raises(CorpusError, match=r"all\.corpus.*read twice"):
            Corpus(source)
    more = write("more/a.txt", "other text\n")
    assert list(Corpus([tmp_path / "all.corpus", more])) == [*SENTENCES, ["other", "text"]]
    assert list(Corpus([text, text])) == SENTENCES * 2

    encode(SENTENCES).save(tmp_path / "all.corpus")  # It does not know where its text came from.
    with pytest.raises(CorpusError, match="lies among text files"):
        Corpus(tmp_path)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("packed", "unpacked"), [("text8.zip", "text8"), ("books.zip", "books/1.txt"), ("a.txt.gz", "a.txt")]
)
def test_a_download_beside_its_unpacked_copy_is_refused(write, tmp_path, packed, unpacked):
    content = zipped({unpacked: TEXT}) if packed.endswith("zip") else gzip.compress(TEXT.encode())
    path = write(packed, content)
    write(unpacked, TEXT)
    with pytest.raises(CorpusError, match=f"{packed}.*read twice"):
        Corpus(tmp_path)
    path.rename(tmp_path / f"other-{packed}")
    assert list(Corpus(tmp_path)) == SENTENCES * 2


def test_an_archive_leaves_out_what_a_folder_does(write):
    clutter = dict.fromkeys(["d/_metadata", "d/~$a.txt", "d/.git/HEAD", "__MACOSX/d/a.txt"], "clutter")
    assert list(Corpus(write("a.zip", zipped({"./d/a.txt": TEXT, **clutter})))) == SENTENCES


@pytest.mark.parametrize(
    ("content", "suffix"), [(gzip.compress(b"a b"), "gz"), (zipped({"a": "a b"}), "zip")], ids=["gz", "zip"]
)
def test_a_packed_file_under_another_name_is_not_called_badly_encoded(write, content, suffix):
    with pytest.raises(FormatError, match=rf"nd its name with \.{suffix}"):
        Corpus(write("download.txt", content))


def test_a_folder_of_documents(write, tmp_path, each_encoder):
    write("1.txt", "\ufeff\r\nA b\r\nc\r\n \u3000\r\n\r\nd\r\n")
    write("2.txt", "")
    write("3.md", "e\n\nf")
    assert list(Corpus(tmp_path, sentence="paragraph")) == [["A", "b", "c"], ["d"], ["e"], ["f"]]
    corpus = Corpus(tmp_path, sentence="file", lowercase=True)
    assert (list(corpus), corpus.encoded().empty_rows) == ([["a", "b", "c", "d"], ["e", "f"]], 1)
    assert [len(piece) for piece in Corpus(tmp_path / "1.txt", sentence="file").split(3)] == [1]
    with pytest.raises(ParameterError, match="plain text"):
        list(Corpus(write("t.csv", "t\na\n"), column="t", sentence="file"))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    lines=st.lists(st.text("aé ", max_size=12), max_size=10),
    size=st.integers(1, 20),
    tokenize=st.sampled_from(["whitespace", str.split]),
)
def test_paragraphs_do_not_depend_on_the_blocks(lines, size, tokenize):
    text = "\n".join(lines)
    marked = "\n".join(line if line.strip() else "#" for line in lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_BYTES", size)
        patch.setattr("wordkiln.corpus.readers.files.HEAD_BYTES", size)
        paragraphs, whole = (
            list(Corpus(io.BytesIO(text.encode()), sentence=sentence, tokenize=tokenize))
            for sentence in ("paragraph", "file")
        )
    assert paragraphs == [paragraph.split() for paragraph in marked.split("#") if paragraph.strip()]
    assert whole == ([text.split()] if text.strip() else [])


def test_a_whole_file_has_a_limit_only_where_it_must_be_held(write, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 64)
    monkeypatch.setattr("wordkiln.corpus.limits.ROW_BYTES", 200)
    path = write("a.txt", "a b\n" * 100)
    assert list(Corpus(path, sentence="file")) == [["a", "b"] * 100]
    with pytest.raises(LimitError, match="sentence='line'"):
        list(Corpus(path, sentence="file", tokenize=str.split))


def test_text_beside_an_encoded_corpus_is_read_as_that_was(write, tmp_path):
    encode(Corpus(["Paris, Rome."], tokenize="words", lowercase=True)).save(tmp_path / "old.corpus")
    corpus = Corpus([tmp_path / "old.corpus", write("new.txt", "Rome, Oslo!")])
    assert list(corpus) == [["paris", "rome"], ["rome", "oslo"]]
    assert (corpus.tokenization.tokenize, corpus.tokenization.lowercase) == ("words", True)
