"""From a word as somebody typed it to a key, or to the keys that they may have meant."""

from collections.abc import Iterable
from typing import Any

from wordkiln.errors import UnknownWordError
from wordkiln.vectors.key_index import respelt
from wordkiln.vectors.store import VectorStore


def typed_key(wv: VectorStore, word: str) -> str | int:
    """The key that `word` spells, which may be an integer, or a word whose vector can be composed."""
    if word in wv:
        return word
    if (number := respelt(word)) is not None and number in wv.key_to_index:
        return int(number)
    if wv.compose([word])[1][0]:
        return word
    near = near_spellings(word, wv.index_to_key)
    advice = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    raise UnknownWordError(f"{word!r} is not among the model's {len(wv):,} words.{advice}")


def near_spellings(word: str, keys: Iterable[Any], count: int = 3) -> list[str]:
    """The keys that are spelt most like `word`. The earlier, and so more frequent, wins a tie."""
    from difflib import SequenceMatcher

    word = word.lower()
    letters = set(word)
    matcher = SequenceMatcher(b=word)
    cutoff = 0.5 if len(word) <= 2 else 0.65  # Many Chinese words have two characters.
    scores = {}
    for key in map(str, keys):
        # Comparing every one of a million keys in full would take many seconds.
        if abs(len(key) - len(word)) <= 2 and len(letters.symmetric_difference(key.lower())) <= 2:
            matcher.set_seq1(key.lower())
            if (score := matcher.ratio()) >= cutoff:
                scores[key] = score
    return sorted(scores, key=lambda key: -scores[key])[:count]
