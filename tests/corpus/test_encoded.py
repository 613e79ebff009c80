import errno
import mmap
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from wordkiln.cli import main
from wordkiln.corpus import Corpus, EncodedCorpus, encode
from wordkiln.corpus.encoding import builder
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.errors import CorpusError, FormatError, StorageError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys
from wordkiln.progress import Progress

SENTENCES = [["a", "new\nline", 7, "7"], [], ["a", ""]]


@pytest.mark.parametrize("sentences", [SENTENCES, [], [[]]])
def test_round_trips(tmp_path, sentences):
    corpus = encode(sentences)
    corpus.save(tmp_path / "a.corpus")
    for copy in (encode(tmp_path / "a.corpus"), pickle.loads(pickle.dumps(corpus))):
        assert list(copy) == sentences
        assert (copy.fingerprint(), copy.empty_rows) == (corpus.fingerprint(), corpus.empty_rows)
        assert not copy.ids.flags.writeable


def test_words_by_id():
    corpus = encode(SENTENCES)
    assert corpus.words([2, 0]) == corpus.words(np.array([2, 0])) == [7, "a"]


def test_fingerprints_tell_corpora_apart():
    corpora = [
        [["a", "b"]],
        [["b", "a"]],
        [["a"], ["b"]],
        [["ab", ""]],
        [["a", "b", "a"]],
        [["a", "b", "b"]],
        [[1]],
        [["1"]],
    ]
    assert len({encode(corpus).fingerprint() for corpus in corpora}) == len(corpora)


@pytest.mark.parametrize(
    "change",
    [
        {"ids": np.int32([0, 2, 0])},
        {"ids": np.int32([0, -1, 0])},
        {"ids": np.int64([0, 1, 0])},
        {"offsets": np.int64([0, 4, 3])},
        {"offsets": np.int64([1, 3])},
        {"offsets": np.int64([0, 9])},
        {"offsets": np.int64([])},
        {"counts": np.int64([1, 2])},
        pack_keys(["a", "a"], "words"),
        pack_keys(["a"], "words"),
    ],
)
def test_inconsistent_files_are_refused(tmp_path, change):
    tensors = {"ids": np.int32([0, 1, 0]), "offsets": np.int64([0, 3]), "counts": np.int64([2, 1])}
    tensors |= pack_keys(["a", "b"], "words")
    container.write(tmp_path / "good", "corpus", 1, tensors, {"empty_rows": 0})
    container.write(tmp_path / "bad", "corpus", 1, tensors | change, {"empty_rows": 0})
    assert list(EncodedCorpus.load(tmp_path / "good")) == [["a", "b", "a"]]
    with pytest.raises(FormatError, match="damaged"):
        EncodedCorpus.load(tmp_path / "bad")


def test_a_large_corpus_lives_in_a_file_without_a_name(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "IDS_IN_MEMORY", 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus = encode(SENTENCES)
    assert isinstance(corpus.ids.base.obj, mmap.mmap)
    assert list(corpus) == SENTENCES
    assert not list(tmp_path.iterdir())


def test_a_full_temporary_folder(monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(builder, "IDS_IN_MEMORY", 2)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(StorageError, match=r"No space left.*TMPDIR"):
        encode(SENTENCES)


def test_pieces_are_even_small_and_absolute(write, tmp_path, monkeypatch):
    write("a.txt", "".join(f"line {number}\n" for number in range(10_000, 18_000)))
    monkeypatch.chdir(tmp_path)
    corpus = Corpus("a.txt")
    corpus.encoded().save("a.corpus")
    sent = [[pickle.dumps(piece) for piece in whole.split(4)] for whole in (corpus, Corpus("a.corpus"))]
    monkeypatch.chdir("/")
    for messages in sent:
        assert max(map(len, messages)) < 1000
        pieces = [list(pickle.loads(message)) for message in messages]
        assert list(map(len, pieces)) == [2000] * 4
        assert [sentence for piece in pieces for sentence in piece] == list(corpus)


def test_tables_are_split_by_whole_files(write):
    corpus = Corpus([write(f"{number}.csv", f"id,t\n1,w{number}\n") for number in range(4)], column="t")
    assert [list(piece) for piece in corpus.split(2)] == [[["w0"], ["w1"]], [["w2"], ["w3"]]]
    assert len(corpus.split(9)) == 4
    with pytest.raises(CorpusError, match="in memory"):
        Corpus(SENTENCES).split(2)


def test_progress_reaches_its_total(write):
    class Tally(Progress):
        def start(self, stage, total, unit):
            self.left = total

        def advance(self, amount):
            self.left -= amount

    tally = Tally()
    encode([write("a.txt", "a b\n"), write("b.txt", "北京")], progress=tally)
    assert tally.left == 0


def test_a_small_text_loads_no_heavy_library(write):
    code = "import sys; from wordkiln.corpus import encode; encode(sys.argv[1]); print(*sys.modules)"
    path = write("a.txt", "a sentence of some words\n" * 1000)
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "numpy" in modules
    assert not {"numba", "pyarrow", "pandas"} & set(modules)


def test_encode_command(write, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["encode", *map(str, arguments)])
        return exit.value.code, "".join(capsys.readouterr())

    table, output = write("a.csv", "id,t\n1,A b a\n2,\n"), tmp_path / "a.corpus"
    for arguments, message in (
        ([table, "-o", output], "'id', 't'"),
        ([table, "--column", "t", "--nrows", 0, "-o", output], "no words"),
        ([table, "--column", "t", "-o", table], "one of the files to read"),
    ):
        code, text = run(*arguments)
        assert code == 1
        assert message in text
        assert not output.exists()
    code, text = run(table, "--column", "t", "--lowercase", "-o", output)
    assert code == 0
    assert "3 words, 2 distinct, in 1 sentences; 1 empty rows" in text
    assert list(Corpus(output)) == [["a", "b", "a"]]


def test_a_released_file_of_version_2():
    corpus = EncodedCorpus.load(Path(__file__).parents[1] / "formats/released/2/text.corpus")
    assert list(corpus) == [["ferns", "like", "shade"], [], ["北京", "ferns"]]
    assert corpus.tokenization == Tokenization("words", lowercase=True)
