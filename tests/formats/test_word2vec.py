import pickle
import tracemalloc
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wordkiln import KeyedVectors, WordkilnError
from wordkiln.errors import FormatError, LimitError, ParameterError
from wordkiln.formats import text
from wordkiln.formats.compression import SUFFIXES
from wordkiln.vectors import open_vectors

seeded = settings(derandomize=True, deadline=None, max_examples=40)
LAYOUTS = [(False, True), (True, True), (False, False)]
layouts = pytest.mark.parametrize(("binary", "header"), LAYOUTS, ids=["text", "binary", "glove"])
CLEAN = "3 2\n北京 0.5 -1.25\nNA 1e-05 2.0\n007 3.0 0.125\n"


def vectors_of(keys, matrix=None):
    if matrix is None:
        matrix = np.random.default_rng(0).standard_normal((len(keys), 3))
    wv = KeyedVectors(matrix.shape[1])
    wv.add_vectors(keys, matrix)
    return wv


def assert_same(first, second):
    assert first.index_to_key == second.index_to_key
    assert first.vectors.shape == second.vectors.shape
    assert first.vectors.tobytes() == second.vectors.tobytes()


@st.composite
def any_vectors(draw):
    letters = st.characters(codec="utf-8", exclude_characters=" \t\n\r\ufeff")
    keys = draw(st.lists(st.text(letters, max_size=6), min_size=1, max_size=6, unique=True))
    shape = (len(keys), draw(st.integers(1, 5)))
    return vectors_of(
        keys,
        draw(arrays(np.float32, shape, elements=st.floats(width=32, allow_nan=False, allow_infinity=False))),
    )


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("word2vec") / "vectors"


@layouts
@seeded
@given(wv=any_vectors())
def test_we_and_gensim_read_each_others_files_bit_for_bit(path, binary, header, wv):
    options = {"binary": binary, "no_header": not header}
    wv.save_word2vec_format(path, binary=binary, write_header=header)
    assert_same(KeyedVectors.load_word2vec_format(path, **options), wv)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(path, **options)
    assert_same(theirs, wv)
    theirs.save_word2vec_format(path, binary=binary, write_header=header)
    assert_same(KeyedVectors.load_word2vec_format(path, **options), wv)


def test_floats_of_every_magnitude_survive_text(path):
    values = np.random.default_rng(0).integers(0, 2**32, (3000, 100), np.uint32).view(np.float32)
    wv = vectors_of([f"w{row}" for row in range(3000)], np.where(np.isfinite(values), values, 0))
    wv.save_word2vec_format(path)
    assert_same(open_vectors(path), wv)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
@pytest.mark.parametrize("limit", [None, 7, 10**9])
def test_other_programs_files_are_told_apart_and_load_as_in_gensim(name, options, limit):
    theirs = gensim.models.KeyedVectors.load_word2vec_format(datapath(name), limit=limit, **options)
    ours = open_vectors(datapath(name), limit=limit)
    assert_same(ours, theirs)
    assert np.array_equal(ours.expandos["count"], theirs.expandos["count"])


@layouts
@pytest.mark.parametrize("suffix", ["", *SUFFIXES])
def test_records_cross_blocks_in_any_archive(tmp_path, monkeypatch, binary, header, suffix):
    monkeypatch.setattr(text, "BLOCK_BYTES", 151)
    wv = vectors_of([f"词{row}" for row in range(300)])
    wv.save_word2vec_format(tmp_path / f"v{suffix}", binary=binary, write_header=header)
    assert_same(open_vectors(tmp_path / f"v{suffix}"), wv)
    assert_same(open_vectors(tmp_path / f"v{suffix}", limit=99), wv.vectors_for_all(wv.index_to_key[:99]))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("resave", "encoding"),
    [
        (lambda text: "\ufeff" + text, "utf-8"),
        (lambda text: text.replace("\n", "\r\n"), "utf-8"),
        (lambda text: text.replace("\n", " \n\n"), "utf-8"),
        (lambda text: "\n" + text.replace(" ", "   "), "utf-8"),
        (lambda text: text.replace(" ", "\t"), "utf-8"),
        (lambda text: "".join(line.replace(" ", "\t", 1) for line in text.splitlines(True)), "utf-8"),
        (str, "utf-8-sig"),
        (str, "utf-16"),
        (str, "gbk"),
    ],
)
def test_text_as_people_save_it(path, resave, encoding, header):
    path.write_bytes(resave(CLEAN if header else CLEAN[4:]).encode(encoding))
    expected = vectors_of(["北京", "NA", "007"], np.array([[0.5, -1.25], [1e-5, 2], [3, 0.125]]))
    assert_same(open_vectors(path, encoding=encoding), expected)


