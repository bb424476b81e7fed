"""The real npm, against a registry on loopback."""

import json
import os
import shutil

import pytest

from tests.workspace.helpers import folder, governed, pack_files, tarball
from tests.workspace.registry import serving

pytestmark = pytest.mark.tools
_PROGRAMS = [os.path.dirname(path) for path in map(shutil.which, ("npm", "node")) if path]


@pytest.fixture
def registry(home, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *_PROGRAMS]))
    with serving() as found:
        (home / ".npmrc").write_text(found.npmrc())
        yield found


def with_scripts(mark):
    events = ("preinstall", "install", "postinstall", "prepare", "prepack", "prepublishOnly")
    scripts = dict.fromkeys(events, f"touch {mark}")
    return {"package.json": json.dumps({"name": "house", "version": "1.0.0", "scripts": scripts})}


def test_adding_runs_no_script_and_checks_the_download(registry, tmp_path, home):
    files = pack_files() | with_scripts(tmp_path / "ran")
    registry.put("house", "1.0.0", tarball(tmp_path / "a.tgz", files).read_bytes())
    app = governed(tmp_path / "app")

    app.run("pack", "add", "npm:house@^1", "--yes")

    assert "whole cents" in app.read("AGENTS.md")
    assert not (tmp_path / "ran").exists()
    assert not (home / ".npm").exists()
    assert app.json("pack", "add", "npm:absent", code=1)["code"] == "npm-failed"
    other = tarball(tmp_path / "b.tgz", files | {"rules/money.md": "Other.\n"})
    registry.pages["house/-/1.0.0.tgz"] = other.read_bytes()
    assert "integrity" in app.json("pack", "update", code=1)["error"]


def test_what_is_published_is_what_others_add(registry, tmp_path):
    files = pack_files(source="npm:@team/house") | with_scripts(tmp_path / "ran") | {".env": "A=1"}
    author = folder(tmp_path / "author", files)

    preview = author.json("pack", "publish", "--diff")
    author.run("pack", "publish", "--yes", "--require-measured", code=1)
    assert (preview["registry"], registry.uploads) == (registry.url, [])
    assert "+- Keep amounts in whole cents." in preview["diff"]

    assert author.json("pack", "publish", "--yes")["published"] is True

    assert "scripts" not in registry.uploads[0]["versions"]["1.0.0"]
    assert not (tmp_path / "ran").exists()
    added = governed(tmp_path / "app").json("pack", "add", preview["source"])
    assert added["packs"][0]["digest"] == preview["digest"]
