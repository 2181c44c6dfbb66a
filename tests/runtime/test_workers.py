import os
import signal

import pytest

from anamnex.errors import AnamnexError
from anamnex.runtime.workers import map_in_workers


def die_at_three(number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def test_results_keep_their_order_and_input_is_read_only_a_little_ahead():
    numbers = iter(range(1000))
    results = map_in_workers(str, numbers, 3)
    assert [next(results) for _ in range(50)] == [str(number) for number in range(50)]
    results.close()
    assert next(numbers) < 60


def test_a_killed_worker_is_an_error():
    with pytest.raises(AnamnexError, match="a worker was killed"):
        list(map_in_workers(die_at_three, range(20), 2))


def test_a_crash_does_not_quote_its_input():
    with pytest.raises(AnamnexError, match="ValueError") as caught:
        list(map_in_workers(int, ["SECRET"], 2))
    assert "SECRET" not in str(caught.value)
