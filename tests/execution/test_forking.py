import os

import pytest

from reportgen.execution import forking
from reportgen.execution.forking import started_beside

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.mark.parametrize("allowed", [True, False])
def test_work_is_done_in_another_process_only_where_forks_are_allowed(monkeypatch, allowed):
    monkeypatch.setattr(forking, "_allowed", allowed)
    result = started_beside(lambda: (os.getpid(), bytes(1_000_000)))
    assert (result()[0] != os.getpid()) is allowed
    assert len(result()[1]) == 1_000_000


def test_an_error_of_the_work_is_raised_in_the_process_that_waits(monkeypatch, capfd):
    monkeypatch.setattr(forking, "_allowed", True)
    result = started_beside(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result()
    assert capfd.readouterr().err == ""
