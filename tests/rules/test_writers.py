"""`ignore`."""

import json

import pytest

from tests.rules.helpers import uninstall


def test_ignore_adds_to_the_user_s_lists_and_takes_back_only_its_own(project):
    assert "missing" in project.run("ignore", "--yes", code=2).err
    settings = '{\n  "model": "x",\n  "permissions": {"deny": ["Read(.env)", "Bash(rm:*)"]}\n}\n'
    project.write({".cursorignore": "build/\n", ".claude/settings.json": settings})
    project.write({".handrail/ignore": "\ufeff# Secrets\r\n.env\r\nold/\r\n"})
    project.run("ignore", "--yes")
    project.write({".handrail/ignore": ".env\n!keep.pem"})
    assert {one["code"] for one in project.json("check", code=1)["findings"]} == {"DRIFT"}
    project.run("ignore", "*.pem", "--yes")

    denied = json.loads(project.read(".claude/settings.json"))["permissions"]["deny"]
    assert denied == ["Read(.env)", "Bash(rm:*)", "Read(*.pem)"]
    assert project.read(".cursorignore").startswith("build/\n")
    for name in (".cursorignore", ".aiderignore", ".geminiignore"):
        assert "\n.env\n!keep.pem\n*.pem\n" in project.read(name)
    assert project.json("ignore")["files"] == []

    uninstall(project)
    assert set(project.files()) == {
        "README.md",
        ".cursorignore",
        ".claude/settings.json",
        ".handrail/ignore",
    }
    assert (project.read(".cursorignore"), project.read(".claude/settings.json")) == (
        "build/\n",
        settings,
    )


@pytest.mark.parametrize("settings", ["[]", '{"permissions": {"deny": "all"}}'])
def test_ignore_refuses_settings_of_another_shape(project, settings):
    project.write({".claude/settings.json": settings})
    before = project.files()
    assert ".claude/settings.json" in project.run("ignore", ".env", "--yes", code=2).err
    assert project.files() == before


def test_ignore_names_the_agents_that_it_does_not_reach(project):
    project.write({"handrail.toml": 'harnesses = ["claude", "codex"]\n'})
    assert "hides nothing from Codex," in project.run("ignore", ".env").out
