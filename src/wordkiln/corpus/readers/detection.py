"""Tell a file's format from its name or, where that says nothing, from its first bytes."""

import re
from dataclasses import replace

from wordkiln.corpus.encoded import KIND
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.header import HEAD_BYTES
from wordkiln.corpus.readers.json_files import is_one_array
from wordkiln.corpus.readers.paths import Part, suffix_of
from wordkiln.errors import CorpusError
from wordkiln.formats import container
from wordkiln.formats.compression import is_archive, open_plain, open_read, refuse_packed

_BY_SUFFIX = {
    "csv": "csv",
    "tsv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "parquet": "parquet",
    "pq": "parquet",
}
_PARQUET = b"PAR1\x15"
_DUMP = re.compile(r"\s*(<[?!][^>]*>\s*)*<mediawiki[\s>]")
_RECORDS = re.compile(r"\s*\[\s*\{")
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_FIELD = rf"\{{\s*{_STRING}\s*:"
_STRINGS = rf'\[\s*(?:{_STRING}\s*(?:,|\]\s*[],]|\] *\r?$)|"[^"\n]{{1000}})'
_INTEGERS = r"\[\s*-?\d++(?:\s*,\s*-?\d++)++\s*(?:\]\s*,\s*\[|\]+ *\r?$|[,\s-]*\Z)"
_EMPTY_ROWS = r"(?:\s|\[\],?|\{\},?)*+"
_JSON = re.compile(rf"{_EMPTY_ROWS}(?:\[{_EMPTY_ROWS})?(?:{_FIELD}|{_STRINGS}|{_INTEGERS})", re.M)
"""The start of a record or of a list of strings or ids, perhaps after empty rows or in an outer list."""


def with_formats(parts: list[Part], options: Options) -> list[Part]:
    """The parts with their formats, but for pipes and archives, whose files are judged as they are read."""
    return [part if part.format else replace(part, format=_format_of_part(part, options)) for part in parts]


def _format_of_part(part: Part, options: Options) -> str | None:
    if part.is_one_shot or (not part.is_plain_file and is_archive(part.path)):
        return None
    if options.format not in (None, "json"):
        return options.format
    with (open_plain if part.is_plain_file else open_read)(part.path) as stream:
        head = stream.read(HEAD_BYTES)
    if not container.starts_like_ours(head):
        return format_of(part.path, head, options)
    if (kind := container.kind_of(part.path)) != KIND:
        raise CorpusError(f"{part.path} is a wordkiln {kind} file, not a corpus.")
    return KIND


def format_of(name: str, head: bytes | str, options: Options) -> str:
    """The `FileFormat` of the file that starts with `head`. Only one whole array is "json"."""
    suffix = suffix_of(name)
    if isinstance(head, bytes):
        refuse_packed(head, name)
    if options.format not in (None, "json"):
        return options.format
    head = head[:HEAD_BYTES]
    text = head if isinstance(head, str) else head.decode(options.encoding, "ignore")
    text = text.removeprefix("\ufeff")
    if options.format is None and (format := _BY_SUFFIX.get(suffix)):
        is_misnamed = format == "jsonl" and _RECORDS.match(text) and is_one_array(text, options)
        return "json" if is_misnamed else format
    # A function may be there to parse the lines.
    may_guess = options.checks and not callable(options.tokenization.tokenize)
    if "json" in (options.format, suffix) or (
        _JSON.match(text) and (may_guess or options.column is not None)
    ):
        return "json" if is_one_array(text, options) else "jsonl"
    if isinstance(head, bytes) and head.startswith(_PARQUET):
        return "parquet"
    if _DUMP.match(text[:1000].replace("\0", "")):  # XML may be UTF-16 without being told.
        return "mediawiki"
    return "text" if options.column is None else "csv"
