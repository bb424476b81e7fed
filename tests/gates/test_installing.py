import os
import re
import shutil
import sys

import pytest

from handrail.gates.install import lefthook
from tests.gates.support import Gated

HOOK = ".git/hooks/pre-commit"


def ours(shop):
    return f'pre_commit = ["mark"]\ncommands.mark = "echo ours >> {shop.log}"'


def state(path):
    return path.read_bytes(), path.lstat().st_mode


def test_init_declares_no_gate_and_uninstall_leaves_no_hook(shop):
    shop.commit({"tests/test_a.py": "assert False\n"})
    shop.run("init", "--yes")

    stages = shop.json("hooks", "status")["stages"]
    assert [(stage["active"], stage["gates"]) for stage in stages] == [(True, [])] * 3
    assert shop.try_commit() == ""
    assert "hooksPath" not in shop.read(".git/config")
    shop.run("uninstall", "--yes")
    assert not list(shop.root.glob(".git/hooks/*"))


@pytest.mark.parametrize("kind", ["shell", "python", "link"])
def test_the_teams_hook_keeps_running_and_comes_back_as_it_was(shop, kind):
    check = f"echo team >> {shop.log}\n! git diff --cached --name-only | grep -q BAD\n"
    shop.script(".git/hooks/pre-commit.check", "#!/bin/sh\n" + check)
    by_name = b'#!/bin/bash\n# caf\xe9\nexec "$(dirname "$0")/$(basename "$0").check"'
    if kind == "python":
        text = f"#!{sys.executable}\nimport os, sys\nos.execl(sys.argv[0] + '.check', 'check')\n"
        shop.script(HOOK, text, 0o750)
    elif kind == "link":
        shop.script("scripts/hook", by_name)
        (shop.root / HOOK).symlink_to("../../scripts/hook")
    else:
        shop.script(HOOK, by_name, 0o750)
    original = state(shop.root / HOOK)
    shop.declare(ours(shop))
    assert shop.install()["files"] == []
    (shop.root.parent / "log").unlink()

    shop.stage({"fine": ""})
    shop.try_commit()
    shop.stage({"BAD": ""})
    shop.try_commit(code=1)

    assert shop.logged() == ["team", "ours", "team"]
    assert shop.git("status", "--porcelain") == "A  BAD"
    shop.run("uninstall", "--yes")
    assert state(shop.root / HOOK) == original
    assert sorted(os.listdir(shop.root / ".git/hooks")) == ["pre-commit", "pre-commit.check"]
    assert not (shop.root / ".git/hooks.kept").exists()


def test_undo_moves_a_linked_hook_both_ways(shop):
    shop.script("scripts/hook", "#!/bin/sh\n")
    (hook := shop.root / HOOK).parent.mkdir(exist_ok=True)
    hook.symlink_to("../../scripts/hook")
    shop.install()
    wrapper = state(hook)
    shop.run("uninstall", "--yes")

    shop.run("undo", "--yes")
    assert state(hook) == wrapper
    shop.run("undo", "--yes")
    assert os.readlink(hook) == "../../scripts/hook"
    assert shop.read("scripts/hook") == "#!/bin/sh\n"
    assert not list(shop.root.glob(".git/hooks.kept/*"))


def test_a_hook_that_was_switched_off_stays_off(shop):
    shop.script(HOOK, "#!/bin/sh\nexit 1\n", 0o644)
    original = state(shop.root / HOOK)
    shop.declare(ours(shop))

    shop.try_commit()
    shop.run("uninstall", "--yes")

    assert shop.logged() == ["ours"]
    assert state(shop.root / HOOK) == original


def test_an_existing_push_hook_keeps_its_arguments_and_input(shop):
    shop.add_remote()
    shop.script(".git/hooks/pre-push", f'#!/bin/sh\necho "$# $1 $(cat)" >> {shop.log}\n')
    shop.declare(f'pre_push = ["mark"]\ncommands.mark = "echo ours >> {shop.log}"')

    shop.git("push", "-q", "origin", "main")

    head = shop.git("rev-parse", "HEAD")
    assert shop.logged() == [f"2 origin refs/heads/main {head} refs/heads/main {'0' * 40}", "ours"]


