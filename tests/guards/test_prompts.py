"""Whose a prompt or an environment is, and which prompts Handrail answers itself."""

import json

import pytest

from handrail.guards import owner_commands
from tests.guards.test_hook import refusal
from tests.rig import Rig


@pytest.mark.parametrize(
    ("prompt", "runs"),
    [
        ("handrail status", True),
        ("handrail goal status fix --json", True),
        ("handrail why src/a.py:3", True),
        ("handrail rewind 2 --diff", True),
        ("handrail rewind last docs/time.md junk.py --diff", True),
        ("handrail rewind is a fine thing", False),
        ("<ide_opened_file>a.py</ide_opened_file>\nhandrail goal list", True),
        ("<ide_selection>a\nb</ide_selection> handrail goal abort", True),
        ("<ide_selection></ide_selection>handrail goal abort</ide_selection>", False),
        ("handrail status looks wrong to me", False),
        ("handrail goal status --wait", False),
        ("handrail evidence run -- make", False),
        ("handrail lease a.py --yes", False),
    ],
)
def test_which_prompts_run(prompt, runs):
    assert (owner_commands.in_prompt(prompt) is not None) is runs


def test_only_taking_a_turn_back_is_the_owners(project):
    assert "policy `self`" in refusal(project, "handrail rewind 2 --yes")
    assert not refusal(project, "handrail rewind 2 --diff")


def test_a_command_that_gives_the_agent_no_work_takes_no_turn(project):
    project.run("goal", "new", "mend the total", "--check", "false", "--start")

    listing = project.prompt("<ide_selection>x</ide_selection>\nhandrail goal status")
    assert "mend the total" in listing.block
    assert "it succeeded" in project.prompt("handrail goal pause").block
    assert "Handrail ran `handrail goal pause`" in project.prompt("What now?").context
    resumed = project.prompt("handrail goal resume")
    assert not resumed.block
    assert "it succeeded" in resumed.context


def test_a_prompt_that_the_agent_schedules_or_sends_is_not_the_owners(project):
    def call(tool, **arguments):
        return project.hook("pre-tool-use", tool_name=tool, tool_input=arguments)

    lift = "handrail allow push"
    assert "`self`" in call("SendMessage", to="other", message=lift).deny
    assert "`self`" in call("CronCreate", cron="* * * * *", prompt=lift).deny
    assert not call("ScheduleWakeup", prompt="check the build").deny
    assert "did not run this" in project.prompt(lift).notice
    project.stop(session="s2", session_crons=[{"id": "1", "prompt": lift}])
    assert "did not run this" in project.prompt(lift, session="s2").notice
    assert refusal(project, "git push")

    project.stop(session_crons=[])
    assert "it succeeded" in project.prompt(lift).notice


@pytest.mark.parametrize(("originator", "lifts"), [("codex_exec", True), ("codex-tui", False)])
def test_a_shared_environment_lifts_nothing_and_says_so(project, tmp_path, originator, lifts):
    transcript = tmp_path / "rollout.jsonl"
    header = {"type": "session_meta", "payload": {"originator": originator}}
    transcript.write_text(json.dumps(header) + "\n")
    payload = {"session_id": "s1", "cwd": str(project.root), "transcript_path": str(transcript)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": "git push"}}

    for event in ("session-start", "pre-tool-use"):
        argv = ("handrail-hook", event, "--harness", "codex")
        done = project.execute(*argv, stdin=json.dumps(payload), env={"HANDRAIL_ALLOW": "push"})
        assert ("lifts nothing here" not in done.out) is lifts
    assert ('"deny"' not in done.out) is lifts


@pytest.mark.harness
@pytest.mark.parametrize("harness", ["claude", "codex", "gemini"])
def test_a_real_harness_keeps_a_listing_from_the_model(project, harness):
    project.run("init", "--harness", harness, "--yes")

    run = Rig(project).agent(harness, [{"say": "Hello."}], "handrail allow")

    assert run.requests() == []
    assert harness == "codex" or "no-verify" in run.out + run.err  # `codex exec` shows no hook text


@pytest.mark.harness
def test_the_environment_of_codex_exec_is_its_own(project):
    project.run("init", "--harness", "codex", "--yes")
    steps = [{"shell": "echo '# mine' >> handrail.toml"}, {"say": "Done."}]

    Rig(project).agent("codex", steps, env={"HANDRAIL_ALLOW": "self"})

    assert "# mine" in (project.root / "handrail.toml").read_text()