@pytest.mark.parametrize("size", [1, 100, 40_000])
def test_many_numbers_keep_their_rows_and_a_late_fault_its_line(path, size):
    rows = 120_000 // size
    wv = vectors_of([f"w{row}" for row in range(rows)], np.arange(rows * size).reshape(rows, size) / 4)
    wv.save_word2vec_format(path)
    assert_same(open_vectors(path), wv)
    path.write_bytes(path.read_bytes()[:-1] + b"x\n")
    with pytest.raises(FormatError, match=f"line {rows + 1}: '29999.75x' is not a number"):
        open_vectors(path)


def test_a_last_line_without_its_break_loads(path):
    path.write_text("2 2\na 0.125 -0.2\nb 10 0.45")
    assert open_vectors(path)["b"][1] == np.float32(0.45)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"2 2\na 1 2\nb 3\n", {}, "line 3: the key is followed by 1 numbers"),
        (b"2 3\na 1 2\nb 3 4\n", {}, "line 2: .* header promises 3"),
        (b"2 2\na 1 2\nb 3 4 5\n", {}, "line 3: the key is followed by 3 numbers"),
        (b"2 2\na 0.5 1.5\nb 0.5 1.5 2.5\n", {}, "line 3: the key is followed by 3 numbers"),
        (b"2 2\na 0.5 1.5 b 0.5 1.5\n", {}, "line 2: 'b' is not a number"),
        (b"1 2\na 0,5 1,5\n", {}, "line 2: '0,5' is not a number"),
        (b"a 1 2\nb 3\x004\n", {"no_header": True}, "line 2: .* is not a number"),
        (b"a 1 2\nb 3 4 5\nc 6\n", {"no_header": True}, "line 2: the key is followed by 3 numbers"),
        (b"1 2\na 1 2\nb 3 4\n", {}, "line 3: there are more vectors"),
        (b"2 2\na 1\n2\nb 3 4\n", {}, "line 2: the key is followed by 1 numbers"),
        (b"1 2\na 1 2\nb 3 4\nc x y\n", {}, "line 3: there are more vectors"),
        (b"3 2\na 1 2\nb 3 4\n", {}, "ends after 2 vectors"),
        (b"1 2\na 1 2\n<unk> 3 4\nb 5 6\n", {}, "line 4: there are more vectors"),
        (b"a 1 2\rb 3 4\r", {"no_header": True}, "CR alone"),
        (b"a 1 2\nb 3 4\n", {}, "no_header=True"),
        (b"2 2\na 1 2\nb 3 4\n", {"no_header": True}, "drop no_header"),
        (b"", {"no_header": True}, "empty"),
        (b"1 2\na 0.5 0.25\n", {"binary": True}, "binary=False"),
        (b"1 2\na " + bytes(8), {}, "binary=True"),
        (b"1 2\na " + bytes(8) + b"b " + bytes(8), {"binary": True}, "byte 14: there are more"),
        (b"2 2\na " + bytes(8) + b"b " + bytes(7), {"binary": True}, "ends at byte 23"),
        (CLEAN.encode("utf-16"), {}, "utf-16"),
        (CLEAN.encode("gbk"), {}, "line 2: .*encoding="),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(path, content, options, message):
    path.write_bytes(content)
    with pytest.raises(FormatError, match=message):
        KeyedVectors.load_word2vec_format(path, **options)


@pytest.mark.parametrize("binary", [False, True])
def test_every_cut_is_refused_unless_it_is_in_the_last_number(path, binary, caplog):
    wv = vectors_of(["one", "two", "三"])
    wv.save_word2vec_format(path, binary=binary)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        try:
            loaded = open_vectors(path)
        except WordkilnError:
            continue
        assert length > whole.rindex(b" ") and not binary
        assert loaded.vectors.ravel()[:-1].tolist() == wv.vectors.ravel()[:-1].tolist()
        assert abs(loaded.vectors[-1, -1] - wv.vectors[-1, -1]) < 1e-3  # Another number is 1.304.
        assert "no final line break" in caplog.records.pop().message


@pytest.mark.parametrize(("form", "size"), [("%.6f", 2), ("%.2f", 12), ("%.18e", 2)])
def test_numbers_of_one_width_show_every_cut(path, form, size):
    rows = np.random.default_rng(0).standard_normal((2, size))
    whole = "\n".join(" ".join([key, *(form % x for x in row)]) for key, row in zip("ab", rows, strict=True))
    for length in range(whole.rindex(" "), len(whole)):
        path.write_text(whole[:length])
        with pytest.raises(FormatError, match="line 2"):
            open_vectors(path)
    path.write_text(whole)
    assert open_vectors(path)["b"].tolist() == pytest.approx(rows[1], abs=0.01)


