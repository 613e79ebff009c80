"""The compile cache. A kernel that is made anew from the same source stands for a new process's."""

import collections
import importlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numba
import pytest
from llvmlite.binding import ExecutionEngine

from wordkiln._core import jit

KERNEL = """
from typing import NamedTuple

from numba.extending import intrinsic
from wordkiln._core.jit import entry, helper

import elsewhere
from elsewhere import IMPORTED, TABLE, Emitter, added


class Pair(NamedTuple):
    left: int
    right: int


@intrinsic
def emitted(_, kind):
    return kind(kind), lambda context, builder, signature, values: Emitter().emit(values[0].type)


def make(closed):
    def kernel(pair):
        return pair.left + closed + IMPORTED + elsewhere.DOTTED + TABLE[1] + added() + emitted(pair.left)

    return entry(kernel)


def run():
    kernel = make(elsewhere.CLOSED)
    return kernel(Pair(left=0, right=1)), bool(kernel.stats.cache_hits)
"""
ELSEWHERE = """
import numpy as np
from wordkiln._core.jit import helper

from constants import *


@helper
def added():
    return IN_HELPER


class Emitter:
    def emit(self, kind):
        return kind(IN_METHOD)


TABLE = np.array([0, IN_TABLE])
"""
CONSTANTS = ["IMPORTED", "DOTTED", "CLOSED", "IN_HELPER", "IN_METHOD", "IN_TABLE"]


class Project:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        (folder / "kernel.py").write_text(KERNEL)
        (folder / "elsewhere.py").write_text(ELSEWHERE)
        (folder / "constants.py").write_text("".join(f"{name} = 0\n" for name in [*CONSTANTS, "UNUSED"]))

    def edit(self, file, old, new):
        (self.folder / file).write_text((self.folder / file).read_text().replace(old, new))

    def forget(self):
        for name in "kernel", "elsewhere", "constants":
            sys.modules.pop(name, None)

    def load(self):
        self.forget()
        return importlib.import_module("kernel")

    def run(self):
        """The kernel's result, and whether its code came from the cache."""
        return self.load().run()

    def run_in_new_process(self, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.cache)} | variables
        command = [sys.executable, "-B", "-c", "import kernel; print(kernel.run())"]
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True).strip()

    def files(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    numba.config.reload_config()  # Else it does so while compiling, and undoes the next line.
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(project.cache))
    monkeypatch.setattr(jit, "user_cache_dir", lambda *_, **__: tmp_path / "home")
    assert project.run() == (0, False)
    yield project
    project.forget()


def test_another_process_finds_the_code_whatever_else_has_changed(project):
    project.edit("constants.py", "UNUSED = 0", "UNUSED = 1")
    assert project.run_in_new_process() == "(0, True)"


def test_every_constant_that_is_compiled_in_counts(project):
    for changed, name in enumerate(CONSTANTS, 1):
        project.edit("constants.py", f"{name} = 0", f"{name} = 1")
        assert project.run() == (changed, False), name


def test_the_order_of_an_arguments_fields_counts(project):
    kernel = project.load()
    kernel.Pair = collections.namedtuple("Pair", "right left", module="kernel")
    assert kernel.run() == (0, False)


def test_code_is_not_kept_under_the_name_of_source_that_came_later(project):
    old = project.load()
    project.edit("elsewhere.py", "return IN_HELPER", "return IN_HELPER + 7")
    assert old.run()[0] == 0
    assert project.run() == (7, False)


def test_a_damaged_file_is_compiled_again_and_replaced(project):
    (path,) = project.files()
    whole = path.read_bytes()
    for damaged in b"", whole[: len(whole) // 2], whole[:1000] + bytes(512) + whole[1512:]:
        path.write_bytes(damaged)
        assert project.run() == (0, False)
        assert project.run() == (0, True)


def test_a_write_that_fails_half_way_leaves_nothing(project, monkeypatch):
    def fill_the_disk(path, data, write=Path.write_bytes):
        write(path, data[:100])
        raise OSError("No space left on device")

    before = project.files()
    project.edit("constants.py", "DOTTED = 0", "DOTTED = 1")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_the_disk)
        assert project.run() == (1, False)
    assert project.files() == before
    assert project.run() == (1, False)


def test_a_read_only_cache_is_read_and_new_code_goes_to_the_users_folder(project, monkeypatch):
    def refuse(path, data, write=Path.write_bytes):
        if path.is_relative_to(project.cache):
            raise OSError("Read-only file system")
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert project.run() == (0, True)
    project.edit("constants.py", "DOTTED = 0", "DOTTED = 1")
    assert [project.run(), project.run()] == [(1, False), (1, True)]


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_ctrl_c_inside_llvm_is_raised_and_harms_nothing(project, cache):
    callback = ExecutionEngine._raw_object_cache_getbuffer.__code__

    def interrupt(frame, event, _):
        if event == "call" and frame.f_code is callback:
            sys.setprofile(None)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    if cache == "cold":
        project.files()[0].unlink()
    kernel, handler = project.load(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.setprofile(interrupt)
            sys.setprofile(interrupt)
            kernel.run()
    finally:
        threading.setprofile(None)
        sys.setprofile(None)
        signal.signal(signal.SIGINT, handler)
    assert kernel.run() == (0, True)


def test_kernels_are_compiled_where_the_users_functions_are_not(project):
    project.files()[0].unlink()
    project.edit("kernel.py", "def run():", "def run():\n    import numba\n    assert numba.njit(run) is run")
    assert project.run_in_new_process(NUMBA_DISABLE_JIT="1") == "(0, False)"
