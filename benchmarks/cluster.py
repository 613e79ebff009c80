"""Training on worker processes of this machine.

`python -m benchmarks.cluster DATA WORKERS` prints each mode's accuracy and traffic instead; 0 is no cluster.
"""

import contextlib
import logging
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Row
from tests.cluster.rig import local_client
from tests.corpora import MODES, topic_sentences, write_lines
from wordkiln import Word2Vec
from wordkiln.evaluation import evaluate_file


class Traffic(logging.Handler):
    """Adds up what the back end logs after each step."""

    def __init__(self):
        super().__init__()
        self.bytes = 0

    def emit(self, record):
        if record.levelno == logging.DEBUG:
            self.bytes += record.args[1]


def train(data, scratch, workers, **parameters):
    """Returns the model, and the bytes that the workers sent each other."""
    traffic, logger = Traffic(), logging.getLogger("wordkiln.training.cluster")
    logger.setLevel(logging.DEBUG)
    with local_client(workers, processes=True) if workers else contextlib.nullcontext() as client:
        # So that every process has its compiled code.
        Word2Vec(write_lines(scratch / "small.txt", topic_sentences()), client=client, epochs=1, **parameters)
        logger.addHandler(traffic)
        model = Word2Vec(data / "wiki-en.txt", client=client, **parameters)
        logger.removeHandler(traffic)
    return model, traffic.bytes


def run(data: Path, scratch: Path) -> list[Row]:
    two, one = (train(data, scratch, workers, sg=1)[0].total_train_time for workers in (2, 1))
    return [Row("skip-gram on two Dask workers of one thread", two, one, against="one worker")]


def report(data, workers):
    for mode, parameters in MODES.items():
        with tempfile.TemporaryDirectory() as scratch:
            model, sent = train(data, Path(scratch), workers, **parameters)
        questions = data / "eval" / "questions-words.txt"
        score = evaluate_file(model.wv.index_to_key, model.wv.vectors, questions, restrict_vocab=30_000).score
        per_word = sent / (model.epochs * model.corpus_total_words)
        print(f"{mode}: {100 * score:.1f}%, {per_word:.1f} bytes a word, {model.total_train_time:.1f} s")


if __name__ == "__main__":
    report(Path(sys.argv[1]), int(sys.argv[2]))