@pytest.mark.parametrize("last", [None, 0.0, 0.5])
def test_a_whole_file_loads_without_its_final_line_break(path, last):
    for seed in range(20):
        matrix = np.random.default_rng(seed).standard_normal((3, 10))
        matrix[-1] = matrix[-1] if last is None else last
        wv = vectors_of(["a", "b", "c"], matrix)
        wv.save_word2vec_format(path)
        path.write_bytes(path.read_bytes().rstrip())
        assert_same(open_vectors(path), wv)


@layouts
@seeded
@given(edits=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 3), st.binary(max_size=3)), max_size=4))
def test_an_altered_file_gives_our_error_or_consistent_vectors(path, binary, header, edits):
    vectors_of(["one", "two", "三"]).save_word2vec_format(path, binary=binary, write_header=header)
    content = bytearray(path.read_bytes())
    for place, removed, inserted in edits:
        content[place : place + removed] = inserted
    path.write_bytes(content)
    try:
        loaded = open_vectors(path)
    except WordkilnError as error:
        assert str(path) in str(error)
    else:
        assert loaded.vectors.shape == (len(loaded.key_to_index), loaded.vector_size)


@pytest.mark.parametrize(("binary", "row"), [(False, b"a 1 2\n"), (True, b"a " + bytes(8))])
def test_a_header_alone_allocates_nothing(path, binary, row):
    import pyarrow.compute  # noqa: F401  (its import is not to be counted)

    path.write_bytes(b"1000000000 2\n" + row)
    tracemalloc.start()
    with pytest.raises(EOFError):
        KeyedVectors.load_word2vec_format(path, binary=binary)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    path.write_bytes(b"1 1000000000\n" + row)
    with pytest.raises(LimitError, match="vector size"):
        KeyedVectors.load_word2vec_format(path, binary=binary)


@pytest.mark.parametrize(("binary", "row"), [(False, b" 1 2\n"), (True, b" " + bytes(8))])
def test_a_word_cut_mid_character_is_named_with_the_way_out(path, binary, row):
    path.write_bytes(b"1 2\n" + "北京".encode()[:-1] + row)
    with pytest.raises(UnicodeDecodeError, match=r"北.*unicode_errors=") as caught:
        KeyedVectors.load_word2vec_format(path, binary=binary)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert open_vectors(path, unicode_errors="ignore").index_to_key == ["北"]


def test_the_first_of_repeated_keys_counts(path, caplog):
    path.write_text("3 1\na 1\na 2\nb 3\n")
    assert_same(open_vectors(path), vectors_of(["a", "b"], np.array([[1], [3]])))
    assert "repeats 1 keys, such as 'a'" in caplog.text


@layouts
@pytest.mark.parametrize("key", ["new york", "a\nb", "a\r", "\ud800", "5"])
def test_a_key_that_would_not_read_back_is_refused_by_name(path, binary, header, key):
    path.write_bytes(b"old")
    with pytest.raises(FormatError) as caught:
        vectors_of([5, key]).save_word2vec_format(path, binary=binary, write_header=header)
    assert repr(key) in str(caught.value)
    assert path.read_bytes() == b"old"


def test_integer_keys_are_written_once(path):
    vectors_of([0, 1, 520477]).save_word2vec_format(path)
    assert open_vectors(path).index_to_key == ["0", "1", "520477"]


def test_order_counts_prefix_and_appending_match_gensim(tmp_path):
    ours, written = vectors_of(list("abcd")), []
    theirs = gensim.models.KeyedVectors(3)
    theirs.add_vectors(ours.index_to_key, ours.vectors)
    for name, wv in (("ours", ours), ("theirs", theirs)):
        for key, count in zip("abcd", (2, 9, 2, 9), strict=True):
            wv.set_vecattr(key, "count", count)
        files = (str(tmp_path / name), str(tmp_path / f"{name}.vocab"))
        wv.save_word2vec_format(*files, True, total_vec=8)
        wv.save_word2vec_format(*files, True, write_header=False, prefix="*", append=True)
        written.append([Path(file).read_bytes() for file in files])
    assert written[0] == written[1]
    loaded = KeyedVectors.load_word2vec_format(*files, True)
    assert loaded.expandos["count"].tolist() == [9, 9, 2, 2] * 2


