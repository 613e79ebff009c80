"""Refuse text whose tokens are plainly not words."""

import re

import numpy as np

from wordkiln._core.pages import release_pages
from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.errors import CorpusError

_SAMPLES = 1000
_HAN_OR_KANA = "[\u3040-\u30ff\u3400-\u9fff]"  # Compiled when needed, which takes milliseconds.
_KANA = re.compile("[\u3040-\u30ff]")
# Thai, Lao, Burmese and Khmer put spaces between clauses, and have no punctuation to tell by.
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
# Long names of places, firms and products are tokens by right. Clauses have punctuation or function words.
_CLAUSE_SIGN = re.compile("[，。！？；,!?;的了是在我这這不、のはをにがで]")
_PRINTED_ITEM = re.compile(r"""\[?(?:(['"]).*\1|-?\d+(?:,-?\d+)*)[,\]]""")
_OVERRULE = "To read it as it is, say checks=False (--no-checks)."


def refuse_unsplit_text(corpus: EncodedCorpus) -> None:
    """Judges by tokens drawn from the whole corpus, so that a few odd lines raise no alarm."""
    if not len(corpus.ids):
        return
    # The golden ratio spreads the draws evenly, in step with no pattern in the text.
    positions = (np.arange(_SAMPLES) * 0.6180339887498949 % 1 * len(corpus.ids)).astype(np.int64)
    rows = np.searchsorted(corpus.offsets, positions, "right")
    alone = (corpus.offsets[rows] - corpus.offsets[rows - 1] == 1).tolist()
    ids = corpus.ids[positions].tolist()
    release_pages(corpus.ids)
    starts = {index: corpus.packed_words.start_of(index, 200) for index in set(ids)}
    words = [starts[index] for index in ids]
    clauses = [word for word, is_alone in zip(words, alone, strict=True) if _is_clause(word, is_alone)]
    if 2 * sum(map(len, clauses)) > sum(map(len, words)):
        language, remedy = _language_and_remedy("".join(clauses))
        raise CorpusError(
            f"The corpus looks like unsegmented {language}: whole clauses such as {clauses[0][:30]!r} would "
            f"become words. Segment it {remedy}. {_OVERRULE}"
        )
    items = [word for word in words if _PRINTED_ITEM.fullmatch(word)]
    if len(items) > 0.8 * len(words) and any(word.startswith("[") or word.endswith("]") for word in items):
        raise CorpusError(
            f"The corpus holds token lists that were saved as text, so {items[0][:30]} would become a "
            "word. Save them with ' '.join(tokens), or read them with tokenize=ast.literal_eval. "
            f"{_OVERRULE}"
        )


def _is_clause(word: str, fills_its_row: bool) -> bool:
    if word.isascii():
        return False
    if len(_SOUTHEAST_ASIAN.findall(word)) >= 16:
        return True
    return len(re.findall(_HAN_OR_KANA, word)) >= 6 and (fills_its_row or bool(_CLAUSE_SIGN.search(word)))


def _language_and_remedy(clauses: str) -> tuple[str, str]:
    if len(_SOUTHEAST_ASIAN.findall(clauses)) > len(clauses) / 2:
        return "Thai, Lao, Burmese or Khmer", "first, or give tokenize= a segmenter such as PyThaiNLP's"
    if len(_KANA.findall(clauses)) > len(clauses) / 10:
        return "Japanese", "first, or give tokenize= a segmenter such as fugashi's or SudachiPy's"
    return "Chinese", "with tokenize='chinese' (--tokenize chinese)"
