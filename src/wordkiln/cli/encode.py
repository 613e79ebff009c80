"""`wordkiln encode`."""

from pathlib import Path
from typing import Annotated

import typer

from wordkiln.cli.corpus_options import reads_corpus
from wordkiln.cli.outputs import ForceOption, check_output
from wordkiln.cli.terminal import printable
from wordkiln.corpus import Corpus
from wordkiln.errors import CorpusError


@reads_corpus
def encode(
    corpus: Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="The encoded corpus to write.")],
    force: ForceOption = False,
) -> None:
    """Read and count a corpus once, and keep it for many training runs."""
    from wordkiln.cli.bar import progress_bar

    check_output(output, "corpus", force=force, reads=corpus.reads)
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
