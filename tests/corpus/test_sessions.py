import datetime
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.corpus import Corpus, encode
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.readers import spill
from wordkiln.errors import CorpusError, ParameterError

NAMES = {"column": "sku", "session": "visit", "order": "at"}
EVENTS = {"visit": [2, 10, 2, 10, 2], "sku": ["NA", "whole milk", "007", "7", "b"], "at": [10, 4, 9, 5, 100]}
SESSIONS = [["whole milk", "7"], ["007", "NA", "b"]]
RECORDS = [dict(zip(EVENTS, row, strict=True)) for row in zip(*EVENTS.values(), strict=True)]


def in_order_of(times, **options):
    """One session whose items are the times themselves."""
    return list(
        Corpus(
            pa.table({"visit": [1] * len(times), "sku": list(map(str, times)), "at": times}),
            **NAMES,
            **options,
        )
    )


@pytest.mark.parametrize(
    "table",
    [
        lambda: pd.DataFrame(EVENTS, index=[5, 4, 3, 2, 1]),
        lambda: pd.DataFrame(EVENTS, dtype=object),
        lambda: pd.DataFrame(EVENTS).astype("category"),
        lambda: pd.DataFrame(EVENTS).convert_dtypes(),
        lambda: pl.DataFrame(EVENTS),
        lambda: pl.DataFrame(EVENTS).with_columns(pl.col("sku").cast(pl.Categorical)),
        lambda: pl.LazyFrame(EVENTS),
        lambda: pa.table(EVENTS),
        lambda: pa.table(EVENTS).to_reader(max_chunksize=2),
        lambda: iter(RECORDS),
    ],
)
def test_every_kind_of_frame(table):
    assert list(Corpus(table(), **NAMES)) == SESSIONS


def test_every_kind_of_file_gives_the_same_corpus(tmp_path):
    frame = pd.DataFrame(EVENTS)
    frame.to_csv(tmp_path / "a.csv.gz")
    frame.to_csv(tmp_path / "b.csv", sep=";", encoding="utf-8-sig", lineterminator="\r\n", index=False)
    (tmp_path / "c.csv").write_text("Export\n\n" + frame.to_csv(index=False).replace(",", ", "))
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    pa.parquet.write_table(pa.table(EVENTS), tmp_path / "e.parquet", row_group_size=2)
    for path in tmp_path.iterdir():
        assert encode(Corpus(path, **NAMES)).fingerprint() == encode(SESSIONS).fingerprint(), path.name


def test_a_session_may_span_files_and_is_not_split_among_workers(tmp_path):
    pd.DataFrame(EVENTS)[:3].to_csv(tmp_path / "a.csv")
    pd.DataFrame(EVENTS)[3:].to_parquet(tmp_path / "b.parquet")
    assert [list(piece) for piece in Corpus(tmp_path, **NAMES).split(2)] == [SESSIONS]


def test_without_order_the_rows_give_it():
    assert list(Corpus(RECORDS, column="sku", session="visit")) == [["NA", "007", "b"], ["whole milk", "7"]]


def test_nrows_and_lowercase():
    assert list(Corpus(RECORDS, **NAMES, nrows=3, lowercase=True)) == [["whole milk"], ["007", "na"]]


@pytest.mark.parametrize(
    ("skus", "expected"),
    [
        ([7, 2**62 + 1, -1], [7, 2**62 + 1, -1]),
        ([7.0, np.nan, 8.0], [7, 8]),
        (pd.array([7, None, 2**62 + 1], "Int64"), [7, 2**62 + 1]),
        ([71053, "85123A", None], [71053, "85123A"]),
        (["a", " ", None], ["a"]),
    ],
)
def test_ids_stay_as_they_are_typed(skus, expected):
    corpus = encode(Corpus(pd.DataFrame({"visit": 1, "sku": skus, "at": [1, 2, 3]}), **NAMES))
    assert [(type(sku), sku) for sku in next(iter(corpus))] == [(type(sku), sku) for sku in expected]
    assert corpus.empty_rows == 3 - len(expected)


@pytest.mark.parametrize("column", ["sku", "visit"])
@pytest.mark.parametrize("value", [1.5, 2.0**53, ["a"]])
def test_what_cannot_be_an_id_is_refused(column, value):
    with pytest.raises(CorpusError, match=f"column '{column}'"):
        list(Corpus([{"visit": 1, "sku": 1, "at": 1} | {column: value}], **NAMES))


def test_rows_that_lack_something_are_counted(tmp_path):
    (tmp_path / "a.csv").write_text("visit,sku,at\n1,a,1\n1,,2\n,b,3\n,c,4\n1,d,\n1,e,NULL\n1,f,5\n")
    corpus = encode(Corpus(tmp_path / "a.csv", **NAMES))
    assert (list(corpus), corpus.empty_rows) == ([["a", "f"]], 5)


