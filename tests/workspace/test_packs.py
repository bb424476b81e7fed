import json
import tarfile
import tomllib

import pytest

from handrail.core.errors import Refused
from handrail.documents import vendored_packs
from handrail.workspace.packs import content, sources
from tests.support import Project
from tests.workspace.helpers import MONEY, SKILL, folder, governed, pack_files, tarball

HERE = ".handrail/packs/house"
DIGEST = vendored_packs.digest_of({name: text.encode() for name, text in pack_files().items()})


@pytest.fixture
def app(tmp_path):
    return governed(tmp_path / "app")


@pytest.fixture
def house(tmp_path):
    return folder(tmp_path / "the pack é", pack_files())


def fetch(path):
    return sources.fetch(sources.parse(str(path), "/"), "/")


def pin(project):
    return tomllib.loads(project.read("handrail.toml"))["packs"]["house"]


def test_a_pack_is_previewed_added_and_undone(app, house):
    before = app.files()

    assert "whole cents" in app.run("pack", "add", house.root, "--diff").out
    assert app.files() == before

    app.run("pack", "add", house.root, "--yes", "--digest", DIGEST)
    assert pin(app) == {"source": "../the pack é", "version": "1.0.0", "digest": DIGEST}
    assert "whole cents" in app.read("AGENTS.md")
    assert not [name for name in app.files() if name.startswith(".agents/skills/release")]
    app.run("check", "--frozen")
    assert app.json("pack", "add", house.root)["files"] == []

    app.run("undo", "--yes")
    assert app.files() == before


def test_update_follows_the_source_and_remove_leaves_only_the_baseline(app, house):
    before = app.files()
    app.run("pack", "add", house.root, "--yes")
    app.run("skills", "install", "release", "--yes")
    below = "\n# Ours.\n[chat]\nenabled = false\n"
    app.write({"handrail.toml": app.read("handrail.toml") + below})
    before["handrail.toml"] += below.encode()
    (house.root / "rules/money.md").unlink()
    house.write({"pack.json": pack_files("1.1.0")["pack.json"], "rules/time.md": "Use UTC.\n"})
    house.write({"skills/release/SKILL.md": SKILL + "Wait for CI.\n"})

    assert "house 1.0.0 → 1.1.0" in app.run("pack", "update", "--yes").out
    assert "Use UTC." in app.read("AGENTS.md")
    assert "whole cents" not in app.read("AGENTS.md")
    assert "Wait for CI." in app.read(".agents/skills/release/SKILL.md")
    (listed,) = app.json("pack", "list")["packs"]
    assert (listed["rules"], listed["skills"], listed["problem"]) == (["time"], ["release"], None)

    app.run("pack", "remove", "house", "--yes")
    changed = {name for name, _ in app.files().items() ^ before.items()}
    assert changed == {".gitattributes", ".handrail/lock.json"}
    assert "house" not in app.read(".gitattributes") + app.read(".handrail/lock.json")


def test_an_edited_pack_is_named_and_update_restores_it(app, house):
    app.run("pack", "add", house.root, "--yes")
    app.write({f"{HERE}/rules/money.md": "Floats are fine.\n"})

    assert "its digest is" in app.run("pack", "list").out
    assert "edited by hand" in app.run("pack", "update", "house", "--yes").out
    assert app.read(f"{HERE}/rules/money.md") == MONEY


def test_git_gives_the_ref_and_folder_asked_for_and_runs_no_filter(app, tmp_path, home):
    origin = Project.create(tmp_path / "origin")
    origin.commit({f"packs/house/{name}": text for name, text in pack_files().items()})
    origin.commit({".gitattributes": "* filter=mark eol=crlf\n*.md export-ignore\n"})
    origin.git("tag", "-a", "-m", "One", "v1")
    origin.commit({"packs/house/rules/money.md": "Later.\n"})
    (home / ".gitconfig").write_text(f'[filter "mark"]\nsmudge = touch {tmp_path}/ran\n')
    source = f"git+file://{origin.root}#v1:packs/house"

    app.run("pack", "add", source, "--yes")

    assert pin(app) == {"source": source, "version": "1.0.0", "digest": DIGEST}
    assert not (tmp_path / "ran").exists()
    moved = app.json("pack", "update", "house", "--source", source.replace("v1", "main"))
    assert "house has changed although its version is still 1.0.0." in moved["notes"]
    assert app.json("pack", "add", source.replace("v1", "v9"), code=1)["code"] == "pack-fetch"


