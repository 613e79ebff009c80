"""The reader of gensim's saved files: it gives what gensim saved, and runs nothing."""

import bz2
import gzip
import io
import json
import os
import pickle
import random
import shutil
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from corpora import topic_sentences
from gensim.models import KeyedVectors, Phrases, Word2Vec

from wordkiln import WordkilnError
from wordkiln.errors import FormatError, LimitError, MissingFileError
from wordkiln.formats.gensim_pickle import is_model, is_pickle, read_model, read_phrases, read_vectors

GENSIM_3 = Path(__file__).with_name("gensim_3")
SENTENCES = topic_sentences(60, topics=2, words=4, length=6)


@pytest.fixture(scope="module")
def model():
    return Word2Vec(SENTENCES, vector_size=3, hs=1, negative=2, sample=0, workers=1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved"


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize(("suffix", "sep_limit"), [("", 10**6), ("", 1), (".gz", 1), (".bz2", 1), (".xz", 1)])
def test_a_model_is_read_however_it_was_saved(model, path, protocol, suffix, sep_limit):
    model.save(name := f"{path}{suffix}", sep_limit=sep_limit, pickle_protocol=protocol)
    assert is_pickle(name) and is_model(name)
    saved = read_model(name)
    assert saved.wv.keys == model.wv.index_to_key
    assert saved.wv.attributes["count"].tolist() == model.wv.expandos["count"].tolist()
    for name, matrix in {"vectors": saved.wv.vectors, "syn1": saved.syn1, "syn1neg": saved.syn1neg}.items():
        assert matrix.flags.writeable
        np.testing.assert_array_equal(matrix, getattr(model.wv if name == "vectors" else model, name))
    assert [path.tolist() for path in saved.points] == [path.tolist() for path in model.wv.expandos["point"]]
    assert saved.parameters == {name: getattr(model, name) for name in saved.parameters}
    assert saved.lifecycle_events[-1]["event"] == "saving"


def test_gensim_3s_model():
    expected = json.loads((GENSIM_3 / "expected.json").read_text())
    saved = read_model(GENSIM_3 / "model", mmap=True)
    assert (saved.wv.keys, saved.wv.attributes["count"].tolist()) == (expected["keys"], expected["counts"])
    np.testing.assert_array_equal(saved.wv.vectors, np.load(GENSIM_3 / "model.wv.vectors.npy"))
    np.testing.assert_array_equal(saved.syn1neg, np.load(GENSIM_3 / "model.trainables.syn1neg.npy"))
    assert not saved.wv.vectors.flags.writeable
    assert np.flatnonzero(saved.wv.lockf == 0).tolist() == [2]
    assert saved.parameters.items() >= {"sg": 1, "hs": 1, "negative": 3, "epochs": 7, "seed": 9}.items()


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8"])
def test_keys_and_attributes_of_any_plain_kind(path, dtype):
    wv = KeyedVectors(2, count=7)  # Leaves two rows without a key.
    for row, key in enumerate(["a b\n", "北京", np.str_("x"), np.int64(520477), -(2**40)]):
        wv.add_vector(key, np.array([row, 1], np.float32))
    wv.vectors = np.asfortranarray(wv.vectors.astype(dtype))
    wv.set_vecattr("x", "tag", "noun")
    wv.set_vecattr("x", "weight", 0.5)
    wv.save(str(path))
    saved = read_vectors(path)
    assert saved.keys == ["a b\n", "北京", "x", 520477, -(2**40)]
    assert saved.vectors.tolist() == [[row, 1] for row in range(5)]
    assert saved.vectors.dtype == np.dtype(dtype).newbyteorder("=") and saved.vectors.flags.c_contiguous
    assert saved.attributes["tag"][2] == "noun"
    assert saved.attributes["weight"].tolist() == [0, 0, 0.5, 0, 0]


def test_each_key_has_the_vector_that_gensim_gives_it(path):
    wv = KeyedVectors(1, count=2)
    wv.add_vectors(["a", "b", "a"], np.float32([[1], [2], [3]]))
    wv.save(str(path))
    saved = read_vectors(path)
    assert dict(zip(saved.keys, saved.vectors.tolist(), strict=True)) == {
        key: wv[key].tolist() for key in "ab"
    }


def test_phrases(path):
    phrases = Phrases(SENTENCES, min_count=2, threshold=0.01, scoring="npmi", connector_words={"t0w0"})
    phrases.save(str(path))
    saved = read_phrases(path)
    assert dict(zip(saved.keys, saved.values.tolist(), strict=True)) == phrases.vocab
    assert (saved.settings["scoring"], saved.settings["connector_words"]) == ("npmi", ["t0w0"])
    assert saved.corpus_word_count == 360
    phrases.freeze().save(str(path))
    saved = read_phrases(path)
    assert saved.is_frozen and saved.keys
    assert dict(zip(saved.keys, saved.values.tolist(), strict=True)) == phrases.freeze().phrasegrams
    assert set(read_phrases(GENSIM_3 / "phraser").keys) >= {"new_york", "bank_of_china", "北京_大学"}


def test_a_file_of_another_kind_is_named(model, path):
    model.wv.save(str(path))
    assert is_pickle(path) and not is_model(path)
    with pytest.raises(FormatError, match=r"of KeyedVectors, where a Word2Vec model"):
        read_model(path)


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("read", [read_model, read_vectors, read_phrases])
def test_another_callable_is_refused_by_name_and_not_called(path, tmp_path, protocol, read):
    wv = KeyedVectors(2)
    wv.note = MakesFolder(tmp_path / "made")
    path.write_bytes(pickle.dumps(wv, protocol))
    with pytest.raises(FormatError, match=r"\.mkdir"):
        read(path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "name", ["numpy\nload", "builtins\ngetattr", "gensim.utils\nunpickle", "numpy\ndtype.__init__", "this\ns"]
)
def test_names_near_the_allowed_ones_are_refused(path, name):
    path.write_bytes(f"c{name}\n.".encode())
    with pytest.raises(FormatError, match=name.replace("\n", ".")):
        read_vectors(path)


def test_side_files_hold_floats_of_the_right_shape(model, path, tmp_path):
    model.save(str(path), sep_limit=1)
    side = Path(f"{path}.wv.vectors.npy")
    whole = side.read_bytes()
    np.save(side, np.array([MakesFolder(tmp_path / "made")]))
    with pytest.raises(FormatError, match="array of object"):
        read_vectors(path)
    assert not (tmp_path / "made").exists()
    for wrong in whole[:-1], whole.replace(b"(8, 3), }" + b" " * 11, b"(8, 300000000000), }"):
        side.write_bytes(wrong)
        with pytest.raises(FormatError, match="bytes"):
            read_vectors(path, mmap=True)
    for rows in 7, 9:
        np.save(side, np.ones((rows, 3), np.float32))
        with pytest.raises(FormatError, match="does not fit"):
            read_vectors(path)
    side.unlink()
    with pytest.raises(MissingFileError, match=r"saved\.wv\.vectors\.npy"):
        read_vectors(path)


def test_a_zipped_side_file_is_packed_as_numpy_does(model, path):
    model.save(f"{path}.gz", sep_limit=1)
    np.save(buffer := io.BytesIO(), model.wv.vectors)
    with zipfile.ZipFile(f"{path}.gz.wv.vectors.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("val.npy", buffer.getvalue())
    with pytest.raises(FormatError, match="compress"):
        read_vectors(f"{path}.gz")


@pytest.mark.parametrize(
    "opcodes",
    [
        b"Nr\xff\xff\xff\x7f",
        b"\x8e" + struct.pack("<Q", 2**36),
        b"\x96" + struct.pack("<Q", 2**36),
        b"})" + b"\x85" * 50_000 + b"Ns",
        b"})\x94" + b"".join(b"h%c\x86\x94" % level for level in range(80)) + b"Ns",
        b"\x82\x01",
        b"Pid\n",
    ],
    ids=["memo", "bytes", "bytearray", "deep key", "key that doubles", "extension", "persistent id"],
)
def test_small_files_that_would_exhaust_an_unpickler(path, opcodes):
    path.write_bytes(b"\x80\x04" + opcodes + b".")
    tracemalloc.start()
    try:
        with pytest.raises(FormatError):
            read_vectors(path)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_archives_unpack_within_limits(tmp_path):
    (path := tmp_path / "long.bz2").write_bytes(
        bz2.compress(b"\x80\x04") + bz2.compress(bytes(2**22)) * 10**3
    )
    with pytest.raises(LimitError, match="unpacks"):
        read_vectors(path)
    (path := tmp_path / "many.gz").write_bytes(gzip.compress(b"\x80\x04" + b"K\0" * 2 * 10**6 + b"."))
    with pytest.raises(LimitError, match="objects"):
        read_vectors(path)


def test_one_long_value_is_not_copied_without_end(path):
    frozen = Phrases(SENTENCES).freeze()
    word = "w" * 10**5
    frozen.phrasegrams = {(word, str(number)): 1.0 for number in range(10**4)}
    frozen.save(str(path))
    with pytest.raises(LimitError, match="more often"):
        read_phrases(path)


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, source = rng.randrange(len(data)), rng.randrange(len(data))
        piece = rng.choice([rng.randbytes(1), bytes([data[at] ^ 1]), b"", data[source : source + 9]])
        data[at : at + rng.choice([1, 1, 1, 0, 7])] = piece
    return data[: rng.randrange(len(data))] if rng.random() < 0.05 else data


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
def test_a_damaged_file_is_read_or_refused(model, tmp_path):
    """Set WORDKILN_FUZZ_ROUNDS for a longer search."""
    shutil.copytree(GENSIM_3, tmp_path, dirs_exist_ok=True)
    model.save(str(tmp_path / "inline"))
    model.save(str(tmp_path / "packed.gz"), sep_limit=1)
    Phrases(SENTENCES[:9], min_count=1).save(str(tmp_path / "counts"))
    targets = [
        (read_model, "model", ""),
        (read_model, "model", ".wv.vectors.npy"),
        (read_model, "inline", ""),
        (read_model, "packed.gz", ".syn1.npz"),
        (read_phrases, "phraser", ""),
        (read_phrases, "counts", ""),
    ]
    rng, refusals = random.Random(0), 0
    for _ in range(rounds := int(os.environ.get("WORDKILN_FUZZ_ROUNDS", 600))):
        read, name, side = rng.choice(targets)
        whole = (file := tmp_path / (name + side)).read_bytes()
        file.write_bytes(damaged(whole, rng))
        try:
            read(tmp_path / name)
        except WordkilnError:
            refusals += 1
        file.write_bytes(whole)
    assert rounds / 2 < refusals < rounds
