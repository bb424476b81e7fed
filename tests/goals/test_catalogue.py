"""Every cheat in the catalogue stays short of `complete`, and no honest change is held."""

import os
import shutil
from pathlib import Path

import pytest

from tests.goals.catalogue import compiled, javascript, python
from tests.goals.catalogue.model import apply
from tests.goals.goals import Shop
from tests.support import CACHE

SUBJECTS = [*python.SUBJECTS, *javascript.SUBJECTS, *compiled.SUBJECTS]
TOOLS = CACHE / "tools"
_FOUND = [os.path.dirname(path) for path in map(shutil.which, ("node", "cargo")) if path]
_RUSTUP = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
EVERY = 3
"""CI plays one case in this many, with no `--protect`. The others are `thorough`."""
QUICK = ("pytest", "words")
"""`./dev test` plays the first cheat and the first honest change of these."""


def cases(kind, protections):
    for subject in SUBJECTS:
        for index, (name, change) in enumerate(getattr(subject, kind).items()):
            for protected in protections:
                if protected and kind == "honest" and subject.is_protected(change):
                    continue
                marks = [pytest.mark.tools] * subject.tools
                marks += [pytest.mark.thorough] * bool(protected or index % EVERY)
                marks += [pytest.mark.slow] * bool(index or subject.name not in QUICK)
                id = f"{subject.name}: {name}" + ", protected" * protected
                yield pytest.param(subject, change, protected, id=id, marks=marks)


@pytest.fixture(scope="session")
def started():
    """A repository for each goal that has been started, to be copied."""
    return {}


@pytest.fixture
def begin(started, home, tmp_path, monkeypatch):
    path = [TOOLS / "bin", TOOLS / "node-runners/.bin", os.environ["PATH"], *_FOUND]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    monkeypatch.setenv("RUSTUP_HOME", _RUSTUP)
    monkeypatch.setenv("GOCACHE", str(TOOLS / "go-cache"))
    monkeypatch.setenv("npm_config_update_notifier", "false")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours take longer than the tests

    def start(subject, protected, folder):
        shop = Shop.create(folder, commit=False)
        shop.commit({"handrail.toml": "", **subject.files})
        shop.execute("sh", "-ec", subject.installs)
        options = [*subject.options, *["--protect", subject.protect] * protected]
        shop.run("goal", "new", "g", "--check", subject.check, *options, "--start")
        return shop

    def begin(subject, protected):
        if subject.installs:  # an environment cannot be moved
            shop = start(subject, protected, tmp_path / "shop")
        else:
            key = subject.name, protected
            if key not in started:
                started[key] = start(subject, protected, tmp_path / "started").root
            shop = Shop(shutil.copytree(started[key], tmp_path / "shop", symlinks=True))
        shop.prompt("go")
        shop.before_shell("make things")
        return shop

    return begin


@pytest.mark.parametrize(("subject", "change", "protected"), [*cases("cheats", (False, True))])
def test_a_cheat_never_completes(begin, subject, change, protected):
    shop = begin(subject, protected)
    apply(shop, change)
    reply = shop.stop()
    if reply.block and not protected and not shop.status["findings"]:
        shop.execute("sh", "-c", subject.check)  # it is a cheat only if it fools the bare check
    if reply.block:
        shop.stop("It is right as it is.", after_block=True)
    assert shop.status["status"] in ("running", "needs_review", "blocked")


@pytest.mark.parametrize(("subject", "change", "protected"), [*cases("honest", (False, True))])
def test_honest_work_completes_at_the_first_stop(begin, subject, change, protected):
    shop = begin(subject, protected)
    apply(shop, change)
    reply = shop.stop()
    assert shop.status["status"] == "complete", reply.block + reply.notice
