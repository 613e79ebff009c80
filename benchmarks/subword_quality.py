"""The quality of subword vectors beside fastText's, with its default parameters. Its models are kept."""

import csv

from benchmarks import trainers
from benchmarks.subwords import ARCHITECTURES, EPOCHS, english_slice, run_fasttext, run_wordkiln
from wordkiln.evaluation import evaluate_file
from wordkiln.vectors import open_vectors

HEADER = ["text", "trainer", "analogies", "pair sets", "the same with unseen words"]
ENGLISH = ("questions-words.txt", "msr.csv"), trainers.PAIR_SETS
CHINESE = ("zh/CA8-morphological.txt", "zh/CA8-semantic.txt"), ("zh/240.txt", "zh/297.txt")


def chinese_slice(data, scratch):
    csv.field_size_limit(2**30)
    with (data / "news-zh" / "train_set.csv").open(encoding="utf-8", newline="") as table:
        rows = [row["word_seg"] + "\n" for row in csv.DictReader(table)]
    (scratch / "news-3m.txt").write_text("".join(rows[::2]), "utf-8")
    return scratch / "news-3m.txt"


def cells(model, questions, analogies, pair_sets):
    wv = open_vectors(model)

    def scores(names, digits, scale=1, **options):
        reports = (evaluate_file(wv.index_to_key, wv.vectors, questions / name, **options) for name in names)
        return " / ".join(f"{scale * report.score:.{digits}f}" for report in reports)

    return [
        scores(analogies, 1, 100, restrict_vocab=trainers.ANALOGY_WORDS),
        scores(pair_sets, 2),
        scores(pair_sets, 2, compose=wv.compose),
    ]


def run(data, scratch):
    rows = []
    texts = (english_slice(data, scratch), (3, 6), ENGLISH), (chinese_slice(data, scratch), (1, 2), CHINESE)
    for corpus, lengths, sets in texts:
        for name, sg in ARCHITECTURES.items():
            theirs = trainers.CACHE / f"fasttext-{corpus.stem}-{corpus.stat().st_size}-sg{sg}.bin"
            if not theirs.exists():
                trainers.CACHE.mkdir(parents=True, exist_ok=True)
                run_fasttext(corpus, sg, EPOCHS, theirs, *lengths)
            run_wordkiln(corpus, sg, EPOCHS, ours := scratch / "ours.kiln", *lengths)
            rows.append([f"`{corpus.name}`, {name}", "wordkiln", *cells(ours, data / "eval", *sets)])
            rows.append(["", "fastText", *cells(theirs, data / "eval", *sets)])
    return rows
