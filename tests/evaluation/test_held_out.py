import numpy as np
import pytest

from wordkiln.errors import CorpusError
from wordkiln.evaluation.held_out import HeldOutText

TOPICS, WORDS = 50, 1000
TOPIC_VECTORS = np.eye(TOPICS, dtype=np.float32)[np.arange(WORDS) % TOPICS]


def text(sentences=1500, longest=45):
    """Each sentence keeps to one topic."""
    random = np.random.default_rng(1)
    lengths = random.integers(0, longest + 1, sentences)
    topics = np.repeat(random.integers(TOPICS, size=sentences), lengths)
    return topics + TOPICS * random.integers(WORDS // TOPICS, size=len(topics)), np.r_[0, lengths.cumsum()]


def score(vectors, ids, offsets):
    held_out = HeldOutText(ids, offsets, np.bincount(ids))
    return held_out.score(vectors[held_out.words])


def noise(size):
    return np.random.default_rng(2).normal(size=(WORDS, size)).astype(np.float32)


def test_perfect_vectors_lose_only_to_their_own_topic():
    # The true pair draws lots with however many of the nine others are of one topic by chance.
    expected = (1 - (1 - 1 / TOPICS) ** 10) * TOPICS / 10
    assert score(TOPIC_VECTORS, *text(longest=3)) == pytest.approx(expected, abs=0.03)
    # Long halves of one topic share words, and so are no fair mismatch.
    assert score(TOPIC_VECTORS, *text(longest=45)) > 0.98


@pytest.mark.parametrize(
    "vectors",
    [noise(8), noise(300), np.ones((WORDS, 8)), np.zeros((WORDS, 8))],
    ids=["random", "random and large", "parallel", "all unknown"],
)
def test_vectors_that_know_nothing_score_by_luck(vectors):
    assert score(vectors, *text()) == pytest.approx(0.1, abs=0.02)


def test_noise_and_unknown_words_lower_the_score():
    scores = [score(TOPIC_VECTORS + amount * noise(TOPICS), *text()) for amount in (0.3, 0.6, 1.2)]
    assert scores[0] > scores[1] > scores[2] > 0.12
    half_known = (TOPIC_VECTORS + 0.6 * noise(TOPICS)) * (np.arange(WORDS) < WORDS // 2)[:, None]
    assert score(half_known, *text()) < scores[1] - 0.05


def test_numbering_rotation_and_scale_make_no_difference():
    vectors, (ids, offsets) = TOPIC_VECTORS + 0.6 * noise(TOPICS), text()
    order = np.random.default_rng(3).permutation(WORDS)
    moved = 5 * vectors[order] @ np.linalg.qr(noise(TOPICS)[:TOPICS])[0]
    assert score(moved, np.argsort(order)[ids], offsets) == pytest.approx(score(vectors, ids, offsets), 1e-4)


@pytest.mark.parametrize("shape", [(0, 5), (4, 20), (5000, 1)])
def test_too_little_text_is_refused(shape):
    with pytest.raises(CorpusError, match="too little text"):
        score(TOPIC_VECTORS, *text(*shape))
