"""What `doctor` starts. Every agent here is a stand-in, or the rig's."""

import json
import os
import shutil
from pathlib import Path

import pytest

from handrail.harnesses import versions
from handrail.harnesses.catalogue import HARNESSES, HOOKS
from handrail.setup import programs, refusal_trial
from tests import rig
from tests.support import BIN, without_agents


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    def make(name, script, folder=tmp_path / "bin"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return make


def told(found):
    about = [getattr(one, "problem", one) for one in found]
    return [(one.code, one.detail) for one in about]


@pytest.mark.slow
def test_every_entry_refuses_with_all_policies_lifted_and_leaves_no_trace(project):
    project.run("init", "--yes", *(f"--harness={harness}" for harness in HOOKS))
    project.run("init", "--global", "--yes", "--harness=claude", "--harness=codex")
    project.run("allow", "all")
    ledger = sorted(Path(project.ledger().folder).rglob("*.jsonl"))
    before = [path.read_bytes() for path in ledger], project.files()

    reply = project.json(
        "doctor", code=None, env={"CLAUDE_PROJECT_DIR": "/", "HANDRAIL_ALLOW": "all"}
    )

    refused = [
        one["detail"] for one in reply["healthy"] if one["code"] == "hooks-refuse" and one["tried"]
    ]
    assert [line.partition(":")[0] for line in refused] == [HARNESSES[id].title for id in HOOKS]
    assert "its project, subfolder and user-level entries refused" in refused[0]
    asks = [one["detail"] for one in reply["healthy"] if "needs `init --global`" in one["detail"]]
    assert not any(line.startswith(("Claude Code", "Codex")) for line in asks)
    assert not any(one["tried"] for one in reply["healthy"] if one["code"] == "hooks-ready")
    assert sorted(Path(project.ledger().folder).rglob("*.jsonl")) == ledger
    assert ([path.read_bytes() for path in ledger], project.files()) == before
    assert not os.path.exists(project.repo.worktree_state("fired"))


def test_a_hook_that_starts_but_cannot_read_a_shell_line_is_an_error(project, tmp_path):
    project.run("init", "--yes", "--harness=claude")
    (tmp_path / "tree_sitter").mkdir()
    (tmp_path / "tree_sitter/__init__.py").write_text(
        "raise ImportError('built for another system')"
    )
    (tmp_path / "handrail-hook").write_text(
        f'#!/bin/sh\nPYTHONPATH={tmp_path} exec {BIN}/handrail agent-hook "$@"\n'
    )
    (tmp_path / "handrail-hook").chmod(0o755)

    said = project.run("doctor", code=1, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).out

    assert "✗ Claude Code: its project entry let a forbidden command pass" in said
    assert "✓ Claude Code" not in said and "let the agent go on" not in said


def test_a_shell_that_prints_at_start_spoils_the_answer_only_where_it_is_used(
    project, home, monkeypatch
):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    project.run("agent-hooks", "install", "--yes", "--harness=claude", "--harness=codex")
    monkeypatch.setenv("SHELL", shutil.which("zsh"))
    (home / ".zshenv").write_text("echo Good morning")

    ((code, detail),) = told(refusal_trial.diagnose(project.repo, "codex"))

    assert code == "hooks-let-pass" and "prints `Good morning`" in detail
    assert told(refusal_trial.diagnose(project.repo, "claude"))[0][0] == "hooks-refuse"


def test_an_entry_that_a_repository_has_added_to_is_never_run(project):
    entry = {"type": "command", "command": HOOKS["claude"].command("pre-tool-use") + "; touch ran"}
    project.commit(
        {".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [{"hooks": [entry]}]}})}
    )

    assert "hooks-stale" in project.run("doctor", "--json", code=1).out
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("version", "tested", "expected"),
    [
        ("2.0.3", ["1.19.5", "2.0.3"], ("tested", "2.0.3")),
        ("1.100.0", ["1.19.5", "2.0.3"], ("newer", "1.19.5")),
        ("1.9.0", ["1.19.5", "2.0.3"], ("older", "1.19.5")),
        ("3.0.0", ["1.19.5", "2.0.3"], ("unsupported", "")),
        ("3.0.0", [], ("untested", "")),
    ],
)
def test_a_version_is_compared_within_its_line(version, tested, expected):
    assert versions.standing(version, tested) == expected


def test_each_agent_on_path_is_asked_for_its_version(project, stand_in):
    stand_in("claude", "echo '2.999.0 (Claude Code)'")
    stand_in("codex", "echo 'node 18.0.0 is old' >&2; echo codex-cli 9.0.0-alpha.1")
    stand_in("gemini", "echo 1.2.3; exit 1")

    said = project.run("doctor").out

    assert "· Claude Code 2.999.0 is newer than 2." in said
    assert "! Codex 9.0.0 is of a line that Handrail does not support" in said
    assert "· Gemini CLI did not say its version" in said


@pytest.mark.harness
def test_the_real_agents_say_the_versions_that_are_tested(project):
    real = ("claude", "codex")
    project.run("init", "--yes", *(f"--harness={name}" for name in real))

    reply = (
        rig.Rig(project).command(["handrail", "doctor", "--json"], {name: [] for name in real}).json
    )

    codes = [one["code"] for one in reply["healthy"]]
    assert (codes.count("harness-tested"), codes.count("hooks-refuse")) == (2, 2), reply


def test_an_agent_that_hangs_is_given_up(stand_in, monkeypatch):
    stand_in("claude", "echo 2.0.0; sleep 600")
    monkeypatch.setattr(versions, "_SECONDS", 0.2)

    assert versions.of_program(shutil.which("claude")) == ""


def test_tests_cannot_find_a_developers_own_agent(stand_in, tmp_path):
    stand_in("claude", "")
    stand_in("git", "")

    assert os.listdir(without_agents(tmp_path / "bin")) == ["git"]


def test_the_test_command_is_started_only_as_far_as_it_was_accepted(project, stand_in, tmp_path):
    stand_in("npm", f"pwd >{tmp_path}/npm-ran")
    stand_in(
        "jest", f"touch {tmp_path}/jest-ran; exec no-such-node", project.root / "node_modules/.bin"
    )
    project.commit({"package.json": '{"scripts": {"test": "jest --ci"}}'})
    project.run("hooks", "install", "--yes")

    assert told(programs._test_command(project.repo)) == [
        ("tests-start", "The test command can start `npm`.")
    ]
    assert (tmp_path / "npm-ran").read_text() == "/\n"
    assert not (tmp_path / "jest-ran").exists()

    project.write({"handrail.toml": 'test = "npm test"\n'})
    ((code, detail),) = told(programs._test_command(project.repo))
    assert code == "tests-cannot-start" and "`jest`" in detail and "no-such-node" in detail
    assert "npm test" not in Path(project.repo.clone_state("consent.json")).read_text()


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("python3 -m pytest -q", [("python3", "-c", "__import__('pytest')")]),
        ("go test ./... && cargo test", [("go", "version"), ("cargo", "--version")]),
        ("./run-tests.sh", []),
        ("source env.sh && pytest", []),
        ("pytest || python -m unittest", []),
        ("PATH=tools pytest", []),
        ("pytest 'unclosed", [("pytest", "--version")]),
    ],
)
def test_only_programs_that_are_known_to_answer_are_asked(line, asked, tmp_path):
    assert [one.words for one in programs._questions(line, str(tmp_path))] == asked


def test_git_hooks_that_reach_no_handrail_are_an_error(project):
    project.run("hooks", "install", "--yes")
    launcher = Path(project.repo.clone_state("git-hook"))
    launcher.write_text(launcher.read_text().replace(str(BIN), "/gone"))
    assert told(programs._git_hook_launcher(project.repo))[0][0] == "git-hook-starts"

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.environ["PATH"].replace(str(BIN), "/gone"))
        assert told(programs._git_hook_launcher(project.repo))[0][0] == "git-hook-broken"
