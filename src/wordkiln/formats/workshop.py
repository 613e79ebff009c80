"""The hidden folder in which a file is written, and the removal of those that killed writers left.

Locks cannot tell whether a writer lives: on a shared disk each machine may see only its own. So a folder's
name says who made it, and only the system that ran that process may judge it.
"""

import os
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".wordkiln-partial-"
ABANDONED_SECONDS = 7 * 24 * 3600
"""Another system's folder is removed when nothing in it has changed for so long."""

# On Windows 0o700 is an access list for the owner alone, which the finished file would take along.
_MODE = 0o777 if sys.platform == "win32" else 0o700


@contextmanager
def workshop(parent: Path) -> Iterator[Path]:
    """A folder for one write. A folder, because libraries put temporary files beside their output."""
    system = _this_system()
    for other in parent.glob(PREFIX + "*"):
        with suppress(OSError, OverflowError):
            if _is_abandoned(other, system):
                shutil.rmtree(other)
    folder = parent / f"{PREFIX}{system or 'unknown'}-{os.getpid()}-{os.urandom(6).hex()}"
    try:
        folder.mkdir(_MODE)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _this_system() -> str | None:
    """A name for all that shares our process ids: one boot of one host, and one container in it."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip().replace("-", "")
        container = os.stat("/proc/self/ns/pid").st_ino
    except OSError:
        return None
    return f"{boot}.{zlib.crc32(os.fsencode(os.uname().nodename)):x}.{container:x}"


def _is_abandoned(folder: Path, system: str | None) -> bool:
    maker, _, rest = folder.name.removeprefix(PREFIX).partition("-")
    process = rest.partition("-")[0]
    if maker == system and process.isdecimal():
        try:
            os.kill(int(process), 0)  # Signal 0 only asks whether the process exists.
        except ProcessLookupError:
            return True
        return False
    changed = max(path.lstat().st_mtime for path in [folder, *folder.iterdir()])
    return time.time() - changed > ABANDONED_SECONDS
