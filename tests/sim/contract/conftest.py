import pytest
from support import deployment, running


@pytest.fixture(scope="module")
def reference():
    with running(deployment(), num_envs=6) as env:
        yield env


@pytest.fixture
def env(reference):
    """The reference task, shared within a module and freshly reset."""
    reference.reset(seed=0)
    return reference
