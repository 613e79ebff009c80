"""The files in a zip or tar archive. They are read as streams, and nothing is unpacked by its name."""

import re
import shutil
import tempfile
from collections.abc import Generator
from contextlib import ExitStack
from typing import BinaryIO

from wordkiln.errors import FormatError
from wordkiln.formats.compressors import checked

Members = Generator[tuple[str, BinaryIO], None, None]
"""Each file's name and its bytes, which can be read until the next file is asked for."""

CLUTTER = re.compile(r"\.(?!\.?$).*|~\$.*|_SUCCESS|_(common_)?metadata|__MACOSX|Thumbs\.db|desktop\.ini")
"""The names of hidden files and folders, and of those that other programs leave beside the user's."""


def _is_clutter(path: str) -> bool:
    return any(map(CLUTTER.fullmatch, path.split("/")))


def zip_members(file: BinaryIO, name: str) -> Members:
    """In order of name."""
    import zipfile

    with ExitStack() as stack:
        if not file.seekable():  # A zip lists its files at its end.
            spool = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, spool)
            file = spool
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                if entry.filename.endswith("/") or _is_clutter(entry.filename):
                    continue
                if entry.flag_bits & 1:
                    raise FormatError(f"{name} is a zip archive with a password. Unpack it first.")
                with archive.open(entry) as member:
                    # Each of zip's compression methods has errors of its own.
                    stream = checked(member, f"{name}/{entry.filename}", "zip member", (Exception,))
                    yield entry.filename, stream
        except (zipfile.BadZipFile, OSError, UnicodeError) as error:
            raise FormatError(f"{name} is not a whole zip archive: {error}") from error
        except RuntimeError as error:
            raise FormatError(
                f"Python cannot read the zip archive {name}: {error}. Unpack it first."
            ) from error


def tar_members(file: BinaryIO, name: str) -> Members:
    """In the order in which they are stored."""
    import tarfile

    class StrictHeader(tarfile.TarInfo):
        """`tarfile` takes a cut or damaged header for the end of the archive."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> "StrictHeader":
            try:
                return super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                if type(error).__name__ == "EOFHeaderError":
                    raise
                raise tarfile.ReadError(str(error)) from error

    try:
        with tarfile.open(fileobj=file, mode="r|", tarinfo=StrictHeader, bufsize=1 << 16) as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # Or memory grows with every file.
                inner = entry.name.removeprefix("./")
                if entry.isfile() and not _is_clutter(inner) and (member := archive.extractfile(entry)):
                    yield inner, checked(member, f"{name}/{inner}", "tar member", (tarfile.TarError,))
        while file.read(1 << 16):  # A compressor's checksum comes after the archive's end.
            pass
    except tarfile.TarError as error:
        raise FormatError(f"{name} is not a whole tar archive: {error}") from error
