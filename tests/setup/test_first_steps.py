"""What a newcomer reads first is true of their project, and can be pasted."""

import json
import shlex
import tomllib

import pytest

from tests.support import Project

MONOREPO = {"scripts": {"test:all": "pnpm -r test"}, "devDependencies": {"typescript": "5"}}


@pytest.mark.parametrize(
    ("files", "stack", "check", "protect"),
    [
        (
            {"package.json": json.dumps(MONOREPO), "pnpm-lock.yaml": "", "a/b/x.test.ts": ""},
            ["node", "typescript"],
            "pnpm run test:all",
            "**/*.test.*",
        ),
        ({"justfile": "test: unit\n", "test/a.sh": ""}, [], "just test", "test/"),
        (
            {"go.mod": "", "a_test.go": "", "b/b_test.go": ""},
            ["go"],
            "go test ./...",
            "**/*_test.go",
        ),
        ({"uv.lock": "", "tests/test_a.py": ""}, ["python"], "uv run pytest -q", "tests/"),
        ({"build.gradle": "", "src/test/A.java": ""}, ["java"], "gradle test", "src/test/"),
    ],
)
def test_init_ends_with_a_goal_that_runs_and_protects_the_tests(
    project, files, stack, check, protect
):
    project.commit(files)
    offered = shlex.split(project.run("init", "--yes").out.splitlines()[-1])
    assert offered[4:] == ["--check", check, "--protect", protect, "--start"]
    assert tomllib.loads(project.read("handrail.toml")).get("stack", []) == stack


@pytest.mark.slow
def test_a_later_setting_stays_out_of_the_tables_that_are_commented_out(project):
    assert project.run("init", "--yes").out.count("--harness") == 1
    project.run("init", "--yes", "--harness", "claude")
    restored = project.read("handrail.toml").replace("# [", "[")
    assert tomllib.loads(restored)["harnesses"] == ["claude"]
    project.run("uninstall", "--yes")
    assert "handrail.toml" not in project.files()


def test_before_init_the_doctor_names_that_one_step(project):
    project.commit({".claude/settings.json": "{}"})
    assert [finding["code"] for finding in project.json("doctor")["findings"]] == ["not-set-up"]


@pytest.mark.slow
def test_the_doctor_speaks_in_sentences_and_status_names_only_the_agent_that_is_held_up(project):
    project.run("init", "--yes", "--harness", "claude", "--harness", "codex", "--mcp")
    for line in project.run("doctor").out.splitlines():
        if line.startswith(("✓", "·", "!")) and "Policies" not in line:
            assert line[2].isupper() and line.endswith("."), line
    assert "Agent hooks: on for claude; will not fire in codex;" in project.run("status").out


def test_a_groups_help_cuts_no_description_short(project):
    said = project.run("goal", code=2).err
    assert said.startswith("`handrail goal` needs a command.")
    assert "..." not in said.partition("Commands:")[2]


@pytest.mark.parametrize("word", ["decisions", "search", "gates", "version", "compact"])
def test_a_word_that_is_no_command_leads_to_one_that_exists(project, word):
    meant = project.run(word, code=2).err.split("`")[3]
    project.run(*meant.split(), "--help")


@pytest.mark.slow
def test_in_a_new_clone_the_doctor_names_each_cause_once_and_init_settles_them(project, tmp_path):
    project.run("init", "--yes", "--harness", "claude")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert [f["code"] for f in clone.json("doctor")["findings"]] == ["git-hook-off", "index-cold"]
    clone.run("init", "--yes")
    assert clone.json("doctor")["findings"] == []
    assert clone.git("status", "--short") == ""


def test_personal_settings_that_are_written_after_init_stay_out_of_git(project):
    project.run("init", "--yes", "--harness", "codex")
    project.write({"handrail.local.toml": "[policies]\npush = 'off'\n"})

    assert "handrail.local.toml" not in project.git("status", "--porcelain")
