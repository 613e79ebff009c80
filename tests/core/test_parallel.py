import gc
import signal
import subprocess
import sys
import threading
import time
import weakref

import pytest

from wordkiln._core import parallel
from wordkiln._core.parallel import map_in_order, run_on_threads, uninterrupted


@pytest.fixture(autouse=True)
def no_thread_is_left(monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 4)
    before, handler = threading.enumerate(), signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
    assert set(threading.enumerate()) <= set(before)


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_a_map_keeps_the_order_and_reads_only_a_little_ahead():
    read = []

    def square(number):
        time.sleep(0.002 * (number % 3))
        return number**2, threading.get_ident()

    with map_in_order(square, (read.append(number) or (number,) for number in range(40))) as results:
        seen = [(*result, len(read) - place) for place, result in enumerate(results)]
    squares, threads, ahead = zip(*seen, strict=True)
    assert squares == tuple(number**2 for number in range(40))
    assert len(set(threads)) > 1
    assert max(ahead) <= 6


def test_a_single_call_starts_no_thread():
    with map_in_order(threading.get_ident, [()]) as results:
        assert list(results) == [threading.get_ident()]


def test_a_map_raises_an_error_in_its_place():
    seen = []
    with pytest.raises(ZeroDivisionError), map_in_order(divmod, [(6, 2), (6, 0), (6, 3)] * 9) as results:
        seen.extend(results)
    assert seen == [(3, 0)]


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("sound", [0, 1, 9])
@pytest.mark.parametrize(("last", "error"), [([], EOFError), ([(6, 0)], ZeroDivisionError)])
def test_an_error_in_reading_ahead_waits_for_its_turn(workers, sound, last, error):
    seen = []

    def calls():
        yield from [(6, 2)] * sound + last
        raise EOFError

    def slow_divmod(*numbers):
        time.sleep(0.005)
        return divmod(*numbers)

    with pytest.raises(error), map_in_order(slow_divmod, calls(), workers) as results:
        seen.extend(results)
    assert seen == [(3, 0)] * sound


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("faults", [["reading"], ["function"], ["function", "reading"]])
def test_a_handled_error_keeps_nothing_of_the_callers(workers, faults):
    def calls():
        yield from [(6, 2), (6, 0 if "function" in faults else 3)]
        if "reading" in faults:
            raise EOFError

    def load():
        matrix = set()
        references.append(weakref.ref(matrix))
        with map_in_order(divmod, calls(), workers) as results:
            matrix.update(results)

    references = []
    gc.disable()
    try:
        load()
    except (EOFError, ZeroDivisionError):
        assert references[0]() == {(3, 0)} | (set() if "function" in faults else {(2, 0)})
    else:
        pytest.fail("the error was lost")
    finally:
        is_freed = references[0]() is None
        gc.enable()
    assert is_freed


def test_functions_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=60)
    assert sorted(run_on_threads([lambda stop: meeting.wait()] * 3)) == [0, 1, 2]


@pytest.mark.parametrize("source", ["function", "watch"])
def test_the_first_error_stops_the_others(source):
    stopped = []

    def follow(stop):
        stopped.append(stop.wait(60))
        raise ValueError

    with pytest.raises(ZeroDivisionError):
        if source == "function":
            run_on_threads([follow, lambda stop: 1 / 0, follow])
        else:
            run_on_threads([follow, follow], watch=lambda: 1 / 0)
    assert stopped == [True, True]


def test_ctrl_c_twice_still_waits_for_the_functions():
    ended = []

    def work(stop):
        press_ctrl_c()
        stop.wait(60)
        time.sleep(0.05)
        press_ctrl_c()
        time.sleep(0.05)
        ended.append(stop.is_set())

    with pytest.raises(KeyboardInterrupt):
        run_on_threads([work])
    assert ended == [True]


def test_an_uninterrupted_function_ends_before_ctrl_c_is_raised():
    ended = []
    with pytest.raises(KeyboardInterrupt):
        uninterrupted(lambda: (press_ctrl_c(), time.sleep(0.05), ended.append(True)))
    assert ended == [True]


def test_the_work_is_done_where_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert run_on_threads([lambda stop: 1, lambda stop: 2]) == [1, 2]
    with map_in_order(abs, [(-number,) for number in range(20)]) as results:
        assert list(results) == list(range(20))


def test_threads_work_after_the_main_thread_has_ended():
    program = """
import atexit, threading
from wordkiln._core.parallel import map_in_order, run_on_threads

def work():
    with map_in_order(abs, [(-1,), (-2,), (-3,)]) as results:
        print(*results, *run_on_threads([lambda stop: 4]))

atexit.register(work)
threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 2 3 4\n" * 2
