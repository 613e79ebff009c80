"""`wordkiln encode`."""

from pathlib import Path

from wordkiln.cli.corpus_options import reads_corpus
from wordkiln.cli.flags import command, option
from wordkiln.cli.outputs import check_output, may_force
from wordkiln.cli.terminal import printable
from wordkiln.corpus import Corpus
from wordkiln.errors import CorpusError


@command
@option("--output", "-o", type=Path, required=True, help="The encoded corpus to write.")
@may_force
@reads_corpus
def encode(corpus: Corpus, output: Path, force: bool) -> None:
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
