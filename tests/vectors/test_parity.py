"""Every query against gensim's answer on the same vectors."""

import gensim
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import KeyedVectors, WordkilnError
from wordkiln.method import search

QUERIES = {
    "one word": lambda wv, w, v: wv.most_similar(w[0]),
    "analogy": lambda wv, w, v: wv.most_similar(w[:2], w[2:3], 5),
    "only negative": lambda wv, w, v: wv.most_similar(negative=w[0]),
    "weights": lambda wv, w, v: wv.most_similar([(w[0], 0.3), v], [(w[1], 2), w[2]]),
    "matrix": lambda wv, w, v: wv.most_similar(wv[w], topn=1000),
    "clip": lambda wv, w, v: wv.most_similar(w[0], None, 4, 2, 7),
    "restrict": lambda wv, w, v: wv.most_similar(w[0], clip_start=2, restrict_vocab=6),
    "all scores": lambda wv, w, v: wv.most_similar(w, topn=None),
    "nothing": lambda wv, w, v: wv.most_similar(w, topn=0),
    "row number": lambda wv, w, v: wv.most_similar(3),
    "cosmul": lambda wv, w, v: wv.most_similar_cosmul([*w[:2], v / 9], w[2:3]),
    "by word": lambda wv, w, v: wv.similar_by_word(w[0], 3, 7),
    "by vector": lambda wv, w, v: wv.similar_by_vector(v, 3),
    "to given": lambda wv, w, v: wv.most_similar_to_given(w[0], w[1:]),
    "similarity": lambda wv, w, v: [wv.similarity(*w[:2]), wv.distance(*w[:2])],
    "n_similarity": lambda wv, w, v: wv.n_similarity([*w[:2], "?"], w[2:]),
    "distances": lambda wv, w, v: [wv.distances(w[0]), wv.distances(v, w + w)],
    "cosines": lambda wv, w, v: wv.cosine_similarities(v, wv.vectors),
    "rank": lambda wv, w, v: [wv.rank(*w[:2]), wv.closer_than(*w[:2])],
    "relative": lambda wv, w, v: wv.relative_cosine_similarity(*w[:2], topn=1),
    "centrality": lambda wv, w, v: [wv.rank_by_centrality(w), wv.rank_by_centrality(w, False)],
    "odd one": lambda wv, w, v: wv.doesnt_match([*w, "?"]),
    "mean": lambda wv, w, v: [wv.get_mean_vector([*w, "?", v]), wv.get_mean_vector(["?"])],
    "weighted mean": lambda wv, w, v: wv.get_mean_vector(w, [1, -2, 0.5, 3], False, True),
    "vectors": lambda wv, w, v: [wv[w], wv.get_vector(w[0], True), wv.get_normed_vectors(), list(w)],
    "subset": lambda wv, w, v: wv.vectors_for_all(["?", *w, *w]).vectors,
    "wmd": lambda wv, w, v: [wv.wmdistance([*w[:3], w[0], "?"], w[2:], norm) for norm in (True, False)],
    "wmd of nothing": lambda wv, w, v: wv.wmdistance(["?"], w),
}


def twins(matrix):
    pair = KeyedVectors(matrix.shape[1]), gensim.models.KeyedVectors(matrix.shape[1])
    for wv in pair:
        wv.add_vectors([f"w{row}" for row in range(len(matrix))], matrix)
    return pair


def assert_agree(ours, theirs):
    if isinstance(theirs, list | tuple):
        assert type(ours) is type(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_agree(*pair)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        assert np.shape(ours) == np.shape(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", QUERIES)
@settings(derandomize=True, deadline=None, max_examples=20)
@given(seed=st.integers(0, 2**32), count=st.integers(8, 60), size=st.integers(8, 40))
def test_queries_agree_with_gensim(name, seed, count, size):
    random = np.random.default_rng(seed)
    matrix = (random.standard_normal((count + 1, size)) * random.uniform(0.1, 1, (count + 1, 1))).astype("f")
    words = [f"w{row}" for row in random.permutation(count)[:4]]
    assert_agree(*(QUERIES[name](wv, words, matrix[-1]) for wv in twins(matrix[:-1])))


@pytest.mark.parametrize(("topn", "restrict_vocab"), [(10, None), (1, 3000), (40, 7)])
def test_a_batch_over_many_tiles_agrees_with_gensims_loop(topn, restrict_vocab):
    ours, theirs = twins(np.random.default_rng(0).standard_normal((9000, 16)))
    queries = ["w1", ["w2", "w8999"], ours["w3"], [("w4", 0.5), "w5"]] * 3
    negatives = [None, "w6", ["w7"]] * 4
    pairs = list(zip(queries, negatives, strict=True))
    expected = [theirs.most_similar(*pair, topn, restrict_vocab=restrict_vocab) for pair in pairs]
    assert_agree(ours.most_similar_batch(queries, topn, restrict_vocab, negative=negatives), expected)
    assert_agree([ours.most_similar(*pair, topn, restrict_vocab=restrict_vocab) for pair in pairs], expected)


@pytest.mark.parametrize("count", [1, 7, 700, 20_000])
@pytest.mark.parametrize("rising", [False, True])
def test_selection_equals_a_full_stable_sort_despite_ties_and_nan(monkeypatch, count, rising):
    monkeypatch.setattr(search, "_TILE_SCORES", 2048)
    values = np.random.default_rng(0).integers(-300, 300, 12_000).astype(np.float32)
    values = np.sort(values) if rising else values
    values[:1500:2] = np.nan
    queries = np.array([[1], [-1], [0]], np.float32)
    found = search.best_of_each(values[:, None], np.ones_like(values), queries, count)
    for (query,), (rows, scores) in zip(queries, found, strict=True):
        expected = np.argsort(-values * query, kind="stable")[: min(count, 12_000 - 750)]
        assert rows.tolist() == search.best(values * query, count).tolist() == expected.tolist()
        assert np.array_equal(scores, values[expected] * query)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda wv: wv["?"],
        lambda wv: wv[99],
        lambda wv: wv.most_similar("?"),
        lambda wv: wv.most_similar(),
        lambda wv: wv.most_similar(np.ones(2)),
        lambda wv: wv.most_similar_cosmul(negative="w0"),
        lambda wv: wv.n_similarity([], ["w0"]),
        lambda wv: wv.doesnt_match(["?"]),
        lambda wv: wv.get_mean_vector([]),
        lambda wv: wv.get_mean_vector(["w0"], [1, 2]),
        lambda wv: wv.get_mean_vector(["?"], ignore_missing=False),
        lambda wv: wv.get_vecattr("w0", "colour"),
        lambda wv: wv.add_vectors(["new"], np.ones((1, 2))),
    ],
)
def test_errors_are_ours_and_of_gensims_type(mistake):
    ours, theirs = twins(np.eye(3))
    with pytest.raises((KeyError, ValueError, ZeroDivisionError)) as expected:
        mistake(theirs)
    with pytest.raises(expected.type) as caught:
        mistake(ours)
    assert isinstance(caught.value, WordkilnError)
    assert ours.index_to_key == ["w0", "w1", "w2"]
