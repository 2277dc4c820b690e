import threading
from contextlib import nullcontext

import pytest

from psvopt._base.turns import in_turn, out_of_turn


def test_a_turn_is_given_up_for_a_long_call_and_at_the_end():
    turn = threading.Lock()
    with in_turn(turn):
        assert turn.locked()
        with out_of_turn():
            assert not turn.locked()
        assert turn.locked()
    assert not turn.locked()


@pytest.mark.parametrize("place", [nullcontext, out_of_turn])
def test_ctrl_c_leaves_the_turn_free(place):
    turn = threading.Lock()
    with pytest.raises(KeyboardInterrupt), in_turn(turn), place():
        raise KeyboardInterrupt
    assert not turn.locked()


def test_a_turn_that_never_comes_is_done_without_and_left_to_its_holder():
    turn = threading.Lock()
    with turn:
        with in_turn(turn), out_of_turn():
            assert turn.locked()
        assert turn.locked()
