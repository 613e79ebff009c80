"""wordkiln and gensim side by side on any corpus: python -m benchmarks.compare CORPUS [--eval FILE...]"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks import trainers
from benchmarks.harness import ROW_HEADER, Row, table
from benchmarks.trainers import MODES, SEEDS


def side_by_side(corpus, scratch, mode):
    """The rows for time and memory, and both models.

    wordkiln runs before and after gensim, so that both meet the same noise.
    """
    trainers.warm_up(scratch, MODES[mode])
    ours = [trainers.wordkiln_defaults(corpus, mode, SEEDS[0])]
    theirs, their_vectors = trainers.gensim_defaults(corpus, mode)
    ours += [trainers.wordkiln_defaults(corpus, mode, seed) for seed in SEEDS[1:]]
    against = "gensim, " + {"lists": "token lists", "file": "`corpus_file`"}[trainers.faster_path(mode)]
    rows = [
        Row(mode, statistics.median(run.seconds for run, _ in ours), theirs.seconds, "s", against),
        Row("peak memory", max(run.peak_mb for run, _ in ours), theirs.peak_mb, "MB", against),
    ]
    return rows, (ours[-1][1], their_vectors)


def run(data, scratch):
    return [row for mode in MODES for row in side_by_side(data / "wiki-en.txt", scratch, mode)[0]]


def main():
    from gensim.test.utils import datapath

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a text file with a sentence on each line")
    parser.add_argument(
        "--eval", type=Path, nargs="+", help="analogy or pair files; default: gensim's English sets"
    )
    arguments = parser.parse_args()
    files = arguments.eval or [
        Path(datapath(name)) for name in ("questions-words.txt", *trainers.PAIR_SETS[:2])
    ]
    print(table(ROW_HEADER, []))
    with tempfile.TemporaryDirectory() as scratch:
        for mode in MODES:
            rows, models = side_by_side(arguments.corpus, Path(scratch), mode)
            print(*rows, sep="\n")
            for file, ours, theirs in zip(
                files, *(trainers.scores(model, files) for model in models), strict=True
            ):
                print(f"| {file.name} | {ours:.3g} | {theirs:.3g} | |", flush=True)


if __name__ == "__main__":
    main()
