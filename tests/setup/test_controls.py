"""The slash command and the status line: installing them, and using them."""

import json
import os
from pathlib import Path

import pytest

LOCAL = ".claude/settings.local.json"
THEIRS = json.dumps({"statusLine": {"type": "command", "command": "echo mine $(cat)"}})
FAILED = "=== 2 failed, 1 passed in 0.1s ==="


def set_users_own(text=THEIRS):
    path = Path(os.environ["HOME"], ".claude/settings.json")
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def status_line(project, stdin=""):
    """What the installed entry prints."""
    command = json.loads(project.read(LOCAL))["statusLine"]["command"]
    env = {"CLAUDE_PROJECT_DIR": str(project.root)}
    return project.execute("sh", "-c", command, stdin=stdin, env=env).out.strip()


def test_each_harness_gets_one_file_and_uninstall_takes_all_back(project):
    before = project.files()
    project.run("init", "--harness", "copilot", "--yes")
    assert ".github/skills/handrail/SKILL.md" in project.files()
    assert not (project.root / ".claude").exists()

    project.run("init", "--harness", "all", "--yes")

    commands = [name for name in project.files() if "/commands/" in name or "/handrail/" in name]
    assert sorted(name for name in commands if not name.startswith(".git/")) == [
        ".claude/commands/handrail.md",
        ".gemini/commands/handrail.toml",
        ".opencode/commands/handrail.md",
    ]
    assert "disable-model-invocation: true\n" in project.read(".claude/commands/handrail.md")
    assert "statusLine" not in project.read(".claude/settings.json")
    assert LOCAL not in project.execute("git", "status", "--porcelain", "-uall").out
    project.run("uninstall", "--yes")
    assert project.files() == before


@pytest.mark.parametrize("place", ["user", ".claude/settings.json", LOCAL])
def test_the_users_own_status_line_stays(project, place):
    if place == "user":
        set_users_own()
    else:
        project.write({place: THEIRS})

    project.run("init", "--harness", "claude", "--yes")

    theirs = json.loads(THEIRS)["statusLine"] if place == LOCAL else None
    assert json.loads(project.read(LOCAL)).get("statusLine") == theirs


def test_personal_settings_that_are_committed_get_no_status_line(project):
    project.commit({LOCAL: "{}\n"})
    project.run("init", "--harness", "claude", "--yes")
    assert project.read(LOCAL) == "{}\n"


def test_a_status_line_that_comes_later_is_shown_in_place_of_ours(project):
    project.run("init", "--harness", "claude", "--yes")
    set_users_own()
    assert status_line(project, "payload") == "mine payload"

    both = "echo ours: $(handrail status --bar --harness claude)"
    project.write({".claude/settings.json": json.dumps({"statusLine": {"command": both}})})
    assert status_line(project) == "ours: Handrail"

    project.run("init", "--yes")
    assert "statusLine" not in project.read(LOCAL)


@pytest.mark.slow
def test_the_line_follows_the_tests_and_the_goal(project):
    project.run("init", "--harness", "claude", "--yes")
    project.prompt("go")
    assert status_line(project) == "Handrail"
    project.after_shell("pytest", 1, FAILED)
    assert status_line(project) == "Handrail · 2 tests failed"

    project.write({"a.py": "a = 1\n"})
    edit = {"file_path": str(project.root / "a.py"), "content": "a = 1\n"}
    project.hook("post-tool-use", tool_name="Write", tool_input=edit)
    assert status_line(project) == "Handrail · tests not run since the last edit"
    project.after_shell("pytest", 0, "=== 3 passed in 0.1s ===")
    project.stop()
    assert status_line(project) == "Handrail · 3 tests passed"

    project.prompt("/handrail rewind last --yes")
    assert status_line(project) == "Handrail · 2 tests failed"

    assert "Started" in project.prompt("/handrail goal mend it --check 'test -e b'").context
    assert status_line(project).startswith("Handrail · goal mend-it: not proven yet · ")
    assert "paused" in project.prompt("/handrail pause").block
    assert status_line(project).startswith("Handrail · goal mend-it: paused · ")


def test_an_edit_by_hand_shows_in_the_next_session(project):
    project.run("init", "--harness", "claude", "--yes")
    project.after_shell("pytest", 0, "=== 3 passed in 0.1s ===")
    assert status_line(project) == "Handrail · 3 tests passed"
    project.write({"a.py": "a = 1\n"})
    project.start()
    assert status_line(project) == "Handrail · tests not run since the last edit"


@pytest.mark.parametrize(
    ("typed", "told"),
    [("/handrail frobnicate", "one of: goal WORDS | status"), ("/handrail approve", "No goal is")],
)
def test_a_slip_is_answered_without_the_model(project, typed, told):
    assert told in project.prompt(typed).block


@pytest.mark.parametrize(
    ("version", "session", "is_quiet"),
    [
        ("2-1-358", "s1", True),
        ("2-1-99", "s1", False),
        ("2-1-358", "outer", False),
        ("", "s1", False),
    ],
)
def test_a_stop_is_held_as_feedback_only_where_that_is_known_to_hold(
    project, version, session, is_quiet
):
    project.after_shell("pytest", 1, FAILED)
    env = {"AI_AGENT": f"claude-code_{version}_harness", "CLAUDE_CODE_SESSION_ID": session}
    stop = json.dumps({"session_id": "s1", "last_assistant_message": "All tests pass."})

    reply = project.execute(
        "handrail-hook", "stop", "--harness", "claude", stdin=stop, env=env
    ).json

    assert ("decision" not in reply) == is_quiet
    said = reply["hookSpecificOutput"]["additionalContext"] if is_quiet else reply["reason"]
    assert "the tests failed" in said


def test_an_agent_cannot_hand_the_command_to_a_harness(project):
    reply = project.before_shell("claude -p '/handrail approve'")
    assert "`handrail goal approve` is for the owner" in reply.deny + reply.ask
    scheduled = {"tool_name": "CronCreate", "tool_input": {"prompt": "/handrail goal abort"}}
    assert "cannot send or schedule" in project.hook("pre-tool-use", **scheduled).deny


def test_where_nobody_can_be_asked_a_refused_push_says_that_the_tests_failed(project):
    project.after_shell("pytest", 1, FAILED)
    refusal = project.before_shell("git push", permission_mode="dontAsk").deny
    assert refusal.endswith("The tests failed on this content (`pytest`: 2 failed, 1 passed).")


@pytest.mark.slow
def test_geminis_entries_get_names_but_are_sound_without(project):
    project.run("init", "--harness", "gemini", "--yes")
    named = json.loads(project.read(".gemini/settings.json"))
    bare = json.loads(project.read(".gemini/settings.json"))
    assert bare["hooks"]["AfterAgent"][0]["hooks"][0].pop("name") == "handrail-stop"
    project.write({".gemini/settings.json": json.dumps(bare)})

    assert "hooks-stale" not in project.run("doctor", "--json").out
    project.run("init", "--yes")
    assert json.loads(project.read(".gemini/settings.json")) == named
