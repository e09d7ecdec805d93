import signal

import pytest


@pytest.fixture(autouse=True)
def _fail_instead_of_hanging():
    if not hasattr(signal, "SIGALRM"):
        yield
        return
    previous = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The run hangs."))
    signal.alarm(120)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)
