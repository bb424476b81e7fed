import gc
import inspect
import os
import re

import pytest
from hypothesis import settings

from tests import small_python
from tests.support import READ_AT_START, Project, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# These always start the installed programs. Elsewhere a fork runs the same entry point far sooner.
INSTALLED = (
    "compat/test_releases",
    "docs/",
    "hook/",
    "goals/test_loop",
    "robustness/test_places",
    "setup/test_first_steps",
)
# A fork would inherit what a test has patched, and miss a variable that Python reads at its start.
_PATCH = re.compile(rf'monkeypatch\b(?!\.chdir|\.(set|del)env\("(?!{"|".join(READ_AT_START)}))')


def pytest_addoption(parser):
    parser.addoption("--installed", action="store_true", help="never stand a fork in for handrail")


def pytest_collection(session):
    gc.disable()  # nearly all that is made now stays, and each collection would walk it again


def pytest_collection_finish(session):
    gc.freeze()
    gc.enable()


def _patches(test):
    if "monkeypatch" not in inspect.signature(test).parameters:
        return False
    return len(_PATCH.findall(inspect.getsource(test))) > 1  # the first is the parameter


@pytest.fixture(autouse=True)
def forks_where_allowed(request, monkeypatch):
    always = request.node.nodeid.removeprefix("tests/").startswith(INSTALLED)
    always = always or request.config.getoption("installed") or _patches(request.function)
    monkeypatch.setattr(Project, "may_fork", not always)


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
