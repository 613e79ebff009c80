import gzip
import io
import os
import pickle
import subprocess
import sys
import tarfile
import threading
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln import KeyedVectors
from wordkiln.errors import FormatError, MissingFileError, UsageError
from wordkiln.formats.compression import SUFFIXES, members, open_read
from wordkiln.formats.compressors import compressor_named
from wordkiln.vectors import open_vectors

VECTORS = b"2 2\nfern 0.5 0.25\nmoss 0.75 0.125\n"
ARCHIVES = ["a.zip", "a.tar", "a.tar.gz", "a.tgz", "a.tar.zst"]


def packed(path, files):
    buffer = io.BytesIO()
    if path.suffix == ".zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    else:
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    compressor = compressor_named(path)
    with open(path, "wb") as file, compressor.compressing(file) if compressor else file as stream:
        stream.write(buffer.getvalue())
    return path


def contents(source):
    return {name.rpartition("/")[2]: stream.read() for name, stream in members(source)}


class Trickle(io.RawIOBase):
    """Like a slow pipe: it cannot seek, and gives a few bytes at a time."""

    def __init__(self, content):
        self.content = io.BytesIO(content)

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[:7])


@pytest.mark.parametrize("name", ARCHIVES)
def test_the_one_file_of_an_archive_is_read_by_path_and_as_a_stream(tmp_path, name):
    path = packed(tmp_path / name, {"__MACOSX/._v": b"junk", "d/.DS_Store": b"junk", "d/v.txt": VECTORS})
    for source in (path, path / "d/v.txt", Trickle(path.read_bytes())):
        assert open_vectors(source)["moss"].tolist() == [0.75, 0.125]


@pytest.mark.parametrize("name", ARCHIVES)
@pytest.mark.parametrize("first", [VECTORS, b"Read me first.\n"])
def test_one_of_several_files_must_be_named(tmp_path, name, first):
    path = packed(tmp_path / name, {"1.txt": first, "2.txt.gz": gzip.compress(b"x 0.5\ny 1.5\n")})
    with pytest.raises(FormatError, match=r"holds 2 files.*1\.txt, .*2\.txt\.gz"):
        open_vectors(path, limit=1)
    assert open_vectors(path / "2.txt.gz").index_to_key == ["x", "y"]
    with pytest.raises(MissingFileError, match=r"It holds 1\.txt, 2\.txt\.gz"):
        open_vectors(path / "3.txt")


@pytest.mark.parametrize("name", ARCHIVES)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    files=st.dictionaries(st.text("ab北", min_size=1, max_size=3), st.binary(max_size=600), min_size=1),
    share=st.floats(0, 1),
)
def test_an_archive_gives_its_files_and_a_cut_one_gives_all_or_an_error(tmp_path_factory, name, files, share):
    path = packed(tmp_path_factory.getbasetemp() / name, files)
    assert contents(path) == files
    os.truncate(path, int(share * path.stat().st_size))
    try:
        found = contents(path)
    except FormatError as error:
        assert name in str(error)
    else:
        assert found == files


def test_a_tar_cut_between_two_files_is_refused(tmp_path):
    path = packed(tmp_path / "a.tar", {"1": bytes(512), "2": bytes(512)})
    os.truncate(path, 1024)
    with pytest.raises(FormatError, match="not a whole tar"):
        contents(path)


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_an_archive_is_streamed(tmp_path, name):
    path = packed(tmp_path / name, {"big": bytes(40 << 20)})
    tracemalloc.start()
    with open_read(path) as file:
        size = sum(map(len, iter(lambda: file.read(1 << 16), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 40 << 20
    assert peak < 4e6


@pytest.mark.parametrize("suffix", ["", *SUFFIXES])
@pytest.mark.parametrize("save", [KeyedVectors.save, KeyedVectors.save_word2vec_format])
def test_an_open_file_is_decompressed_by_its_first_bytes_and_left_open(tmp_path, suffix, save):
    save(open_vectors(io.BytesIO(VECTORS)), tmp_path / f"v{suffix}")
    with open(tmp_path / f"v{suffix}", "rb") as file:
        assert open_vectors(file)["moss"].tolist() == [0.75, 0.125]
        assert not file.closed


def test_vectors_are_written_to_an_open_file():
    file = io.BytesIO()
    KeyedVectors.load_word2vec_format(io.BytesIO(VECTORS)).save_word2vec_format(file)
    assert file.getvalue() == VECTORS


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(
        target=(tmp_path / "pipe").write_bytes, args=[gzip.compress(VECTORS)], daemon=True
    ).start()
    assert len(open_vectors(tmp_path / "pipe")) == 2


def test_a_file_open_as_text_is_refused():
    with pytest.raises(UsageError, match='"rb"'):
        open_vectors(io.StringIO(VECTORS.decode()))


def test_zstandard_with_a_long_window(tmp_path):
    # A frame header that asks for a window of 2 GiB, as `zstd --long=31` writes, and one stored block.
    block = (len(VECTORS) << 3 | 1).to_bytes(3, "little") + VECTORS
    (tmp_path / "v.zst").write_bytes(b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3]) + block)
    assert len(open_vectors(tmp_path / "v.zst")) == 2


@pytest.mark.parametrize("name", ARCHIVES)
@pytest.mark.parametrize("save", [KeyedVectors.save, KeyedVectors.save_word2vec_format])
def test_vectors_saved_under_an_archives_name_open_but_a_failed_download_does_not(tmp_path, name, save):
    save(open_vectors(io.BytesIO(VECTORS)), tmp_path / name)
    assert len(open_vectors(tmp_path / name)) == 2
    (tmp_path / name).write_text("<html>404 not found</html>")
    with pytest.raises(FormatError, match="not a whole"):
        contents(tmp_path / name)


def test_a_python_without_lzma_lacks_only_xz(tmp_path):
    code = """
import sys
sys.modules.pop("lzma", None)
sys.modules["_lzma"] = None
from wordkiln import KeyedVectors, WordkilnError
KeyedVectors(2).save("v.gz")
print(len(KeyedVectors.load("v.gz")))
try:
    KeyedVectors(2).save("v.xz")
except WordkilnError as error:
    print(error)
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.startswith("0\nA .xz file needs the module lzma"), run.stderr


def test_a_fasttext_model_opens_from_an_archive_and_in_its_encoding(tmp_path):
    model = Path(datapath("cp852_fasttext.bin")).read_bytes()
    path = packed(tmp_path / "wiki.zip", {"wiki.bin": model, "wiki.vec": VECTORS})
    assert "který" in open_vectors(path / "wiki.bin", encoding="cp852")


def test_a_pickle_of_gensims_needs_its_path():
    with pytest.raises(FormatError, match="give its path"):
        KeyedVectors.load(io.BytesIO(pickle.dumps({})))
