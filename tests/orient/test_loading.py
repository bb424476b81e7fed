import json

import pytest

from tests.support import Project


def loaded(project, harness, **options):
    return project.json("harness", "loaders", "--harness", harness, **options)["harnesses"][0]


def test_detect_looks_at_home_only_when_asked(project, home):
    project.write({".cursor/rules/a.mdc": "x", ".deepseek/config.toml": ""})
    (home / ".codex").mkdir()

    here, both = project.json("harness", "detect"), project.json("harness", "detect", "--user")

    assert here["detected"] == ["cursor", "deepseek"]
    assert both["detected"] == ["codex", "cursor", "deepseek"]
    assert {"claude", "opencode", "antigravity", "copilot"} < {h["id"] for h in here["harnesses"]}


def test_a_cap_is_shared_by_the_files_down_to_the_starting_folder(project):
    project.write({"AGENTS.md": "a" * 32_760 + "\n", "api/AGENTS.md": "one\ntwo\nthree\n"})

    found = loaded(project, "codex", cwd="api")

    assert [(i["path"], i["loadedBytes"], i["cutAtLine"]) for i in found["items"]] == [
        ("AGENTS.md", 32_761, None),
        ("api/AGENTS.md", 7, 2),
    ]
    assert found["cutBytes"] == 7
    assert "CUT at line 2" in project.run("harness", "loaders", cwd="api").out


def test_imports_count_and_rules_for_some_paths_do_not(project):
    scoped = "---\npaths: [db/**]\n---\nLater.\n"
    project.write({"CLAUDE.md": "@café.md\n", "café.md": "é\n", ".claude/rules/db.md": scoped})

    found = loaded(project, "claude")

    assert [(i["path"], i["importedBy"]) for i in found["items"]] == [
        ("CLAUDE.md", None),
        ("café.md", "CLAUDE.md"),
    ]
    assert (found["bytes"], found["estimatedTokens"]) == (13, 4)


def test_tokens_covers_the_repositories_beside_this_one(project, tmp_path):
    Project.create(tmp_path / "other").write({"AGENTS.md": "Be brief.\n"})

    found = project.json("tokens", "--harness", "codex", "--repos")["repositories"]

    assert [one["harnesses"][0]["bytes"] for one in found] == [10, 0]
    assert "missing" in project.run("tokens", "--repos", "missing", code=2).err


def test_a_transcript_is_broken_down_and_unknown_tokens_are_not_zero(project, home):
    messages = [
        ("user", "Fix it."),
        ("assistant", [{"type": "tool_use", "input": {"a": 1}}]),
        ("user", [{"type": "tool_result", "content": "x" * 100}]),
        ("assistant", [{"type": "text", "text": "Done."}]),
    ]
    lines = [json.dumps({"type": role, "message": {"content": said}}) for role, said in messages]
    Project(home).write({".claude/projects/shop/s1.jsonl": "\n".join([*lines, '{"cut'])})
    project.run("init", "--harness", "claude", "--yes")
    project.start(session="s1")

    found = project.json("tokens", "--session")

    sizes = {part["kind"]: part["bytes"] for part in found["parts"]}
    assert sizes == {"tool results": 100, "prompts": 7, "tool calls": 7, "replies": 5}
    assert found["reportedTokens"] is None
    assert project.json("tokens", "--session", "README.md", code=2)["code"] == "not-a-transcript"
    assert project.json("tokens", "--session", "s2", code=2)["code"] == "no-transcript"


@pytest.mark.slow
def test_a_fresh_set_up_for_every_harness_loads_nothing_twice(project):
    project.run("init", "--harness", "all", "--yes")

    for harness in project.json("harness", "loaders")["harnesses"]:
        assert [item["path"] for item in harness["items"]].count("AGENTS.md") == 1, harness["id"]
    assert project.json("check")["findings"] == []


def test_a_harness_folder_that_was_moved_is_followed(project, home):
    skill = "---\nname: a\ndescription: b\n---\n"
    said = json.dumps({"type": "user", "message": {"content": "Fix it."}}) + "\n"
    moved = {"AGENTS.md": "x", "skills/a/SKILL.md": skill, "projects/shop/s1.jsonl": said}
    Project(home / "moved").write(moved)
    Project(home).write({".codex/AGENTS.md": "unread"})
    env = dict.fromkeys(("CODEX_HOME", "CLAUDE_CONFIG_DIR"), str(home / "moved"))

    paths = [item["path"] for item in loaded(project, "codex", env=env)["items"]]

    assert paths == ["~/moved/AGENTS.md", "~/moved/skills/a/SKILL.md"]
    assert project.json("tokens", "--session", "s1", env=env)["bytes"] == 7
