"""The bridge from a task to the compiled kernel."""

from collections.abc import Mapping

import numpy as np

from wordkiln._core.arithmetic import ceil_div
from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import LimitError
from wordkiln.kernels.architectures import block_size
from wordkiln.kernels.draws import Tables
from wordkiln.kernels.job import Matrices, Scratch, Stretch, job_kernel
from wordkiln.kernels.objectives import WARM_DEPTH, Paths
from wordkiln.kernels.rows import Matrix
from wordkiln.kernels.variant import Variant
from wordkiln.method.huffman import Tree
from wordkiln.method.rates import frequencies
from wordkiln.method.sampling import thresholds
from wordkiln.method.vocabulary import NEW
from wordkiln.method.weights import INPUTS, MATRICES, NO_ROWS, Weights, padded_rows
from wordkiln.training.schedule import MOST_JOB_TOKENS, Job, Jobs
from wordkiln.training.task import Tally, Task

MAX_REACH = 100_000
# The loss is read from the gradients, so the rate is never quite zero.
LEAST_RATE = 1e-20
# More threads merge their hot rows within a job too, so that the others' unseen work does not grow.
THREADS_PER_MERGE = 16
# With fewer words in play a block holds the same ones again and again, so skip-gram takes one at a time.
LEAST_VARIETY = 70
# Under this unevenness a few pairs recur without end, and skip-gram's neighbours gain if it lets them rest.
LIKE_WALKS = 4
# A merge holds back a row that is still far from settled. In a run of fewer tokens than this that is every
# row for most of the time, so threads copy only a small part of the hot rows.
SHORT_RUN = {"adaptive": 5_000_000, "textbook": 40_000_000}
SHORT_RUN_DIVISOR = 32
# With this many words, twice the hot rows are still so few that they cost no quality under the default rule.
MANY_WORDS = 50_000


class Plan:
    """What all threads share: the kernel, its tables and the jobs."""

    def __init__(self, corpus: EncodedCorpus, task: Task, most_job_tokens: int | None = None) -> None:
        self.config = config = task.config
        reach = config.reach(corpus.longest_sentence)
        if reach > MAX_REACH:
            raise LimitError(
                f"window is {config.window:,}; the limit in sentences that long is {MAX_REACH:,}."
            )
        self.jobs = Jobs(len(corpus.ids), config, reach, most_job_tokens)
        counted = frequencies(task.vocabulary)
        self.variant = Variant.of(config, cutoff=bool(config.sg) and counted.unevenness < LIKE_WALKS)
        self.kernel = job_kernel(self.variant)
        rates = {name: np.asarray(task.rates.get(name, [1]), np.float32) for name in MATRICES}
        if (task.locks != 1).any():
            rates[INPUTS] = rates[INPUTS] * task.locks
        if len(corpus.ids) > len(task.vocabulary):  # Or else this takes longer than it saves.
            rates |= {name: _without_level_tail(rates[name]) for name in rates if MATRICES[name].is_per_word}
        self.rates = {name: read_only(values) for name, values in rates.items()}

        lookup = np.zeros((len(task.rows), 2), np.uint32)
        is_known, known_rows = task.rows != NEW, task.known_rows
        lookup[is_known, 0] = known_rows
        lookup[is_known, 1] = thresholds(task.vocabulary.keep[known_rows])
        noise = task.vocabulary.noise(config.ns_exponent) if config.negative else None
        # In a tiny vocabulary one word is drawn several times for a target, and pushed that much harder.
        self.repeats = max(1.0, config.negative * noise.likeliest) if noise else 1.0
        self.is_repetitive = counted.variety < LEAST_VARIETY
        self.hot_rows = _hot_rows(task, self.jobs)
        tree = task.vocabulary.tree if config.hs else None
        self.depth = tree.depth if tree else 0
        self.tables = Tables(
            ids=read_only(corpus.ids),
            offsets=read_only(corpus.offsets),
            lookup=read_only(lookup),
            aliases=read_only(noise.aliases if noise else np.zeros((0, 2), np.uint32)),
            paths=_paths(tree, rates["syn1"]) if tree else None,
            window=config.window,
            radii=config.window if config.shrink_windows else 1,
            reach=reach,
        )


