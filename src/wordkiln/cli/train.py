"""`wordkiln train`."""

import contextlib
import dataclasses
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordkiln.cli.bar import progress_bar
from wordkiln.cli.corpus_options import reads_corpus
from wordkiln.cli.flags import Decorator, all_of, command, flag_for, given, option, spelled, switch
from wordkiln.cli.outputs import check_model_output, may_force, promised_format, save_model
from wordkiln.cli.terminal import printable, rough
from wordkiln.cli.walk_options import may_walk
from wordkiln.corpus import Corpus, Walks
from wordkiln.errors import ParameterError
from wordkiln.method.config import PARAMETERS
from wordkiln.method.presets import PRESETS
from wordkiln.method.subword_config import SubwordConfig

if TYPE_CHECKING:
    from wordkiln.models.base import Model


def _parameter_flag(field: dataclasses.Field[Any]) -> Decorator:
    section = "Training" if field.name in PARAMETERS else "Subwords"
    return flag_for(field.name, field.metadata["kind"], field.metadata["help"], section, field.default)


@command
@option(
    "--output",
    "-o",
    type=Path,
    required=True,
    help="The model file; or the vectors, as .vec, .bin, .npy or .parquet.",
)
@may_force
@reads_corpus
@option(
    "--preset", section="Training", metavar="|".join(PRESETS), help="Set the parameters that are not given."
)
@option("--pretrained", section="Training", type=Path, help="Start from these vectors.")
@switch("--freeze", section="Training", help="Keep the pretrained vectors as they are.")
@switch("--subwords", section="Subwords", help="Train n-grams too. A .bin output is then fastText's.")
@all_of(*map(_parameter_flag, dataclasses.fields(SubwordConfig)))
@switch("--phrases", section="Phrases", help="Join collocations such as new_york.")
@option("--phrase-scoring", section="Phrases", help="default or npmi.")
@option("--phrase-threshold", section="Phrases", type=float, help="Least score: 10; for npmi, 0.5.")
@option("--phrase-min-count", section="Phrases", type=int, help="Least count of a pair: 5.")
@may_walk
@option("--workers", section="Running", type=int, help="Most threads to use: all cores, unless set.")
@option("--checkpoint", section="Running", type=Path, help="Save progress here, and go on from it.")
@option("--scheduler", section="Running", help="Train on the Dask cluster at this address.")
def train(
    corpus: Corpus | Walks,
    output: Path,
    force: bool,
    preset: str | None,
    pretrained: Path | None,
    freeze: bool,
    subwords: bool,
    phrases: bool,
    phrase_scoring: str | None,
    phrase_threshold: float | None,
    phrase_min_count: int | None,
    workers: int | None,
    checkpoint: Path | None,
    scheduler: str | None,
    **parameters: Any,
) -> None:
    """Train a model on text files, a column of tables, a table of events or a graph's edges."""
    start = time.monotonic()
    from wordkiln import models

    if not subwords and (stray := sorted(given(parameters).keys() - set(PARAMETERS))):
        raise ParameterError(f"{spelled(stray[0])} needs --subwords.")
    format = "fasttext" if subwords and promised_format(output) == "word2vec-binary" else None
    check_model_output(
        output, force=force, reads=corpus.reads, inputs=[pretrained], folder=checkpoint, format=format
    )
    if phrase_scoring == "npmi" and phrase_threshold is None:
        phrase_threshold = 0.5
    joins = given({"scoring": phrase_scoring, "threshold": phrase_threshold, "min_count": phrase_min_count})
    with _connected(scheduler) as client, progress_bar() as progress:
        model = (models.FastText if subwords else models.Word2Vec)(
            corpus,
            preset=preset,
            phrases=joins or phrases,
            pretrained=pretrained,
            freeze=freeze,
            workers=workers,
            checkpoint=checkpoint,
            client=client,
            progress=progress,
            callbacks=[_HeldOutReporter()] if parameters["holdout"] else [],
            **given(parameters),
        )
    save_model(model, output, format)
    print(summary(model, time.monotonic() - start), f"Wrote {printable(output)}.", sep="\n")


class _HeldOutReporter:
    def on_epoch_end(self, model: "Model") -> None:
        if scores := model.holdout_scores:
            print(f"Epoch {len(scores)}: held-out score {scores[-1]:.3f}", file=sys.stderr)


def summary(model: "Model", seconds: float) -> str:
    empty = f"; {model.empty_rows:,} empty rows" if model.empty_rows else ""
    speed = max(model.epochs * model.corpus_total_words - model.resumed_words, 0) / seconds
    lines = [
        f"Corpus: {model.corpus_total_words:,} tokens in {model.corpus_count:,} sentences{empty}.",
        f"Vocabulary: {len(model.wv):,} words, with vectors of size {model.vector_size}.",
        *(f"Epoch {number}: loss {loss:,.0f}" for number, loss in enumerate(model.losses, 1)),
    ]
    if model.holdout_scores:
        lines.append(f"Held-out score: {model.holdout_scores[-1]:.3f} (0.1 by luck, 1 at best).")
    if model.resumed_words:
        lines.append(f"Resumed after {model.resumed_words:,} words, from the checkpoint.")
    lines.append(f"Elapsed: {seconds:.1f} s for {model.epochs} epochs, {rough(speed)} words a second.")
    return "\n".join(lines)


@contextlib.contextmanager
def _connected(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    from wordkiln.training.cluster import connect

    with connect(scheduler) as client:
        yield client
