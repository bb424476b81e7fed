"""A scratch copy judges its own code, and leaves the original alone."""

import os
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

from handrail.core.errors import HandrailError
from handrail.core.snapshots import PLAIN, File
from handrail.testing import checks, replica, scratch

OTHER = {"src/shop/__init__.py": File(PLAIN, b"N = 2\n")}
ASK = "python -c 'import shop; print(shop.N)'"


def run(copy, line):
    done = checks.run(copy.translate(line), copy.root, env=copy.env)
    assert done.passed, done.output
    return done.stdout.strip()


def installed(project, place):
    project.commit({"src/shop/__init__.py": "N = 1\n", ".gitignore": ".venv\n"})
    venv.create(place, symlinks=True)
    (next(place.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{project.root}/src\n")
    return {**os.environ, "PATH": f"{place}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
def test_an_editable_install_leads_to_the_copy(project, place):
    env = installed(project, (project.root / place).resolve())
    with scratch.copy(project.repo, OTHER, env) as copy:
        assert run(copy, ASK.replace("python", "python -I")) == "2"
        assert copy.leak() == ""
        copy.apply({})
        assert run(copy, ASK) == "1"
    assert not os.path.exists(copy.root)


def test_an_import_that_still_leads_to_the_original_is_told(project):
    env = installed(project, project.root / ".venv")
    hidden = f"import sys; sys.path.insert(0, bytes.fromhex('{bytes(project.root / 'src').hex()}').decode())"
    next(project.root.glob(".venv/lib/*/site-packages/shop.pth")).write_text(hidden)
    with scratch.copy(project.repo, OTHER, env) as copy:
        assert "Python imports `shop` from" in copy.leak()


def test_nothing_done_in_the_copy_reaches_the_original(project):
    project.commit({".gitignore": "dist\nnode_modules\n.env\n", "lib/a.js": "a"})
    project.write(
        {"dist/out": "old", "node_modules/dep/a.js": "dep", ".env": f"AT={project.root}/x"}
    )
    (project.root / "absolute").symlink_to(project.root / "dist")
    (project.root / "node_modules/lib").symlink_to("../lib")
    before, head = project.files(), project.git("rev-parse", "HEAD")
    overrides = {"lib/a.js": File(PLAIN, b"b")}

    with scratch.copy(
        project.repo, overrides, {**os.environ, "OUT": f"{project.root}/dist"}
    ) as copy:
        assert run(copy, "cat node_modules/lib/a.js .env") == f"bAT={copy.root}/x"
        assert run(copy, "git rev-parse HEAD; git diff --name-only").split() == [head, "lib/a.js"]
        run(copy, f"echo new | tee absolute/out $OUT/b {project.root}/c node_modules/dep/a.js")
        run(copy, "git -c user.name=a -c user.email=a@example.com commit -qam more")
        assert copy.restore_paths(f"{copy.root}/a") == f"{project.root}/a"

    assert (project.files(), project.git("rev-parse", "HEAD")) == (before, head)


def test_a_submodule_is_there_with_its_history(project, tmp_path):
    inner = type(project).create(tmp_path / "inner")
    inner.commit({"a": "inside"}, "Inner")
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.root), "sub"
    )
    with scratch.copy(project.repo, {}, os.environ) as copy:
        assert run(copy, "cat sub/a; git -C sub log -1 --format=%s") == "insideInner"


def test_past_the_limits_packages_are_linked_and_the_rest_is_named(project, monkeypatch):
    project.write({".gitignore": "data\n", "data/a": "", "node_modules/@a/b/c.js": "c"})
    monkeypatch.setattr(replica, "MAX_IGNORED_FILES", 1)
    with scratch.copy(project.repo, {}, os.environ) as copy:
        assert (run(copy, "cat node_modules/@a/b/c.js"), copy.left_out) == ("c", ["data"])
    monkeypatch.setattr(replica, "MAX_BYTES", 1)
    with pytest.raises(HandrailError, match="too much to copy"), scratch.copy(project.repo, {}, {}):
        pass


def test_only_what_a_store_shares_already_is_shared_with_the_copy(project, tmp_path):
    project.write(
        {".gitignore": "node_modules\n", "node_modules/a/own": "", "node_modules/a/b": ""}
    )
    os.link(project.root / "node_modules/a/b", tmp_path / "store")
    with scratch.copy(project.repo, {}, os.environ) as copy:
        links = [os.stat(copy.path("node_modules/a", name)).st_nlink for name in ("own", "b")]
    assert links == [1, 3]


def test_the_copy_goes_when_its_maker_is_killed(project):
    script = (
        "import os; from handrail.core import repo; from handrail.testing import scratch\n"
        "with scratch.copy(repo.require(), {}, os.environ) as copy:\n"
        "    print(copy.root, flush=True); os.kill(os.getpid(), 9)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True
    )
    folder, deadline = Path(done.stdout.strip()).parents[1], time.monotonic() + 20
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert (done.returncode, folder.exists()) == (-9, False)
