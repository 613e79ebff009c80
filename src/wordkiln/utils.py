"""gensim's small text helpers, and the answers of a `trim_rule`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from wordkiln._core import gensim_names
from wordkiln._core.checks import StrPath
from wordkiln.formats.compression import open_write
from wordkiln.method.census import RULE_DEFAULT as RULE_DEFAULT
from wordkiln.method.census import RULE_DISCARD as RULE_DISCARD
from wordkiln.method.census import RULE_KEEP as RULE_KEEP

_LETTERS = re.compile(r"[^\W\d]+")


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """`text` as a string, decoded if it is bytes."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def to_utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """`text` as UTF-8 bytes."""
    return to_unicode(text, encoding, errors).encode()


any2unicode, any2utf8 = to_unicode, to_utf8


def deaccent(text: str | bytes) -> str:
    """`text` without its accents: "Šéf" becomes "Sef"."""
    text = to_unicode(text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)
    accents = {ord(char): None for char in set(decomposed) if unicodedata.category(char) == "Mn"}
    return unicodedata.normalize("NFC", decomposed.translate(accents))


def simple_tokenize(text: str) -> Iterator[str]:
    """The runs of letters and underscores in `text`."""
    return iter(_LETTERS.findall(text))


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """`simple_tokenize`, after lowering the case (under any of three names) and removing accents if asked."""
    decoded = to_unicode(text, encoding, errors)
    cased = decoded.lower() if any((lowercase, to_lower, lower)) else decoded
    return simple_tokenize(deaccent(cased) if deacc else cased)


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """The lower-case words of `doc` that have `min_len` to `max_len` letters and start with no underscore."""
    words = tokenize(doc, lowercase=True, deacc=deacc, errors="ignore")
    return [word for word in words if word[0] != "_" and min_len <= len(word) <= max_len]


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: StrPath) -> None:
    """Write token lists as lines, for `corpus_file`."""
    with open_write(filename) as file:
        file.writelines(f"{' '.join(sentence)}\n".encode() for sentence in corpus)


__getattr__ = gensim_names.missing_names(__name__)
