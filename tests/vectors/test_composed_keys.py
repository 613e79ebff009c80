"""A subclass that composes vectors for unseen keys gets the answers that it would get if it stored them."""

import io

import numpy as np
import pytest

from wordkiln import KeyedVectors
from wordkiln.vectors.spelling import typed_key

UNSEEN = {"kings": [4, 1.5, 0.25], "men": [0.5, 2, 0]}
PAIRS = b"kings\tking\t9\nMen\twoman\t4\nman\tqueen\t2\nduke\tking\t8\n"


class Composing(KeyedVectors):
    def compose(self, keys):
        vectors = np.array([UNSEEN.get(key, [0, 0, 0]) for key in keys], np.float32).reshape(-1, 3)
        return vectors, vectors.any(axis=1)


def flat(answer):
    if isinstance(answer, list | tuple):
        return [item for part in answer for item in flat(part)]
    return [answer] if isinstance(answer, str) else np.ravel(answer).tolist()


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv: [wv["men"], wv[["king", "men"]], wv.get_vector("men", norm=True)],
        lambda wv: wv.lookup(["duke", "men", "man"]),
        lambda wv: wv.most_similar(["kings", "woman"], ["men"], restrict_vocab=5),
        lambda wv: wv.most_similar("kings", among=["men", "kings", "queen", "men"]),
        lambda wv: wv.most_similar_batch(["kings", "man"], among=["men", "kings", "queen"]),
        lambda wv: wv.most_similar_cosmul(["kings"], ["men"], restrict_vocab=5),
        lambda wv: [wv.similarity("kings", "men"), wv.n_similarity(["kings", "duke"], ["men"])],
        lambda wv: [wv.distances("king", ["men", "man"]), wv.closer_than("kings", "men")],
        lambda wv: [wv.doesnt_match(["king", "kings", "men"]), wv.most_similar_to_given("man", list(UNSEEN))],
        lambda wv: wv.wmdistance(["kings", "man"], ["men", "duke"]),
        lambda wv: wv.vectors_for_all(["men", "duke", "man"], copy_vecattrs=True).expandos["count"],
        lambda wv: wv.embedding_matrix({"men": 1, "duke": 2, "man": 3})[1],
        lambda wv: wv.evaluate_word_pairs(io.BytesIO(PAIRS)),
        lambda wv: typed_key(wv, "kings"),
    ],
)
def test_composed_keys_answer_as_stored_ones(wv, ask):
    composing = Composing.from_tensors(wv.to_tensors())
    wv.add_vectors(list(UNSEEN), list(UNSEEN.values()))
    assert flat(ask(composing)) == pytest.approx(flat(ask(wv)), abs=1e-6)
    assert "men" not in composing
    with pytest.raises(KeyError, match="duke"):
        composing.most_similar("king", among=["men", "duke"])


@pytest.mark.parametrize("call", ["lookup", "vectors_for_all"])
def test_a_string_is_not_a_list_of_keys(call):
    wv = KeyedVectors(1)
    wv.add_vectors(["a", "b"], [[1], [2]])
    with pytest.raises(TypeError, match="takes a list"):
        getattr(wv, call)("ab")
