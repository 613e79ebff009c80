"""Score vectors on analogies and on human judgements of similarity. Works on plain arrays."""

from wordkiln._core.lazy import lazy_names
from wordkiln.evaluation.analogies import evaluate_word_analogies
from wordkiln.evaluation.correlation import Correlation
from wordkiln.evaluation.pairs import evaluate_word_pairs
from wordkiln.evaluation.report import Report, evaluate_file

__all__ = ["Correlation", "Report", "evaluate_file", "evaluate_word_analogies", "evaluate_word_pairs"]

__getattr__ = lazy_names(__name__, {})
