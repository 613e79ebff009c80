"""How long jobs report their progress."""

import sys
import threading
from typing import Any, Self

DRAW_SECONDS = 0.25
LOG_SECONDS = 10.0


class Progress:
    """Reports nothing. Pass an instance of a subclass as `progress`; `advance` is called from any thread."""

    def start(self, stage: str, total: int | None, unit: str) -> None:
        """Begin a stage of `total` units ("words" or "bytes"), which ends the one before."""

    def advance(self, amount: int) -> None:
        """Count `amount` more units of the stage as done."""


SILENT = Progress()


class Bar(Progress):
    """Within a `with` block: a live bar on a terminal or in a notebook, and an occasional line in a log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self.start("Starting", None, "words")

    def start(self, stage: str, total: int | None, unit: str) -> None:
        with self._lock:
            self._stage, self.done = (stage, total, unit), 0

    def advance(self, amount: int) -> None:
        with self._lock:
            self.done += amount

    def __enter__(self) -> Self:
        self._depth += 1
        if self._depth == 1:
            self._ended, cell = threading.Event(), _notebook_output()
            self._thread = threading.Thread(target=self._report, args=(cell,), daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._ended.set()
            self._thread.join()

    def _report(self, cell: Any) -> None:
        is_terminal = cell is None and sys.stderr is not None and sys.stderr.isatty()
        is_live = is_terminal or cell is not None
        pause = DRAW_SECONDS if is_live else LOG_SECONDS
        if cell is None and self._ended.wait(pause):
            return  # A short job never imports Rich.
        from rich import progress
        from rich.console import Console

        meter = progress.Progress(
            "{task.description}",
            *([progress.BarColumn(30)] if is_live else []),
            progress.TaskProgressColumn(),
            "{task.fields[speed]}",
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, force_jupyter=False),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not is_terminal,
        )
        shown, is_last = None, False
        if is_terminal:
            meter.start()
        try:
            while True:
                with self._lock:
                    stage, done = self._stage, self.done
                name, total, unit = stage
                if stage is not shown:
                    for old in meter.task_ids:
                        meter.remove_task(old)
                    shown = stage
                    meter.add_task(name, total=total, speed="")
                (task,) = meter.tasks
                meter.update(task.id, completed=done)
                meter.update(task.id, speed=f"{task.speed:,.0f} {unit}/s" if task.speed else "", refresh=True)
                if cell is not None:
                    cell.update(meter.make_tasks_table(meter.tasks))
                elif not is_terminal and not is_last:
                    meter.console.print(meter.make_tasks_table(meter.tasks))
                if is_last:
                    break
                is_last = self._ended.wait(pause)
        finally:
            if is_terminal:
                meter.stop()


def _notebook_output() -> Any:
    """An output of the running cell that can be redrawn, if this is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    if ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        return None
    from IPython.display import display

    return display({"text/plain": ""}, raw=True, display_id=True)
