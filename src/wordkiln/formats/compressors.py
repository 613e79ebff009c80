"""gzip, bzip2, xz and Zstandard behind one interface and one kind of error."""

import importlib
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import IO, Any, BinaryIO, NamedTuple

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError, MissingExtraError, WordkilnError

MARK_BYTES = 10
_BUFFER_BYTES = 1 << 16
_LONGEST_WINDOW_LOG = 31  # What `zstd --long=31` writes. The library's own limit is 27.


def _open_gzip(gzip: ModuleType, file: BinaryIO, mode: str) -> BinaryIO:
    return gzip.GzipFile("", mode, compresslevel=6, fileobj=file, mtime=0)


def _open_zstd(zstd: ModuleType, file: BinaryIO, mode: str) -> BinaryIO:
    if mode == "rb":
        return zstd.open(file, options={zstd.DecompressionParameter.window_log_max: _LONGEST_WINDOW_LOG})
    return zstd.open(file, mode, options={zstd.CompressionParameter.checksum_flag: True})


def _open_plainly(module: ModuleType, file: BinaryIO, mode: str) -> BinaryIO:
    return module.open(file, mode)


class Compressor(NamedTuple):
    suffix: str
    mark: bytes
    """A pattern for the first bytes of a file."""
    module_name: str
    opener: Callable[[ModuleType, BinaryIO, str], BinaryIO]
    error_name: str | None = None

    def module(self) -> ModuleType:
        """Imported on use, since a Python can be built without any of them."""
        try:
            return importlib.import_module(self.module_name)
        except ImportError as error:
            raise MissingExtraError(
                f"A {self.suffix} file needs the module {self.module_name}, which this Python lacks "
                f"({error}). Use another kind of compression, or none."
            ) from error

    def compressing(self, file: BinaryIO) -> BinaryIO:
        return self.opener(self.module(), file, "wb")

    @contextmanager
    def decompressing(self, file: BinaryIO, name: str) -> Iterator[BinaryIO]:
        module = self.module()
        errors = (getattr(module, self.error_name),) if self.error_name else ()
        with self.opener(module, file, "rb") as stream:
            yield checked(stream, name, f"{self.suffix} archive", errors)


_ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSORS = (
    Compressor(".gz", rb"\x1f\x8b\x08", "gzip", _open_gzip),
    Compressor(".bz2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", "bz2", _open_plainly),
    Compressor(".xz", rb"\xfd7zXZ\x00", "lzma", _open_plainly, "LZMAError"),
    Compressor(".zst", rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18", _ZSTD_MODULE, _open_zstd, "ZstdError"),
)
_TAR_SUFFIXES = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz"}


def compressor_named(path: StrPath) -> Compressor | None:
    suffix = Path(path).suffix.lower()
    return next((each for each in COMPRESSORS if each.suffix == _TAR_SUFFIXES.get(suffix, suffix)), None)


def compressor_marked(head: bytes) -> Compressor | None:
    return next((each for each in COMPRESSORS if re.match(each.mark, head)), None)


def checked(
    stream: IO[bytes], name: str, kind: str, errors: tuple[type[Exception], ...] = (), head: bytes = b""
) -> BinaryIO:
    """`head` and then `stream`, whose failures become a `FormatError`. Closing it leaves `stream` open."""
    return io.BufferedReader(_Checked(stream, name, kind, errors, head), _BUFFER_BYTES)


class _Checked(io.RawIOBase):
    def __init__(
        self, stream: IO[bytes], name: str, kind: str, errors: tuple[type[Exception], ...], head: bytes
    ) -> None:
        self.name = name
        self._stream, self._kind, self._head = stream, kind, head
        self._errors: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error, *errors)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._head = self._head[: len(buffer)], self._head[len(buffer) :]
        try:
            data = data or self._stream.read(len(buffer))
        except WordkilnError:
            raise
        except self._errors as error:
            raise FormatError(f"{self.name} is not a whole {self._kind}: {error}") from error
        buffer[: len(data)] = data
        return len(data)
