import json
import os
import tomllib

import pytest

from tests.support import Project

THEIRS = {
    ".claude/settings.json": '{\r\n\t"model": "opus" // mine\r\n}',
    ".codex/hooks.json": "{}\n",
    ".gemini/settings.json": '\ufeff{"hooks": {}}',
    "AGENTS.md": "# Ours\n\nNo final line end",
    "handrail.toml": '# Team settings\n\n# Pushing\n[policies]\npush = "deny"\n',
    "tests/test_a.py": "def test_a(): pass\n",
}


def test_a_preview_writes_nothing_and_lists_what_yes_writes(project):
    before = project.files()
    preview = project.json("init", "--harness", "all", "--diff")
    assert project.files() == before
    assert "+++ b/handrail.toml" in preview["diff"]
    assert project.json("init", "--harness", "all", "--yes")["files"] == preview["files"]


def test_init_detects_the_project_and_a_second_run_changes_nothing(project):
    project.commit({"tests/test_a.py": "", ".claude/settings.json": "{}"})
    reply = project.json("init", "--yes", cwd="tests")
    assert (reply["harnesses"], reply["stack"], reply["test"]) == (
        ["claude"],
        ["python"],
        "pytest -q",
    )
    assert len(tomllib.loads(project.read("handrail.toml"))["workspace"]) == 16
    assert project.json("init", "--yes")["files"] == []
    assert project.json("doctor")["findings"] == []


def test_uninstall_gives_every_file_back_byte_for_byte_and_keeps_records(project):
    project.commit(THEIRS)
    before = project.files()
    project.run("init", "--harness", "all", "--yes")
    project.ledger().append("decision", {}, id="kept")

    project.run("uninstall", "--yes")

    assert project.files() == before
    assert [record["id"] for record in project.records("decision")] == ["kept"]
    assert not (project.root / ".opencode").exists()


@pytest.mark.slow
def test_uninstall_works_in_a_colleagues_clone(project, tmp_path):
    project.commit({name: THEIRS[name] for name in (".claude/settings.json", "AGENTS.md")})
    before = project.files()
    project.run("init", "--harness", "all", "--yes")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")

    clone.run("uninstall", "--yes")

    assert clone.files() == before


def test_uninstall_keeps_what_was_added_since_and_survives_a_broken_config(project):
    project.run("init", "--harness", "claude", "--yes")
    settings = json.loads(project.read(".claude/settings.json")) | {"model": "opus"}
    project.write({".claude/settings.json": json.dumps(settings), "handrail.toml": "[oops"})

    reply = project.json("uninstall", "--yes")

    assert json.loads(project.read(".claude/settings.json")) == {"model": "opus"}
    assert reply["notWritten"] == [
        {"path": "handrail.toml", "reason": "it holds your own settings"}
    ]


def test_uninstall_keeps_a_test_command_that_was_edited(project):
    project.commit({"go.mod": "module shop\n"})
    project.run("init", "--harness", "claude", "--yes")
    edited = project.read("handrail.toml").replace("go test", "go test -race")
    project.write({"handrail.toml": edited})

    project.run("uninstall", "--yes")

    assert project.read("handrail.toml") == edited


@pytest.mark.slow
def test_local_changes_no_tracked_file_and_leaves_git_status_clean(project):
    project.commit(
        {
            name: THEIRS[name]
            for name in (".claude/settings.json", ".gemini/settings.json", "AGENTS.md")
        }
    )
    before = project.files()

    reply = project.json("init", "--local", "--harness", "all", "--yes")

    assert project.git("status", "--porcelain") == ""
    assert "handrail-hook" in project.read(".claude/settings.local.json")
    assert ".gemini/settings.json" in [file["path"] for file in reply["notWritten"]]
    assert project.json("init", "--yes")["files"] == []
    project.run("uninstall", "--yes")
    assert project.files() == before


def test_a_package_gets_hooks_for_agents_started_there(project):
    project.commit({"services/api/go.mod": "module api\n"})
    reply = project.json("init", "--harness", "claude", "--package", "services/api/", "--yes")
    assert "handrail-hook" in project.read("services/api/.claude/settings.json")
    assert reply["stack"] == ["go"]
    project.run("sync")
    assert project.json("init", "--package", "../elsewhere", code=2)["code"] == "bad-package"


def test_undo_takes_init_back(project):
    before = project.files()
    project.run("init", "--harness", "all", "--yes")
    assert project.json("undo", "--yes")["undoes"] == "init"
    assert project.files() == before


def test_a_broken_settings_file_stops_init_before_any_write(project):
    project.write({".claude/settings.json": '{\n  "model": opus\n}'})
    before = project.files()
    error = project.json("init", "--yes", code=2)
    assert error["error"].startswith(".claude/settings.json:2 is not valid JSON")
    assert project.files() == before


def test_init_works_before_the_first_commit_and_refuses_elsewhere(tmp_path, home):
    fresh = Project.create(tmp_path / "Café shop", commit=False)
    assert fresh.json("init", "--harness", "codex", "--yes", env={"LANG": "C"})["applied"]
    assert Project(tmp_path).json("init", code=2)["code"] == "no-repository"
    assert Project.create(home, commit=False).json("init", code=2)["code"] == "user-level"


@pytest.mark.slow
def test_doctor_fixes_what_is_safe_and_lists_the_rest(project):
    project.run("init", "--harness", "claude", "--yes")
    os.unlink(project.root / ".claude/settings.json")
    (undo_set,) = (project.root / ".git/handrail/worktree/undo").iterdir()
    undo_set.write_text("{")
    project.write({"handrail.local.toml": ""})
    project.git("add", "--force", "handrail.local.toml")
    found = project.json("doctor", code=1)["findings"]

    reply = project.json("doctor", "--fix")

    assert reply["fixed"] == [finding for finding in found if finding["safe"]]
    assert len(reply["fixed"]) == 2
    assert [finding["code"] for finding in reply["findings"]] == ["local-config-tracked"]


@pytest.mark.parametrize("arguments", [(), ("nonsense",), ("init", "--nonsense"), ("plan",)])
def test_a_usage_error_is_one_json_document(project, arguments):
    done = project.run(*arguments, "--json", code=2)
    assert (done.json["ok"], done.json["exitCode"], done.err) == (False, 2, "")


@pytest.mark.parametrize(
    ("words", "offered"), [("handrail und", "undo"), ("handrail plan ne", "new next")]
)
def test_bash_completes_commands(project, words, offered):
    script = f"""eval "$(handrail completions bash)"
    COMP_WORDS=({words}); COMP_CWORD={words.count(" ")}; _handrail_completion handrail; echo "${{COMPREPLY[*]}}"
    """
    assert project.execute("bash", "-c", script).out == offered + "\n"
