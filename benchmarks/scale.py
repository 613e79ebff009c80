"""A generated corpus of the real contest's shape, and a tenth of it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks import trainers
from benchmarks.harness import run_cli
from wordkiln import KeyedVectors

HEADER = ["corpus", "tokens", "vocabulary", "seconds", "M words/s", "two matrices, MB", "peak anonymous MB"]
TOKENS, DISTINCT, ROW_WORDS, LONGEST_ROW = 146_000_000, 1_200_000, 717, 43_000


def write_table(path, tokens, own_words, rng):
    """Words are numbers of up to 7 digits, by Zipf's law. Each of `own_words` appears at least once."""
    names = pc.cast(pa.array(np.random.default_rng(0).permutation(DISTINCT)), pa.string())
    schema = pa.schema({"id": pa.int64(), "word_seg": pa.string()})
    parts = np.array_split(own_words, 50)
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for number, once in enumerate(parts):
            drawn = (DISTINCT ** rng.random(tokens // len(parts) - len(once))).astype(np.int64) - 1
            ids = rng.permutation(np.concatenate([once, drawn]))
            cuts = np.r_[0, np.arange(ROW_WORDS if number else LONGEST_ROW, len(ids), ROW_WORDS), len(ids)]
            cells = pc.binary_join(pa.ListArray.from_arrays(pa.array(cuts, pa.int32()), names.take(ids)), " ")
            writer.write_table(pa.table({"id": np.arange(len(cells)), "word_seg": cells}))


def measured(name, tokens, scratch, *arguments):
    model = scratch / "model.kiln"
    run = run_cli("train", *arguments, "-o", model)
    wv = KeyedVectors.load(model, mmap="r")
    figures = (
        f"{run.seconds:.1f}",
        f"{5 * tokens / run.seconds / 1e6:.1f}",
        f"{2 * wv.vectors.nbytes / 1e6:.0f}",
    )
    return [name, f"{tokens:,}", f"{len(wv):,}", *figures, f"{run.anonymous_mb:.0f}"]


def run(data, scratch):
    trainers.warm_up(scratch, {})
    with (data / "wiki-en.txt").open(encoding="utf-8") as lines:
        wiki_tokens = sum(len(line.split()) for line in lines)
    rows = [measured("wiki-en.txt", wiki_tokens, scratch, data / "wiki-en.txt")]
    tables, rng = [scratch / "train_set.csv", scratch / "test_set.csv"], np.random.default_rng(1)
    for name, tokens in ("a tenth", TOKENS // 10), ("the contest's size", TOKENS):
        for table, own_words in zip(tables, np.split(np.arange(DISTINCT), 2), strict=True):
            write_table(table, tokens // 2, own_words, rng)
        rows.append(measured(name, tokens, scratch, *tables, "--column", "word_seg"))
    return rows