def test_another_encoding_and_precision(path):
    wv = KeyedVectors(2, dtype=np.float64)
    wv["北京"] = np.array([1 / 3, 1e-200])
    wv.save_word2vec_format(path, encoding="gbk")
    assert "北京".encode("gbk") in path.read_bytes()
    assert_same(KeyedVectors.load_word2vec_format(path, encoding="gbk", datatype=np.float64), wv)


@pytest.mark.parametrize("options", [{"encoding": "gkb"}, {"unicode_errors": "skip"}, {"limit": -1}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        open_vectors(datapath("lee_fasttext.vec"), **options)


SPACED_KEYS = [" ", "new york", "new foo", "a b c", "北京 大学", "windows 7", ". . .", " lead", "  "]


@layouts
@pytest.mark.parametrize("size", [10, 100])
@pytest.mark.parametrize("coarse", [False, True])
def test_keys_with_spaces_as_gensim_writes_them(path, monkeypatch, binary, header, size, coarse):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4999)
    keys = [f"{row}" if row % 3 else f"{row} {'x' * (row % 7 + 1)}" for row in range(1, 300)]
    keys[5:5] = SPACED_KEYS[:4]
    keys += SPACED_KEYS[4:]
    matrix = np.random.default_rng(size).normal(0, 0.2, (len(keys), size)).astype(np.float32)
    if coarse:  # As in the GoogleNews vectors, whose low bytes are zero.
        matrix = (matrix.view(np.uint32) & 0xFFFF0000).view(np.float32)
    matrix[6] = 0
    theirs = gensim.models.KeyedVectors(size)
    theirs.add_vectors(keys, matrix)
    theirs.save_word2vec_format(path, binary=binary, write_header=header)
    assert_same(open_vectors(path), theirs)


@seeded
@given(
    key=st.text("ab北7_ ", min_size=1, max_size=12),
    seed=st.integers(0, 1000),
    end=st.sampled_from([b"", b"\n"]),
)
def test_any_spaced_key_of_a_binary_file_is_found(path, key, seed, end):
    wv = vectors_of(["first", key, "520477"], np.random.default_rng(seed).standard_normal((3, 20)))
    path.write_bytes(b"3 20\n" + b"".join(k.encode() + b" " + wv[k].tobytes() + end for k in wv.index_to_key))
    assert_same(open_vectors(path), wv)


def test_gloves_header_leaves_out_its_last_key(path):
    path.write_text("1 2\na 1 2\n<unk> 3 4\n")
    assert open_vectors(path).index_to_key == ["a", "<unk>"]


@pytest.mark.parametrize("binary", [False, True])
def test_a_small_total_vec_writes_the_vectors_that_gensim_would_read(path, binary):
    wv = vectors_of(list("abcd"))
    wv.save_word2vec_format(path, binary=binary, total_vec=2)
    assert_same(open_vectors(path), wv.vectors_for_all(["a", "b"]))
    wv.save_word2vec_format(path, binary=binary, write_header=False, prefix="more", append=True)
    assert_same(open_vectors(path, limit=2), wv.vectors_for_all(["a", "b"]))


@layouts
@seeded
@given(keys=st.lists(st.text("a5\t", min_size=1, max_size=3), min_size=1, max_size=4, unique=True))
def test_keys_with_tabs_read_back_or_are_refused(path, binary, header, keys):
    wv = vectors_of(keys)
    try:
        wv.save_word2vec_format(path, binary=binary, write_header=header)
    except FormatError:
        assert not binary and 2 * sum("\t" in key for key in keys) > len(keys)
    else:
        assert_same(open_vectors(path), wv)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ((793712314).to_bytes(4, "little"), "fastText"),
        (b"\x93NUMPY", "NumPy"),
        (b"\x1f\x8b\x08", r"name with \.gz"),
        (b"PK\x03\x04", r"name with \.zip"),
        (b'\x80\x02\0\0\0\0\0\0{"', r"KeyedVectors\.load\(\)"),
    ],
)
def test_a_file_of_another_kind_is_named(path, start, message):
    path.write_bytes(start + bytes(40))
    with pytest.raises(FormatError, match=message):
        KeyedVectors.load_word2vec_format(path, binary=True)


@pytest.mark.parametrize("size", [2, 5, 100])
@pytest.mark.parametrize("scale", [1e-14, 2e-19, 1e9])
@pytest.mark.parametrize("columns", [slice(1), slice(None)], ids=["first", "all"])
def test_binary_rows_of_extreme_numbers_are_not_taken_for_keys(path, size, scale, columns):
    matrix = np.random.default_rng(0).standard_normal((3000, size))
    matrix[::3, columns] *= scale
    wv = vectors_of([f"word{row}" for row in range(3000)], matrix)
    wv.save_word2vec_format(path, binary=True)
    assert_same(open_vectors(path), wv)
