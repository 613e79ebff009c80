import copy
import pickle
import warnings

import numpy as np
import pytest

from wordkiln import KeyedVectors
from wordkiln.errors import ParameterError, UsageError
from wordkiln.formats.stored_reading import StoredReading
from wordkiln.vectors import open_vectors
from wordkiln.vectors.matching import matching_rows


def names(neighbours):
    return [key for key, _ in neighbours]


def test_an_integer_is_never_a_row_number_among_integer_keys(wv, tmp_path):
    assert np.array_equal(wv[2], wv["man"])
    wv.add_vectors(np.array([520477, 3]), [[1, 2, 3], [3, 2, 1]])
    wv.save(tmp_path / "v")
    for vectors in (wv, KeyedVectors.load(tmp_path / "v")):
        assert vectors.index_to_key[-2:] == [520477, 3]
        assert vectors[np.int64(3)].tolist() == [3, 2, 1]
        assert 3 not in names(vectors.most_similar_cosmul(3))
        assert 2 not in vectors
        with pytest.raises(KeyError):
            vectors[2]


def test_among_searches_only_its_candidates(wv):
    among = ["北京", "man", "king", "man"]
    assert names(wv.most_similar("king", among=among)) == ["man", "北京"]
    assert names(wv.most_similar_batch(["king"], among=set(among))[0]) == ["man", "北京"]
    assert names(wv.most_similar_cosmul("king", among=among, restrict_vocab=3)) == ["man"]
    assert wv.most_similar("king", among=[]) == wv.most_similar_batch(["king"], among=[])[0] == []
    expected = [wv.similarity("king", key) for key in among]
    np.testing.assert_allclose(wv.most_similar("king", topn=None, among=among), expected, rtol=1e-6)
    np.testing.assert_allclose(wv.most_similar_batch(["king"], None, among=among), [expected], rtol=1e-6)
    with pytest.raises(KeyError, match="duke"):
        wv.most_similar("king", among=["duke"])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda wv: wv.most_similar("king", among="man"),
        lambda wv: wv.most_similar_batch("king"),
        lambda wv: wv.doesnt_match("king man woman"),
        lambda wv: wv.wmdistance("king man", ["queen"]),
        lambda wv: wv.n_similarity(["king"], "queen"),
        lambda wv: wv.get_mean_vector("king man"),
    ],
)
def test_a_string_is_not_taken_for_a_list_of_characters(wv, mistake):
    with pytest.raises(UsageError, match="takes a list"):
        mistake(wv)


def test_a_zero_vector_is_similar_to_nothing(wv):
    wv["pad"] = np.zeros(3)
    with warnings.catch_warnings(action="error"):
        assert dict(wv.most_similar("king"))["pad"] == wv.similarity("pad", "king") == 0
        assert not wv.get_normed_vectors()[-1].any()


def test_adding_keeps_or_replaces_and_carries_attributes(wv):
    wv.vectors_lockf = np.zeros(5, np.float32)
    wv.add_vectors(["king", "duke", "duke"], np.eye(3), {"count": [1, 2, 3], "title": ["a", "b", "c"]})
    assert wv[["king", "duke"]].tolist() == [[4, 1, 0], [0, 1, 0]]
    assert wv.expandos["count"].tolist() == [9, 7, 7, 8, 1, 2]
    assert wv.get_vecattr("duke", "title") == "b"
    assert wv.vectors_lockf.tolist() == [0, 0, 0, 0, 0, 1]
    wv[["duke", "king"]] = np.eye(3)[:2]
    assert wv[["king", "duke"]].tolist() == [[0, 1, 0], [1, 0, 0]]
    assert wv.add_vector("king", np.ones(3)) == 0
    assert (wv.vectors.shape, wv.vectors.dtype) == ((6, 3), np.float32)


def test_reserved_rows_fill_in_turn_and_are_never_answers(tmp_path):
    wv = KeyedVectors(2, count=4)
    assert [wv.add_vector("a", [1, 0]), wv.add_vector("b", [-1, 0])] == [0, 1]
    assert wv.most_similar("a", topn=1) == wv.most_similar_batch(["a"], 1)[0] == [("b", -1)]
    with pytest.raises(ParameterError, match="2 of the 4"):
        wv.save(tmp_path / "v")


