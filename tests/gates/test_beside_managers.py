"""Our hooks beside the real husky, lefthook and pre-commit."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from tests.gates.support import TOKEN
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


@pytest.mark.parametrize("manager", [husky, lefthook, pre_commit])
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


def test_pre_commit_installed_after_us_keeps_our_hooks(shop):
    installer = pre_commit(shop)
    prepare(shop, ["handrail", "hooks", "install", "--yes"])

    shop.execute(*installer)

    assert each_ran_once(shop), shop.logged()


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
