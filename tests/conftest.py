import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets named by REPRODUCTION_DATA; a test that needs it skips without."""
    folder = os.environ.get("REPRODUCTION_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set REPRODUCTION_DATA to a folder of real data")
    return Path(folder).resolve()
