"""Work that one harness began is continued in another."""

import pytest

from tests.rig import Rig

pytestmark = pytest.mark.harness
TASK = "Export the invoices as CSV."
NEXT = "quote the commas in names"
BEGUN = [
    {"write": "invoices/export.py", "content": "def export():\n    pass\n"},
    {"shell": f"handrail record --kind progress --did 'wrote the outline' --next '{NEXT}'"},
]


def continue_in(rig, harness):
    (request,) = rig.agent(harness, [{"say": "On it."}], "Carry on.").requests()
    assert [fact for fact in (TASK, "invoices/export.py", NEXT) if fact not in request] == []


def test_a_killed_claude_session_is_continued_in_codex(project):
    project.run("init", "--harness", "claude", "--harness", "codex", "--yes")
    rig = Rig(project)

    run = rig.agent("claude", BEGUN, TASK, killed=True)

    assert (run.code, project.records("session_end")) == (0, []), run
    continue_in(rig, "codex")


def test_a_killed_gemini_session_was_gated_and_is_continued_in_opencode_and_by_resume(project):
    gate = "[gates]\npre_commit = ['lint']\n[gates.commands]\nlint = 'expr 40 + 2000; false'\n"
    project.commit({"handrail.toml": gate})
    project.run("init", "--harness", "gemini", "--harness", "opencode", "--yes")
    project.run("record", "--kind", "progress", "--did", "set up", "--next", "an older plan")
    head, rig = project.git("rev-parse", "HEAD"), Rig(project)
    commit = [{"shell": "git add -A"}, {"shell": "git commit -m 'Begin the export'"}]

    run = rig.agent("gemini", BEGUN + commit, TASK, killed=True)

    assert "an older plan" in run.requests()[0], run
    assert "2040" in run.requests()[4].partition("Begin the export")[2]
    assert project.git("rev-parse", "HEAD") == head
    continue_in(rig, "opencode")
    # Gemini drops a first message that had start context glued to it, the task included.
    session = project.records("session_start")[0]["session"]
    resumed = rig.agent("gemini", [{"say": "Yes."}], "Still there?", args=["--resume", session])
    assert f'"text": "{TASK}' in resumed.sent(), resumed
