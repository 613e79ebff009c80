"""Quality against time: whole processes of both libraries on wiki-en.txt, and the README's chart."""

import statistics
from pathlib import Path

import numpy as np

from benchmarks import trainers
from benchmarks.trainers import PAIR_SETS

HEADER = ["", "seconds", "Google", "WordSim", "MSR", "MEN", "RW", "mean of 4 pair sets"]
CHART = Path(__file__).parents[1] / "docs" / "images" / "quality.png"
# How many seeds each preset is run with.
PRESETS = {"fast": 3, "quality": 1}
DEFAULTS = {"defaults": "CBOW, negative sampling", "`sg=1`": "skip-gram, negative sampling"}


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
    for library, colour in ("wordkiln", "#d9541e"), ("gensim", "#6b7480"):
        names = [name for name in results if name.startswith("gensim") == (library == "gensim")]
        points = [(results[name][0], results[name][1][0]) for name in names]
        axes.plot(*zip(*points, strict=True), "o", color=colour, label=library)
        for name, (seconds, accuracy) in zip(names, points, strict=True):
            text = f"{name.removeprefix('gensim, ').strip('`')}\n{accuracy:.0f}% in {seconds:.1f} s"
            is_above = name == "`sg=1`"  # Below it lie the defaults.
            axes.annotate(
                text,
                (seconds, accuracy),
                (0, 8 if is_above else -8),
                textcoords="offset points",
                ha="center",
                va="bottom" if is_above else "top",
                color=colour,
            )
    axes.set(xscale="log", ylim=(20, 62), title="From a file of 17M words, on 2 cores")
    axes.set(xlabel="seconds to a saved model", ylabel="Google analogies solved, %")
    ticks, times = [1, 3, 10, 30, 100, 300, 1000], [seconds for seconds, _ in results.values()]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.set_xlim(min(times) / 1.6, max(times) * 1.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(CHART, dpi=110)


def run(data, scratch):
    corpus, results = data / "wiki-en.txt", {}

    def record(name, runs):
        seconds, scores = zip(*(measured(*run, data) for run in runs), strict=True)
        results[name] = statistics.median(seconds), np.mean(scores, axis=0)

    for name, mode in DEFAULTS.items():
        trainers.warm_up(scratch, trainers.MODES[mode])
        record(name, (trainers.wordkiln_defaults(corpus, mode, seed) for seed in trainers.SEEDS))
    for preset, seeds in PRESETS.items():
        trainers.warm_up(scratch, {"preset": preset})
        settings = ({"preset": preset, "seed": seed} for seed in trainers.SEEDS[:seeds])
        record(f'`preset="{preset}"`', (trainers.wordkiln(corpus, scratch, each) for each in settings))
    for name, mode in DEFAULTS.items():
        record(f"gensim, {name}", [trainers.gensim_defaults(corpus, mode)])
    draw_chart(results)
    return [
        [name, f"{seconds:.1f}", *(f"{score:.1f}" if score > 1 else f"{score:.3f}" for score in scores)]
        for name, (seconds, scores) in results.items()
    ]
