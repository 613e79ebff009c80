"""Time a program in a fresh process. `python -m benchmarks.harness SUITE DATA` prints one suite."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

# Some machines set these. They slow gensim's BLAS, and everybody's imports.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}
ROW_HEADER = ["work", "wordkiln", "against", "ratio"]


@dataclass
class Row:
    """One comparison, in a unit of which less is better."""

    work: str
    ours: float
    theirs: float
    unit: str = "s"
    against: str = "gensim"

    def __str__(self):
        ours, theirs = (f"{value:.{max(0, 3 - len(str(int(value))))}f}" for value in (self.ours, self.theirs))
        ratio = self.theirs / self.ours
        return f"| {self.work} | {ours} {self.unit} | {theirs} {self.unit} ({self.against}) | {ratio:.2f}x |"


@dataclass
class Run:
    seconds: float
    peak_mb: float
    """Peak resident memory, mapped files included."""
    anonymous_mb: float
    """Peak resident memory that no file backs."""
    output: str

    @property
    def result(self):
        """The JSON value on the program's last line."""
        return json.loads(self.output.splitlines()[-1])


def run_command(command, **environment):
    peak = {"resident": 0, "anonymous": 0}
    ended = threading.Event()

    def watch(process):
        while not ended.wait(0.02):
            try:
                memory = process.memory_info()
            except psutil.Error:
                return
            peak["resident"] = max(peak["resident"], memory.rss)
            peak["anonymous"] = max(peak["anonymous"], memory.rss - getattr(memory, "shared", 0))

    start = time.perf_counter()
    process = psutil.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        env=ENVIRONMENT | environment,
    )
    watcher = threading.Thread(target=watch, args=(process,))
    watcher.start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    return Run(seconds, peak["resident"] / 1e6, peak["anonymous"] / 1e6, output)


def run_python(code, *arguments, **environment):
    return run_command([sys.executable, "-c", code, *arguments], **environment)


def run_cli(*arguments, **environment):
    return run_python("from wordkiln.cli import main; main()", *arguments, **environment)


def table(header, rows):
    """Markdown, from `Row`s or lists of cells."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" if isinstance(line, list) else str(line) for line in lines)


def run_suite(name, data):
    with tempfile.TemporaryDirectory() as scratch:
        return importlib.import_module(f"benchmarks.{name}").run(data, Path(scratch))


if __name__ == "__main__":
    print(*run_suite(sys.argv[1], Path(sys.argv[2])), sep="\n")
