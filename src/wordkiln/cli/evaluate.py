"""`wordkiln evaluate`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wordkiln.cli.flags import all_of, command, flag_for, given, option, switch
from wordkiln.cli.model_options import decodes_model, reads_model
from wordkiln.cli.terminal import print_json, printable
from wordkiln.errors import ParameterError
from wordkiln.evaluation import Report, evaluate_file
from wordkiln.vectors import KeyedVectors, open_vectors

if TYPE_CHECKING:
    from wordkiln.corpus import Corpus

Row = dict[str, Any]
"""A line of the table, which is also an object of the JSON."""

# Not derived from the corpus's options, whose import would slow down the scoring of question files.
_READING = {
    "column": (str, "The column of a table that holds the text."),
    "nrows": (int, "Read only so many rows."),
    "format": (str, "As in train, where the name does not tell."),
    "tokenize": (str, "As in train. A wordkiln model brings its own."),
    "lowercase": (bool, "As in train. A wordkiln model brings its own."),
    "checks": (bool, "Refuse text that looks like a table, or unsegmented."),
    "session": (str, "The column of visits, baskets or users."),
    "order": (str, "The column of times that orders a session."),
    "gap": (str, "A longer pause starts a new session, such as 30min."),
}


@command
@reads_model
@click.argument("files", metavar="[FILE...]", nargs=-1, type=Path)
@option(
    "--text", type=Path, multiple=True, help="Text that was not trained on, for a score that needs no labels."
)
@option("--sessions", type=Path, help="Sessions that were not trained on, for the next item.")
@option("--topn", type=click.IntRange(1), default=10, help="How many recommendations count for --sessions.")
@switch("--sections", help="Add a row for each section.")
@switch("--json", "as_json", help="Print JSON, sections included.")
@option(
    "--restrict-vocab",
    type=click.IntRange(1),
    default=300000,
    help="Answer questions with only so many of the first words.",
)
@switch("--case-sensitive", help="Tell Paris from paris in questions.")
@option("--file-encoding", default="utf-8", help="The encoding of every file but MODEL.")
@decodes_model
@all_of(
    *(flag_for(name, *described, "Reading --text and --sessions") for name, described in _READING.items())
)
def evaluate(
    model: Path,
    files: tuple[Path, ...],
    text: tuple[Path, ...],
    sessions: Path | None,
    topn: int,
    sections: bool,
    as_json: bool,
    restrict_vocab: int,
    case_sensitive: bool,
    file_encoding: str,
    encoding: str,
    unicode_errors: str,
    **reading: Any,
) -> None:
    """Score vectors on analogies, on people's judgements of similarity, on held-out text, or on sessions.

    A FILE holds analogies, or scored word pairs.
    """
    if not (files or text or sessions):
        raise ParameterError("Give a FILE of analogies or word pairs, --text FILE or --sessions FILE.")
    reading = given(reading) | {"encoding": file_encoding}
    texts = [(path, _corpus(path, reading)) for path in text]
    visits = _corpus(sessions, reading) if sessions else None

    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    rows = []
    for path in files:
        report = evaluate_file(
            wv.index_to_key,
            wv.read_only_vectors,
            path,
            restrict_vocab,
            case_insensitive=not case_sensitive,
            encoding=file_encoding,
            compose=wv.compose,
        )
        rows.append(_question_row(report))
    rows += [_text_row(wv, path, corpus) for path, corpus in texts]
    if sessions and visits:
        rows += _session_rows(model, wv, sessions, visits, topn)
    if as_json:
        print_json(rows, indent=2)
    else:
        _print_table(rows, sections)


def _corpus(path: Path, options: dict[str, Any]) -> "Corpus":
    from wordkiln.corpus import Corpus

    return Corpus(path, **options)


def _row(name: object, measure: str, score: float, covered: int, questions: int, **more: object) -> Row:
    return {
        "name": str(name),
        "measure": measure,
        "score": None if math.isnan(score) else score,
        "coverage": covered / max(1, questions),
        "covered": covered,
        "questions": questions,
        "sections": [],
    } | more


def _question_row(report: Report) -> Row:
    sections = [_question_row(section) for section in report.sections]
    return _row(
        report.name, report.measure, report.score, report.covered, report.questions, sections=sections
    )


def _text_row(wv: KeyedVectors, path: Path, corpus: "Corpus") -> Row:
    from wordkiln.models.holdout import evaluate_text

    report = evaluate_text(wv, corpus)
    known = report.tokens - report.unseen_tokens
    return _row(path, "held-out", report.score, known, report.tokens, unseen=report.unseen)


def _session_rows(model: Path, wv: KeyedVectors, path: Path, corpus: "Corpus", topn: int) -> list[Row]:
    from wordkiln.cli.items import session_reports
    from wordkiln.documents import Reading

    rows = []
    for report in session_reports(model, wv, Reading.carried_by(wv).encode(corpus), topn):
        more = {"context": report.context, "repeats": report.repeats}
        for measure, score in (("hit", report.hit_rate), ("mrr", report.mrr)):
            rows.append(_row(path, f"{measure}@{topn}", score, report.covered, report.questions, **more))
    return rows


def _print_table(rows: list[Row], sections: bool) -> None:
    # Names come last, so that the columns line up whatever the width of their characters.
    print(f"{'measure':8}  {'score':>6}  {'coverage':>8}  {'questions':>9}  file")
    for row in rows:
        print(_line(row, row["measure"], ""))
        for section in row["sections"] if sections else ():
            print(_line(section, "", "  "))


def _line(row: Row, measure: str, indent: str) -> str:
    score = "-" if row["score"] is None else f"{row['score']:.3f}"
    name = indent + printable(row["name"])
    note = f" ({row['unseen']:.1%} of its tokens are unseen)" if "unseen" in row else ""
    note += f" (from the {row['context']})" if "context" in row else ""
    return f"{measure:8}  {score:>6}  {row['coverage']:8.1%}  {row['questions']:9,}  {name}{note}"
