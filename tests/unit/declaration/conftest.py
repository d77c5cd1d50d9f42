import pytest
from unit.declaration.files import MINIMAL, write


@pytest.fixture
def file(tmp_path):
    """Writes a task file, and returns its path."""
    return lambda content=MINIMAL, name="env.yaml": write(tmp_path / name, content)
