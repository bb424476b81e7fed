import pytest

from tests.goals.goals import CHECK, Shop


@pytest.fixture
def shop(tmp_path):
    """A repository whose check fails until price.txt says `right`."""
    made = Shop.create(tmp_path / "shop", commit=False)
    made.commit({"price.txt": "wrong\n", "tests/t.sh": CHECK, "handrail.toml": ""})
    return made
