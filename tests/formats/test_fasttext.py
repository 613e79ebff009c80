import gzip
import json
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import fasttext as gensim_fasttext
from gensim.test.utils import datapath

from wordkiln import KeyedVectors
from wordkiln.cli import main
from wordkiln.errors import FormatError, ParameterError, UnknownWordError, UnsupportedError
from wordkiln.formats import fasttext
from wordkiln.vectors import open_vectors
from wordkiln.vectors.subwords import FastTextKeyedVectors, load_facebook_vectors, write_fasttext

MODEL = Path(__file__).with_name("fasttext") / "model.bin"
EXPECTED = json.loads(MODEL.with_name("vectors.json").read_text("utf-8"))
UNSEEN = ["rejection", "паровоз", "kteří", "x"]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5)


def assert_has_fasttexts_vectors(wv):
    assert_close(wv[list(EXPECTED)], list(EXPECTED.values()))


def damaged(tmp_path, old, new):
    assert old in MODEL.read_bytes()
    (tmp_path / "m.bin").write_bytes(MODEL.read_bytes().replace(old, new, 1))
    return tmp_path / "m.bin"


def test_a_file_gives_fasttexts_vectors_before_and_after_all_are_composed():
    wv = load_facebook_vectors(MODEL)
    assert "北京" in wv and "</s>" in wv and "北京大学" not in wv and "__label__x" not in wv
    assert_has_fasttexts_vectors(wv)
    one_by_one = [wv[word] for word in wv.index_to_key]
    assert "_matrix" not in vars(wv)
    assert np.array_equal(wv.vectors, one_by_one)
    assert_has_fasttexts_vectors(wv)


