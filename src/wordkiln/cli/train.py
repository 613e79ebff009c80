"""`wordkiln train`."""

import contextlib
import dataclasses
import inspect
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordkiln.cli.bar import progress_bar
from wordkiln.cli.corpus_options import reads_corpus
from wordkiln.cli.outputs import ForceOption, check_model_output, promised_format, save_model
from wordkiln.cli.terminal import printable, rough
from wordkiln.cli.walk_options import may_walk
from wordkiln.corpus import Corpus, Walks
from wordkiln.errors import ParameterError
from wordkiln.method.config import PARAMETERS
from wordkiln.method.presets import PRESETS
from wordkiln.method.subword_config import SubwordConfig

if TYPE_CHECKING:
    from wordkiln.models.base import Model


def _option(text: str, panel: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def _flag(field: dataclasses.Field[Any]) -> inspect.Parameter:
    """A training parameter's flag. It defaults to None, so that a preset can tell that it was not given."""
    shown = False if field.default is None else str(field.default)
    option = _option(
        field.metadata["help"], "Training" if field.name in PARAMETERS else "Subwords", show_default=shown
    )
    kind = field.metadata["kind"]
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _takes_parameters(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each training parameter, in place of the command's `**parameters`."""
    *declared, _ = inspect.signature(command).parameters.values()
    flags = map(_flag, dataclasses.fields(SubwordConfig))
    command.__signature__ = inspect.Signature([*declared, *flags])  # type: ignore[attr-defined]
    return command


@reads_corpus
@may_walk
@_takes_parameters
def train(
    corpus: Corpus | Walks,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The model file; or the vectors, as .vec, .bin, .npy or .parquet."
        ),
    ],
    force: ForceOption = False,
    phrases: Annotated[bool, _option("Join collocations such as new_york.", "Phrases", "--phrases")] = False,
    phrase_scoring: Annotated[str | None, _option("default or npmi.", "Phrases")] = None,
    phrase_threshold: Annotated[float | None, _option("Least score: 10; for npmi, 0.5.", "Phrases")] = None,
    phrase_min_count: Annotated[int | None, _option("Least count of a pair: 5.", "Phrases")] = None,
    subwords: Annotated[
        bool,
        _option(
            "Train n-grams too, as fastText does. A .bin output is then fastText's.", "Subwords", "--subwords"
        ),
    ] = False,
    preset: Annotated[
        str | None, _option("Set the parameters that are not given.", "Training", metavar="|".join(PRESETS))
    ] = None,
    pretrained: Annotated[Path | None, _option("Start from these vectors.", "Training")] = None,
    freeze: Annotated[
        bool, _option("Keep the pretrained vectors as they are.", "Training", "--freeze")
    ] = False,
    workers: Annotated[int | None, _option("Most threads to use: all cores, unless set.", "Running")] = None,
    checkpoint: Annotated[Path | None, _option("Save progress here, and go on from it.", "Running")] = None,
    scheduler: Annotated[str | None, _option("Train on the Dask cluster at this address.", "Running")] = None,
    **parameters: Any,
) -> None:
    """Train a model on text files, a column of tables, a table of events or a graph's edges."""
    start = time.monotonic()
    from wordkiln import models

    if not subwords and (stray := sorted(_given(parameters).keys() - set(PARAMETERS))):
        raise ParameterError(f"--{stray[0].replace('_', '-')} needs --subwords.")
    format = "fasttext" if subwords and promised_format(output) == "word2vec-binary" else None
    check_model_output(
        output, force=force, reads=corpus.reads, inputs=[pretrained], folder=checkpoint, format=format
    )
    if phrase_scoring == "npmi" and phrase_threshold is None:
        phrase_threshold = 0.5
    joins = _given({"scoring": phrase_scoring, "threshold": phrase_threshold, "min_count": phrase_min_count})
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
            **_given(parameters),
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


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@contextlib.contextmanager
def _connected(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    from wordkiln.training.cluster import connect

    with connect(scheduler) as client:
        yield client
