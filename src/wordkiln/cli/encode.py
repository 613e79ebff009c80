"""`wordkiln encode`."""

from pathlib import Path
from typing import Annotated

import typer

from wordkiln.cli import corpus_options as described
from wordkiln.cli.terminal import printable
from wordkiln.corpus import Corpus
from wordkiln.errors import CorpusError


@described.reads_corpus
def encode(
    corpus: Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="The encoded corpus to write.")],
) -> None:
    """Read and count a corpus once, and keep it for many training runs."""
    from wordkiln.cli.bar import progress_bar

    described.check_output(output, corpus)
    with progress_bar() as progress:
        encoded = corpus.encoded(progress=progress)
    if not len(encoded.ids):
        raise CorpusError(
            f"The corpus has no words ({encoded.empty_rows:,} empty rows), so nothing was written."
        )
    encoded.save(output)
    print(
        f"{len(encoded.ids):,} words, {len(encoded.counts):,} distinct, in {len(encoded):,} sentences; "
        f"{encoded.empty_rows:,} empty rows. Wrote {printable(output)}."
    )
