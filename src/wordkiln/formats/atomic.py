"""Write a file so that its path holds the whole old file or the whole new one, whatever happens."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from wordkiln.errors import StorageError, UsageError, WordkilnError

if sys.platform != "win32":
    import fcntl

StrPath = str | os.PathLike[str]

_WORKSHOP_PREFIX = ".wordkiln-partial-"


class MissingFolderError(StorageError, FileNotFoundError):
    """The folder of an output file does not exist."""


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path of the same name, whose file replaces `path` if the block ends well."""
    with _reporting(path):
        target = _resolve(path)
        if _is_stream(target):
            with spooled(lambda: open(target, "wb"), target.name) as partial:
                yield partial
            return
        with _workshop(target.parent) as workshop:
            partial = workshop / Path(path).name
            # Some writers replace the file by a private one of their own, so note the usual mode first.
            partial.touch()
            mode = (target if target.exists() else partial).stat().st_mode
            yield partial
            with open(partial, "rb+") as file:
                os.fsync(file.fileno())
            with suppress(PermissionError):  # FAT and some network drives have no modes.
                partial.chmod(mode & 0o777)
            os.replace(partial, target)
        with suppress(OSError), _opened(target.parent) as descriptor:  # Not every system syncs folders.
            os.fsync(descriptor)


@contextmanager
def spooled(open_stream: Callable[[], AbstractContextManager[BinaryIO]], name: str) -> Iterator[Path]:
    """Yield a temporary path, whose file is copied to the stream if the block ends well."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)
        with open(Path(folder, name), "rb") as source, open_stream() as stream:
            shutil.copyfileobj(source, stream)


def check_writable(path: StrPath) -> None:
    """Raise now what writing `path` would raise after long work."""
    with _reporting(path):
        target = _resolve(path)
        if not _is_stream(target):
            with _workshop(target.parent) as workshop:
                (workshop / target.name).write_bytes(b"\0")


def require_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"Give a file's path, as a string or a Path, not a {type(path).__name__}.")


def _resolve(path: StrPath) -> Path:
    require_path(path)
    if os.path.isdir(path) or os.fspath(path).endswith(("/", os.sep)):
        raise StorageError(f"Cannot write {path}: it names a folder. Give a file name.")
    target = Path(path) if _is_stream(Path(path)) else Path(os.path.realpath(path))
    if target.is_dir():
        raise StorageError("The output path is empty. Give a file name.")
    if not target.parent.is_dir():
        raise MissingFolderError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not os.access(target, os.W_OK):
        raise StorageError(f"Cannot write {path}: the file is read-only.")
    return target


def _is_stream(target: Path) -> bool:
    """Whether this is a pipe or a device, which a rename would destroy."""
    return target.exists() and not target.is_file()


@contextmanager
def _reporting(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, WordkilnError):
            raise
        cause = "the disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else error.strerror or error
        raise StorageError(f"Cannot write {path}: {cause}. Any earlier file there is unchanged.") from error


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _workshop(parent: Path) -> Iterator[Path]:
    """A hidden folder for one write. A folder, because libraries put temporary files beside their output."""
    _sweep(parent)
    workshop = Path(tempfile.mkdtemp(prefix=_WORKSHOP_PREFIX, dir=parent))
    try:
        if sys.platform == "win32":
            yield workshop
        else:
            with _opened(workshop) as descriptor:
                with suppress(OSError):  # Where locks fail, so does every sweep.
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield workshop
    finally:
        shutil.rmtree(workshop, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove the workshops of killed writers: a lock dies with its process."""
    if sys.platform == "win32":
        return
    for workshop in parent.glob(_WORKSHOP_PREFIX + "*"):
        with suppress(OSError), _opened(workshop) as descriptor:
            # An empty one may be so new that its writer has yet to lock it.
            if os.listdir(descriptor):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(workshop)
