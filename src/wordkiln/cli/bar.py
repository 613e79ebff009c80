"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import contextlib
import datetime
import sys
import threading
import time
from collections.abc import Iterator

from wordkiln.cli.terminal import rough
from wordkiln.progress import Progress

DRAW_SECONDS = 0.25
LOG_SECONDS = 10.0


class Meter(Progress):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.start("Starting", None, "words")

    def start(self, stage: str, total: int | None, unit: str) -> None:
        with self._lock:
            self.stage, self.total, self.unit, self.done, self._since = (
                stage,
                total,
                unit,
                0,
                time.monotonic(),
            )

    def advance(self, amount: int) -> None:
        with self._lock:
            self.done += amount

    def figures(self) -> str:
        with self._lock:
            if not self.done:
                return ""
            speed = self.done / max(time.monotonic() - self._since, 1e-9)
            text = f"{rough(speed)} {self.unit}/s"
            if not self.total:
                return text
            left = datetime.timedelta(seconds=round(max(self.total - self.done, 0) / speed))
            return f"{min(self.done / self.total, 1):4.0%}  {text}  {left} left"


@contextlib.contextmanager
def progress_bar() -> Iterator[Meter]:
    meter, ended = Meter(), threading.Event()
    thread = threading.Thread(target=_draw if sys.stderr.isatty() else _log, args=(meter, ended))
    thread.start()
    try:
        yield meter
    finally:
        ended.set()
        thread.join()


def _log(meter: Meter, ended: threading.Event) -> None:
    while not ended.wait(LOG_SECONDS):
        print(meter.stage, meter.figures(), file=sys.stderr, flush=True)


def _draw(meter: Meter, ended: threading.Event) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    with Live(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:
        while not ended.wait(DRAW_SECONDS):
            line = Table.grid(padding=(0, 1))
            line.add_row(meter.stage, ProgressBar(meter.total, meter.done, width=30), meter.figures())
            live.update(line, refresh=True)
