"""Our hooks beside the real husky, lefthook and pre-commit."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.gates.support import TOKEN, Gated
from tests.support import CACHE

pytestmark = pytest.mark.tools
NODE = Path(shutil.which("node") or "node").parent
STAGES = ("pre-commit", "commit-msg", "pre-push")


@pytest.fixture(autouse=True)
def tools(home, monkeypatch):
    monkeypatch.setenv("PATH", f"{CACHE / 'tools/bin'}:{NODE}:{os.environ['PATH']}")


def husky(shop):
    shop.write({f".husky/{stage}": f"sh team.sh {stage}\n" for stage in STAGES})
    return ["husky"]


def lefthook(shop):
    block = "{0}:\n  commands:\n    team:\n      run: sh team.sh {0}\n"
    shop.write({"lefthook.yml": "".join(map(block.format, STAGES))})
    return ["lefthook", "install"]


def pre_commit(shop, more=()):
    shared = {"name": "team", "language": "system", "always_run": True, "pass_filenames": False}
    hooks = [shared | {"id": s, "entry": f"sh team.sh {s}", "stages": [s]} for s in STAGES]
    repos = [{"repo": "local", "hooks": [*hooks, *more]}]
    config = {"default_install_hook_types": list(STAGES), "repos": repos}
    shop.write({".pre-commit-config.yaml": yaml.safe_dump(config)})
    return ["pre-commit", "install"]


def prek(shop):
    return ["prek", *pre_commit(shop)[1:]]


def lefthook_with_its_own_rc(shop):
    installer = lefthook(shop)
    shop.write({"lefthook.yml": "rc: ./team.rc\n" + shop.read("lefthook.yml")})
    return installer


def prepare(shop, installer):
    gates = (
        'pre_commit = ["pre-commit", "secret-scan"]\n'
        'commit_msg = ["commit-msg"]\npre_push = ["pre-push"]\n'
    )
    gates += "".join(f'commands.{s} = "echo ours {s} >> {shop.log}"\n' for s in STAGES)
    team = f"echo team $1 >> {shop.log}\n[ ! -e BAD ]\n"
    shop.commit({"team.sh": team, "handrail.toml": f"[gates]\n{gates}"})
    shop.add_remote()
    shop.git("push", "-qu", "origin", "main")
    shop.execute(*installer)


def each_ran_once(shop):
    shop.commit({"a.txt": "a\n"})
    shop.git("push", "-q")
    return sorted(shop.logged()) == sorted(f"{w} {s}" for w in ("ours", "team") for s in STAGES)


@pytest.mark.parametrize("manager", [husky, lefthook, pre_commit, prek])
def test_both_run_once_either_can_refuse_and_uninstall_is_exact(shop, manager):
    prepare(shop, installer := manager(shop))
    hooks = {path: path.read_bytes() for path in shop.root.glob(".git/hooks/*")}
    files, config = shop.files(), shop.read(".git/config")

    assert shop.install()["notWritten"] == []
    shop.execute(*installer)
    assert shop.install()["files"] == []

    assert each_ran_once(shop), shop.logged()
    for name, content in {"BAD": "x", "leak": TOKEN}.items():
        shop.stage({name: content})
        shop.try_commit(code=1)
        shop.git("rm", "-qf", name)
    shop.run("uninstall", "--yes")
    assert shop.files() == files | {"a.txt": b"a\n"}
    assert {path: path.read_bytes() for path in shop.root.glob(".git/hooks/*")} == hooks
    assert shop.read(".git/config") == config


def is_on(place):
    return [stage["active"] for stage in place.json("hooks", "status")["stages"]] == [True] * 3


@pytest.mark.parametrize("manager", [husky, lefthook, pre_commit, prek])
def test_gates_run_before_and_after_the_manager_is_installed_and_in_worktrees(shop, manager):
    installer = manager(shop)
    prepare(shop, ["handrail", "hooks", "install", "--yes"])
    shop.commit()
    assert "ours pre-commit" in shop.logged()

    shop.execute(*installer)
    (shop.root.parent / "log").unlink()
    assert each_ran_once(shop), shop.logged()
    assert is_on(shop)

    linked = Gated(shop.root.parent / "linked")
    shop.git("worktree", "add", "-q", linked.root)
    if manager is husky:
        assert not is_on(linked)
        assert "gates do not run here. Run `npx husky`" in linked.start().notice
        linked.execute(*installer)
    linked.stage({"leak": TOKEN})
    assert "leak:1" in linked.try_commit(code=1)
    assert "gates" not in linked.start().notice


@pytest.mark.parametrize("manager", [lefthook, pre_commit, prek])
def test_no_kind_of_push_is_passed_over(shop, manager):
    installer = manager(shop)
    if manager is lefthook:
        shop.write({"lefthook.yml": shop.read("lefthook.yml") + "  skip: true\n"})
    prepare(shop, installer)
    shop.git("push", "-q", "origin", "main:spare")
    shop.write({"handrail.local.toml": 'gates.pre_push = ["secret-scan"]'})
    shop.install()
    shop.execute(*installer)
    shop.git("switch", "-qc", "side")
    shop.stage({"leak": TOKEN})
    shop.try_commit("--no-verify")
    shop.git("switch", "-q", "main")

    refused = shop.execute("git", "push", "origin", "main:other", "side", code=1)
    deleted = shop.execute("git", "push", "origin", ":spare")

    assert "leak:1" in refused.out + refused.err
    assert "no commits are pushed" in deleted.out + deleted.err


def test_an_entry_that_lefthook_may_skip_is_not_shown_as_on(shop):
    prepare(shop, installer := lefthook_with_its_own_rc(shop))
    shop.install()
    shop.execute(*installer)
    assert each_ran_once(shop), shop.logged()
    assert "lefthook skips their entry at times" in shop.start().notice

    shop.install()
    (shop.root.parent / "log").unlink()
    shop.commit({"a.txt": "b\n"})
    assert is_on(shop)
    assert shop.logged().count("ours pre-commit") == 1


def test_the_hooks_that_we_publish_for_pre_commit_run_once(shop):
    manifest = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
    shop.execute("pre-commit", "validate-manifest", manifest)
    published = [hook | {"language": "system"} for hook in yaml.safe_load(manifest.read_text())]
    prepare(shop, pre_commit(shop, published))
    shop.install()

    assert each_ran_once(shop), shop.logged()


def test_a_script_gate_runs_through_npm(shop):
    scripts = {"scripts": {"lint": "echo linted; exit 1"}}
    shop.declare('pre_commit = ["lint"]', {"package.json": json.dumps(scripts)})

    assert "linted" in shop.try_commit(code=1, env={"NPM_CONFIG_UPDATE_NOTIFIER": "false"})
