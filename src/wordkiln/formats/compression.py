"""Open a file that may be compressed, which its suffix tells."""

import io
import lzma
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

from wordkiln.errors import FormatError, MissingFileError, StorageError
from wordkiln.formats.atomic import StrPath, atomic_path, require_path

SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def is_compressed(path: StrPath) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def open_plain(path: StrPath) -> BinaryIO:
    """Open a file's bytes as they are."""
    require_path(path)
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise MissingFileError(f"There is no file {path}.") from None
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from error


def open_read(path: StrPath) -> BinaryIO:
    """Open a file's decompressed bytes. Reading a damaged archive raises `FormatError`."""
    file = open_plain(path)
    return io.BufferedReader(_Decompressed(file, path), 1 << 16) if is_compressed(path) else file


@contextmanager
def open_write(path: StrPath, *, append: bool = False) -> Iterator[BinaryIO]:
    """Write a file atomically, compressed as its suffix asks."""
    with atomic_path(path) as partial:
        if append and Path(path).is_file():
            shutil.copyfile(path, partial)
        with compressing(partial) as stream:
            yield stream


@contextmanager
def compressing(path: Path) -> Iterator[BinaryIO]:
    """Append to a file, compressed as its suffix asks."""
    with open(path, "ab") as file, _codec(file, path, "wb") if is_compressed(path) else file as stream:
        yield stream


def _codec(file: BinaryIO, path: StrPath, mode: str) -> BinaryIO:
    import bz2
    import gzip

    suffix = Path(path).suffix.lower()
    stream: Any
    if suffix == ".gz":
        stream = gzip.GzipFile("", mode, compresslevel=6, fileobj=file, mtime=0)
    elif suffix == ".zst":
        import pyarrow

        stream = (pyarrow.CompressedInputStream if mode == "rb" else pyarrow.CompressedOutputStream)(
            file, "zstd"
        )
    else:
        stream = (bz2 if suffix == ".bz2" else lzma).open(file, mode)
    return cast(BinaryIO, stream)


class _Decompressed(io.RawIOBase):
    """Gives the four decompressors one interface and one kind of error."""

    def __init__(self, file: BinaryIO, path: StrPath) -> None:
        self._file, self._path = file, path
        self._stream = _codec(file, path, "rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise FormatError(
                f"{self._path} is not a whole {Path(self._path).suffix} archive: {error}"
            ) from error
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
            self._file.close()
        super().close()
