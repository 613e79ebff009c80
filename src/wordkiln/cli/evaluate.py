"""`wordkiln evaluate`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.terminal import print_json, printable
from wordkiln.errors import ParameterError
from wordkiln.evaluation import Report, evaluate_file
from wordkiln.vectors import KeyedVectors, open_vectors

if TYPE_CHECKING:
    from wordkiln.corpus import Corpus

Row = dict[str, Any]
"""A line of the table, which is also an object of the JSON."""


def _reading(help: str) -> Any:
    # Not derived from the corpus's options, whose import would slow down the scoring of question files.
    return typer.Option(help=help, rich_help_panel="Reading --text and --sessions")


def evaluate(
    model: ModelArgument,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Analogies, or scored word pairs.")
    ] = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Text that was not trained on, for a score that needs no labels."),
    ] = None,
    sessions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Sessions that were not trained on, for the next item."),
    ] = None,
    topn: Annotated[int, typer.Option(min=1, help="How many recommendations count for --sessions.")] = 10,
    sections: Annotated[bool, typer.Option("--sections", help="Add a row for each section.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, sections included.")] = False,
    restrict_vocab: Annotated[
        int, typer.Option(min=1, help="Answer questions with only so many of the first words.")
    ] = 300000,
    case_sensitive: Annotated[
        bool, typer.Option("--case-sensitive", help="Tell Paris from paris in questions.")
    ] = False,
    file_encoding: Annotated[str, typer.Option(help="The encoding of every file but MODEL.")] = "utf-8",
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
    column: Annotated[str | None, _reading("The column of a table that holds the text.")] = None,
    nrows: Annotated[int | None, _reading("Read only so many rows.")] = None,
    format: Annotated[str | None, _reading("As in train, where the name does not tell.")] = None,
    tokenize: Annotated[str | None, _reading("As in train. A wordkiln model brings its own.")] = None,
    lowercase: Annotated[bool | None, _reading("As in train. A wordkiln model brings its own.")] = None,
    checks: Annotated[bool, _reading("Refuse text that looks like a table, or unsegmented.")] = True,
    session: Annotated[str | None, _reading("The column of visits, baskets or users.")] = None,
    order: Annotated[str | None, _reading("The column of times that orders a session.")] = None,
    gap: Annotated[str | None, _reading("A longer pause starts a new session, such as 30min.")] = None,
) -> None:
    """Score vectors on analogies, on people's judgements of similarity, on held-out text, or on sessions."""
    if not (files or text or sessions):
        raise ParameterError("Give a FILE of analogies or word pairs, --text FILE or --sessions FILE.")
    reading: dict[str, Any] = {"column": column, "nrows": nrows, "format": format, "encoding": file_encoding}
    reading |= {"tokenize": tokenize, "lowercase": lowercase, "checks": checks}
    reading |= {"session": session, "order": order, "gap": gap}
    texts = [(path, _corpus(path, reading)) for path in text or ()]
    visits = _corpus(sessions, reading) if sessions else None

    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    rows = []
    for path in files or ():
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
