"""The column that puts events in order: numbers, or dates and times as people write them."""

import contextlib
import datetime
import functools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln.corpus.readers.cells import NUMBER, Cells
from wordkiln.errors import CorpusError

NUMBERS, LOCAL, ZONED, CLOCK = "plain numbers", "dates", "dates with a time zone", "times of day"
NANOSECONDS = 10**9
ISO_ADVICE = "Write dates year first, as 2024-01-31 08:26, or give a data frame whose dates are parsed."

_DAY = 86_400 * NANOSECONDS
_MOST_DAYS = 2**63 // _DAY - 2
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(?P<zone>Z|[+-]\d\d(:?\d\d)?)?)?")
_DATE_AND_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:(?:^|[T\s,:_]+)"
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"[\s\x{202f}]*(?P<half>[ap])?(?:\.?m\.?)?\s*(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?)?$"
)


class Times:
    """Reads a column a part at a time. Dates and times become nanoseconds, and numbers stay as they are.

    01/02/2024 has two readings. Both are kept until some date of the column, such as 13/02/2024, has one.
    """

    def __init__(self) -> None:
        self.kind: str | None = None
        self.two_way_date: str | None = None
        self._day_first_date: str | None = None
        self._month_first_date: str | None = None

    @property
    def is_day_first(self) -> bool:
        return self._day_first_date is not None

    @property
    def is_settled(self) -> bool:
        return self.is_day_first or self._month_first_date is not None

    def read(self, cells: Cells) -> tuple[pa.Array, pa.Array | None]:
        """The times, null where missing; and, if they may still be other ones, those with the day first."""
        cells = cells.decoded()
        values, kind = cells.values, cells.values.type
        if values.null_count == len(values):
            return pa.nulls(len(values), pa.int64()), None
        if pa.types.is_temporal(kind):
            return self._read_typed(cells), None
        first = values.drop_null()[0].as_py()
        if not isinstance(first, str) or re.fullmatch(NUMBER, first):
            self._expect(NUMBERS, cells)
            return cells.numbers(), None
        # Older Arrows let a year that nanoseconds cannot hold wrap around.
        if (iso := _ISO.fullmatch(first)) and "1678" <= pc.min(values).as_py() <= pc.max(
            values
        ).as_py() < "2262":
            with contextlib.suppress(pa.ArrowInvalid):
                stamps = values.cast(pa.timestamp("ns", "UTC" if iso["zone"] else None))
                self._expect(ZONED if iso["zone"] else LOCAL, cells)
                return stamps.cast(pa.int64()), None
        return self._read_written(cells)

    def _expect(self, kind: str, cells: Cells) -> None:
        if self.kind not in (None, kind):
            raise CorpusError(f"{cells} has both {self.kind} and {kind}, which have no common order.")
        self.kind = kind

    def _read_typed(self, cells: Cells) -> pa.Array:
        kind = cells.values.type
        if pa.types.is_time(kind) or pa.types.is_duration(kind):
            self._expect(CLOCK, cells)
            target = pa.time64("ns") if pa.types.is_time(kind) else pa.duration("ns")
        else:
            target = pa.timestamp("ns", getattr(kind, "tz", None))
            self._expect(ZONED if target.tz else LOCAL, cells)
        try:
            return cells.values.cast(target).cast(pa.int64())
        except pa.ArrowException as error:
            raise CorpusError(f"{cells} must hold times of the years 1678 to 2261: {error}") from error

    def _read_written(self, cells: Cells) -> tuple[pa.Array, pa.Array | None]:
        is_missing = cells.values.is_null().to_numpy(zero_copy_only=False)
        parts = pc.extract_regex(cells.values.fill_null(cells.values.drop_null()[0]), pattern=_DATE_AND_CLOCK)
        dates, zones = (parts.field(name).dictionary_encode() for name in ("date", "zone"))
        date_of_row = dates.indices.to_numpy()
        written_dates, written_zones = dates.dictionary.to_pylist(), zones.dictionary.to_pylist()
        days = np.empty((len(written_dates), 2), np.int64)
        for number, date in enumerate(written_dates):
            readings = self._days_of(date, cells)
            if readings is None:
                raise cells.refusal(date_of_row == number, f"a number, a date or a time. {ISO_ADVICE}")
            days[number] = readings
        for date, zone in {(bool(date), bool(zone)) for date in written_dates for zone in written_zones}:
            self._expect(CLOCK if not date else ZONED if zone else LOCAL, cells)
        clock = _clock(parts) - np.array(list(map(_offset, written_zones)))[zones.indices.to_numpy()]
        month_first, day_first = (
            pa.array(each[date_of_row] * _DAY + clock, mask=is_missing) for each in days.T
        )
        if self.is_settled:
            return day_first if self.is_day_first else month_first, None
        return month_first, day_first if self.two_way_date else None

    def _days_of(self, date: str, cells: Cells) -> tuple[int, int] | None:
        """Days since 1970 with the month first and with the day first; the same twice if one is no date."""
        month_first, day_first = _readings(date) if date else (0, 0)
        if month_first is not None and day_first is not None:
            if month_first != day_first:
                self.two_way_date = self.two_way_date or date
            return month_first, day_first
        if month_first is not None:
            self._month_first_date, days = date, month_first
        elif day_first is not None:
            self._day_first_date, days = date, day_first
        else:
            return None
        if self._month_first_date and self._day_first_date:
            raise CorpusError(
                f"{cells} has dates with the month first ({self._month_first_date}) and with the day first "
                f"({self._day_first_date}). {ISO_ADVICE}"
            )
        return days, days


@functools.lru_cache(maxsize=2**14)
def _readings(date: str) -> tuple[int | None, int | None]:
    parts = re.findall(r"[a-z]+|\d+", _WEEKDAY.sub("", date.lower()))
    if len(parts) != 3:
        return None, None
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return (_days(first, second, third),) * 2
    if first.isalpha():
        return (_days(third, first, second),) * 2
    if second.isalpha() or "." in date:  # Nobody who writes 01.02.2024 means January.
        return (_days(third, second, first),) * 2
    if len(third) == 2 and "/" not in date:  # In 24-01-05 the year may come first or last.
        return None, None
    return _days(third, first, second), _days(third, second, first)


def _days(year: str, month: str, day: str) -> int | None:
    try:
        month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        year_number = datetime.datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
        days = (datetime.date(year_number, month_number, int(day)) - datetime.date(1970, 1, 1)).days
    except (ValueError, OverflowError):
        return None
    return days if abs(days) <= _MOST_DAYS else None


def _clock(parts: pa.StructArray) -> np.ndarray:
    """Nanoseconds since midnight."""
    hours, minutes, seconds = (
        pc.ascii_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    fractions = pc.ascii_rpad(parts.field("fraction"), 9, "0").cast(pa.int64()).to_numpy()
    half = pc.ascii_lower(parts.field("half"))
    is_am, is_pm = (pc.equal(half, letter).to_numpy(zero_copy_only=False) for letter in "ap")
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    return (hours * 3600 + minutes * 60 + seconds) * NANOSECONDS + fractions


def _offset(zone: str) -> int:
    """Nanoseconds ahead of UTC."""
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    offset = (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * NANOSECONDS
    return -offset if "-" in zone else offset
