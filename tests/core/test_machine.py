"""Limits of containers, on a cgroup tree of plain files."""

import os
import sys

import proclimits
import pytest

from wordkiln._core import machine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")

GIB = 2**30
VERSION_2 = (
    "0::/pod/container",
    "cgroup2 cgroup2 rw",
    {
        "pod/cpu.max": "150000 100000",
        "pod/memory.max": GIB,
        "pod/container/cpu.max": "max 100000",
        "pod/container/memory.max": "max",
        **{f"{level}/memory.current": 4096 for level in ("pod", "pod/container")},
        **{f"{level}/memory.stat": "inactive_file 0" for level in ("pod", "pod/container")},
    },
)
VERSION_1 = (
    "3:cpu,memory:/job",
    "cgroup cgroup rw,cpu,memory",
    {
        "job/cpu.cfs_quota_us": 150000,
        "job/cpu.cfs_period_us": 100000,
        "job/memory.limit_in_bytes": GIB,
        "job/memory.usage_in_bytes": 4096,
        "job/memory.stat": "total_inactive_file 0",
    },
)


def forget_limits():
    proclimits.clear_cache()
    machine.memory_bytes.cache_clear()
    machine._cpu_quota.cache_clear()


@pytest.mark.parametrize(
    ("group", "mount", "files", "expected"),
    [(*VERSION_2, (2, GIB)), (*VERSION_1, (2, GIB)), ("0::/", "cgroup2 cgroup2 rw", {}, (96, 512 * GIB))],
    ids=["nested version 2", "version 1", "no limits"],
)
def test_limits_on_a_large_host(tmp_path, monkeypatch, request, group, mount, files, expected):
    system = {
        "_PROC_SELF_CGROUP": group,
        "_PROC_SELF_MOUNTINFO": f"30 20 0:26 / {tmp_path} rw - {mount}",
        "_PROC_MEMINFO": f"MemTotal: {512 * 2**20} kB",
        "_SYS_CPU_ONLINE": "0-95",
    }
    for name, text in (files | system).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    for name in system:
        monkeypatch.setattr(f"proclimits._cgroup.{name}", tmp_path / name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(96))
    forget_limits()
    request.addfinalizer(forget_limits)
    assert (machine.available_cores(), machine.memory_bytes()) == expected
