"""Open a file that may be compressed, or inside a zip or tar archive.

A regular file's suffix tells which. A pipe or an open file has no such name, so its first bytes tell.
"""

import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, BinaryIO, cast

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError, MissingFileError, StorageError, UsageError
from wordkiln.formats.archives import Members, tar_members, zip_members
from wordkiln.formats.atomic import atomic_path, open_partial, require_path
from wordkiln.formats.compressors import COMPRESSORS, checked, compressor_marked, compressor_named

Source = StrPath | IO[bytes]
"""A path, or a file that is open in binary mode."""

SUFFIXES = tuple(compressor.suffix for compressor in COMPRESSORS)
HEAD_BYTES = 512

_ARCHIVE_MARKS = {zip_members: rb"PK\x03\x04", tar_members: rb"(?s).{257}ustar(\x0000|  \x00)"}
_ARCHIVE_SUFFIXES = {".zip": zip_members} | dict.fromkeys((".tar", ".tgz", ".tbz2", ".txz"), tar_members)
_NAMES_SHOWN = 20


def name_of(source: Source) -> str:
    """What a message calls `source`."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "The open file"


def inner_name(path: StrPath) -> str:
    """The path without the suffix of its compression."""
    stem, suffix = os.path.splitext(path)
    return stem if suffix.lower() in SUFFIXES else os.fspath(path)


def is_archive(path: StrPath) -> bool:
    """Whether this names a zip or tar archive, or a file in one, such as `glove.zip/glove.50d.txt`."""
    return Path(inner_name(_split(path)[0])).suffix.lower() in _ARCHIVE_SUFFIXES


def is_compressed(path: StrPath) -> bool:
    """Whether the bytes on disk are other than the content."""
    return compressor_named(path) is not None or is_archive(path)


def open_plain(path: StrPath) -> BinaryIO:
    """Open a file's bytes as they are."""
    require_path(path)
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise MissingFileError(f"There is no file {path}.") from None
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from error


def members(source: Source) -> Members:
    """The name and the decompressed bytes of each file in an archive, or of `source` if it is none."""
    wanted = None
    with ExitStack() as stack:
        if hasattr(source, "read"):
            stream, is_named = cast(BinaryIO, source), False
        else:
            require_path(source)
            source, wanted = _split(source)
            stream, is_named = stack.enter_context(open_plain(source)), os.path.isfile(source)
        name = name_of(source)
        unpack = _ARCHIVE_SUFFIXES.get(Path(inner_name(name)).suffix.lower()) if is_named else None
        if is_named:
            compressor = None if unpack and _is_misnamed(stream) else compressor_named(name)
        else:
            head, stream = peeked(stream, name)
            compressor = compressor_marked(head)
        if compressor:
            stream = stack.enter_context(compressor.decompressing(stream, name))
        if is_named:
            unpack = None if unpack and _is_misnamed(stream) else unpack
        else:
            head, stream = peeked(stream, name)
            unpack = next((unpack for unpack, mark in _ARCHIVE_MARKS.items() if re.match(mark, head)), None)
        if unpack is None:
            yield name, stream
        else:
            yield from _chosen(stack.enter_context(closing(unpack(stream, name))), name, wanted)


@contextmanager
def open_read(source: Source) -> Iterator[BinaryIO]:
    """The decompressed bytes of one file. Damage raises `FormatError`, and an open file is left open."""
    with closing(members(source)) as files:
        first, stream = next(files)
        try:
            yield stream
        except FormatError:
            _refuse_several(source, first, files)  # The first of them may be a README.
            raise
        _refuse_several(source, first, files)


def refuse_packed(head: bytes, name: str) -> None:
    """Raise if a file that starts with `head` is packed, though its name did not say so."""
    suffixes = (
        suffix for suffix, unpack in _ARCHIVE_SUFFIXES.items() if re.match(_ARCHIVE_MARKS[unpack], head)
    )
    if suffix := next(suffixes, None):
        raise FormatError(f"{name} is a {suffix[1:]} archive. Unpack it, or end its name with {suffix}.")
    if compressor := compressor_marked(head):
        raise FormatError(f"{name} is compressed. End its name with {compressor.suffix}.")


