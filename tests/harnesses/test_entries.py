import json
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

import handrail
from handrail.core import repo
from handrail.core.errors import Refused
from handrail.edits.changes import Outside, Plan
from handrail.harnesses import presence
from handrail.harnesses.catalogue import HOOKS
from handrail.harnesses.codex.config import approval_hashes
from handrail.setup.model import SetupOptions
from handrail.setup.parts import agent_hooks
from tests.harnesses.calls import denial, installed_line, tool_call
from tests.support import Project

WITH_LINES = [harness for harness in HOOKS if harness != "opencode"]
IN_JSON = [harness for harness in WITH_LINES if harness != "cline"]


def install(project, *harnesses, **options):
    plan = Plan(project.repo, "init")
    agent_hooks.install(plan, SetupOptions(harnesses or tuple(HOOKS), **options))
    plan.apply()
    return plan


def uninstall(project, *, as_colleague=True):
    if as_colleague:
        shutil.rmtree(project.repo.clone_state(), ignore_errors=True)
    agent_hooks.remove(plan := Plan(project.repo, "uninstall"))
    plan.apply()


@pytest.mark.parametrize("harness", IN_JSON)
def test_other_programs_hooks_stay_in_order(project, harness):
    site = HOOKS[harness]
    first, second = list(site.events)[:2]

    def foreign(command):
        entry = {"type": "command", "command": command}
        return {"matcher": "compact", "hooks": [entry]} if site.form == "groups" else entry

    mine = {"version": 1, "model": "m", "hooks": {first: [foreign("a")], second: [foreign("b")]}}
    project.write({site.file: json.dumps(mine)})
    install(project, harness)
    edited = json.loads(project.read(site.file))
    for settings in (edited, mine):
        settings["hooks"][first].append(foreign("c"))
    project.write({site.file: json.dumps(edited)})

    assert install(project, harness).changes == []
    assert project.read(site.file).count(
        "cat >/dev/null" if not site.denies_by_status else "echo"
    ) == len(site.events)
    uninstall(project)
    assert project.read(site.file) == json.dumps(mine)


def test_a_saved_file_comes_back_byte_for_byte_and_ours_are_deleted(project):
    text = '\ufeff{\r\n\t// café\r\n\t"model": "m", /* kept */\r\n}'
    project.commit({".gemini/settings.json": text, ".gitignore": ".claude/\n", "web/a": ""})
    before = project.files()
    install(project, packages=("web",))
    assert {"web/.claude/settings.json", "web/.gemini/settings.json"} <= set(project.files())
    assert "web/.codex/hooks.json" not in project.files()
    uninstall(project)
    assert project.files() == before


@pytest.mark.parametrize("text", ["", "{}\n", '{"hooks": {"Stop": []}}'])
def test_empty_parts_that_were_the_users_come_back(project, text):
    project.write({".claude/settings.json": text})
    install(project, "claude")
    uninstall(project, as_colleague=False)
    assert project.read(".claude/settings.json") == text


