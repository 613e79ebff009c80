"""Quality and traffic on Dask worker processes of this machine."""

import contextlib
import logging

from benchmarks import quality
from benchmarks.cluster_rig import local_client
from benchmarks.trainers import MODES
from wordkiln import Word2Vec

SEEDS = (3, 4)  # The merge rule was chosen on seeds 1 and 2.
TEXTBOOK = {"adaptive": False}
HEADER = ["mode", "4 workers", "8 workers", "bytes a word, 4 workers", "8 workers"]


class Traffic(logging.Handler):
    """Adds up what the back end logs after each step."""

    def __init__(self):
        super().__init__()
        self.bytes = self.words = 0

    def emit(self, record):
        if hasattr(record, "bytes_sent"):
            self.bytes += record.bytes_sent
            self.words += record.words


@contextlib.contextmanager
def traffic():
    counter, logger = Traffic(), logging.getLogger("wordkiln.training.cluster")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(counter)
    try:
        yield counter
    finally:
        logger.removeHandler(counter)


def mean_quality(data, scratch, mode, client):
    paths = {seed: scratch / f"{seed}.kiln" for seed in SEEDS}
    for seed, path in paths.items():
        Word2Vec(data / "wiki-en.txt", client=client, seed=seed, **MODES[mode] | TEXTBOOK).wv.save(path)
    return quality.mean_quality(paths.values(), data)


def run(data, scratch):
    scores = {mode: [] for mode in MODES}
    costs = {mode: [] for mode in MODES}
    for workers in 4, 8:
        with local_client(workers, processes=True) as client:
            for mode in MODES:
                with traffic() as sent:
                    scores[mode].append(mean_quality(data, scratch, mode, client))
                costs[mode].append(f"{sent.bytes / sent.words:.0f}")
    return [[mode, *scores[mode], *costs[mode]] for mode in MODES]
