"""The training parameters: one frozen, validated set, from which the command line's flags derive."""

import dataclasses
import math
import numbers
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from wordkiln._core.checks import check_choice, is_whole_number, whole_number
from wordkiln.errors import LimitError, ParameterError
from wordkiln.method.presets import PRESETS, WITH_POSITION_WEIGHTS

MOST_WEIGHTED_WINDOW = 1000


def parameter(default: Any, kind: type, text: str, low: float = 0, high: float = math.inf) -> Any:
    """A parameter of `kind` int, float or bool, whose value lies in low..high."""
    return dataclasses.field(default=default, metadata={"kind": kind, "help": text, "range": (low, high)})


@dataclass(frozen=True)
class Config:
    """What is trained, and how. Where it runs, such as on how many threads, is no part of this."""

    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS

    sg: int = parameter(0, int, "1 for skip-gram, 0 for CBOW.", high=1)
    hs: int = parameter(0, int, "1 for hierarchical softmax.", high=1)
    negative: int = parameter(None, int, "Negative words per target: 5, or 0 with hs=1.", high=1000)
    vector_size: int = parameter(100, int, "Numbers in each vector.", 1, 100_000)
    window: int = parameter(5, int, "Most context words on each side.", 1, 10**9)
    min_count: int = parameter(5, int, "Words seen less often are left out.")
    epochs: int = parameter(5, int, "Passes over the corpus. Unless set, a small corpus gets up to 20.", 1)
    alpha: float = parameter(0.025, float, "The learning rate at the start.")
    min_alpha: float = parameter(0.0001, float, "The learning rate at the end.")
    sample: float = parameter(
        1e-3, float, "Threshold for thinning out frequent words; 0 keeps all.", high=10**18
    )
    ns_exponent: float = parameter(0.75, float, "Negatives are drawn by count to this power.", -100, 100)
    cbow_mean: int = parameter(1, int, "1 for the mean of the context, 0 for its sum.", high=1)
    average_error: bool = parameter(
        None, bool, "Divide CBOW's error among the context words: on with cbow_mean=0.", high=1
    )
    shrink_windows: bool = parameter(True, bool, "Draw each window's radius from 1..window.", high=1)
    adaptive: bool = parameter(True, bool, "Give each row a learning rate of its own.", high=1)
    position_weights: bool = parameter(False, bool, "CBOW weighs each place in the window.", high=1)
    shuffle: bool = parameter(False, bool, "Visit the corpus in a new order each epoch.", high=1)
    add_outputs: bool = parameter(False, bool, "Add each word's output vector to its vector.", high=1)
    balance_outputs: bool = parameter(False, bool, "Scale each added output to its input's length.", high=1)
    max_final_vocab: int | None = parameter(None, int, "Raise min_count to keep at most this many words.", 1)
    max_vocab_size: int | None = parameter(None, int, "Prune rare words while counting, as gensim does.", 1)
    sorted_vocab: int = parameter(1, int, "1 orders words by count, 0 by first appearance.", high=1)
    seed: int = parameter(1, int, "Seed of every random choice.")
    compute_loss: bool = parameter(False, bool, "Measure the loss of each epoch.", high=1)
    holdout: float = parameter(0.0, float, "Share of sentences kept back to score each epoch.", high=0.5)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.name == "negative" and value is None:
                value = 0 if self.hs else 5
            elif field.name == "average_error" and value is None:
                value = not self.cbow_mean
            elif field.name == "sample" and value is None:
                value = 0
            elif field.name == "seed" and value is None:
                value = int(np.random.default_rng().integers(2**32))
            if value is not None or field.default is not None:
                value = _checked(field.name, value, field.metadata["kind"], *field.metadata["range"])
            object.__setattr__(self, field.name, value)
        if not self.hs and not self.negative:
            raise ParameterError("hs=0 and negative=0 leave nothing to train. Set hs=1 or negative above 0.")
        if self.add_outputs and not self.negative:
            raise ParameterError("add_outputs needs negative above 0, since only then do words have outputs.")
        if self.position_weights and self.sg:
            raise ParameterError("position_weights weighs the context of CBOW, and needs sg=0.")
        if self.position_weights and self.window > MOST_WEIGHTED_WINDOW:
            raise LimitError(f"With position_weights, the limit of window is {MOST_WEIGHTED_WINDOW:,}.")
        if self.alpha == 0:
            raise ParameterError("alpha must be above 0.")
        if self.min_alpha > self.alpha:
            raise ParameterError(f"min_alpha ({self.min_alpha:g}) must not be above alpha ({self.alpha:g}).")

    @property
    def has_ngrams(self) -> bool:
        """Whether words share character n-grams."""
        return False

    @property
    def architecture(self) -> str:
        return "skip-gram" if self.sg else "cbow"

    def reach(self, longest_sentence: int) -> int:
        """The most words that a window has on one side, in sentences up to this long."""
        return min(self.window, max(1, longest_sentence - 1))

    def mean_context(self, reach: int) -> int:
        """The words in a window on average, away from a sentence's ends."""
        return reach + 1 if self.shrink_windows else 2 * reach


PARAMETERS = tuple(field.name for field in dataclasses.fields(Config))


def completed(given: dict[str, Any], presets: dict[str, dict[str, Any]] = PRESETS) -> dict[str, Any]:
    """The given arguments, with the values that they imply for those that were not given."""
    if isinstance(given.get("alpha"), float) and 0 < given["alpha"] < Config.min_alpha:
        given = {"min_alpha": given["alpha"]} | given
    implied: dict[str, Any] = dict(WITH_POSITION_WEIGHTS) if given.get("position_weights") else {}
    if (name := given.get("preset")) is not None:
        check_choice("preset", name, presets)
        implied |= presets[name]
    # hs=1 means hierarchical softmax alone, with a preset too.
    if given.get("hs") and not given.get("negative"):
        implied |= {"negative": 0, "add_outputs": False}
    if "add_outputs" in given:
        implied.pop("balance_outputs", None)  # Asked for by name, it is a plain sum.
    chosen = implied | given
    is_too_wide = is_whole_number(chosen.get("window")) and chosen["window"] > MOST_WEIGHTED_WINDOW
    is_unsuited = chosen.get("sg") or is_too_wide or not chosen.get("add_outputs")
    if implied.get("position_weights") and not given.get("position_weights", not is_unsuited):
        implied |= {"position_weights": False, "shrink_windows": True}
    return implied | given


def checked_workers(workers: int | None) -> int | None:
    """The most threads to use. None stands for all cores, of whichever machine does the work."""
    return None if workers is None or workers == -1 else whole_number("workers", workers, 1)


def _checked(name: str, value: Any, kind: type, low: float, high: float) -> Any:
    is_plain = type(value) is kind
    if is_plain and low <= value < high:  # The quick way, since each call of `train` checks all parameters.
        return value
    # gensim's scripts write sg=True and negative=False.
    is_of_kind = is_whole_number(value) or isinstance(value, bool | np.bool_)
    if kind is float and isinstance(value, numbers.Real):
        is_of_kind = is_of_kind or math.isfinite(value)
    if is_of_kind and low <= value <= high:
        return kind(value)
    if high == 1:
        raise ParameterError(f"{name} must be 0 or 1, not {value!r}.")
    if is_of_kind and value > high:
        raise LimitError(f"{name} is {value:,}, and the limit is {high:,}.")
    what = "a number" if kind is float else "a whole number"
    raise ParameterError(f"{name} must be {what}, {low} or more, not {value!r}.")
