import mmap
import sys

import numpy as np
import psutil
import pytest

from wordkiln._core.pages import in_slices, release_pages


@pytest.mark.skipif(sys.platform != "linux", reason="other systems may put off the release")
def test_a_pass_over_a_mapped_file_does_not_grow_the_process(tmp_path):
    np.ones(2**24, np.int32).tofile(tmp_path / "ids")
    ids, memory = np.memmap(tmp_path / "ids", np.int32, "r")[3:], psutil.Process().memory_info
    before = memory().rss
    sums, sizes = zip(*((part.sum(), memory().rss) for part in in_slices(ids, 2**18)), strict=True)
    assert sum(sums) == len(ids)
    assert max(sizes) - before < ids.nbytes / 4


def test_memory_that_no_file_holds_is_left_alone():
    private = np.frombuffer(mmap.mmap(-1, 2**16, access=mmap.ACCESS_COPY), np.uint8)
    private[:] = 1
    private.flags.writeable = False
    release_pages(private)
    assert private.all()
