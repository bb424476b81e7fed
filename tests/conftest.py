import gc
import os

import pytest
from hypothesis import settings

from tests import small_python
from tests.support import Project, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# These always start the installed programs. Elsewhere a fork runs the same entry point far sooner.
INSTALLED = (
    "hook/",
    "goals/test_loop.py::test_an_agent_is_sent_back",
    "goals/test_loop.py::test_a_slow_check",
    "robustness/test_places",
    "setup/test_first_steps",
)


def pytest_addoption(parser):
    parser.addoption("--installed", action="store_true", help="never stand a fork in for handrail")


def pytest_collection(session):
    gc.disable()  # nearly all that is made now stays, and each collection would walk it again


def pytest_collection_finish(session):
    gc.freeze()
    gc.enable()


@pytest.fixture(autouse=True)
def forks_where_allowed(request, monkeypatch):
    always = request.node.nodeid.removeprefix("tests/").startswith(INSTALLED)
    monkeypatch.setattr(Project, "may_fork", not (always or request.config.getoption("installed")))


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch):
    """Every test gets an empty home and none of the caller's variables."""
    folder = tmp_path / "home"
    folder.mkdir()
    environment = clean_environment(folder)
    if not any(map(request.node.get_closest_marker, ("tools", "harness"))):
        environment["PATH"] = f"{small_python.programs()}{os.pathsep}{environment['PATH']}"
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
