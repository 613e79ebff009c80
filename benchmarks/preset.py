"""Quality against time: whole processes of both libraries on wiki-en.txt, and the README's chart."""

import statistics
from pathlib import Path

import numpy as np

from benchmarks import trainers
from benchmarks.trainers import PAIR_SETS

HEADER = ["", "seconds", "Google", "WordSim", "MSR", "MEN", "RW", "mean of 4 pair sets"]
CHART = Path(__file__).parents[1] / "docs" / "images" / "quality.png"
# The parameters of each run, and how often it is repeated.
OURS = {
    '`preset="fast"`': ({"preset": "fast"}, 3),
    "defaults": ({}, 3),
    "`sg=1`": ({"sg": 1}, 1),
    '`preset="quality"`': ({"preset": "quality"}, 1),
}
THEIRS = {"gensim, defaults": "CBOW, negative sampling", "gensim, `sg=1`": "skip-gram, negative sampling"}


def measured(timing, model, data):
    files = [data / "eval" / name for name in ("questions-words.txt", "msr.csv", *PAIR_SETS)]
    google, msr, *pairs = trainers.scores(model, files)
    wordsim, _, men, rare = pairs
    return timing.seconds, [google, wordsim, msr, men, rare, np.mean(pairs)]


def draw_chart(results):
    """`results` has (seconds, scores) by name."""
    from matplotlib.figure import Figure

    figure = Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    for library, names, colour in ("wordkiln", OURS, "#d9541e"), ("gensim", THEIRS, "#6b7480"):
        points = [(results[name][0], results[name][1][0]) for name in names]
        axes.plot(*zip(*points, strict=True), "o-", color=colour, label=library, linewidth=1)
        for name, (seconds, accuracy) in zip(names, points, strict=True):
            text = f"{name.removeprefix('gensim, ').strip('`')}\n{accuracy:.0f}% in {seconds:.0f} s"
            axes.annotate(
                text, (seconds, accuracy), (8, -6), textcoords="offset points", va="top", color=colour
            )
    axes.set(xscale="log", xlim=(3, 700), ylim=(20, 62), title="From a file of 17M words, on 2 cores")
    axes.set(xlabel="seconds to a saved model", ylabel="Google analogies solved, %")
    axes.set_xticks([3, 10, 30, 100, 300], ["3", "10", "30", "100", "300"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(CHART, dpi=110)


def run(data, scratch):
    corpus, results = data / "wiki-en.txt", {}
    for name, (parameters, repeats) in OURS.items():
        trainers.warm_up(scratch, parameters)
        runs = [
            measured(*trainers.wordkiln(corpus, scratch, parameters | {"seed": seed}), data)
            for seed in range(1, repeats + 1)
        ]
        seconds, scores = zip(*runs, strict=True)
        results[name] = statistics.median(seconds), np.mean(scores, axis=0)
    for name, mode in THEIRS.items():
        timing = trainers.gensim_kept(corpus, scratch, mode, "lists", 1)
        results[name] = measured(timing, trainers.gensim_vectors(corpus, mode, "lists", 1), data)
    draw_chart(results)
    return [
        [name, f"{seconds:.1f}", *(f"{score:.1f}" if score > 1 else f"{score:.3f}" for score in scores)]
        for name, (seconds, scores) in results.items()
    ]
