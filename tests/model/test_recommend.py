import math

import numpy as np
import pytest

from wordkiln import Word2Vec
from wordkiln.errors import ParameterError, UsageError
from wordkiln.method.huffman import ROOT, Tree
from wordkiln.models import recommend as recommending
from wordkiln.models.recommend import Predictor, predict_output_word, recommend

KEYS = [*"abcdefg", 7]
COUNTS = np.array([90, 40, 20, 9, 5, 3, 2, 1])
INPUTS, OUTPUTS = np.random.default_rng(0).normal(size=(2, len(KEYS), 5)).astype(np.float32)
TREES = {"negative": None, "tree": Tree.build(COUNTS), "grown tree": Tree.build(COUNTS[:5]).grown(COUNTS)}


@pytest.fixture(params=TREES)
def model(request):
    tree = TREES[request.param]
    rows = {key: row for row, key in enumerate(KEYS)}
    return Predictor(
        KEYS, rows, INPUTS.__getitem__, OUTPUTS[:-1] if tree else OUTPUTS, tree, COUNTS, 0.75, True
    )


def score(model, context, key, decay=1):
    """By the definition, one key at a time."""
    weights = [decay**age for age in range(len(context))][::-1]
    hidden = np.average([INPUTS[KEYS.index(each)] for each in context], axis=0, weights=weights)
    row = KEYS.index(key)
    if model.tree is None:
        return hidden @ OUTPUTS[row] + math.log(COUNTS[row] ** 0.75 / (COUNTS**0.75).sum())
    chance, link = 1.0, model.tree.word_links[row]
    while link != ROOT:
        sigmoid = 1 / (1 + math.exp(-hidden @ OUTPUTS[link // 2]))
        chance *= sigmoid if link % 2 else 1 - sigmoid
        link = model.tree.node_links[link // 2]
    return math.log(chance)


def keys_of(answers):
    return [{key for key, _ in pairs} for pairs in answers]


@pytest.mark.parametrize("decay", [0, 0.5, 1])
def test_scores_are_the_models_predictions(model, monkeypatch, decay):
    monkeypatch.setattr(recommending, "MOST_BLOCK_CONTEXTS", 2)
    contexts = [["a"], ["c", 7, "c"], ["g", "b"]]
    for context, pairs in zip(contexts, recommend(model, contexts, topn=4, decay=decay), strict=True):
        scores = {key: score(model, context, key, decay) for key in KEYS if key not in context}
        expected = sorted(scores, key=scores.get, reverse=True)[:4]
        assert pairs == [(key, pytest.approx(scores[key], abs=1e-5)) for key in expected]


def test_unknown_keys_are_skipped(model):
    assert recommend(model, [["x"], ["a", "x", 0], []]) == [[], *recommend(model, [["a"]]), []]
    assert recommend(model, []) == []


def test_exclude_and_among(model):
    def offered(**options):
        return keys_of(recommend(model, [["a"], ["b"]], among=iter("aabcdx"), **options))

    assert offered() == offered(exclude=[]) == [set("bcd"), set("acd")]
    assert offered(exclude=False) == [set("abcd")] * 2
    assert offered(exclude={"c", "g", "x"}) == [set("bd"), set("ad")]
    assert offered(exclude=[["c"], ["d", "a"]]) == [set("bd"), set("c")]
    assert recommend(model, [["a"]], among=[]) == recommend(model, [["a"]], topn=0) == [[]]
    assert recommend(model, [["a"]], among=["e"]) == [
        [("e", pytest.approx(score(model, "a", "e"), abs=1e-5))]
    ]


def test_predicted_words_have_chances_without_the_noise(model):
    logs = np.array([score(model, "ab", key) for key in KEYS]) - (0 if model.tree else 0.75 * np.log(COUNTS))
    chances = dict(zip(KEYS, np.exp(logs) / np.exp(logs).sum(), strict=True))
    assert dict(predict_output_word(model, ["a", "b"], 99)) == pytest.approx(chances, abs=1e-6)
    assert predict_output_word(model, ["x"], 3) is None


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"contexts": "ab"}, UsageError),
        ({"contexts": ["a", "b"]}, UsageError),
        ({"contexts": [7]}, UsageError),
        ({"contexts": [[["a"]]]}, UsageError),
        ({"among": "ab"}, UsageError),
        ({"exclude": "ab"}, UsageError),
        ({"exclude": [["a"], ["b"]]}, ParameterError),
        ({"topn": -1}, ParameterError),
        ({"decay": 2}, ParameterError),
    ],
)
def test_a_misshapen_argument_is_refused(model, arguments, error):
    with pytest.raises(error):
        recommend(model, **{"contexts": [["a"]]} | arguments)


def test_the_items_preset_learns_what_comes_next_in_a_tiny_catalogue():
    sessions = [[start, (start + 1) % 20] for start in range(20)] * 100 + [[0, "rare"]]
    trained = Word2Vec(sessions, preset="items", vector_size=17, workers=1)
    assert keys_of(trained.recommend([[5], [12]], topn=2)) == [{4, 6}, {11, 13}]
    assert "rare" in trained.wv