def test_an_entry_in_the_users_group_is_updated_and_removed_alone(project):
    hooks = [{"command": "handrail agent-hook stop --harness claude"}, {"command": "mine"}]
    project.write({".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}})})
    install(project, "claude")
    assert project.read(".claude/settings.json").count('"handrail-hook stop') == 1
    uninstall(project)
    left = json.loads(project.read(".claude/settings.json"))
    assert left == {"hooks": {"Stop": [{"hooks": hooks[1:]}]}}


def test_local_changes_no_tracked_file(project):
    project.commit({".claude/settings.json": "{}", ".gemini/settings.json": "{}"})
    plan = install(project, local=True)
    assert project.git("diff", "--name-only") == ""
    assert [skipped["path"] for skipped in plan.not_written] == [".gemini/settings.json"]
    assert "handrail-hook" in project.read(".claude/settings.local.json")
    install(project, "claude")
    assert ".claude/settings.local.json" not in project.files()


@pytest.mark.parametrize("files", [{".clinerules": "rules"}, {".clinerules/hooks/TaskStart": "x"}])
def test_the_users_own_file_is_never_replaced(project, files):
    project.write(files)
    assert install(project, "cline").not_written
    uninstall(project)
    assert all(project.read(name) == text for name, text in files.items())


@pytest.mark.parametrize("harness", HOOKS)
def test_nothing_is_written_through_a_link_out_or_at_home(project, harness, home):
    (outside := home / ".config/tool").mkdir(parents=True)
    (project.root / HOOKS[harness].file.split("/")[0]).symlink_to(outside)
    for place in (project, Project.create(home, commit=False)):
        with pytest.raises(Outside):
            install(place, harness)
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_a_broken_file_is_refused_by_name(project, text):
    project.write({".codex/hooks.json": text})
    with pytest.raises(Refused, match=r"\.codex/hooks\.json"):
        install(project)
    assert set(project.files()) == {"README.md", ".codex/hooks.json"}


@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "with-system-packages"])
def test_the_hook_finds_a_package_that_was_installed_in_an_environment(tmp_path, project, is_open):
    venv.create(prefix := tmp_path / "my env", system_site_packages=is_open, symlinks=True)
    (packages,) = prefix.glob("lib/python*/site-packages")
    (packages / "handrail").symlink_to(Path(handrail.__file__).parent)
    (packages / "site.pth").write_text("import sys; sys.stderr.write('site ran')\n")
    (prefix / "bin/handrail").write_text(f"#!{prefix}/bin/python\n")
    hook = shutil.copy(Path(__file__).parents[2] / "scripts/handrail-hook", prefix / "bin")

    done = project.execute("sh", hook, "stop", "--harness", "claude", stdin='{"cwd": "/"}')
    assert (done.json, "site ran" in done.err) == ({}, is_open)


@pytest.mark.slow
def test_entries_guard_under_a_path_with_spaces_and_from_a_subfolder(tmp_path):
    project = Project.create(tmp_path / "Client Work/shop (v2)")
    project.write({"sub dir/a": ""})
    install(project)
    assert not any(str(tmp_path).encode() in data for data in project.files().values())
    for harness in WITH_LINES:
        line = installed_line(project, harness, "pre-tool-use")
        for folder, command in ((".", "git commit -n"), ("sub dir", "git commit -n"), (".", "ls")):
            stdin = json.dumps(tool_call(harness, project.root / folder, "shell", command))
            done = project.execute("sh", "-c", line, stdin=stdin, cwd=folder, code=None)
            assert ("no-verify" in denial(harness, done)) is (command != "ls"), (harness, done)


@pytest.mark.slow
@pytest.mark.parametrize("script", [None, "#!/gone/python\n", "#!/bin/sh\nexit 2\n", "damaged"])
def test_a_missing_or_broken_program_blocks_nothing_and_says_so(project, tmp_path, script):
    install(project)
    if script == "damaged":  # the script is there, and the package is not
        script = (Path(__file__).parents[2] / "scripts/handrail-hook").read_text()
        (tmp_path / "handrail").write_text(f"#!{os.path.realpath(sys.executable)}\n")
    if script:
        (tmp_path / "handrail-hook").write_text(script)
        (tmp_path / "handrail-hook").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    for harness in set(WITH_LINES) - {"windsurf" if "exit 2" in (script or "") else ""}:
        for event in {"prompt-submit", "pre-tool-use", "stop"} & {*HOOKS[harness].events.values()}:
            line = installed_line(project, harness, event)
            done = project.execute("sh", "-c", line, stdin="{}", env=env, code=None)
            assert done.code != 2 if harness == "windsurf" else done.code == 0
            assert harness == "windsurf" or set(done.json) <= {"systemMessage"}
            assert event != "prompt-submit" or "handrail" in (done.out + done.err).lower()


def standing(project, harness):
    return next(s for s in agent_hooks.statuses(project.repo) if s.harness == harness)


def test_codex_needs_the_folder_and_each_entry_trusted(project, home):
    install(project, "codex")
    (config := home / ".codex/config.toml").parent.mkdir()
    assert "does not trust this folder" in agent_hooks.will_not_fire(project.repo)[0]
    text = f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
    config.write_text(text)
    assert standing(project, "codex").problem == "9 of its 9 entries are not approved"
    for key, digest in approval_hashes(project.repo).items():
        text += f'[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n'
    config.write_text(text)
    assert agent_hooks.will_not_fire(project.repo) == []
    project.write({".codex/hooks.json": project.read(".codex/hooks.json").replace("600", "9", 1)})
    assert standing(project, "codex").problem == "1 of its 9 entries are not approved"


