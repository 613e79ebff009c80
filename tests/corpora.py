"""Generated corpora whose right answers are known."""

import numpy as np


def topic_sentences(count=2000, topics=8, words=12, length=12, seed=0, prefix="t"):
    """Each sentence draws from one topic's words, which are named like t3w7."""
    rng = np.random.default_rng(seed)
    return [
        [f"{prefix}{topic}w{word}" for word in rng.integers(words, size=length)]
        for topic in rng.integers(topics, size=count)
    ]


def topic_purity(wv, prefix="t"):
    """The share of words whose nearest neighbour is of their own topic."""
    words = [word for word in wv.index_to_key if word.startswith(prefix)]
    return np.mean(
        [wv.most_similar(word, topn=1)[0][0].split("w")[0] == word.split("w")[0] for word in words]
    )


def write_lines(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
    return path


MODES = {
    "cbow-ns": {"sg": 0, "hs": 0},
    "cbow-hs": {"sg": 0, "hs": 1},
    "sg-ns": {"sg": 1, "hs": 0},
    "sg-hs": {"sg": 1, "hs": 1},
}
