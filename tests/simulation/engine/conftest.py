import numpy as np
import pytest


@pytest.fixture
def assert_same():
    """Asserts that the agent named "" has the same runs in two `Results`."""

    def check(first, second):
        for field, value in vars(first[""]).items():
            assert np.array_equal(value, getattr(second[""], field)), field

    return check