def test_trust_in_the_other_harnesses(project, home):
    install(project)
    names = ("claude", "gemini", "copilot", "cursor")
    assert [standing(project, name).trust.trusted for name in names] == [True, False, False, None]
    above = str(project.root.parent)
    Project(home).write(
        {
            ".claude/settings.json": '{"disableAllHooks": true}',
            ".gemini/trustedFolders.json": json.dumps({above: "TRUST_FOLDER"}),
            ".copilot/config.json": "// managed\n" + json.dumps({"trustedFolders": [above]}),
        }
    )
    assert [standing(project, name).trust.trusted for name in names] == [False, True, True, None]


def test_status_says_when_hooks_last_fired(project):
    assert project.run("agent-hooks", "install", code=2).err.count("--harness") == 1
    project.write({"CLAUDE.md": ""})
    assert presence.with_hooks(project.repo) == ["claude"]
    project.run("agent-hooks", "install", "--yes")
    assert "installed, trusted, never fired" in project.run("agent-hooks", "status").out
    project.start()
    assert project.json("agent-hooks", "status")["harnesses"][0]["lastFired"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["entry", "file"])
def test_doctor_puts_back_what_went_missing(project, damage):
    project.run("init", "--harness", "claude", "--yes")
    whole = json.loads(project.read(name := ".claude/settings.json"))
    project.write({name: json.dumps({"hooks": whole["hooks"] | {"Stop": []}})})
    if damage == "file":
        shutil.rmtree(project.root / ".claude")
    project.run("doctor", "--fix", "--yes", code=None)
    assert json.loads(project.read(name))["hooks"] == whole["hooks"]


def test_a_new_worktree_gets_entries_that_were_never_committed(project, tmp_path):
    install(project, "claude", "opencode", local=True)
    project.git("worktree", "add", "-q", tmp_path / "other")
    other = repo.require(str(tmp_path / "other"))
    assert agent_hooks.will_not_fire(other)
    agent_hooks.prepare_worktree(project.repo, other)
    assert agent_hooks.will_not_fire(other) == []


def test_status_shows_the_commands_as_they_stand(project):
    project.run("agent-hooks", "install", "--harness", "all", "--yes")
    edited = project.read(".codex/hooks.json").replace("hook stop --harness codex", "hook stop -x")
    project.write({".codex/hooks.json": edited})
    found = {h["id"]: h["commands"] for h in project.json("agent-hooks", "status")["harnesses"]}
    assert [name for name, commands in found.items() if not commands] == ["opencode"]
    stop = next(one for one in found["codex"] if one["event"] == "Stop")
    assert stop["command"].startswith("handrail-hook stop -x")
    text = project.run("agent-hooks", "status").out
    assert text.count(".claude/settings.json: handrail-hook EVENT --harness claude\n") == 1
    assert ".windsurf/hooks.json: handrail-hook EVENT --harness windsurf\n" in text
    assert ".codex/hooks.json: handrail-hook stop -x\n" in text


def test_a_harness_without_hooks_is_listed_as_skipped(project):
    project.write({".agents/rules/a.md": "A\n", ".codex/config.toml": ""})
    reply = project.json("agent-hooks", "install")
    assert (reply["harnesses"], reply["notWritten"][0]["path"]) == (["codex"], "antigravity")
    assert "SKIPPED  deepseek" in project.run("agent-hooks", "install", "--harness", "deepseek").out
    assert "'claude'" in project.run("agent-hooks", "install", "--harness", "x", code=2).err


def test_the_plugin_is_not_held_to_the_projects_eslint_rules(project):
    install(project, "opencode")
    assert project.read(".opencode/plugins/handrail.js").splitlines()[1] == "/* eslint-disable */"


def test_upgrade_replaces_the_plugin_that_only_opencode_1_loads(project):
    project.run("init", "--harness", "opencode", "--yes")
    today = project.read(file := ".opencode/plugins/handrail.js")
    project.write(
        {file: today.partition("export default")[0] + "export const Handrail = server;\n"}
    )

    project.run("upgrade", "--yes")

    assert project.read(file) == today
