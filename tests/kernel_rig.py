"""One trainer on a small corpus, with its draws in view."""

import numpy as np

from wordkiln.corpus import encode
from wordkiln.kernels.job import noise_lag
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.training.backend import Task
from wordkiln.training.schedule import Job
from wordkiln.training.trainer import Plan, Trainer
from wordkiln.training.workspace import Workspace


class Rig:
    """Row numbers are the corpus's ids. The weights start at random, so that no gradient is zero."""

    def __init__(self, sentences, keep=1.0, locks=None, counts=None, threads=1, **parameters):
        self.config = config = Config(**parameters)
        self.corpus = corpus = encode(sentences)
        words, size = len(corpus.counts), config.vector_size
        counts = corpus.counts if counts is None else counts
        self.tree = Tree.build(counts) if config.hs else None
        names = ["vectors"] + ["syn1"] * config.hs + ["syn1neg"] * bool(config.negative)
        rng = np.random.default_rng(0)
        self.weights = {
            name: (rng.normal(size=(words, size)) / size**0.25 / 2).astype("f4") for name in names
        }
        self.start = {name: matrix.astype(float) for name, matrix in self.weights.items()}
        locks = np.ones(1) if locks is None else locks
        task = Task(config, np.arange(words), counts, np.broadcast_to(keep, words), locks, self.tree, 1e3)
        self.plan = Plan(corpus, task)
        self.workspace = Workspace(self.weights, threads)
        self.trainer = Trainer(self.plan, self.workspace, threads - 1)
        self._sections = self.workspace.sections(threads - 1)

    def train(self, start=0, stop=None, rates=(0.05, 0.05), seed=7):
        return self.trainer.train(Job(seed, start, len(self.corpus.ids) if stop is None else stop, *rates))

    def window(self, position):
        """(centre word, context words) of a position of the latest job."""
        words, (first, end) = self.trainer.scratch.words, self.trainer.scratch.spans[position]
        return int(words[position]), [int(words[other]) for other in range(first, end) if other != position]

    def negatives(self, position):
        shared, private, _ = self._sections[2]
        rows = self.trainer.scratch.noise[position :: noise_lag(self.plan.reach)][: self.config.negative]
        return [int(row - (private if row >= private else shared)) for row in rows]
