import pytest

from reproduction.experiments import improved
from reproduction.search.trials import Trials


@pytest.fixture(scope="module", autouse=True)
def no_clock():
    """Two fits are the same only if the clock ends neither search, and on a busy machine it would."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(improved, "Trials", lambda plan, train, clock: Trials(plan, train))
        yield
