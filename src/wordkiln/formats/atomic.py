"""Write a file so that its path holds the whole old file or the whole new one, whatever happens.

Pipes, devices and mounted files cannot be replaced. They are written once the new content is whole.
"""

import errno
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from wordkiln._core.checks import StrPath
from wordkiln._core.parallel import uninterrupted
from wordkiln.errors import MissingFolderError, StorageError, UsageError, WordkilnError
from wordkiln.formats.workshop import workshop

_MOST_LINKS = 40
_FULL = (errno.ENOSPC, errno.EDQUOT)
_WRITE_BEHIND_BYTES = 4 << 20


@contextmanager
def atomic_path(path: StrPath, *, append: bool = False) -> Iterator[Path]:
    """Yield a temporary path of the same name, whose file replaces `path` if the block ends well.

    With `append` it starts as a copy of the old file.
    """
    with _reporting(path):
        target = _resolve(path)
        if is_stream(target):
            with spooled(lambda: _open_stream(target), target.name) as partial:
                yield partial
            return
        with workshop(_working_folder(target)) as folder:
            partial = folder / Path(path).name
            # Some writers replace the file by a private one of their own, so note the usual mode first.
            partial.touch()
            mode = (target if target.exists() else partial).stat().st_mode
            if append and target.exists():
                shutil.copyfile(target, partial)
            yield partial
            with open(partial, "rb+") as file:
                os.fsync(file.fileno())
            with suppress(PermissionError):  # FAT and some network drives have no modes.
                partial.chmod(mode & 0o777)
            try:
                os.replace(partial, target)
            except OSError as error:
                if error.errno not in (errno.EBUSY, errno.EXDEV):
                    raise
                uninterrupted(lambda: _overwrite(target, partial))
        with suppress(OSError):  # Not every system syncs folders.
            _sync_folder(target.parent)


def open_partial(partial: Path, mode: str) -> BinaryIO:
    """Open the file of `atomic_path`. The disk takes what is written meanwhile, so the last sync is short."""
    return io.BufferedWriter(_WrittenBehind(partial, mode))


class _WrittenBehind(io.FileIO):
    _unsent = 0

    def write(self, data: Any) -> int:
        written = super().write(data)
        self._unsent += written
        if self._unsent >= _WRITE_BEHIND_BYTES and sys.platform == "linux":
            # This starts the write-back. Only clean pages are dropped, and these have just been written.
            with suppress(OSError):
                start = max(self.tell() - self._unsent, 0)
                os.posix_fadvise(self.fileno(), start, self._unsent, os.POSIX_FADV_DONTNEED)
            self._unsent = 0
        return written


@contextmanager
def spooled(open_stream: Callable[[], AbstractContextManager[BinaryIO]], name: str) -> Iterator[Path]:
    """Yield a temporary path, whose file is copied to the stream if the block ends well."""
    with workshop(Path(tempfile.gettempdir())) as folder:
        yield folder / name
        with open(folder / name, "rb") as source, open_stream() as stream:
            shutil.copyfileobj(source, stream)


def check_writable(path: StrPath) -> None:
    """Raise now what writing `path` would raise after long work."""
    with _reporting(path):
        target = _resolve(path)
        if not is_stream(target):
            with workshop(_working_folder(target)) as folder:
                (folder / target.name).write_bytes(b"\0")


def is_stream(path: StrPath) -> bool:
    """Whether this is a pipe, a device or an open descriptor, none of which a write replaces."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def require_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"Give a file's path, as a string or a Path, not a {type(path).__name__}.")


def _resolve(path: StrPath) -> Path:
    require_path(path)
    if os.path.isdir(path) or os.fspath(path).endswith(("/", os.sep)):
        raise StorageError(f"Cannot write {path}: it names a folder. Give a file name.")
    if _descriptor(path) is not None:
        return Path(path)
    target = Path(path) if is_stream(path) else Path(os.path.realpath(path))
    if target.is_dir():
        raise StorageError("The output path is empty. Give a file name.")
    if not target.parent.is_dir():
        raise MissingFolderError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not os.access(target, os.W_OK):
        raise StorageError(f"Cannot write {path}: the file is read-only.")
    return target


def _descriptor(path: StrPath) -> int | None:
    """The descriptor that a path such as /dev/stdout stands for."""
    link = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(link)
        folder = os.path.realpath(folder)
        if name.isdecimal() and re.fullmatch(r"/dev/fd|/proc/\d+(/task/\d+)?/fd", folder):
            return int(name) if folder == "/dev/fd" or folder.startswith(_own_proc_folder()) else None
        if not os.path.islink(link):
            break
        link = os.path.join(folder, os.readlink(link))
    return None


def _own_proc_folder() -> str:
    return os.path.realpath("/proc/self") + "/"


def _open_stream(target: Path) -> BinaryIO:
    descriptor = _descriptor(target)
    if descriptor is None:
        return open(target, "wb")
    # Opening /dev/stdout anew would empty the file that the shell is appending to.
    if sys.stdout is not None:
        sys.stdout.flush()
    return open(descriptor, "wb", closefd=False)


def _working_folder(target: Path) -> Path:
    """A container often has one file mounted into a folder that it may not write to."""
    if not os.access(target.parent, os.W_OK) and os.path.ismount(target):
        return Path(tempfile.gettempdir())
    return target.parent


def _overwrite(target: Path, partial: Path) -> None:
    """Copy over a mounted file. What goes past its old end is written first, so a full disk harms nothing."""
    with open(partial, "rb") as source, open(target, "rb+") as file:
        old_size, new_size = target.stat().st_size, partial.stat().st_size
        try:
            source.seek(old_size)
            with open(target, "ab") as end:
                shutil.copyfileobj(source, end)
                end.flush()
                os.fsync(end.fileno())
        except OSError:
            file.truncate(old_size)
            raise
        try:
            source.seek(0)
            while block := source.read(min(1 << 20, max(0, old_size - source.tell()))):
                file.write(block)
            file.truncate(new_size)
            file.flush()
            os.fsync(file.fileno())
        except OSError as error:
            kept = partial.rename(partial.parent.parent / f"{os.urandom(4).hex()}-{partial.name}")
            raise StorageError(
                f"Cannot write {target}: {error.strerror}. It is damaged now, and the new file is at {kept}."
            ) from error


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _reporting(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, WordkilnError):
            raise
        cause = "the disk is full" if error.errno in _FULL else error.strerror or error
        raise StorageError(f"Cannot write {path}: {cause}. Any earlier file there is unchanged.") from error
