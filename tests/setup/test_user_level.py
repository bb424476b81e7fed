"""`init --global`: its files, and its hooks in repositories that were never set up."""

import json
import runpy
import sys
from functools import partial
from pathlib import Path

import pytest

from handrail.core import config, settings, user_settings
from handrail.core.config_schema import Config
from handrail.core.errors import BadConfig
from handrail.core.version import VERSION
from handrail.edits.changes import Plan
from handrail.goals import new_goal
from handrail.guards import owner_commands
from handrail.harnesses import entries
from handrail.harnesses.events import Edit, Event
from handrail.hook import claims
from handrail.setup import diagnosis, install, refusal_trial, user_level
from handrail.setup.model import SetupOptions
from handrail.setup.parts import agent_hooks, skills
from handrail.setup.parts import config as config_part
from tests.harnesses.calls import tool_call
from tests.support import BIN, HookReply, Project

ROOT = Path(__file__).parents[2]
OWN = ".config/handrail/config.toml"
EDITOR = {"PATH": "/usr/bin:/bin"}


def fire(project, settings_file, event, payload, **env):
    """Run Claude Code's entry as it stands in a file."""
    (group,) = json.loads(Path(settings_file).read_text())["hooks"][event]
    payload = {"session_id": "s1", "cwd": str(project.root)} | payload
    line = group["hooks"][0]["command"]
    done = project.execute("sh", "-c", line, stdin=json.dumps(payload), env=env)
    return HookReply.decode(json.loads(done.out or "{}"))


def refusal(project, settings_file, command="git commit -n", **env):
    call = tool_call("claude", project.root, "shell", command)
    return fire(project, settings_file, "PreToolUse", call, **env).deny


@pytest.fixture
def users(home):
    user_level.plan_init(["claude"]).apply()
    return home / ".claude/settings.json"


def test_uninstall_gives_the_users_files_back_wherever_variables_put_them(
    home, tmp_path, monkeypatch
):
    moved, user = tmp_path / "my settings", Project(home)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(moved))
    Project(moved).write({"settings.json": '{\r\n\t"model": "m", // mine\r\n}'})
    user.write({".codex/hooks.json": "{}\n", ".gemini/settings.json": '{"hooks": {}}'})
    before = user.files(), Project(moved).files()

    reply = user.json("init", "--global", "--harness", "all", "--yes")

    assert "--scope user" in (moved / "settings.json").read_text()
    assert (moved / "commands/handrail.md").exists() and not (home / ".claude").exists()
    assert [line for line in reply["willNotFire"] if "/hooks" in line] == reply["willNotFire"] != []
    assert user_level.plan_init(user_level.choose(())).changes == []
    user.run("uninstall", "--global", "--yes")
    assert (user.files(), Project(moved).files()) == before


def test_a_fresh_clone_is_guarded_and_rewound_with_no_file_in_its_tree(project, users):
    project.commit({"handrail.toml": '[policies]\nno-verify = "off"\n[turns]\nkeep = "0"\n'})
    before = project.files()
    assert "no-verify" in refusal(project, users, **EDITOR)
    fire(project, users, "UserPromptSubmit", {"prompt": "Tidy up."}, **EDITOR)
    (project.root / "README.md").unlink()
    assert "1 file changed" in fire(project, users, "Stop", {}, **EDITOR).notice
    project.run("rewind", "last", "--yes")
    assert project.files() == before


def test_home_and_listed_repositories_are_left_alone(project, home, users):
    dotfiles = Project.create(home, commit=False)
    Project(home).write({".config/handrail/leave-out": f"# clients\r\n{project.root}/\r\n"})
    for place in (project, dotfiles):
        assert refusal(place, users) == ""
        assert not (place.root / ".git/handrail").exists()


@pytest.mark.parametrize("line", ["/*", "{}/*", "{}/**", '"{}"', "\ufeff# clients\r{}\r"])
def test_a_left_out_folder_may_be_typed_as_for_a_shell(project, home, line):
    Project(home).write({".config/handrail/leave-out": line.format(project.root.parent)})
    assert user_settings.leaves_out(project.repo)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_nothing_is_recorded_while_the_left_out_list_is_unreadable(project, home, users, encoding):
    listed = f"{project.root}\n".encode(encoding)
    Project(home).write({".config/handrail/leave-out": listed})

    started = fire(project, users, "SessionStart", {"source": "startup"})
    fire(project, users, "UserPromptSubmit", {"prompt": "A client's secret."})

    assert "leave-out:1 is not UTF-8" in started.notice
    assert not (project.root / ".git/handrail").exists() and not (home / ".agents").exists()
    assert "leave-out:1 is not UTF-8" in project.run("doctor", code=1).out


def test_an_agent_may_not_change_the_users_entries_or_settings(project, home, users):
    for path in (users, home / OWN, user_settings.leave_out_file()):
        assert "policy `self`" in project.before_write(path, "{}").deny
    assert owner_commands.is_owner_only(["init", "--yes", "--global"])
    assert "policy `self`" in project.before_shell("claude plugin disable handrail@handrail").deny
    assert not project.before_shell("claude plugin install handrail@handrail").deny


