import numpy as np
import pytest

from wordkiln import Word2Vec, WordkilnError

SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "sample": 0, "window": 2, "epochs": 5}


def ordered_sentences():
    """The middle word tells whether the a-word came first. A bag of words cannot know."""
    rng = np.random.default_rng(0)
    pairs = [(f"a{a}", f"b{b}") for a, b in rng.integers(5, size=(6000, 2))]
    return [[a, "ab", b] if n % 2 else [b, "ba", a] for n, (a, b) in enumerate(pairs)]


@pytest.mark.parametrize(("position_weights", "least", "most"), [(False, 0, 0.1), (True, 2, np.inf)])
def test_word_order_is_learnt_and_scored(position_weights, least, most):
    model = Word2Vec(ordered_sentences(), position_weights=position_weights, **SMALL)
    right, wrong = (
        model.score([["a1", first, "b2"], ["b2", second, "a1"]]).mean()
        for first, second in (("ab", "ba"), ("ba", "ab"))
    )
    assert least <= abs(right - wrong) < most and (right > wrong or not position_weights)


def test_score_follows_the_equation(tmp_path):
    Word2Vec(ordered_sentences()[:500], position_weights=True, **SMALL).save(tmp_path / "model.kiln")
    model = Word2Vec.load(tmp_path / "model.kiln", mmap="r")
    rows, weights, expected = [model.wv.get_index(word) for word in ("a1", "ab", "b2")], model.weights, 0
    for centre, target in enumerate(rows):
        places = {-2: 0, -1: 1, 1: 2, 2: 3}
        others = [(row, places[at - centre]) for at, row in enumerate(rows) if at != centre]
        x = np.mean([weights["vectors"][row] * weights["positions"][place] for row, place in others], axis=0)
        scores = weights["syn1neg"] @ x
        expected += scores[target] - np.log(np.exp(scores).sum())
    assert model.score([["a1", "ab", "b2"]])[0] == pytest.approx(expected, rel=1e-4)


def test_what_they_cannot_serve_is_refused():
    with pytest.raises(WordkilnError, match="sg=0"):
        Word2Vec(sg=1, position_weights=True)
    model = Word2Vec(ordered_sentences()[:500], position_weights=True, **SMALL)
    model.window = 3
    with pytest.raises(WordkilnError, match="window=3"):
        model.train(ordered_sentences(), total_examples=1, epochs=1)
