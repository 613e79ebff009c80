import errno
import os
import shutil
import stat
import subprocess
import sys
import threading

import numpy as np
import pytest

from wordkiln import KeyedVectors
from wordkiln.errors import FormatError, MissingFileError, StorageError
from wordkiln.formats import workshop
from wordkiln.formats.atomic import atomic_path, check_writable
from wordkiln.formats.compression import SUFFIXES, open_read, open_write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links, locks and limits")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


@pytest.mark.parametrize(
    ("raised", "expected", "message"),
    [
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
        (OSError(errno.ENOSPC, "No space left on device"), StorageError, "disk is full"),
    ],
)
def test_a_failed_write_leaves_only_the_old_file(old, raised, expected, message):
    with pytest.raises(expected, match=message), atomic_path(old) as partial:
        partial.write_bytes(b"half")
        raise raised
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix_only
@pytest.mark.parametrize("call", ["save(path)", "save_word2vec_format(path)"])
def test_a_write_that_the_system_cuts_off_leaves_the_old_file(old, call):
    code = f"""
import resource, sys, numpy, wordkiln
path, wv = sys.argv[1], wordkiln.KeyedVectors(100)
wv.add_vectors(range(1000), numpy.ones((1000, 100)))
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    wv.{call}
except wordkiln.WordkilnError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", code, old], capture_output=True, text=True, check=True)
    assert f"Cannot write {old}" in run.stdout
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


@posix_only
def test_the_next_write_sweeps_up_after_a_killed_one_but_spares_a_live_one(old):
    code = """
import os, sys
from wordkiln.formats.atomic import atomic_path
with atomic_path(sys.argv[1]) as partial:
    partial.write_bytes(b"half")
    os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", code, old])
    assert old.read_bytes() == b"old"
    assert len(list(old.parent.iterdir())) == 2
    with atomic_path(old) as live:
        live.write_bytes(b"last")
        with atomic_path(old) as partial:
            partial.write_bytes(b"first")
    assert old.read_bytes() == b"last"
    assert list(old.parent.iterdir()) == [old]


@posix_only
def test_modes_and_links_are_respected(old):
    wv = KeyedVectors(2)
    wv["a"] = np.ones(2)
    wv.save(old.with_name("new"))
    assert old.with_name("new").stat().st_mode == old.stat().st_mode

    old.chmod(0o640)
    link = old.with_name("link")
    link.symlink_to(old)
    wv.save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert KeyedVectors.load(old).index_to_key == ["a"]


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    with open_write(pipe) as file:
        file.write(b"through")
    reader.join(10)
    assert received == [b"through"]
    assert pipe.is_fifo()


def test_check_writable_names_the_obstacle_and_leaves_nothing(tmp_path):
    check_writable(tmp_path / "fine")
    for path, message in [("no/file", "no folder"), ("", "names a folder"), ("x" * 300, "Cannot write")]:
        with pytest.raises(StorageError, match=message):
            check_writable(tmp_path / path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_archives_round_trip_and_cut_ones_are_refused(tmp_path, suffix):
    path, content = tmp_path / f"file{suffix}", b"".join(b"%d\n" % n for n in range(5000))
    for append in (False, True):
        with open_write(path, append=append) as file:
            file.write(content)
    assert path.stat().st_size < len(content) * 2
    with open_read(path) as file:
        assert file.read() == content * 2

    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(FormatError, match="archive"), open_read(path) as file:
        file.read()


def test_unreadable_paths_are_named(tmp_path):
    with pytest.raises(MissingFileError, match="absent"), open_read(tmp_path / "absent.gz"):
        pass
    with pytest.raises(StorageError, match="Cannot read"), open_read(tmp_path):
        pass


def test_another_systems_unfinished_save_is_spared_until_it_is_long_abandoned(old):
    theirs = old.with_name(f"{workshop.PREFIX}elsewhere-{2**22 + 1}-0")
    theirs.mkdir()
    (theirs / "model").write_bytes(b"half")
    os.utime(theirs, (0, 0))
    check_writable(old)
    assert (theirs / "model").exists()
    os.utime(theirs / "model", (0, 0))
    check_writable(old)
    assert not theirs.exists()


@pytest.fixture
def mounted(old, monkeypatch):
    """A bind-mounted file, as `docker -v model.kiln:/model.kiln` makes: no rename can replace it."""

    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(os, "replace", busy)
    return old


@pytest.mark.parametrize("content", [b"", b"n", b"new and longer"])
def test_a_mounted_file_is_written_in_place(mounted, content):
    with open_write(mounted) as file:
        file.write(content)
    assert mounted.read_bytes() == content
    assert list(mounted.parent.iterdir()) == [mounted]


def test_a_mounted_file_on_a_full_disk_stays_whole(mounted, monkeypatch):
    def fill_up(source, target):
        target.write(source.read(2))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    with pytest.raises(StorageError, match="disk is full"), open_write(mounted) as file:
        file.write(b"new and longer")
    assert mounted.read_bytes() == b"old"


@posix_only
def test_a_descriptor_is_written_where_it_stands(old):
    with open(old, "ab") as appending, open_write(f"/dev/fd/{appending.fileno()}") as file:
        file.write(b" and new")
    assert old.read_bytes() == b"old and new"


@posix_only
def test_saving_at_exit_and_from_a_late_thread_and_to_stdout(old):
    code = """
import atexit, threading, numpy, wordkiln
wv = wordkiln.KeyedVectors(100)
wv.add_vectors(list(map(str, range(12_000))), numpy.ones((12_000, 100)))
def save(name):
    wv.save(name)
    wordkiln.KeyedVectors.load(name).save_word2vec_format(name + ".txt")
atexit.register(save, "exit")
threading.Thread(target=lambda: (threading.main_thread().join(), save("late"))).start()
wv.vectors_for_all(["7"]).save_word2vec_format("/dev/stdout")
"""
    with open(old, "ab") as appending:
        subprocess.run([sys.executable, "-c", code], cwd=old.parent, stdout=appending, check=True)
    assert old.read_bytes().startswith(b"old1 100\n7 1 1")
    for name in ("exit.txt", "late.txt"):
        assert old.with_name(name).read_bytes().count(b"\n") == 12_001


@pytest.mark.skipif(sys.platform != "linux", reason="Only there is the disk told to start early.")
@pytest.mark.parametrize("append", [False, True])
def test_a_large_file_is_whole_even_if_the_system_refuses_advice(append, tmp_path, monkeypatch):
    advised = []

    def refuse(descriptor, start, length, advice):
        advised.append((start, length))
        raise OSError(errno.ENOSYS, "not here")

    monkeypatch.setattr(os, "posix_fadvise", refuse)
    path, block = tmp_path / "large", bytes(range(256)) * 20_000
    path.write_bytes(b"old")
    with open_write(path, append=append) as file:
        file.write(block)
    assert path.read_bytes() == b"old" * append + block
    assert advised == [(3 * append, len(block))]