@pytest.mark.parametrize(
    "times",
    [
        ["9", "10", "100"],
        ["-1", "0.5", "1e3"],
        ["9,5", "10,250", "11"],
        ["1700000000000000001", "1700000000000000002", "1700000000000000003"],
        ["2024-01-09", "2024-01-10T00:00:00.001", "2024-01-10 00:00:00.01"],
        ["2024-01-10T09:00:00+09:00", "2024-01-10T01:00:00Z", "2024-01-09T21:00:00-0500"],
        ["2024-01-10 09:00:00 +09", "2024-01-10 01:00:00 UTC", "2024-01-09 21:00:00 GMT-05:00"],
        ["2024/1/9 8:26", "2024/1/9 10:00", "2024年1月10日 0:00"],
        ["1/2/2024 9:00", "1/13/2024 8:00", "2/1/2024 7:00"],
        ["2/1/24", "13/1/24", "1/2/24"],
        ["02.01.2024", "01.02.2024 00:00:00,5", "01.02.2024 00:00:01"],
        ["1/2/2024 12:30 AM", "1/2/2024 11:00 am", "1/2/2024 12:10 PM", "1/2/2024 1:00:05 p.m."],
        ["Sat, 9 Dec 2023 08:00", "January 2nd, 2024", "01-Feb-24"],
        ["31/Oct/2000:23:55:36 -0700", "01/Nov/2000:07:00:00 +0000", "01/Dec/2000:00:00:00 +0000"],
        ["9:05", "10:00", "10:00:30"],
        [datetime.date(2023, 12, 31), datetime.date(2024, 1, 1)],
        [datetime.time(9), datetime.time(10)],
        [
            datetime.datetime(2024, 1, 1, 9, tzinfo=datetime.UTC),
            datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC),
        ],
    ],
    ids=str,
)
def test_times_as_people_write_them(times):
    assert in_order_of(times[::-1]) == [list(map(str, times))]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["1/2/2024", "2/1/2024"], "day or the month comes first"),
        (["13/1/2024", "1/13/2024"], r"month first \(1/13/2024\) and with the day first \(13/1/2024\)"),
        (["2024-01-01", "yesterday"], "'yesterday' in row 2"),
        (["2024-01-01", "2024-02-30"], "'2024-02-30' in row 2"),
        (["2024-01-01", "2024-01-01 25:00"], "25:00' in row 2"),
        (["2024-01-01", "9999-12-31"], "'9999-12-31' in row 2"),
        (["24-01-05"], "'24-01-05' in row 1"),
        (["1", "2024-01-01"], "'2024-01-01' in row 2"),
        (["999", "1,234"], "'1,234' in row 2.*thousands"),
        (["2024-01-01 08:00", "2024-01-01 09:00Z"], "no common order"),
    ],
)
def test_times_without_one_order_are_refused(times, message):
    with pytest.raises(CorpusError, match=message):
        in_order_of(times)


@pytest.mark.parametrize("last", ["13/2/2024", "2/13/2024"])
def test_a_late_date_settles_whether_the_day_comes_first(monkeypatch, last):
    monkeypatch.setattr(batches, "BATCH_TOKENS", 1)
    monkeypatch.setattr(spill, "ROWS_IN_MEMORY", 1)
    first_two = ["2/1/2024", "1/2/2024"] if last.startswith("13") else ["1/2/2024", "2/1/2024"]
    assert in_order_of(["1/1/2024", "1/2/2024", "2/1/2024", last]) == [["1/1/2024", *first_two, last]]


@pytest.mark.parametrize(
    "gap",
    [
        1800,
        "1800",
        "30min",
        "0.5 h",
        datetime.timedelta(minutes=30),
        pd.Timedelta("30min"),
        np.timedelta64(30, "m"),
    ],
)
def test_a_longer_pause_than_the_gap_starts_a_session(gap):
    times = ["2024-01-01 23:50", "2024-01-02 00:20", "2024-01-02 00:50:01"]
    assert in_order_of(times, gap=gap) == [times[:2], times[2:]]


def test_with_numbers_the_gap_is_in_their_unit():
    assert in_order_of([1, 3, 6], gap=2) == [["1", "3"], ["6"]]
    with pytest.raises(ParameterError, match="unit is not known"):
        in_order_of([1, 3, 6], gap="30min")


@pytest.mark.parametrize(
    "options",
    [
        {"session": "visit"},
        {"column": "sku", "order": "at"},
        {"column": "sku", "session": "visit", "gap": 5},
        NAMES | {"gap": -1},
        NAMES | {"gap": "1 month"},
        NAMES | {"tokenize": "words"},
    ],
)
def test_options_that_do_not_fit_are_refused_before_reading(options):
    with pytest.raises(ParameterError):
        Corpus(RECORDS, **options)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 12), st.sampled_from("abcd"), st.integers(0, 40)), max_size=40),
    st.sampled_from([None, 0, 5]),
    st.sampled_from([3, 1000]),
)
def test_sessions_are_those_of_a_plain_sort_in_memory_or_out(rows, gap, rows_in_memory):
    expected, last = [], None
    for visit, sku, at in sorted(rows, key=lambda row: (row[0], row[2])):
        if last is None or visit != last[0] or (gap is not None and at / 2 - last[1] > gap):
            expected.append([])
        expected[-1].append(sku)
        last = visit, at / 2
    records = [{"visit": visit, "sku": sku, "at": f"{at / 2:g}"} for visit, sku, at in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_TOKENS", 4)
        patch.setattr(spill, "ROWS_IN_MEMORY", rows_in_memory)
        assert sorted(Corpus(records, **NAMES, gap=gap)) == sorted(expected)


@pytest.mark.parametrize("rows_in_memory", [50, 1000])
def test_the_order_of_the_rows_plays_no_part(monkeypatch, rows_in_memory):
    monkeypatch.setattr(batches, "BATCH_TOKENS", 32)
    monkeypatch.setattr(spill, "ROWS_IN_MEMORY", rows_in_memory)
    records = [{"visit": row % 40, "sku": row, "at": row // 40} for row in range(200)]
    shuffled = random.Random(0).sample(records, len(records))
    assert list(Corpus(shuffled, **NAMES)) == list(Corpus(records, **NAMES))