def test_an_attribute_widens_rather_than_round(wv):
    wv.set_vecattr("man", "count", 0.5)
    assert wv.expandos["count"].tolist() == [9, 7, 0.5, 8, 1]
    with pytest.raises(TypeError, match="count"):
        wv.set_vecattr("man", "count", "many")


def test_sorting_moves_everything_together(wv):
    before = {key: wv[key].tolist() for key in wv.index_to_key}
    wv.vectors_lockf = np.arange(5, dtype=np.float32)
    wv.sort_by_descending_frequency()
    assert wv.index_to_key == ["king", "woman", "man", "queen", "北京"]
    assert {key: wv[key].tolist() for key in wv.key_to_index} == before
    assert wv.expandos["count"].tolist() == [9, 8, 7, 7, 1]
    assert wv.vectors_lockf.tolist() == [0, 3, 2, 1, 4]


def test_resizing_keeps_the_old_rows(wv):
    old = wv.vectors.copy()
    wv.index_to_key = [*wv.index_to_key, "duke"]
    wv.resize_vectors()
    assert np.array_equal(wv.vectors[:5], old)
    assert 0 < np.abs(wv["duke"]).max() <= 1 / 3
    assert wv.get_vecattr("duke", "count") == 0


def test_intersecting_takes_and_locks_the_shared_keys(wv, tmp_path):
    (tmp_path / "v").write_text("2 3\nduke 1 1 1\nman 7 8 9\n")
    wv.intersect_word2vec_format(tmp_path / "v")
    assert wv[["king", "man"]].tolist() == [[4, 1, 0], [7, 8, 9]]
    assert wv.vectors_lockf.tolist() == [1, 1, 0, 1, 1]
    for content, message in [("1 2\nman 1 2\n", "size 2"), ("1 3\nduke 1 2 3\n", "none of")]:
        (tmp_path / "v").write_text(content)
        with pytest.raises(ValueError, match=message):
            wv.intersect_word2vec_format(tmp_path / "v")


@pytest.mark.parametrize("way", ["load", "mmap", "pickle", "deepcopy"])
def test_copies_are_whole_and_independent(wv, tmp_path, way):
    wv.add_vectors(["new york", "a\nb", ""], np.eye(3))
    wv.set_vecattr("king", "title", "His Majesty")
    wv.vectors_lockf = np.linspace(0, 1, 8, dtype=np.float32)
    wv.add_lifecycle_event("checked", by="test")
    wv.save(tmp_path / "v")
    saved = (tmp_path / "v").read_bytes()
    twin = {
        "load": lambda: KeyedVectors.load(tmp_path / "v"),
        "mmap": lambda: KeyedVectors.load(tmp_path / "v", mmap="r"),
        "pickle": lambda: pickle.loads(pickle.dumps(wv)),
        "deepcopy": lambda: copy.deepcopy(wv),
    }[way]()
    assert (twin.key_to_index, twin.lifecycle_events) == (wv.key_to_index, wv.lifecycle_events)
    assert twin.most_similar("king") == wv.most_similar("king")
    assert twin.get_vecattr("king", "title") == "His Majesty"
    assert np.array_equal(twin.vectors_lockf, wv.vectors_lockf)

    twin["king"] = np.ones(3)
    twin.set_vecattr("king", "count", 0)
    assert twin["king"].tolist() == [1, 1, 1]
    assert (wv["king"].tolist(), wv.get_vecattr("king", "count")) == ([4, 1, 0], 9)
    assert (tmp_path / "v").read_bytes() == saved


def test_index2word_warns_once(wv):
    with pytest.warns(FutureWarning, match="embedding_matrix") as caught:
        assert wv.index2word is wv.index2word is wv.index_to_key
    assert len(caught) == 1


@pytest.mark.parametrize("padding", [False, True])
@pytest.mark.parametrize("unknown", ["zeros", "mean"])
def test_every_word_of_the_embedding_matrix_has_its_own_row(wv, padding, unknown):
    index, matrix = wv.embedding_matrix(padding=padding, unknown=unknown)
    reserved = [[0, 0, 0]] * padding + [wv.vectors.mean(axis=0) * (unknown == "mean")]
    assert matrix.dtype == np.float32
    assert list(index.values()) == list(range(len(reserved), len(matrix)))
    assert np.array_equal(matrix[list(index.values())], wv[list(index)])
    np.testing.assert_allclose(matrix[: len(reserved)], reserved, rtol=1e-6)


