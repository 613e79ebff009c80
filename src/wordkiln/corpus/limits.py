"""The stated limits of reading, each far above what real corpora need."""

from wordkiln.errors import LimitError

TOKEN_BYTES = 4 * 2**20
DISTINCT_WORDS = 100_000_000
STRING_BYTES = 2_000_000_000
"""Of one string in memory: positions within a batch are 32-bit."""
ROW_BYTES = 128 * 2**20
"""Of a row that must be held whole: in CSV and JSON, or for a tokenizer written in Python."""
PAGE_BYTES = 16 * 2**20
"""Of a page in a MediaWiki dump. Wikipedia allows 2 MiB."""


def token_too_long(origin: str, start: bytes) -> LimitError:
    return LimitError(
        f"{origin} has a token longer than the limit of {TOKEN_BYTES:,} bytes, which starts "
        f"{start[:40].decode(errors='replace')!r}. If spaces do not separate its words, choose a tokenizer "
        "with tokenize= (--tokenize)."
    )


def check_distinct_words(count: int) -> None:
    if count > DISTINCT_WORDS:
        raise LimitError(
            f"The corpus has more distinct words than the limit of {DISTINCT_WORDS:,}. "
            "Remove tokens that never repeat, such as ids and URLs."
        )
