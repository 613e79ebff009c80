"""Turn a table of events, one in each row and in any order, into a sentence for each session."""

import itertools
from collections.abc import Generator, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Batch, Tokens
from wordkiln.corpus.gaps import gap_seconds, is_duration
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.cells import tokens_of
from wordkiln.corpus.readers.spill import Partitions
from wordkiln.corpus.readers.tables import Columns, Source, read_columns
from wordkiln.corpus.readers.times import ISO_ADVICE, NANOSECONDS, NUMBERS, Times
from wordkiln.errors import CorpusError, ParameterError
from wordkiln.progress import Progress

_ORIGIN = "The table of events"


def session_batches(source: Source, options: Options, progress: Progress) -> Generator[Batch, None, None]:
    """The sessions, and an empty sentence for each row that lacks its item, its session or its time."""
    names = [options.column, options.session] + ([] if options.order is None else [options.order])
    times = Times()
    with Partitions("session") as partitions:
        rows = 0
        for items, sessions, *order in read_columns(source, Columns(names), options, progress):
            count = len(items.values)
            columns = {
                "item": items.keys(lowercase=options.tokenization.lowercase),
                "session": sessions.labels(),
            }
            columns["time"], day_first = (
                times.read(*order) if order else (np.arange(rows, rows + count), None)
            )
            events = pa.table(
                columns if day_first is None else columns | {"day_first": day_first}
            ).drop_null()
            _gap(options, times)  # A gap that cannot apply is refused at the first rows.
            partitions.add(events)
            rows += count
            if len(events) < count:
                yield Tokens.of([], [0] * (count - len(events)), _ORIGIN)
        for events in partitions:
            places, ends = _arrange(events, times, options)
            yield from _in_batches(events["item"].take(places), ends)


def _gap(options: Options, times: Times) -> float | None:
    """In the units of the times as they are read."""
    if options.gap is None:
        return None
    if times.kind != NUMBERS:
        return gap_seconds(options.gap) * NANOSECONDS
    if is_duration(options.gap):
        raise ParameterError(
            f"The column {options.order!r} holds plain numbers, whose unit is not known, so "
            f"gap={options.gap!r} cannot apply. Give gap as a number in that unit: half an hour is 1800 "
            "seconds, or 1800000 milliseconds."
        )
    return gap_seconds(options.gap)


def _arrange(events: pa.RecordBatch, times: Times, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """The rows in the order of the corpus, and where each session ends among them."""
    labels = events["session"].dictionary_encode()
    sessions, gap = labels.indices.to_numpy(), _gap(options, times)
    when = events["time"].to_numpy()
    if "day_first" in events.schema.names:
        day_first = pc.coalesce(events["day_first"], events["time"]).to_numpy()
        if times.is_day_first:
            when = day_first
        elif not times.is_settled and not _all_equal(
            _sort(sessions, when, gap), _sort(sessions, day_first, gap)
        ):
            raise CorpusError(
                f"The column {options.order!r} has dates such as {times.two_way_date}, and none that shows "
                f"whether the day or the month comes first. The sessions depend on it. {ISO_ADVICE}"
            )
    places, starts = _sort(sessions, when, gap)
    # Sessions go by their first event and then by id, so that the order of the rows plays no part.
    ids = labels.dictionary.take(sessions[places[starts]])
    firsts = pa.table({"time": when[places[starts]], "length": pc.binary_length(ids), "id": ids})
    ranking = pc.sort_indices(firsts, [(name, "ascending") for name in firsts.column_names]).to_numpy()
    lengths = np.diff(starts, append=len(places))[ranking]
    ends = np.cumsum(lengths)
    return places[np.arange(len(places)) + np.repeat(starts[ranking] - (ends - lengths), lengths)], ends


def _sort(sessions: np.ndarray, when: np.ndarray, gap: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows by session and time, and where sessions start. Events of one moment keep their order."""
    places = np.lexsort((when, sessions))
    is_start = np.diff(sessions[places], prepend=-1) != 0
    if gap is not None:
        is_start[1:] |= np.diff(when[places]) > gap
    return places, np.flatnonzero(is_start)


def _all_equal(these: Iterable[np.ndarray], those: Iterable[np.ndarray]) -> bool:
    return all(itertools.starmap(np.array_equal, zip(these, those, strict=True)))


def _in_batches(items: pa.Array, ends: np.ndarray) -> Iterator[Tokens]:
    for start in range(0, len(items), batches.BATCH_TOKENS):
        stop = start + batches.BATCH_TOKENS
        first, last = np.searchsorted(ends, (start, stop), side="right")
        yield tokens_of(items[start:stop], ends[first:last] - start, _ORIGIN)
