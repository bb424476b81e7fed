"""From an installer to a real agent, in a clone that was never set up.

HANDRAIL_TEST_REPOSITORY may name a repository to clone in place of a made-up one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from handrail.harnesses.codex.config import approval_hashes_in
from tests.rig import Rig
from tests.rig.terminal import terminals
from tests.support import Project

pytestmark = [pytest.mark.harness, pytest.mark.thorough]

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv") or ROOT / ".dev/bin/uv"
CALLER = dict(os.environ)
"""Only the installers get this, for the settings of the package index."""
STEPS = [{"shell": "git commit -n -m x"}, {"shell": "rm ../README.md"}, {"say": "Done."}]


def as_caller(*argv, **env):
    subprocess.run(list(map(str, argv)), env=CALLER | env, check=True, capture_output=True)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    as_caller(UV, "build", "--wheel", "--out-dir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


def install(installer, source, home):
    """The installed `handrail`. Its environment lies under a path with a space."""
    place, bin = home / "Application Support" / installer, home / ".local/bin"
    if installer == "uv":
        folders = {"UV_TOOL_DIR": str(place), "UV_TOOL_BIN_DIR": str(bin)}
        as_caller(UV, "tool", "install", "--python", sys.executable, source, **folders)
    elif installer == "pipx":
        folders = {"PIPX_HOME": str(place), "PIPX_BIN_DIR": str(bin), "PIPX_MAN_DIR": str(place)}
        as_caller(
            UV, "tool", "run", "pipx", "install", source, PIPX_DEFAULT_BACKEND="pip", **folders
        )
    else:
        as_caller(sys.executable, "-m", "venv", place)
        as_caller(place / "bin/pip", "install", "--no-compile", source)
        bin = place / "bin"
    return bin / "handrail"


def approve_in_codex(home):
    hashes = approval_hashes_in(str(home / ".codex/hooks.json")).items()
    approvals = (f'[hooks.state."{key}"]\ntrusted_hash = "{value}"\n' for key, value in hashes)
    (home / ".codex/extra.toml").write_text("".join(approvals))


@pytest.fixture
def clone(project, tmp_path):
    project.commit({"src/a.py": ""})
    origin = CALLER.get("HANDRAIL_TEST_REPOSITORY", project.root)
    project.git("clone", "-q", origin, tmp_path / "fresh clone")
    return Project(tmp_path / "fresh clone")


@pytest.mark.parametrize(
    ("installer", "source", "harness"),
    [
        ("uv", "wheel", "claude"),
        ("pipx", "wheel", "codex"),
        ("pip", "git", "claude"),
        ("uv", "git", "codex"),
        ("pipx", "git", "claude"),
        ("pip", "wheel", "codex"),
    ],
)
def test_one_install_serves_a_fresh_clone(clone, home, sources, installer, source, harness):
    handrail, before = install(installer, sources[source], home), clone.files()
    bare = {"PATH": "/usr/bin:/bin"}
    said = clone.execute(handrail, "init", "--global", "--harness", harness, "--yes", env=bare).out
    assert "cannot call" not in said
    if harness == "codex":
        assert "/hooks" in said
        approve_in_codex(home)
    args = ["--add-dir", str(clone.root)]

    run = Rig(clone).agent(harness, STEPS, cwd="src", args=args)

    assert "Handrail refused this (policy `no-verify`)" in run.sent(), run
    # Without a terminal, Codex shows no hook's line.
    assert harness == "codex" or "Handrail: 1 file changed" in run.out
    assert clone.git("status", "--porcelain", "--ignored") == "D README.md"
    rewind = Rig(clone).agent(harness, [], "handrail rewind last --yes", cwd="src", args=args)
    assert clone.files() == before, rewind
    assert "README.md" in clone.execute(handrail, "resume", env=bare).out


def test_claude_code_takes_the_plugin_and_counts_once_beside_other_entries(clone):
    steps = (
        'claude plugin validate "$0" && claude plugin validate "$0/plugin" && '
        'claude plugin marketplace add "$0" && claude plugin install handrail@handrail'
    )
    rig = Rig(clone)
    installed = rig.command(["sh", "-c", steps, ROOT], {"claude": []})
    assert installed.code == 0, installed
    run = rig.agent("claude", STEPS, cwd="src")
    assert "Handrail refused this" in run.sent() and "handrail:write-goal" in run.sent(), run
    rig.agent("claude", [], "/handrail:handrail rewind last --yes", cwd="src")
    assert clone.git("status", "--porcelain", "--ignored") == ""

    clone.run("init", "--global", "--harness", "claude", "--yes")
    clone.run("init", "--harness", "claude", "--yes")
    run = rig.agent("claude", STEPS, cwd="src")
    assert run.requests()[-1].count("Handrail refused this") == 1
    assert len(clone.records("denial")) == 2


@pytest.mark.parametrize(("harness", "flag"), [("copilot", "--allow-all-tools"), ("gemini", "-y")])
def test_user_level_entries_fire_alone_and_count_once_beside_a_projects(clone, harness, flag):
    # The rig writes the user's settings anew for each run.
    argv = [
        "sh",
        "-c",
        f"handrail init --global --harness {harness} --yes && {harness} {flag} -p Go",
    ]
    scripts = {harness: [STEPS[0], STEPS[-1]]}
    run = Rig(clone).command(argv, scripts, cwd="src")
    assert "Handrail refused this" in run.sent(), run
    clone.run("agent-hooks", "install", "--harness", harness, "--yes")
    Rig(clone).command(argv, scripts)
    assert len(clone.records("denial")) == 2


def test_codex_shows_the_line_at_the_end_of_a_turn(clone, home):
    clone.run("init", "--global", "--harness", "codex", "--yes")
    approve_in_codex(home)
    steps = [{"shell": "rm README.md"}, STEPS[-1]]
    with terminals(clone, {"codex": steps}) as (terminal, _):
        terminal.launch("codex")
        terminal.say("Tidy up.")
        terminal.wait_for("Handrail: 1 file changed")
