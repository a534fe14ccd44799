import pytest
from django.db import connections

from composes_web import rate_limits


@pytest.fixture(autouse=True)
def fresh_limits():
    rate_limits.counts.clear()


@pytest.fixture
def at_once():
    """Runs each function in a thread of its own, all released together."""
    from concurrent.futures import ThreadPoolExecutor
    from threading import Barrier

    def run_all(*functions):
        barrier = Barrier(len(functions))

        def run(function):
            barrier.wait()
            try:
                return function()
            finally:
                connections.close_all()

        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(run, functions))

    return run_all
