"""`preset="quality"` beside gensim's defaults, also on sets that it was not chosen on."""

import numpy as np

from benchmarks import quality, trainers
from benchmarks.trainers import MODES, PAIR_SETS
from wordkiln import Corpus

HEADER = ["", "seconds", "Google", "WordSim", "MSR", "MEN", "mean of 4 pair sets"]
HEADER += ["zh analogy", "zh CA8 semantic", "zh 240", "zh 297"]
CHINESE = ("analogy.txt", "CA8-semantic.txt", "240.txt", "297.txt")


def english(models, data):
    files = [data / "eval" / name for name in ("questions-words.txt", "msr.csv", *PAIR_SETS)]
    google, msr, *pairs = np.mean([trainers.scores(model, files) for model in models], axis=0)
    return [f"{google:.1f}", f"{pairs[0]:.3f}", f"{msr:.1f}", f"{pairs[2]:.3f}", f"{np.mean(pairs):.3f}"]


def chinese(data, scratch, parameters):
    model = trainers.wordkiln(scratch / "news.corpus", scratch, parameters)[1]
    return [f"{score:.3g}" for score in trainers.scores(model, [data / "eval/zh" / name for name in CHINESE])]


def run(data, scratch):
    corpus, rows = data / "wiki-en.txt", []
    news = [data / "news-zh" / name for name in ("train_set.csv", "test_set.csv")]
    Corpus(news, column="word_seg").encoded().save(scratch / "news.corpus")
    for name, parameters in ('`preset="quality"`', {"preset": "quality"}), ("our defaults", {}):
        trainers.warm_up(scratch, parameters)
        timing, model = trainers.wordkiln(corpus, scratch, parameters)
        rows.append(
            [name, f"{timing.seconds:.1f}", *english([model], data), *chinese(data, scratch, parameters)]
        )
    default = trainers.gensim(corpus, scratch, {}, "lists").seconds
    for mode, seconds in zip(MODES, [f"{default:.1f}", "", "", ""], strict=True):
        models = quality.gensim_models(corpus, scratch, mode)
        rows.append([f"gensim: {mode}", seconds, *english(models, data), *[""] * len(CHINESE)])
    return rows
