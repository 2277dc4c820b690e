import multiprocessing
import threading

import pytest

from psvopt._base.threads import in_threads


def side_by_side(then=lambda: None):
    """Two items, neither of which can end before the other has begun."""
    barrier = threading.Barrier(2, timeout=20)
    return in_threads(lambda item: (barrier.wait(), then(), item)[-1], "ab", 2)


def test_nested_calls_end_though_every_helper_is_busy():
    found = in_threads(lambda i: in_threads(lambda j: i * j, range(5), 3), range(7), 3)
    assert found == [[i * j for j in range(5)] for i in range(7)]


def test_a_helpers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda: 1 / (threading.current_thread() is threading.main_thread()))
    assert side_by_side() == ["a", "b"]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_helpers_of_its_own():
    side_by_side()
    child = multiprocessing.get_context("fork").Process(target=side_by_side)
    child.start()
    child.join()
    assert child.exitcode == 0