class ThreadState:
    """What one of `threads` threads has to itself: its scratch arrays and its copies of the hot rows."""

    def __init__(self, plan: Plan, weights: Weights, threads: int) -> None:
        self.plan, self._merges = plan, ceil_div(threads, THREADS_PER_MERGE)
        self.scratch = Scratch.allocate(plan.variant, plan.jobs.size, plan.tables.reach, plan.depth)
        trained, size = weights.trained(plan.config), plan.config.vector_size

        def matrix(name: str) -> Matrix:
            shared = trained[name]
            hot = min(len(shared), plan.hot_rows[name]) if threads > 1 else 0
            return Matrix(shared, NO_ROWS, padded_rows(hot, size), padded_rows(hot, size), plan.rates[name])

        self.trained = {name: matrix(name) for name in trained}
        self.matrices = Matrices(**self.trained)

    def stage(self, stand_ins: Mapping[str, np.ndarray]) -> None:
        """Train these in place of the first rows of each matrix."""
        self.matrices = Matrices(
            **{
                name: matrix._replace(staged=stand_ins.get(name, NO_ROWS))
                for name, matrix in self.trained.items()
            }
        )
        # Entries past a list's end are used too, and must not lead into stand-ins that have been freed.
        self.scratch.outputs.rows.fill(self.scratch.hidden.ctypes.data)

    def train(self, job: Job) -> Tally:
        kept, losses = zip(*map(self._train_and_merge, job.parts(self._merges)), strict=True)
        return Tally(1, job.stop - job.start, sum(kept), sum(losses))

    def compile(self) -> None:
        """Compile or load the kernel by running it on no tokens."""
        self._run(Stretch(0, 0, 0, 0, 0, first_rate=1.0, last_rate=1.0, block_size=2))

    def _train_and_merge(self, job: Job) -> tuple[int, float]:
        sentences = self.plan.tables.offsets.searchsorted((job.start, job.stop - 1), "right") - 1
        first_rate = max(job.first_rate, LEAST_RATE)
        return self._run(
            Stretch(
                seed=job.seed,
                start=job.start,
                stop=job.stop,
                first_sentence=int(sentences[0]),
                last_sentence=int(sentences[1]),
                first_rate=first_rate,
                last_rate=max(job.last_rate, LEAST_RATE),
                block_size=1 if self.plan.is_repetitive else block_size(first_rate * self.plan.repeats),
            )
        )

    def _run(self, stretch: Stretch) -> tuple[int, float]:
        return self.plan.kernel(self.plan.tables, self.matrices, self.scratch, stretch)


def _paths(tree: Tree, rates: np.ndarray) -> Paths:
    plain_depth = WARM_DEPTH
    if len(rates) > 1:
        has_own_rate = rates[: len(tree.node_links)] != rates[0]
        plain_depth = int(tree.node_depths.min(initial=plain_depth, where=has_own_rate))
    starts, links = tree.padded_paths
    return Paths(read_only(starts), read_only(links), plain_depth)


def _hot_rows(task: Task, jobs: Jobs) -> dict[str, int]:
    config, words = task.config, len(task.vocabulary)
    if task.vocabulary.tokens * config.epochs < SHORT_RUN["adaptive" if config.adaptive else "textbook"]:
        return {name: min(spec.hot_rows, words) // SHORT_RUN_DIVISOR for name, spec in MATRICES.items()}
    # Only a job of full size repays the longer merge.
    times = 2 if config.adaptive and words >= MANY_WORDS and jobs.size == MOST_JOB_TOKENS else 1
    return {name: spec.hot_rows * times for name, spec in MATRICES.items()}


def _without_level_tail(rates: np.ndarray) -> np.ndarray:
    """Rare words all have the highest rate, and what is left without them stays in the cache."""
    return rates[: np.flatnonzero(rates != rates[-1]).max(initial=-1) + 2]


def read_only(array: np.ndarray) -> np.ndarray:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
