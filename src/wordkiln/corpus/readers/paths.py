"""Which files a corpus names."""

import functools
import glob
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, TypeGuard

from wordkiln._core.checks import StrPath
from wordkiln.errors import MissingFileError
from wordkiln.formats.archives import CLUTTER
from wordkiln.formats.compression import inner_name, is_archive, is_compressed, name_of

STDIN = "-"

_TEXT_SUFFIXES = ("txt", "csv", "tsv", "jsonl", "ndjson", "json", "parquet", "pq")
_BARE_PATH = re.compile(r"[\w./\\:*?~\[\]-]+", re.ASCII)


@dataclass(frozen=True)
class Part:
    """A file, or a range of it: bytes of text, row groups of Parquet, or sentences of an encoded corpus."""

    path: str
    start: int = 0
    stop: int | None = None
    format: str | None = None
    """None until it is known."""
    is_named: bool = True
    """False for a file that was found in a folder or by a glob."""
    stream: IO[Any] | None = field(default=None, compare=False)
    """The user's open file, of which `path` is only the name."""

    @functools.cached_property
    def is_one_shot(self) -> bool:
        """Whether this is a pipe or an open file, which reading uses up."""
        is_pipe = not os.path.isfile(self.path) and os.path.exists(self.path)
        return self.stream is not None or self.path == STDIN or is_pipe

    @functools.cached_property
    def is_plain_file(self) -> bool:
        """Whether the bytes on disk are the content, so that they can be counted and sought."""
        return not self.is_one_shot and not is_compressed(self.path)


def suffix_of(path: str) -> str:
    """In lower case, without the dot, and not that of the compression."""
    return os.path.splitext(inner_name(path))[1][1:].lower()


def file_on_disk(path: str) -> str:
    """`path` itself, or the archive that it leads into."""
    while not os.path.exists(path) and is_archive(os.path.dirname(path) or "."):
        path = os.path.dirname(path)
    return path


def is_open_file(source: object) -> TypeGuard[IO[Any]]:
    # `tempfile` and `codecs` give wrappers that are no IOBase.
    return isinstance(source, io.IOBase) or all(hasattr(source, name) for name in ("read", "seek", "closed"))


def names_files(source: object) -> bool:
    """Whether `source` is paths or open files. A list of strings may also be documents."""
    if not isinstance(source, list | tuple):
        return isinstance(source, str | os.PathLike) or is_open_file(source)
    if not source or not (isinstance(source[0], str) or _is_surely_file(source[0])):
        return False
    if all(map(_looks_like_path, source)):
        return True
    return all(isinstance(item, str | os.PathLike) for item in source) and any(
        map(_is_surely_file, source[:100])
    )


def _is_surely_file(item: object) -> bool:
    if isinstance(item, str):
        return os.path.isfile(item)
    return isinstance(item, os.PathLike | Part) or is_open_file(item)


def _looks_like_path(item: object) -> bool:
    if not isinstance(item, str) or len(item) > 4096:
        return _is_surely_file(item)
    return bool(_BARE_PATH.fullmatch(item)) or suffix_of(item) in _TEXT_SUFFIXES or os.path.exists(item)


def find_files(source: Any) -> list[Part]:
    """The files of a `source` that `names_files`.

    Folders and globs give their files in order of name, without hidden ones, and each only once however many
    links lead to it.
    """
    parts: list[Part] = []
    seen: set[str] = set()
    for item in source if isinstance(source, list | tuple) else [source]:
        if isinstance(item, Part):
            parts.append(item)
        elif is_open_file(item):
            parts.append(Part(name_of(item), stream=item))
        else:
            parts += _expand(os.fspath(item), seen)
    return parts


def _expand(pattern: str, seen: set[str]) -> list[Part]:
    if pattern == STDIN:
        return [Part(STDIN)]
    path = pattern if os.path.exists(pattern) else os.path.expanduser(pattern)
    exists = os.path.exists(path)
    if os.path.exists(on_disk := file_on_disk(path)) and not os.path.isdir(on_disk):
        seen.add(os.path.realpath(path))
        return [Part(os.path.abspath(path))]
    matches = list(map(os.path.abspath, [path] if exists else sorted(glob.glob(path, recursive=True))))
    files = [file for match in matches for file in _files_under(match, os.path.realpath(match), seen)]
    if not files and not any(next(_files_under(match, match, set()), None) for match in matches):
        problem = (
            "holds no files" if matches else "matches no files" if glob.has_magic(path) else "does not exist"
        )
        hint = " To give text itself, put it in a list." if " " in pattern and not suffix_of(pattern) else ""
        raise MissingFileError(f"The corpus {pattern!r:.300} {problem}.{hint}")
    return [Part(file, is_named=False) for file in files]


def _files_under(path: str, real: str, seen: set[str]) -> Iterator[str]:
    """`real` is `path` without links, and `seen` holds such paths of all that has been visited."""
    if real in seen:
        return
    seen.add(real)
    if not os.path.isdir(path):
        yield path
        return
    for name in visible_names(path):
        inner = os.path.join(path, name)
        yield from _files_under(
            inner, os.path.realpath(inner) if os.path.islink(inner) else os.path.join(real, name), seen
        )


def visible_names(folder: StrPath) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not CLUTTER.fullmatch(name))
