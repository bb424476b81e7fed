import pytest

from tests.robustness import story


@pytest.fixture
def shop(project):
    project.commit(story.FILES)
    return project
