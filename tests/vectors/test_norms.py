"""Answers follow the vectors, however they are changed, and the lengths are still not measured needlessly."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wordkiln import KeyedVectors
from wordkiln.method.search import row_norms
from wordkiln.vectors import norms


def assert_current(wv):
    answer = wv.most_similar("king", topn=None)
    unit = wv[wv.index_to_key] / np.linalg.norm(wv[wv.index_to_key], axis=1, keepdims=True)
    np.testing.assert_allclose(answer, unit @ unit[wv.get_index("king")], atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        lambda wv: wv.vectors.__setitem__(1, 50),
        lambda wv: setattr(wv, "vectors", wv.vectors + 5),
        lambda wv: wv.__setitem__("queen", np.full(3, 50)),
        lambda wv: wv.add_vector("new", [1, 2, 3]),
        lambda wv: wv.unit_normalize_all(),
        lambda wv: wv.sort_by_descending_frequency(),
        lambda wv: copy.copy(wv).vectors.__imul__(3),
    ],
)
def test_a_change_after_a_query_is_seen(wv, change):
    assert_current(wv)
    change(wv)
    assert_current(wv)
    np.testing.assert_allclose(wv.norms, np.linalg.norm(wv.vectors, axis=1), rtol=1e-6)


def padded_owner(wv):
    owner = np.pad(wv.vectors, ((0, 0), (0, 5)))
    wv.vectors = owner[:, :3]
    return owner


def foreign_buffer(wv):
    buffer = bytearray(wv.vectors.tobytes())
    wv.vectors = np.frombuffer(buffer, np.float32).reshape(5, 3)
    return np.frombuffer(buffer, np.float32)


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(
    "alias",
    [
        lambda wv: wv.vectors,
        lambda wv: wv.vectors[1],
        lambda wv: np.asarray(memoryview(wv.vectors)),
        lambda wv: np.from_dlpack(wv.vectors),
        padded_owner,
        foreign_buffer,
    ],
)
def test_writes_through_an_older_alias_are_seen(wv, alias, loaded, tmp_path):
    if loaded:
        wv.save(tmp_path / "v")
        wv = KeyedVectors.load(tmp_path / "v")
    held = alias(wv)
    if not held.flags.writeable and np.__version__.startswith("1."):
        pytest.skip("NumPy 1 imports by DLPack as read-only")
    assert_current(wv)
    held *= 7
    assert_current(wv)
    held *= 7
    del held
    assert_current(wv)


@pytest.mark.parametrize("origin", ["built", "load", "mmap", "text", "pickle4", "pickle5", "deepcopy"])
def test_undisturbed_vectors_are_measured_once(wv, origin, tmp_path, monkeypatch):
    wv.add_vectors([f"w{row}" for row in range(500)], np.ones((500, 3)))
    wv.save(tmp_path / "v")
    wv.save_word2vec_format(tmp_path / "v.txt")
    wv = {
        "built": lambda: wv,
        "load": lambda: KeyedVectors.load(tmp_path / "v"),
        "mmap": lambda: KeyedVectors.load(tmp_path / "v", mmap="r"),
        "text": lambda: KeyedVectors.load_word2vec_format(tmp_path / "v.txt"),
        "pickle4": lambda: pickle.loads(pickle.dumps(wv, 4)),
        "pickle5": lambda: pickle.loads(pickle.dumps(wv, 5)),
        "deepcopy": lambda: copy.deepcopy(wv),
    }[origin]()
    calls, measure = [], norms.row_norms
    monkeypatch.setattr(norms, "row_norms", lambda array: calls.append(1) or measure(array))
    held = wv["king"]
    for _ in range(3):
        assert wv.similar_by_vector(held)[0][0] == "king"
    assert len(calls) == 1


def test_threads_query_one_fresh_model_at_once(tmp_path):
    alone = KeyedVectors(16)
    alone.add_vectors([f"w{row}" for row in range(5000)], np.random.default_rng(0).random((5000, 16)) - 0.5)
    alone.save(tmp_path / "v")
    shared, words = KeyedVectors.load(tmp_path / "v"), alone.index_to_key[::25]

    def ask(wv, word):
        return wv.most_similar(word), wv.most_similar_batch([word]), wv.rank(word, "w1"), wv.vectors.shape

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda word: ask(shared, word), words)) == [ask(alone, word) for word in words]


def test_where_reference_counts_prove_nothing_the_lengths_are_never_kept(wv, monkeypatch):
    monkeypatch.setattr(norms.sys, "getrefcount", lambda _: 2)
    monkeypatch.setattr(norms, "_UNSHARED", norms._unshared_counts())
    held = wv.vectors
    assert_current(wv)
    held *= 7
    assert_current(wv)


def test_the_lengths_of_many_rows_are_measured_in_parts():
    vectors = np.random.default_rng(0).random((250_001, 3), np.float32)
    np.testing.assert_allclose(row_norms(vectors), np.linalg.norm(vectors, axis=1), rtol=1e-6)