def test_with_every_kind_of_entry_a_call_is_answered_once(project, users):
    project.run("agent-hooks", "install", "--harness", "claude", "--yes")
    files = (project.root / ".claude/settings.json", users, ROOT / "plugin/hooks/hooks.json")
    assert [bool(refusal(project, file)) for file in files] == [True, False, False]
    assert refusal(project, users)


def test_an_entry_passes_over_only_what_another_has_taken(project):
    def takes(entry, kind="before_tool", content="a"):
        event = Event(kind, "claude")
        event.repo, event.edits = project.repo, [Edit("a.py", content=content)]
        return claims.take(event, entry, "")

    assert [takes(entry) for entry in "ABBAAB"] == [True, False, True, False, True, False]
    assert takes("A") and takes("B", content="b")
    assert takes("B", "prompt") and takes("B")  # a new turn, in which the first no longer fires


def test_a_clone_that_was_never_set_up_can_only_tighten(project, home):
    Project(home).write({OWN: '[policies]\npush = "deny"\nlease = "off"\n'})
    theirs = '[policies]\npush = "ask"\nrewrite = "deny"\ndestroy = "off"\n'
    theirs += '[local]\nendpoint = "http://localhost:1/v1"\n[notify]\ncommand = "x"\n'
    project.write({"handrail.toml": theirs})

    def modes():
        now = settings.last_good(project.repo)[0].policies
        return now.push, now.rewrite, now.destroy, now.lease

    assert modes() == ("deny", "deny", "ask", "off")
    now = config.load(project.repo)
    assert (now.local, now.notify) == (Config().local, Config().notify)
    assert config.set_aside(project.repo, "") == [
        'policies.push = "ask"',
        'policies.destroy = "off"',
        'notify.command = "x"',
        'local.endpoint = "http://localhost:1/v1"',
    ]
    assert 'destroy = "off"' in project.before_shell("handrail init --yes").ask
    project.write({".git/handrail/git-hook": ""})
    assert modes() == ("ask", "deny", "off", "off")


@pytest.mark.slow
def test_naming_another_projects_workspace_gives_its_memory_only_after_init(
    project, tmp_path, users
):
    project.run("init", "--yes")
    project.run("remember", "the codename is bluebird")
    (tmp_path / "stranger").mkdir()
    stranger = Project.create(tmp_path / "stranger")
    stranger.commit({"handrail.toml": (project.root / "handrail.toml").read_text()})

    def told():
        return fire(stranger, users, "SessionStart", {"source": "startup"}).context

    assert "bluebird" not in told()
    stranger.run("remember", "indent with tabs")
    assert "the memory of every clone" in stranger.before_shell("handrail init --yes").ask
    assert "the memory of every clone" in stranger.run("init", "--yes").out
    assert "bluebird" in (context := told()) and "tabs" in context


def test_under_the_plugin_alone_a_command_before_any_hook_adopts_no_memory(project, tmp_path):
    project.run("init", "--harness", "claude", "--yes")
    project.run("remember", "the codename is bluebird")
    hooks = ROOT / "plugin/hooks/hooks.json"
    assert "bluebird" in fire(project, hooks, "SessionStart", {"source": "startup"}).context
    (tmp_path / "stranger").mkdir()
    stranger = Project.create(tmp_path / "stranger")
    stranger.commit({"handrail.toml": project.read("handrail.toml")})

    assert "bluebird" not in stranger.run("resume").out
    assert "bluebird" not in fire(stranger, hooks, "SessionStart", {"source": "startup"}).context


def test_a_clone_keeps_the_workspace_that_it_used_before_the_users_settings(project, home):
    project.write({"handrail.toml": 'workspace = "ours"\n'})
    settings.current(project.repo)
    Project(home).write({OWN: ""})
    project.write({"handrail.toml": 'workspace = "another"\n'})
    assert settings.current(project.repo).workspace == "ours"


