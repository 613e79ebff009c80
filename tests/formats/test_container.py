import gzip
import io
import pickle
import threading
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import KeyedVectors
from wordkiln.errors import FormatError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys, unpack_keys, unpack_words

TENSORS = {
    "odd": np.arange(3, dtype=np.uint8),
    "matrix": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "wide": np.array([2**40, -1], ">i8"),
    "empty": np.zeros((0, 4), np.float32),
    "scalar": np.array(True),
}
METADATA = {"rate": 0.025, "words": ["北京", "\ud800"], "none": None}


@pytest.fixture
def path(tmp_path):
    container.write(tmp_path / "file.kiln", "model", 1, TENSORS, METADATA)
    return tmp_path / "file.kiln"


@pytest.mark.parametrize("name", ["file.kiln", "file.kiln.gz"])
@pytest.mark.parametrize("mmap", [False, True])
def test_round_trip(tmp_path, name, mmap):
    container.write(tmp_path / name, "model", 1, TENSORS, METADATA)
    stored = container.read(tmp_path / name, {"model": 2}, mmap=mmap)
    assert (stored.kind, stored.version, stored.metadata) == ("model", 1, METADATA)
    assert (container.kind_of(tmp_path / name), container.metadata_of(tmp_path / name)) == ("model", METADATA)
    for key, tensor in TENSORS.items():
        assert stored.tensors[key].shape == tensor.shape
        assert np.array_equal(stored.tensors[key], tensor)
        assert stored.tensors[key].flags.aligned
        assert stored.tensors[key].flags.writeable != mmap


def test_the_safetensors_library_reads_it(path):
    assert np.array_equal(safetensors.numpy.load_file(path)["matrix"], TENSORS["matrix"])


def test_only_chooses_tensors(path):
    assert list(container.read(path, {"model": 1}, only=lambda name: name == "odd").tensors) == ["odd"]


def test_a_large_strided_tensor_is_not_copied_whole(tmp_path):
    strided = np.random.default_rng(0).random((100_000, 112), np.float32)[:, :100]
    tracemalloc.start()
    container.write(tmp_path / "big", "model", 1, {"w": strided}, {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < strided.nbytes / 3
    assert np.array_equal(container.read(tmp_path / "big", {"model": 1}).tensors["w"], strided)


def test_every_cut_every_altered_byte_and_any_addition_is_refused(path):
    whole = path.read_bytes()
    damaged = [whole + b"\0"]
    for place, byte in enumerate(whole):
        damaged.append(whole[:place])
        damaged.append(whole[:place] + bytes([byte ^ 1 << place % 8]) + whole[place + 1 :])
    for number, content in enumerate(damaged):
        path.write_bytes(content)
        with pytest.raises(FormatError):
            container.read(path, {"model": 1}, mmap=number % 2 == 0, only=lambda name: name == "matrix")


def test_other_kinds_and_newer_versions_are_refused_by_name(path):
    with pytest.raises(FormatError, match="model file, not a corpus file"):
        container.read(path, {"corpus": 1})
    with pytest.raises(FormatError, match=r"version 1 .* Upgrade"):
        container.read(path, {"model": 0})


def test_other_files_have_no_kind(tmp_path):
    (tmp_path / "text").write_text("12345678{ braces")
    assert [container.kind_of(tmp_path / name) for name in ("text", "absent", "")] == [None] * 3


@pytest.mark.parametrize("load", [KeyedVectors.load, KeyedVectors.load_word2vec_format])
def test_a_pickle_is_never_run(tmp_path, load):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (tmp_path / "model").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(FormatError, match=r"pickle|getattr"):
        load(tmp_path / "model")
    assert not (tmp_path / "sprung").exists()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from("\n\0 1\ud83d\ude00")) | st.integers()))
def test_any_strings_and_integers_survive(keys):
    assert unpack_keys(pack_keys(keys, "k"), "k") == keys


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("a北\0\ud800", max_size=2), unique=True), st.text("a北\n", max_size=3))
def test_packed_words_are_found_as_in_a_list(keys, other):
    packed = unpack_words(pack_keys(keys))
    assert packed.to_list() == [packed[row] for row in range(len(packed))] == keys
    assert unpack_keys(pack_keys(packed)) == keys
    assert [packed.find(key) for key in keys] == list(range(len(keys)))
    assert packed.find(other) == (keys.index(other) if other in keys else -1)


def test_packed_integers_of_64_bits_keep_their_sign():
    keys = [-(2**63), -1, 2**63 - 1, 2**63, 2**64 - 1, "7", 7]
    packed = unpack_words(pack_keys(keys))
    assert unpack_keys(pack_keys(packed)) == keys
    assert [packed.find(key) for key in keys] == list(range(len(keys)))


@pytest.mark.parametrize("key", [1.5, ("a", "b"), b"a", None, True])
def test_other_keys_are_refused_by_name(key):
    with pytest.raises(FormatError, match=type(key).__name__):
        pack_keys(["a", key])


def test_a_tensor_that_changes_while_it_is_saved_still_passes_its_checksum(tmp_path):
    weights, stop = np.zeros((30_000, 128), np.float32), threading.Event()

    def train():
        while not stop.is_set():
            weights[::100] += 1

    thread = threading.Thread(target=train)
    thread.start()
    try:
        container.write(tmp_path / "m", "model", 1, {"w": weights}, {})
    finally:
        stop.set()
        thread.join()
    assert container.read(tmp_path / "m", {"model": 1}).tensors["w"][-100, 0] > 0


@pytest.mark.parametrize(("ours", "message"), [(False, "not a wordkiln file"), (True, "is damaged")])
def test_no_more_is_unpacked_than_a_checked_header_promises(path, ours, message):
    source = io.BytesIO(
        gzip.compress(path.read_bytes() if ours else b"") + gzip.compress(bytes(2**20)) * 2000
    )
    with pytest.raises(FormatError, match=message):
        KeyedVectors.load(source)
    assert source.tell() < 300_000


def test_where_a_mapped_file_could_not_be_replaced_none_stays_mapped(path, monkeypatch):
    monkeypatch.setattr(container, "_KEEPS_MAPS", False)
    matrix = container.read(path, {"model": 1}, mmap=True).tensors["matrix"]
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(matrix, TENSORS["matrix"])
    assert not matrix.flags.writeable
