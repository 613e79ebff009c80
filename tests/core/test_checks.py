import numpy as np
import pytest

from wordkiln._core.checks import check_codec, optional_whole_number, whole_number
from wordkiln.errors import ParameterError


@pytest.mark.parametrize("value", [5, 5.0, np.int8(5), np.float32(5)])
def test_a_whole_number_becomes_an_int(value):
    number = whole_number("size", value, 5, 5)
    assert (number, type(number)) == (5, int)


@pytest.mark.parametrize("value", [True, np.True_, 1.5, "1", None, float("nan"), float("inf"), 0, 10**400])
def test_anything_else_is_refused_by_name(value):
    with pytest.raises(ParameterError, match="size must be a whole number from 1 to 9"):
        whole_number("size", value, 1, 9)


def test_an_optional_number():
    assert [optional_whole_number("limit", value) for value in (None, 1e6)] == [None, 1_000_000]


def test_codecs():
    assert [check_codec(name) for name in ("UTF8", "utf-8-sig", "GBK")] == ["utf-8", "utf-8", "gbk"]
    with pytest.raises(ParameterError, match="encoding='hex'"):
        check_codec("hex")
    with pytest.raises(ParameterError, match="unicode_errors"):
        check_codec("utf-8", "skip")
