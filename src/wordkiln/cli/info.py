"""`wordkiln info`."""

import json
from pathlib import Path
from typing import Any

from wordkiln.cli.flags import command, prints_json
from wordkiln.cli.model_options import decodes_model, reads_model
from wordkiln.cli.terminal import printable

FIRST_WORDS = 10


@command
@reads_model
@decodes_model
@prints_json
def info(model: Path, encoding: str, unicode_errors: str, as_json: bool) -> None:
    """Show a model's size, its parameters and what it was trained on."""
    from wordkiln.formats import container, gensim_pickle
    from wordkiln.vectors import open_vectors

    facts: dict[str, Any] = {}
    is_gensims = gensim_pickle.is_model(model)
    if is_gensims or container.kind_of(model) == "model":
        from wordkiln.models import from_gensim, storage

        contents = (from_gensim if is_gensims else storage).read(model, mmap="r")
        wv, stored = contents.wv, contents.metadata
        facts = {
            "corpus": stored.get("corpus_name"),
            "tokens": stored.get("corpus_total_words"),
            "sentences": stored.get("corpus_count"),
            "reading": str(contents.reading),
            **stored["parameters"],
            "phrases": contents.reading.phrases is not None,
            "losses": stored.get("losses"),
            "wordkiln": stored.get("wordkiln"),
        }
    else:
        wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    facts = {
        "words": len(wv),
        "vector_size": wv.vector_size,
        "first_words": wv.index_to_key[:FIRST_WORDS],
    } | facts
    if as_json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        if value not in (None, []):
            print(f"{name:16}", *map(printable, value if isinstance(value, list) else [value]))