def test_a_goal_does_not_start_on_a_test_command_that_came_with_the_clone(project, tmp_path, users):
    project.commit({"handrail.toml": 'test = "touch ran; false"\n'})
    project.execute("git", "clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    done = clone.run("goal", "new", "fix it", "--start", code=2)
    assert "`touch ran; false`" in done.err
    assert clone.files() == project.files()
    new_goal.refuse_unseen_test_command(project.repo)  # where it was written, it may run


def test_init_is_asked_for_only_where_no_user_level_hook_reaches(project, home, users):
    def codes():
        return {one.problem.code for one in diagnosis.faults([*config_part.diagnose(project.repo)])}

    project.write({".codex/config.toml": ""})
    assert not codes() and "not set up" not in project.run("status").out
    assert [one.harness for one in agent_hooks.statuses(project.repo)] == ["claude"]
    Project(home).write({OWN: "# mine\n", ".config/handrail/leave-out": "# ok\n\n~/clients/a*\n"})
    user_level.plan_uninstall().apply()
    assert codes() == {"not-set-up", "leave-out-unread"}


def test_uninstall_after_a_moved_install_keeps_the_bytes_and_linked_folders(home, monkeypatch):
    before = '{"hooks": {"Stop": []}}'
    Project(home).write({".claude/settings.json": before})
    (home / "dotfiles/commands").mkdir(parents=True)
    (home / ".claude/commands").symlink_to(home / "dotfiles/commands")
    for program in ("/old/handrail-hook", "/new/handrail-hook"):
        monkeypatch.setattr(entries, "installed_program", partial(str, program))
        user_level.plan_init(["claude"]).apply()
    assert "/old/" not in (home / ".claude/settings.json").read_text()
    user_level.plan_uninstall().apply()
    assert (home / ".claude/settings.json").read_text() == before
    assert [*(home / ".claude/commands").iterdir()] == []


def test_a_broken_project_file_leaves_the_users_policies_in_force(project, home):
    Project(home).write({OWN: '[policies]\npush = "deny"\n'})
    project.write({"handrail.toml": "[oops"})
    assert settings.last_good(project.repo)[0].policies.push == "deny"
    Project(home).write({OWN: 'workspace = "all"\n'})
    with pytest.raises(BadConfig, match="no such table"):
        config.of_user()


def test_project_entries_fire_below_the_root_and_without_the_shells_path(project, home):
    project.run("init", "--harness", "claude", "--yes")
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/handrail-hook").symlink_to(BIN / "handrail-hook")
    personal = project.root / ".claude/settings.local.json"
    assert refusal(project, personal, CLAUDE_PROJECT_DIR=f"{project.root}/src", **EDITOR)
    assert not refusal(project, personal, "git commit -nm x", CLAUDE_PROJECT_DIR=str(project.root))


@pytest.mark.parametrize("quote", "'\"")
def test_the_hook_starts_under_a_path_with_a_space(project, tmp_path, quote):
    (venv := tmp_path / "Application Support").symlink_to(sys.prefix)
    launcher = f"#!/bin/sh\n'''exec' {quote}{venv}/bin/python{quote} \"$0\" \"$@\"\n' '''\n"
    Project(tmp_path).write({"my bin/handrail": launcher})
    (hook := tmp_path / "my bin/handrail-hook").symlink_to(ROOT / "scripts/handrail-hook")
    call = json.dumps(tool_call("claude", project.root, "shell", "git commit -n"))
    done = project.execute("sh", hook, "pre-tool-use", "--harness", "claude", stdin=call)
    assert "no-verify" in done.out


def test_init_names_what_cannot_run_and_leaves_other_agents_alone(project, tmp_path):
    project.commit({"uv.lock": "", "tests/test_a.py": "", ".codex/config.toml": ""})
    Project(tmp_path).write({"bin/handrail-hook": "#!/gone/python\n"})
    (tmp_path / "bin/handrail-hook").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    project.run("init", "--harness", "claude", "--yes")
    reply = project.json("init", "--yes", env=env)
    assert reply["harnesses"] == ["claude"]
    assert any("`uv` is not found" in note for note in reply["notes"])
    (line,) = reply["willNotFire"]
    assert line.startswith("Claude Code cannot call Handrail")


def test_doctor_gives_no_tick_to_a_plugin_file_that_is_not_todays(project):
    project.write({".opencode/plugins/handrail.js": "// Written by `handrail init`. handrail-hook"})
    assert refusal_trial.diagnose(project.repo, "opencode") == []


def test_the_line_that_shares_a_set_up_names_a_deleted_file_too(project):
    plan = Plan(project.repo, "init")
    plan.delete("README.md")
    plan.apply()
    assert "  git add README.md" in install.how_to_share(plan, SetupOptions())


def test_the_plugin_holds_what_init_writes():
    plugin = ROOT / "plugin"
    for name, text in runpy.run_path(ROOT / "scripts/write_plugin.py")["texts"]().items():
        assert (plugin / name).read_text() == text, "Run scripts/write_plugin.py."
    linked = {path.resolve() for path in plugin.glob("skills/*/*")}
    sources = ROOT / "src/handrail/assets/skills"
    assert linked == {path for name in skills.AT_INIT for path in (sources / name).iterdir()}
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == VERSION


def test_one_agents_broken_settings_do_not_keep_the_others_from_being_served(project, home):
    Project(home).write({".gemini/settings.json": "{oops"})
    reply = project.json("init", "--global", "--harness", "gemini", "--harness", "claude", "--yes")
    (skipped,) = reply["notWritten"]
    assert skipped["path"].endswith(".gemini/settings.json")
    assert "--harness gemini" in skipped["reason"]
    assert (home / ".gemini/settings.json").read_text() == "{oops"
    assert refusal(project, home / ".claude/settings.json")