def peeked(stream: BinaryIO, name: str) -> tuple[bytes, BinaryIO]:
    """The first bytes of a stream that may not be able to seek, and a stream that has them still."""
    if isinstance(stream.read(0), str):
        raise UsageError(f'{name} is open as text. Open it with mode "rb", or give its path.')
    head = b""
    while len(head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(head))):
        head += more
    return head, checked(stream, name, "file", head=head)


@contextmanager
def mappable(stream: BinaryIO, most_bytes: int | None = None) -> Iterator[BinaryIO]:
    """The rest of a stream from `open_read`, from the position of a file that can be mapped.

    That is the file itself if it is plain, or else a temporary copy of up to `most_bytes`.
    """
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        room = shutil.disk_usage(tempfile.gettempdir()).free
        if most_bytes is not None and most_bytes > room:
            raise StorageError(
                f"Unpacking {name_of(stream)} takes {most_bytes:,} bytes, and {tempfile.gettempdir()} has "
                f"room for {room:,}. Unpack it yourself, or set TMPDIR."
            )
        limit = sys.maxsize if most_bytes is None else most_bytes
        while block := stream.read(min(1 << 20, limit - copy.tell())):
            copy.write(block)
        copy.seek(0)
        yield copy


@contextmanager
def open_write(target: Source, *, append: bool = False) -> Iterator[BinaryIO]:
    """Write a file atomically, compressed as its suffix asks. An open file is written as it is."""
    if isinstance(target, io.TextIOBase):
        raise UsageError(f'{name_of(target)} is open as text. Open it with mode "wb", or give its path.')
    if hasattr(target, "write"):
        yield cast(BinaryIO, target)
        return
    with atomic_path(target, append=append) as partial, compressing(partial) as stream:
        yield stream


@contextmanager
def compressing(path: Path) -> Iterator[BinaryIO]:
    """Append to a file, compressed as its suffix asks."""
    compressor = compressor_named(path)
    with open_partial(path, "ab") as file, compressor.compressing(file) if compressor else file as stream:
        yield stream


def _is_misnamed(stream: BinaryIO) -> bool:
    """Whether this starts as our own or a word2vec file, which `save("model.zip")` writes with no archive."""
    return bool(re.match(rb'(?s).{4}\0{4}\{"|\d+ \d+\n', cast(io.BufferedReader, stream).peek(HEAD_BYTES)))


def _split(path: StrPath) -> tuple[StrPath, str | None]:
    """The archive and the name in it, if `path` leads into one."""
    if not os.path.exists(path):
        for parent in Path(path).parents:
            if Path(inner_name(parent)).suffix.lower() in _ARCHIVE_SUFFIXES and parent.is_file():
                return parent, Path(path).relative_to(parent).as_posix()
    return path, None


def _chosen(files: Members, name: str, wanted: str | None) -> Members:
    """The file or folder `wanted`, or all, each decompressed by its own suffix."""
    passed, found = [], False
    for inner, stream in files:
        if wanted is not None and not f"{inner}/".startswith(f"{wanted}/"):
            passed.append(inner)
            continue
        found = True
        if compressor := compressor_named(inner):
            with compressor.decompressing(stream, f"{name}/{inner}") as plain:
                yield f"{name}/{inner}", plain
        else:
            yield f"{name}/{inner}", stream
        if inner == wanted:
            return
    if not found and passed:
        raise MissingFileError(f"There is no file {wanted} in {name}. It holds {_listed(passed)}.")
    if not found:
        raise FormatError(f"The archive {name} holds no files.")


def _refuse_several(source: Source, first: str, others: Members) -> None:
    if names := [name for name, _ in others]:
        raise FormatError(
            f"The archive {name_of(source)} holds {len(names) + 1:,} files. "
            f"Give the path of one: {_listed([first, *names])}."
        ) from None


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + (" and more" if len(names) > _NAMES_SHOWN else "")
