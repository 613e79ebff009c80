"""Find words that belong together, such as `new_york`, and join them."""

from wordkiln.phrases.frozen import FrozenPhrases, Phraser
from wordkiln.phrases.learner import Phrases
from wordkiln.phrases.scoring import npmi_scorer, original_scorer

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"}
)

__all__ = ["ENGLISH_CONNECTOR_WORDS", "FrozenPhrases", "Phraser", "Phrases", "npmi_scorer", "original_scorer"]