def test_the_embedding_matrix_follows_a_given_index(wv):
    given = {"duke": 1, "man": 4, "king": 2}
    index, matrix = wv.embedding_matrix(given)
    assert index == given
    assert matrix.tolist() == [[0, 0, 0], [0, 0, 0], [4, 1, 0], [0, 0, 0], [0, 2, 0]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"man": 1, "king": 1}, "both"),
        ({"man": -1}, "from 0"),
        ({"man": 0}, "padding"),
        ({"?": 1}, "No word"),
    ],
)
def test_an_index_that_cannot_be_followed_is_refused(wv, given, message):
    with pytest.raises(ParameterError, match=message):
        wv.embedding_matrix(given, padding=True)


def test_a_key_has_one_row_however_often_it_is_asked_for(wv):
    with pytest.raises(ParameterError, match="'a' is given 2 times"):
        wv.replace(["a", "b", "a"], np.eye(3))
    wv.index_to_key = ["a", "b", "a", "c", "d"]
    assert {wv.get_index("a") for _ in range(20)} == {wv.key_to_index["a"]} == {0}


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: wv[1],
        lambda wv: wv[np.array([1, 2])],
        lambda wv: wv.most_similar(1),
        lambda wv: wv.get_mean_vector([1, 2]),
        lambda wv: wv.wmdistance([1], [2]),
        lambda wv: wv.vectors_for_all([1]),
    ],
)
def test_an_id_is_no_row_number_where_the_keys_are_ids_as_text(ask):
    wv = KeyedVectors(4)
    wv.add_vectors(["</s>", "2", "1", "520477"], np.eye(4))
    with pytest.raises(KeyError, match=r"Key \S*1\S* not present.* '1' is"):
        ask(wv)
    assert 3 not in wv


def test_a_numeral_among_words_leaves_row_numbers_alone(wv):
    wv["1"] = np.ones(3)
    assert np.array_equal(wv[1], wv["queen"])


def test_integer_keys_match_their_spelling_in_either_direction(wv):
    wv.add_vectors(["5", 6, 7, "7"], np.ones((4, 3)))
    assert matching_rows([5, "6", "06", 7, "7", "man", 2], wv).tolist() == [5, 6, -1, 7, 8, 2, -1]


@pytest.mark.parametrize("rows", [[3, 0], [0, 1, 2]])
def test_vectors_cut_down_by_hand_keep_their_own_counts_and_locks(wv, tmp_path, rows):
    wv.vectors_lockf = np.arange(5, dtype=np.float32)
    counts, locks = wv.expandos["count"][[4, 3, 0, 1]][rows].tolist(), [[4, 3, 0, 1][row] for row in rows]
    wv.vectors, wv.index_to_key = wv.vectors[[4, 3, 0, 1]], ["北京", "woman", "king", "queen"]
    wv.vectors, wv.index_to_key = wv.vectors[rows, :2], [wv.index_to_key[row] for row in rows]
    wv.save(tmp_path / "v")
    wv.save_word2vec_format(tmp_path / "v.txt", tmp_path / "counts")
    native = KeyedVectors.load(tmp_path / "v")
    for loaded in (native, KeyedVectors.load_word2vec_format(tmp_path / "v.txt", tmp_path / "counts")):
        assert np.array_equal(loaded[wv.index_to_key], wv.embedding_matrix()[1][1:])
        assert [loaded.get_vecattr(key, "count") for key in wv.index_to_key] == counts
    assert native.vectors_lockf.tolist() == locks


def test_a_name_of_gensim_3_says_what_to_write(wv):
    with pytest.raises(AttributeError, match="key_to_index"):
        _ = wv.vocab
    assert not hasattr(wv, "syn0") and not hasattr(wv, "never_there")


def test_the_way_that_text_was_read_goes_with_the_vectors(wv, tmp_path):
    wv.reading = StoredReading({"reading": {"lowercase": True}}, {"phrases.scores": np.ones(2)})
    wv.save(tmp_path / "v")
    index, _ = open_vectors(tmp_path / "v", limit=2).embedding_matrix()
    assert index.reading.metadata == wv.reading.metadata
    assert list(index.reading.tensors) == ["phrases.scores"]
    assert type(pickle.loads(pickle.dumps(index))) is dict
