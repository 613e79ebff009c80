"""One trainer on a small corpus, with its draws in view."""

import numpy as np

from wordkiln.corpus import encode
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.vocabulary import SAMPLE_PARTS, Vocabulary
from wordkiln.method.weights import MATRICES, Weights, used_matrices
from wordkiln.training.schedule import Job
from wordkiln.training.task import Task
from wordkiln.training.threads.plan import Plan, ThreadState

# Around each matrix, to show that the kernel leaves what lies there alone.
MARGIN, GUARD = 17, 7.5


class Rig:
    """Row numbers are the corpus's ids. The weights start at random, so that no gradient is zero."""

    def __init__(
        self,
        sentences,
        keep=1.0,
        locks=None,
        counts=None,
        threads=1,
        rates=False,
        level_nodes=1,
        **parameters,
    ):
        self.config = config = Config(**parameters)
        self.corpus = corpus = encode(sentences)
        words, size = len(corpus.counts), config.vector_size
        counts = corpus.counts if counts is None else counts
        self.tree = Tree.build(counts) if config.hs else None
        rng = np.random.default_rng(0)
        self.weights, self._buffers = {}, []
        for spec in used_matrices(config):
            shape = spec.rows(config, words), size
            self._buffers.append(np.full(shape[0] * size + 2 * MARGIN, GUARD, np.float32))
            self.weights[spec.name] = self._buffers[-1][MARGIN:-MARGIN].reshape(shape)
            self.weights[spec.name][:] = spec.start + rng.normal(size=shape) / size**0.25 / 2
        self.start = {name: matrix.astype(float) for name, matrix in self.weights.items()}
        self.rates = {name: rng.uniform(0.5, 2, words) if rates else np.ones(words) for name in self.weights}
        for values in self.rates.values():
            values[words // 2 :] = values[-1]  # As the rare words' are, which the plan then leaves out.
        if config.hs:
            self.rates["syn1"][:level_nodes] = self.rates["syn1"][0]
        self.rates["positions"] = np.array([0.5])
        parts = np.maximum(np.broadcast_to(keep, words) * SAMPLE_PARTS, 1).astype(np.uint32)
        vocabulary = Vocabulary(corpus.words(), counts, parts, tree=self.tree)
        locks = np.ones(1) if locks is None else locks
        task = Task(
            config, vocabulary, np.arange(words), locks, self.rates if rates else {"positions": [0.5]}
        )
        self.plan = Plan(corpus, task)
        self.plan.hot_rows = {name: spec.hot_rows for name, spec in MATRICES.items()}
        self.trainer = ThreadState(self.plan, Weights(self.weights, np.zeros(words)), threads)

    def margins_are_untouched(self):
        return all((np.r_[buffer[:MARGIN], buffer[-MARGIN:]] == GUARD).all() for buffer in self._buffers)

    def train(self, start=0, stop=None, rates=(0.05, 0.05), seed=7):
        return self.trainer.train(Job(seed, start, len(self.corpus.ids) if stop is None else stop, *rates))

    def window(self, position):
        """(centre word, context words) of a position of the latest job."""
        words, (first, end) = self.trainer.scratch.words, self.trainer.scratch.spans[position]
        return int(words[position]), [int(words[other]) for other in range(first, end) if other != position]

    def negatives(self, position):
        negatives = self.trainer.scratch.negatives
        uses = slice(position, position + self.config.negative * negatives.lag, negatives.lag)
        syn1neg = self.trainer.matrices.syn1neg

        def row_at(address):
            for rows in syn1neg.copies, syn1neg.rows:
                if 0 <= address - rows.ctypes.data < rows.nbytes:
                    return int(address - rows.ctypes.data) // rows.strides[0]
            raise AssertionError("A negative lies outside its matrix.")

        return [row_at(address) for address in negatives.drawn.rows[uses]]
