"""The matrices that training changes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from wordkiln._core.arithmetic import round_up
from wordkiln._core.machine import fits_in_memory, memory_bytes
from wordkiln._core.pages import in_slices
from wordkiln._core.parallel import call_each
from wordkiln.errors import DivergenceError, LimitError, ParameterError
from wordkiln.method.config import MOST_WEIGHTED_WINDOW, Config
from wordkiln.method.rates import start_scale
from wordkiln.method.subword_rates import FULL_START_WORDS, SMALL_START
from wordkiln.method.vocabulary import Vocabulary, taken

CACHE_LINE_FLOATS = 16
HUGE_PAGE_FLOATS = 2**19
# New weights are written in blocks that fit the cache, and between which Ctrl-C is heard.
BLOCK_FLOATS = 2**19
MAX_VOCABULARY = 100_000_000
ROWS_AT_ONCE = 1024
# Trained weights stay under 100 or so.
RUNAWAY = 1e3
NO_ROWS = np.zeros((0, CACHE_LINE_FLOATS), np.float32)


@dataclass(frozen=True)
class MatrixSpec:
    """Memory, files, checkpoints, threads and clusters all learn of a matrix from here."""

    name: str
    is_used: Callable[[Config], bool]
    hot_rows: int
    """How many rows, from the first, are trained so often that each thread works on a copy."""
    is_per_word: bool = True
    """Whether row i belongs to word i, and so moves with it."""
    rows: Callable[[Config, int], int] = lambda config, words: words
    start: float = 0
    """The value of a new row. The input vectors get theirs from `random_vectors`."""


INPUTS = "vectors"
MATRICES = {
    spec.name: spec
    for spec in (
        MatrixSpec(INPUTS, lambda config: True, hot_rows=256),
        MatrixSpec("syn1", lambda config: bool(config.hs), hot_rows=1024, is_per_word=False),
        MatrixSpec("syn1neg", lambda config: bool(config.negative), hot_rows=256),
        MatrixSpec(
            "positions",
            lambda config: config.position_weights,
            hot_rows=2 * MOST_WEIGHTED_WINDOW,
            is_per_word=False,
            rows=lambda config, words: 2 * config.window,
            start=1,
        ),
    )
}


@dataclass(frozen=True, eq=False)
class Weights:
    """Training changes these arrays in place, and never replaces one."""

    matrices: dict[str, np.ndarray]
    """By their names in `MATRICES`."""
    passes: np.ndarray
    """For each word: the epochs that it has been trained for, or infinity if its vector came from outside."""
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    """Further state of a kind of model. It is saved and resumed with the rest."""

    @classmethod
    def start(cls, config: Config, vocabulary: Vocabulary) -> "Weights":
        """Untrained weights."""
        check_fits(config, len(vocabulary))
        inputs = random_vectors(config, vocabulary)
        return cls({INPUTS: inputs}, np.zeros(len(vocabulary), np.float32)).completed(config, vocabulary)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.matrices[name]

    def trained(self, config: Config) -> dict[str, np.ndarray]:
        """The matrices that training under `config` changes."""
        return {spec.name: self[spec.name] for spec in used_matrices(config)}

    def with_matrix(self, name: str, matrix: np.ndarray | None) -> "Weights":
        others = {key: value for key, value in self.matrices.items() if key != name}
        return replace(self, matrices=others if matrix is None else others | {name: matrix})

    def rearranged(self, sources: np.ndarray) -> "Weights":
        """For the words that descend from the rows `sources`. The new ones count as coming from outside."""
        matrices = dict(self.matrices)
        for name, matrix in self.matrices.items():
            is_done_by_hand = len(matrix) == len(sources) != len(self.passes)
            if MATRICES[name].is_per_word and not is_done_by_hand:
                rows = filled_rows(len(sources), matrix.shape[1], None)
                matrices[name] = taken(matrix, sources, MATRICES[name].start, rows)
        return Weights(matrices, taken(self.passes, sources, np.inf), self.extras)

    def note_imported(self, rows: np.ndarray) -> None:
        """Of `rows`, find the untrained ones that no random start explains: a script has written them."""
        untrained, inputs = np.sort(rows[self.passes[rows] == 0]), self[INPUTS]
        bound = np.float32(1.001 / inputs.shape[1] ** 0.5)
        for part in in_slices(untrained, ROWS_AT_ONCE):
            if magnitude(vectors := inputs.take(part, axis=0)) > bound:
                self.passes[part[np.abs(vectors).max(axis=1) > bound]] = np.inf

    def completed(self, config: Config, vocabulary: Vocabulary) -> "Weights":
        """With every matrix and row that `config` trains."""
        matrices = dict(self.matrices)
        for spec in used_matrices(config):
            rows = _rows_needed(spec, config, vocabulary)
            old = matrices.get(spec.name, np.zeros((0, config.vector_size)))
            # A position's row depends on the window's width, so those rows cannot be added to.
            can_grow = old.shape[1:] == (config.vector_size,) and (spec.start == 0 or not len(old))
            if len(old) < rows and can_grow:
                check_fits(config, len(vocabulary))
                matrices[spec.name] = filled_rows(rows, config.vector_size, spec.start)
                matrices[spec.name][: len(old)] = old
        completed = replace(self, matrices=matrices)
        completed.check_shapes(config, vocabulary)
        return completed

    def check_shapes(self, config: Config, vocabulary: Vocabulary) -> None:
        """The kernels index the matrices unchecked."""
        for spec in used_matrices(config):
            shape = self[spec.name].shape if spec.name in self.matrices else None
            needed = _rows_needed(spec, config, vocabulary), config.vector_size
            if shape != needed:
                raise ParameterError(
                    f"The matrix {spec.name} has shape {shape}, which does not fit a model of "
                    f"{len(vocabulary):,} words with vector_size={config.vector_size} and "
                    f"window={config.window}: it needs {needed}."
                )

    def writable(self, config: Config) -> "Weights":
        """With a copy of each matrix that cannot be trained where it lies, such as a view of a file."""
        trainable = {name: _trainable(matrix) for name, matrix in self.trained(config).items()}
        return Weights(self.matrices | trainable, np.require(self.passes, requirements="W"), self.extras)


def used_matrices(config: Config) -> list[MatrixSpec]:
    return [spec for spec in MATRICES.values() if spec.is_used(config)]


def _rows_needed(spec: MatrixSpec, config: Config, vocabulary: Vocabulary) -> int:
    # The tree keeps its nodes when words are taken out.
    words = (
        len(vocabulary.tree.node_links) + 1 if vocabulary.tree and not spec.is_per_word else len(vocabulary)
    )
    return spec.rows(config, words)


def is_trainable(matrix: np.ndarray) -> bool:
    return matrix.dtype == np.float32 and matrix.flags.carray


def _trainable(matrix: np.ndarray) -> np.ndarray:
    return matrix if is_trainable(matrix) else aligned_copy(matrix)


def aligned_copy(matrix: np.ndarray) -> np.ndarray:
    copy = filled_rows(len(matrix), matrix.shape[1], None)
    copy[:] = matrix
    return copy


def matrix_bytes(config: Config, words: int) -> dict[str, int]:
    return {spec.name: 4 * spec.rows(config, words) * config.vector_size for spec in used_matrices(config)}


def check_fits(config: Config, words: int) -> None:
    advice = "Raise min_count, or lower max_final_vocab or vector_size."
    if words > MAX_VOCABULARY:
        raise LimitError(f"The vocabulary has {words:,} words, and the limit is {MAX_VOCABULARY:,}. {advice}")
    needed = sum(matrix_bytes(config, words).values())
    if not fits_in_memory(needed):
        raise LimitError(
            f"{words:,} words with vector_size={config.vector_size} need {needed / 1e9:,.1f} GB of memory; "
            f"this machine has {memory_bytes() / 1e9:,.1f} GB. {advice}"
        )


def filled_rows(rows: int, size: int, value: float | None) -> np.ndarray:
    """A float32 matrix that starts on a cache line. With `value` None it is left unfilled."""
    # NumPy asks for huge pages for a large array. The first rows, which are trained most, must be on one too.
    alignment = HUGE_PAGE_FLOATS if rows * size >= HUGE_PAGE_FLOATS else CACHE_LINE_FLOATS
    buffer = np.empty(rows * size + alignment, np.float32)
    start = -(buffer.ctypes.data // 4) % alignment
    matrix = buffer[start : start + rows * size].reshape(rows, size)
    if value is not None:
        # The system takes longer to supply fresh pages than we to fill them, and can do so on all cores.
        call_each(np.ndarray.fill, ((block, value) for block in in_slices(matrix.reshape(-1), BLOCK_FLOATS)))
    return matrix


def padded_width(size: int) -> int:
    return round_up(size, CACHE_LINE_FLOATS)


def padded_rows(rows: int, size: int) -> np.ndarray:
    """Zeros, each row of which starts on a cache line."""
    return filled_rows(rows, padded_width(size), 0) if rows else NO_ROWS


def random_vectors(config: Config, vocabulary: Vocabulary, added: int | None = None) -> np.ndarray:
    """Where the inputs of the vocabulary's words start, or those of `added` more words."""
    vectors = filled_rows(len(vocabulary) if added is None else added, config.vector_size, None)
    seed = config.seed if added is None else [config.seed, len(vocabulary)]
    divisor = config.vector_size / start_scale(config, vocabulary)

    def fill(number: int, block: np.ndarray) -> None:
        # The blocks are stretches of one stream, each step of which gives two floats.
        stream = np.random.PCG64(seed).advance(number * BLOCK_FLOATS // 2)
        np.random.Generator(stream).random(dtype=np.float32, out=block)
        block *= 2
        block -= 1
        block /= divisor

    call_each(fill, enumerate(in_slices(vectors.reshape(-1), BLOCK_FLOATS)))
    if config.has_ngrams and added is None:
        vectors[FULL_START_WORDS:] *= SMALL_START
    return vectors


def magnitude(matrix: np.ndarray) -> float:
    """The largest absolute value, or NaN if there is one."""
    return float(np.maximum(matrix.max(initial=0), -matrix.min(initial=0)))


def check_bounded(matrix: np.ndarray, bound: float, alpha: float) -> None:
    largest = magnitude(matrix)
    if not largest <= bound:
        raise DivergenceError(
            f"Training diverged: a weight reached {largest:.3g}. Start again with an alpha below {alpha:g}."
        )