@pytest.mark.parametrize("name", ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext", "toy-model"])
def test_old_and_new_files_read_as_in_gensim(name):
    ours, theirs = (
        open_vectors(datapath(f"{name}.bin")),
        gensim_fasttext.load_facebook_vectors(datapath(f"{name}.bin")),
    )
    assert ours.index_to_key == theirs.index_to_key
    assert np.array_equal(ours.expandos["count"], theirs.expandos["count"])
    words = [word for word in theirs.index_to_key if word != "</s>"] + UNSEEN  # gensim gives it n-grams.
    assert_close(ours[words], theirs[words])


def test_ngrams_are_cut_from_the_files_own_bytes(tmp_path):
    path = datapath("cp852_fasttext.bin")
    wv, misread = load_facebook_vectors(path, "cp852"), load_facebook_vectors(path)
    assert "který" in wv and "kter\\xec" in misread
    assert np.array_equal(wv.vectors, misread.vectors)
    assert_close(wv["kteřížto"], wv.ngrams.compose(["kteřížto".encode("cp852")])[0])
    with pytest.raises(ParameterError, match='encoding="cp852"'):
        write_fasttext(wv, tmp_path / "m.bin", encoding="utf-8")


def test_a_dictionary_may_be_cut_anywhere(monkeypatch):
    for size in range(25, 45):
        monkeypatch.setattr(fasttext, "_DICTIONARY_BYTES_AT_ONCE", size)
        assert_has_fasttexts_vectors(load_facebook_vectors(MODEL))


def test_every_copy_keeps_seen_and_unseen_words(tmp_path):
    write_fasttext(load_facebook_vectors(MODEL), tmp_path / "m.bin.gz")
    assert gzip.decompress((tmp_path / "m.bin.gz").read_bytes())[:8] == MODEL.read_bytes()[:8]
    open_vectors(tmp_path / "m.bin.gz").save(tmp_path / "m.kiln")
    assert_has_fasttexts_vectors(KeyedVectors.load(tmp_path / "m.kiln", mmap="r"))
    assert_has_fasttexts_vectors(pickle.loads(pickle.dumps(load_facebook_vectors(MODEL))))


def test_edited_and_added_words_reach_the_file(tmp_path):
    wv = load_facebook_vectors(MODEL)
    wv[["kiln", "two\nlines"]] = [[1, 2, 3], [4, 5, 6]]
    write_fasttext(wv, tmp_path / "m.bin")
    for load in load_facebook_vectors, gensim_fasttext.load_facebook_vectors:
        assert_close(
            load(tmp_path / "m.bin")[["kiln", "two\nlines", "kilns"]], wv[["kiln", "two\nlines", "kilns"]]
        )


def test_plain_vectors_are_written_without_ngrams(tmp_path):
    wv = KeyedVectors(2)
    wv.add_vectors(["a", 7], [[1, 2], [3, 4]])
    write_fasttext(wv, tmp_path / "m.bin")
    read = load_facebook_vectors(tmp_path / "m.bin")
    assert read.index_to_key == ["a", "7"] and np.array_equal(read.vectors, wv.vectors)
    with pytest.raises(UnknownWordError):
        read["b"]
    wv.save(tmp_path / "m.kiln")
    with pytest.raises(FormatError, match="without subwords"):
        FastTextKeyedVectors.load(tmp_path / "m.kiln")


@pytest.mark.parametrize(
    ("keys", "message"), [(["a\0b"], "zero byte"), ([7, "7"], "alike"), (["\udc80"], "utf-8")]
)
def test_keys_that_the_format_cannot_hold_are_named(tmp_path, keys, message):
    wv = KeyedVectors(2)
    wv.add_vectors(keys, np.ones((len(keys), 2)))
    with pytest.raises(FormatError, match=message):
        write_fasttext(wv, tmp_path / "m.bin")
    assert not list(tmp_path.iterdir())


def test_other_varieties_are_refused_by_name(tmp_path):
    with pytest.raises(UnsupportedError, match="supervised"):
        open_vectors(datapath("pang_lee_polarity_fasttext.bin"))
    shape = struct.pack("<2q", len(load_facebook_vectors(MODEL)) + 211, 3)
    with pytest.raises(UnsupportedError, match="quantised"):
        open_vectors(damaged(tmp_path, b"\0" + shape, b"\1" + shape))
    with pytest.raises(UnsupportedError, match="version 13"):
        open_vectors(damaged(tmp_path, b"\x0c\0\0\0", b"\x0d\0\0\0"))
    with pytest.raises(FormatError, match="load_word2vec_format"):
        load_facebook_vectors(datapath("euclidean_vectors.bin"))
    with pytest.raises(FormatError, match="load_facebook_vectors"):
        KeyedVectors.load_word2vec_format(datapath("lee_fasttext.bin"), binary=True)


def test_a_file_of_any_other_length_is_refused(tmp_path):
    content = MODEL.read_bytes()
    for changed in [content[:size] for size in [*range(450), len(content) // 2, -1]] + [content + b"\0"]:
        (tmp_path / "m.bin").write_bytes(changed)
        with pytest.raises(FormatError, match=r"m\.bin is (a damaged|not a) fastText"):
            load_facebook_vectors(tmp_path / "m.bin")


def test_a_header_is_not_trusted_with_memory(tmp_path):
    words = len(load_facebook_vectors(MODEL))
    sizes = struct.pack("<3i", words + 1, words, 1)
    with pytest.raises(FormatError, match="ends inside its dictionary"):
        load_facebook_vectors(damaged(tmp_path, sizes, struct.pack("<3i", 2**31 - 1, 2**31 - 1, 0)))
    with pytest.raises(FormatError, match="input matrix is"):
        load_facebook_vectors(damaged(tmp_path, struct.pack("<i", 211), struct.pack("<i", 2**31 - 1)))


def test_commands_export_a_file_and_answer_for_unseen_words_without_numba(tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(MODEL), str(tmp_path / "m.bin"), "--format", "fasttext"])
    assert_has_fasttexts_vectors(load_facebook_vectors(tmp_path / "m.bin"))
    command = [sys.executable, "-X", "importtime", "-m", "wordkiln", "similar", tmp_path / "m.bin", "kilns"]
    done = subprocess.run([*command, "--json"], capture_output=True, encoding="utf-8", check=True)
    assert json.loads(done.stdout)[0]["word"] == load_facebook_vectors(MODEL).most_similar("kilns")[0][0]
    assert "numba" not in done.stderr


def test_the_documented_import_needs_no_numba():
    program = "import sys; from wordkiln.models.fasttext import load_facebook_vectors as load; "
    program += "load(sys.argv[1]).most_similar('kilns'); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, MODEL], check=True)
