"""A generated table of 50 million events and a graph of 10 million edges, and a tenth of each."""

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import run_cli

HEADER = ["input", "seconds", "peak MB", "of which anonymous"]
EVENTS, EDGES, ITEMS = 50_000_000, 10_000_000, 200_000
ROWS_AT_ONCE = 1_000_000
EVENT_FLAGS = "--column", "sku", "--session", "visit", "--order", "at", "--epochs", 1
EDGE_FLAGS = "--walks", "--q", 0.5, "--count", 1, "--min-count", 1, "--epochs", 1


def write_events(path, events):
    """Sessions of ten events on average, in random order. Items follow Zipf's law, and times span a year."""
    rng = np.random.default_rng(0)
    schema = pa.schema({"visit": pa.int64(), "sku": pa.int64(), "at": pa.timestamp("s")})
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for _ in range(events // ROWS_AT_ONCE):
            visits = rng.integers(events // 10, size=ROWS_AT_ONCE)
            skus = (ITEMS ** rng.random(ROWS_AT_ONCE)).astype(np.int64)
            times = np.datetime64("2024-01-01", "s") + rng.integers(365 * 86_400, size=ROWS_AT_ONCE)
            writer.write_table(pa.table([visits, skus, times], schema=schema))


def write_edges(path, edges):
    """Ten edges for each node, some of which are hubs."""
    rng, nodes = np.random.default_rng(0), edges // 10
    ends = {"a": rng.integers(nodes, size=edges), "b": (nodes * rng.random(edges) ** 2).astype(np.int64)}
    pyarrow.csv.write_csv(
        pa.table(ends), path, pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    )


def measured(name, table, flags):
    run = run_cli("train", table, *flags, "-o", table.with_suffix(".kiln"))
    return [name, f"{run.seconds:.1f}", f"{run.peak_mb:.0f}", f"{run.anonymous_mb:.0f}"]


def run(_data, scratch):
    rows, table = [], scratch / "table.csv"
    for what, size, write, flags in (
        ("events", EVENTS, write_events, EVENT_FLAGS),
        ("edges", EDGES, write_edges, EDGE_FLAGS),
    ):
        write(table, size // 10)
        measured("", table, flags)  # Fills the compile cache.
        rows.append(measured(f"{size // 10:,} {what}", table, flags))
        write(table, size)
        rows.append(measured(f"{size:,} {what}", table, flags))
    return rows