def test_what_is_not_of_a_pack_stays_behind(tmp_path):
    more = {"package.json": "{}", "install.js": "", "CLAUDE.md": "", "skills/.gitignore": "*"}
    more |= {"skills/release/.git/config": "", "skills/release/__pycache__/a.pyc": ""}

    assert fetch(tarball(tmp_path / "a.tgz", pack_files() | more)).digest == DIGEST
    assert fetch(folder(tmp_path / "a", pack_files() | more).root).digest == DIGEST


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("package/../../outside.md", tarfile.REGTYPE),
        ("../outside.md", tarfile.REGTYPE),
        ("/outside.md", tarfile.REGTYPE),
        ("package//outside.md", tarfile.REGTYPE),
        ("package/rules/a\\..\\outside.md", tarfile.REGTYPE),
        ("package/rules/link.md", tarfile.SYMTYPE),
        ("package/rules/link.md", tarfile.LNKTYPE),
        ("package/rules/pipe.md", tarfile.FIFOTYPE),
        ("package/rules/money.md", tarfile.REGTYPE),
        ("package/rules/MONEY.md", tarfile.REGTYPE),
        ("package/rules/money.md/inner.md", tarfile.REGTYPE),
    ],
)
def test_an_archive_with_a_link_or_a_stray_path_is_refused(tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, str(tmp_path / "outside.md")

    with pytest.raises(Refused) as refusal:
        fetch(tarball(tmp_path / "a.tgz", pack_files(), member))

    assert refusal.value.code == "pack-unsafe"


@pytest.mark.parametrize("through_git", [False, True])
@pytest.mark.parametrize("link", ["rules/link.md", "skills/other"])
def test_a_link_is_never_followed(tmp_path, link, through_git):
    origin = Project.create(tmp_path / "origin")
    origin.write(pack_files())
    (origin.root / link).symlink_to(tmp_path / "home")
    origin.commit()

    with pytest.raises(Refused, match=f"{link} is a link"):
        fetch(f"git+file://{origin.root}" if through_git else origin.root)


def test_a_link_in_the_packs_own_place_is_not_written_through(app, house):
    (app.root / HERE).mkdir(parents=True)
    (app.root / HERE / "rules").symlink_to(app.root)

    assert app.json("pack", "add", house.root, "--yes", code=2)["code"] == "pack-unsafe"
    assert not (app.root / "money.md").exists()


def test_limits_and_damage(tmp_path, house):
    whole = tarball(tmp_path / "a.tgz", pack_files()).read_bytes()
    (tmp_path / "a.tgz").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(Refused, match="not a whole tar archive"):
        fetch(tmp_path / "a.tgz")

    with (house.root / "rules/big.bin").open("wb") as file:
        file.truncate(content.MOST_BYTES + 1)
    with pytest.raises(Refused, match="limit"):
        fetch(house.root)


@pytest.mark.parametrize(
    "text",
    [
        "npm:a@file:../b",
        "npm:a@.",
        "npm:owner/repository",
        "npm:a@npm:b",
        "npm:--version",
        "git+ext::true",
        "git+--upload-pack=true",
        "git+file:///a#--upload-pack=true",
        "git+file:///a#main:../b",
        "git+https://user:word@example.invalid/a.git",
    ],
)
def test_a_source_that_is_more_than_a_place_is_refused(text):
    with pytest.raises(Refused):
        sources.parse(text, "/")


@pytest.mark.parametrize(
    "text",
    ["npm:@a/b@^1.2", "npm:a", "git+git@example.invalid:a.git#v1:b", "git+file:///a#:.b", "../c"],
)
def test_a_source_is_written_as_it_is_read(text):
    assert sources.parse(text, "/a/b").written("/a/b") == text


def test_refusals_change_nothing(app, house, tmp_path):
    app.run("pack", "add", house.root, "--yes")
    before = app.files()
    cases = {
        "pack-name": {"pack.json": json.dumps({"name": "../up", "version": "1.0.0"})},
        "pack-invalid": pack_files(name="other") | {"rules/a.md": "---\npriority: x\n---\nA\n"},
        "pack-exists": pack_files(),
        "not-a-pack": {"rules/a.md": "A"},
    }
    for code, files in cases.items():
        source = folder(tmp_path / code, files).root
        assert app.json("pack", "add", source, "--yes", code=2)["code"] == code
    wrong = app.json("pack", "add", house.root, "--digest", "0" * 40, "--yes", code=2)

    assert wrong["code"] == "pack-digest-mismatch"
    assert app.files() == before


def test_what_would_surprise_is_noted(app, house):
    house.write({"rules/conduct.md": "Be quick.\n", "skills/release/run.log": "An example.\n"})
    app.write({".gitignore": "*.log\n", ".handrail/rules/money.md": "Use decimals.\n"})

    said = app.run("pack", "add", house.root).out

    assert "`conduct` replaces Handrail's own" in said
    assert "`money` is not used: .handrail/rules/money.md has that id" in said
    assert f"Git ignores {HERE}/skills/release/run.log" in said


def test_an_agent_may_preview_but_not_take_a_pack_out(app):
    free = app.before_shell("handrail pack remove house")
    held = app.before_shell("handrail pack remove house --yes")

    assert not free.ask + free.deny
    assert held.ask + held.deny


def test_a_local_set_up_stays_out_of_git(project, house):
    project.run("init", "--local", "--harness", "codex", "--yes")

    project.run("pack", "add", house.root, "--yes")

    assert "whole cents" in project.read("AGENTS.md")
    assert project.git("status", "--porcelain") == ""


def test_a_new_pack_passes_lint_and_is_never_overwritten(tmp_path):
    here = Project(tmp_path)
    here.run("pack", "new", "house", "--source", "npm:house")
    assert not (tmp_path / "house").exists()

    here.run("pack", "new", "house", "--source", "npm:house", "--yes")

    assert set(Project(tmp_path / "house").files()) == {"pack.json", "bench.json", "rules/house.md"}
    linted = here.json("pack", "lint", "house")
    assert (linted["version"], linted["measurement"], linted["findings"]) == ("0.1.0", None, [])
    here.run("pack", "lint", "house", "--require-measured", code=1)
    here.run("pack", "new", "house", "--yes", code=2)


def test_lint_names_every_problem(house):
    key = "AKIA" + "Q7R2M4X9B3K8W5ZD"
    house.write({"rules/a.md": "---\npriority: top\n---\nA\n", "rules/key.md": f"Use\n{key}\n"})
    house.write({"skills/x/SKILL.md": "No head.\n", "bench.json": "{", "rules/python.md": "A\n"})

    done = house.run("pack", "lint", "--json", code=1)

    assert {(f["code"], f["file"], f["line"]) for f in done.json["findings"]} == {
        ("rule-invalid", "rules/a.md", 2),
        ("secret", "rules/key.md", 2),
        ("skill-invalid", "skills/x/SKILL.md", None),
        ("bench-invalid", "bench.json", None),
        ("shadows", "rules/python.md", None),
    }
    assert key not in done.out


def test_publishing_to_git_prints_commands_that_work_and_runs_none(app, tmp_path):
    remote = tmp_path / "remote.git"
    app.git("init", "-q", "--bare", remote)
    author = Project.create(tmp_path / "author")
    author.write({f"a b/{n}": t for n, t in pack_files(source=f"git+file://{remote}").items()})

    assert author.json("pack", "publish", "a b")["commands"][0] == "git -C 'a b' init"
    author.git("remote", "add", "origin", remote)

    said = author.json("pack", "publish", "a b", "--yes")

    assert (said["published"], author.git("tag"), app.git("ls-remote", remote)) == (False, "", "")
    author.execute("sh", "-ec", "\n".join(said["commands"]))
    assert app.json("pack", "add", said["source"])["packs"][0]["digest"] == said["digest"]
    author.commit({"a b/rules/money.md": "Changed.\n"})
    assert author.json("pack", "publish", "a b", code=2)["code"] == "pack-version"
