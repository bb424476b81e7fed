import os

import pytest
from hypothesis import settings

from tests.support import Project, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty home and none of the caller's variables."""
    folder = tmp_path / "home"
    folder.mkdir()
    environment = clean_environment(folder)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def project(tmp_path):
    """A git repository with one commit."""
    return Project.create(tmp_path / "project")
