import pytest

from tests.memory.mind import Mind


@pytest.fixture
def mind(server, tmp_path):
    return Mind(server, tmp_path)
