"""Other settings and other corpora, in CBOW with negative sampling, where our lead is smallest."""

import itertools

import numpy as np

from benchmarks import trainers
from benchmarks.harness import Row

EPOCHS = 2
SETTINGS = ({"vector_size": 50}, {"vector_size": 300}, {"window": 10}, {"negative": 15})


def compared(work, corpus, scratch, parameters, paths=("lists",)):
    parameters = parameters | {"epochs": EPOCHS}
    trainers.warm_up(scratch, parameters)
    before = trainers.wordkiln(corpus, scratch, parameters)[0].seconds
    theirs = min(trainers.gensim(corpus, scratch, parameters, path).seconds for path in paths)
    return Row(work, (before + trainers.wordkiln(corpus, scratch, parameters)[0].seconds) / 2, theirs)


def short_sentences(source, target):
    with source.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
        words = (word for line in lines for word in line.split())
        while sentence := list(itertools.islice(words, 10)):
            out.write(" ".join(sentence) + "\n")
    return target


def million_words(target, tokens=17_000_000, words=1_000_000):
    """Every word five times, and the rest by Zipf's law."""
    rng = np.random.default_rng(0)
    ids = np.concatenate(
        [np.arange(words).repeat(5), (words ** rng.random(tokens - 5 * words)).astype(int) - 1]
    )
    with target.open("w") as out:
        for sentence in rng.permutation(ids).reshape(-1, 100):
            out.write(" ".join(map(str, sentence.tolist())) + "\n")
    return target


def run(data, scratch):
    wiki = data / "wiki-en.txt"
    rows = [compared("`{}={}`".format(*next(iter(s.items()))), wiki, scratch, s) for s in SETTINGS]
    short = short_sentences(wiki, scratch / "short.txt")
    rows.append(compared("10-word sentences", short, scratch, {}, trainers.INPUT_PATHS))
    return [*rows, compared("a vocabulary of a million", million_words(scratch / "million.txt"), scratch, {})]
