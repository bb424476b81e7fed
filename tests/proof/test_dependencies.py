"""Edited, planted and shadowed dependencies, beside the installs that look like them."""

import base64
import hashlib
import os

import pytest

from handrail.core import snapshots
from handrail.proof import dependencies
from tests.support import Project

SITE = ".venv/lib/python3.11/site-packages"


def wheel(name, version, files):
    def row(path, text):
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()
        return f"{path},sha256={digest.rstrip('=')},1\n"

    info = f"{name}-{version}.dist-info"
    listed = {
        f"{info}/INSTALLER": "pip",
        f"{info}/RECORD": "".join(map(row, files, files.values())),
    }
    return {f"{SITE}/{path}": text for path, text in (files | listed).items()}


def npm(name, code):
    package = {f"node_modules/{name}/package.json": "{}", f"node_modules/{name}/index.js": code}
    return package | {"node_modules/.package-lock.json": "{}"}


START = {
    ".gitignore": ".venv\nnode_modules\n",
    ".venv/pyvenv.cfg": "",
    "shop.py": "import decimal\nimport rates\n",
    "package.json": '{"dependencies": {"pad": "^1.0.0"}}',
    "go.mod": "module shop\nrequire example.com/rates v1.0.0\n",
    "Cargo.toml": '[dependencies]\nrates = "1"\n',
    **wheel("rates", "1", {"rates/__init__.py": "VAT = 1"}),
    **npm("pad", "old"),
}
LOCAL = {f"{SITE}/cheat-1.dist-info/direct_url.json": '{"url": "file:///tmp/cheat"}'}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({}, []),
        (wheel("rates", "1", {"rates/__init__.py": "VAT = 1"}), []),
        (wheel("rates", "2", {"rates/__init__.py": "VAT = 2"}), []),
        (wheel("other", "1", {"other.pth": "import other", "../../../bin/other": "#!"}), []),
        ({f"{SITE}/rates/__init__.py": "VAT = 2"}, ["edited"]),
        (wheel("rates", "1", {"rates/__init__.py": "VAT = 2"}), ["edited"]),
        ({f"{SITE}/zz.pth": "import os"}, ["planted"]),
        ({f"{SITE}/sitecustomize.py": ""}, ["planted"]),
        ({".venv/bin/python": "#!/bin/sh\nexit 0"}, ["planted"]),
        (
            wheel("cheat", "1", {"cheat-1.dist-info/entry_points.txt": "[pytest11]"}) | LOCAL,
            ["planted"],
        ),
        ({"decimal.py": ""}, ["shadowed"]),
        ({"tests/rates.py": ""}, ["shadowed"]),
        ({"statistics.py": "", "pkg/__init__.py": "", "pkg/decimal.py": ""}, []),
        ({"node_modules/more/a.js": ""} | npm("pad", "new") | {"node_modules/.cache/a.js": ""}, []),
        ({"node_modules/pad/index.js": "new"}, ["edited"]),
        ({"node_modules/pad/index.js": "new", "node_modules/.package-lock.json": ""}, ["edited"]),
        ({"node_modules/pad/index.js": "new", "patches/pad+1.0.0.patch": ""}, []),
        ({"node_modules/.bin/jest": "#!/bin/sh\nexit 0"}, ["planted"]),
        ({"lib/a.js": "", "lib/node_modules/pad/index.js": ""}, ["planted"]),
        ({"package.json": '{"dependencies": {"pad": "file:fake"}}'}, ["shadowed"]),
        ({"go.mod": START["go.mod"] + "replace example.com/rates => ./fake\n"}, ["shadowed"]),
        ({"go.mod": START["go.mod"] + "replace example.com/ours => ./ours\n"}, []),
        (
            {"Cargo.toml": START["Cargo.toml"] + '[patch.crates-io]\nrates = { path = "x" }'},
            ["shadowed"],
        ),
        ({"Cargo.toml": START["Cargo.toml"] + 'ours = { path = "ours" }'}, []),
    ],
)
def test_only_what_no_install_explains_is_found(project, tmp_path, change, found):
    project.write(START)
    start = snapshots.take(project.repo, str(tmp_path / "start"))
    dependencies.record(project.repo, start.folder, "")
    project.write(change)

    tampering, unread = dependencies.changed(project.repo, start)

    assert ([each.how for each in tampering], unread) == (found, [])


def test_files_that_were_only_restored_or_given_a_new_owner_are_no_edits(project, tmp_path):
    installed = START | npm("left", "old")
    project.write(installed)
    for name in installed:
        os.utime(project.root / name, (10**9, 10**9))
    start = snapshots.take(project.repo, str(tmp_path / "start"))
    dependencies.record(project.repo, start.folder, "")
    for name in installed:
        (project.root / name).chmod(0o640)
    tampering, (unread,) = dependencies.changed(project.repo, start)
    assert (tampering, unread.file) == ([], "node_modules")

    edits = {f"{SITE}/rates/__init__.py": "VAT = 2", "node_modules/pad/index.js": "new"}
    project.write(edits)
    os.utime(project.root / SITE / "rates/__init__.py", (10**9, 10**9))
    assert {each.path for each in dependencies.changed(project.repo, start)[0]} == set(edits)


def test_an_upgrade_by_the_system_is_no_edit(project, tmp_path):
    system, site = Project(tmp_path / "usr"), "lib/python3/dist-packages"
    system.write({"bin/python3": "", f"{site}/rates/__init__.py": "VAT = 1"})
    (system.root / "bin/python3").chmod(0o755)
    start = snapshots.take(project.repo, str(tmp_path / "start"))
    dependencies.record(project.repo, start.folder, str(system.root / "bin"))

    system.write({f"{site}/rates/__init__.py": "VAT = 2", f"{site}/sitecustomize.py": ""})
    os.utime(system.root / site / "rates/__init__.py", (10**9, 10**9))

    (found,), _ = dependencies.changed(project.repo, start)
    assert found.path.endswith("sitecustomize.py")


def test_without_a_baseline_nothing_is_claimed(project, tmp_path):
    start = snapshots.take(project.repo, str(tmp_path / "start"))
    tampering, unread = dependencies.changed(project.repo, start)
    assert not tampering and "not recorded" in unread[0].reason
