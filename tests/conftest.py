import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, corpora and fits made in R."""
    folder = os.environ.get("COMPOSES_TEST_DATA")
    if not folder:
        pytest.skip("COMPOSES_TEST_DATA names no folder of public data")
    return Path(folder)
