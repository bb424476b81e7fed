import pytest

from tests.gates.support import Gated


@pytest.fixture
def shop(tmp_path):
    return Gated.create(tmp_path / "my shöp")