def test_hooks_that_find_their_files_relative_to_themselves_stay_in_place(shop):
    shop.script(".husky/_/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/h"\n')
    shop.write({".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n'})
    shop.commit({".husky/pre-commit": f"echo team >> {shop.log}\n"})
    shop.git("config", "core.hooksPath", ".husky/_")
    shop.write({"handrail.toml": f"[gates]\n{ours(shop)}"})

    reply = shop.install()
    shop.try_commit()

    assert shop.logged() == ["team", "ours"]
    assert shop.git("config", "core.hooksPath") == ".husky/_"
    assert "handrail git-hook commit-msg" in reply["notWritten"][0]["reason"]


@pytest.mark.parametrize("folder", [".githooks", "../global-hooks"])
def test_hooks_that_are_not_ours_to_change_get_the_line_to_add(shop, folder):
    shop.script(f"{folder}/pre-commit", "#!/bin/sh\n")
    shop.commit({"handrail.toml": f"[gates]\n{ours(shop)}"})
    shop.git("config", "core.hooksPath", folder)

    reason = shop.install(*["--local"] * (folder == ".githooks"))["notWritten"][0]["reason"]

    assert shop.read(f"{folder}/pre-commit") == "#!/bin/sh\n"
    assert shop.git("status", "--porcelain") == ""
    assert not shop.json("hooks", "status")["stages"][0]["active"]
    shop.script(f"{folder}/pre-commit", "#!/bin/sh\n" + reason.partition("line: ")[2])
    shop.try_commit()
    assert shop.logged() == ["ours"]
    assert shop.json("hooks", "status")["stages"][0]["active"]


def test_a_fresh_clone_runs_nothing_even_through_committed_hooks(shop):
    shop.git("config", "core.hooksPath", ".githooks")
    shop.declare(ours(shop))
    shop.commit()
    clone = Gated(shop.root.parent / "clone")
    shop.git("clone", "-q", "-c", "core.hooksPath=.githooks", ".", clone.root)

    assert clone.try_commit() == ""
    assert "hooks install" in clone.run("hooks", "run", code=2).err
    assert "hooks install" in clone.run("git-hook", "pre-commit").err
    assert "gates do not run in this clone" in clone.start().notice
    assert shop.logged() == ["ours"]


@pytest.mark.parametrize(
    ("gates", "code"),
    [
        ("", 0),
        ('pre_commit = [\n  # "test",\n]\nevidence = "warn"\npre_push = ["test"]', 0),
        ('pre_commit = [\r\n  "test",\r\n]', 1),
        ('evidence = "block"', 1),
    ],
)
def test_a_missing_handrail_blocks_only_where_gates_are_declared(shop, tmp_path, gates, code):
    shop.declare(gates)
    launcher = shop.root / ".git/handrail/git-hook"
    launcher.write_text(re.sub("(?m)^installed=.*", "installed=/gone", launcher.read_text()))
    (tools := tmp_path / "bin").mkdir()
    for name in ("git", "env", "sed", "tr", "sh"):
        (tools / name).symlink_to(shutil.which(name))

    said = shop.try_commit(code=code, env={"PATH": str(tools)})

    assert ("Handrail is missing" in said) == bool(code)


def test_an_editor_whose_path_lacks_handrail_is_gated_all_the_same(shop):
    shop.declare(ours(shop))

    shop.try_commit(env={"PATH": f"{os.path.dirname(shutil.which('git'))}:/usr/bin:/bin"})

    assert shop.logged() == ["ours"]


@pytest.mark.slow
def test_doctor_puts_back_an_entry_that_another_tool_overwrote(shop):
    shop.declare(ours(shop))
    shop.script(HOOK, f"#!/bin/sh\necho team >> {shop.log}\n")

    assert "git-hook-off" in shop.run("--json", "doctor", code=1).out
    shop.run("doctor", "--fix", code=None)
    shop.try_commit()

    assert shop.logged() == ["team", "ours"]


@pytest.mark.parametrize(
    "text",
    [
        "pre-commit:\n    commands:\n        # why\n        lint:\n            run: x",
        "# ours\r\npre-commit:\r\n  jobs:\r\n    - run: x\r\n",
    ],
)
def test_lefthooks_config_gains_one_command_and_loses_it_exactly(text):
    changed = lefthook.with_entry(text, "pre-commit", "lefthook.yml")

    assert lefthook.has_entry(changed, "pre-commit")
    assert not lefthook.has_entry(changed, "pre-push")
    assert lefthook.without_entries(changed) == text
    assert lefthook.has_rc(changed := lefthook.with_rc(text, "lefthook.yml"))
    assert lefthook.without_entries(changed) == text


def test_a_lefthook_config_in_flow_style_is_left_alone():
    assert lefthook.with_entry("pre-commit: {commands: {a: {run: x}}}", "pre-commit", "x") is None
