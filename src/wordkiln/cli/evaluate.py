"""`wordkiln evaluate`"""

import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from wordkiln.cli.model_options import EncodingOption, ModelArgument, UnicodeErrorsOption
from wordkiln.cli.terminal import printable
from wordkiln.evaluation import Report, evaluate_file
from wordkiln.vectors import open_vectors


def evaluate(
    model: ModelArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Analogies, or scored word pairs.")],
    sections: Annotated[bool, typer.Option("--sections", help="Add a row for each section.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, sections included.")] = False,
    restrict_vocab: Annotated[int, typer.Option(min=1, help="Use only so many of the first words.")] = 300000,
    case_sensitive: Annotated[bool, typer.Option("--case-sensitive", help="Tell Paris from paris.")] = False,
    file_encoding: Annotated[str, typer.Option(help="The encoding of each FILE.")] = "utf-8",
    encoding: EncodingOption = "utf-8",
    unicode_errors: UnicodeErrorsOption = "strict",
) -> None:
    """Score vectors on analogies and on people's judgements of similarity."""
    wv = open_vectors(model, encoding=encoding, unicode_errors=unicode_errors)
    reports = [
        evaluate_file(
            wv.index_to_key,
            wv.vectors,
            path,
            restrict_vocab,
            case_insensitive=not case_sensitive,
            encoding=file_encoding,
        )
        for path in files
    ]
    if as_json:
        print(json.dumps([_record(report) for report in reports], indent=2))
        return
    # Names come last, so that the columns line up whatever the width of their characters.
    print(f"{'measure':8}  {'score':>6}  {'coverage':>8}  {'questions':>9}  file")
    for report in reports:
        print(_line(report, report.measure, ""))
        for section in report.sections if sections else ():
            print(_line(section, "", "  "))


def _line(report: Report, measure: str, indent: str) -> str:
    score = "-" if math.isnan(report.score) else f"{report.score:.3f}"
    name = indent + printable(report.name)
    return f"{measure:8}  {score:>6}  {report.coverage:8.1%}  {report.questions:9,}  {name}"


def _record(report: Report) -> dict[str, Any]:
    return {
        "name": report.name,
        "measure": report.measure,
        "score": None if math.isnan(report.score) else report.score,
        "coverage": report.coverage,
        "covered": report.covered,
        "questions": report.questions,
        "sections": [_record(section) for section in report.sections],
    }
