"""`wordkiln compare`"""

import dataclasses
from pathlib import Path

import click

from wordkiln.cli.flags import command, option, prints_json
from wordkiln.cli.model_options import decodes_model
from wordkiln.cli.terminal import print_json, printable
from wordkiln.evaluation.change import NOISE_LIMIT
from wordkiln.vectors import comparison, open_vectors

_SHOWN_NEIGHBOURS = 6
_UNRELATED_OVERLAP = 0.2


@command
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@option("--topn", type=click.IntRange(0), default=20, help="How many changed words to list.")
@prints_json
@decodes_model
def compare(a: Path, b: Path, topn: int, as_json: bool, encoding: str, unicode_errors: str) -> None:
    """Show how far two models agree, and which words changed by more than chance.

    A and B are wordkiln models or any files of vectors. Their vector sizes may differ.
    """
    first, second = (open_vectors(path, encoding=encoding, unicode_errors=unicode_errors) for path in (a, b))
    result = comparison.compare(first, second, topn)
    if as_json:
        print_json(dataclasses.asdict(result), indent=2)
        return
    print(f"A has {result.words_a:,} words and B has {result.words_b:,}. They share {result.shared:,}.\n")
    print(f"{'words by frequency':20}  {'same neighbours':>15}  {'similarity':>10}")
    for band in result.bands:
        print(f"{f'{band.first:,} to {band.last:,}':20}  {band.overlap:15.0%}  {band.similarity:10.2f}")
    print(f"\n{_verdict(result)}")
    for change in result.changed:
        doubt = "" if change.beyond_noise else ", perhaps noise"
        print(f"\n{printable(change.word)}  (score {change.score:.1f}{doubt})")
        for side, neighbours in (("A", change.neighbours_a), ("B", change.neighbours_b)):
            print(f"  {side}: {', '.join(map(printable, neighbours[:_SHOWN_NEIGHBOURS]))}")


def _verdict(result: comparison.Comparison) -> str:
    if count := result.beyond_noise:
        words = "1 word" if count == 1 else f"{count:,} words"
        return f"{words} changed beyond noise, with a score above {NOISE_LIMIT:g}."
    if result.bands[0].overlap < _UNRELATED_OVERLAP:
        return (
            "Nothing changed beyond noise, but the noise is high: these models disagree on the neighbours "
            "of even the most frequent words, so only a large change would show."
        )
    return "Nothing changed beyond noise."
