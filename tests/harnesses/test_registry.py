"""A harness is one folder and one line in the registry."""

import ast
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import handrail
from handrail.edits.changes import Outside, refuse_user_level
from handrail.harnesses import registry
from handrail.harnesses.catalogue import HARNESSES, HEADLESS
from tests.support import BIN

SOURCE = Path(handrail.__file__).parent
HERE = Path(__file__).parent
MAY_NAME_A_HARNESS = {
    "harnesses/registry.py",
    "memory/chat/cooperative/",  # an earlier tool's interface, with its names for platforms
    "setup/importing/simt.py",  # an earlier tool's files
    "setup/importing/sources.py",  # where people keep rules, for unsupported harnesses too
    "core/paths.py",  # an earlier tool's folder
    "rules/findings.py",  # examples in the explanations
    "setup/demo.py",  # plays one agent's session
    "core/config_schema.py",  # the released values of `rules.surfaces`
}


@pytest.mark.slow
def test_a_made_up_harness_is_served_everywhere(project, tmp_path):
    package = shutil.copytree(SOURCE, tmp_path / "copy/handrail")
    shutil.copytree(HERE / "made_up", package / "harnesses/wren")
    (package / "harnesses/wren/__init__.py").touch()
    listed = package / "harnesses/registry.py"
    line = 'HARNESSES = {\n    "wren": Signs("WREN_SESSION"),\n'
    listed.write_text(listed.read_text().replace("HARNESSES = {\n", line))
    hook = package.parent / "handrail-hook"  # the installed one ignores PYTHONPATH
    hook.write_text(f'#!/bin/sh\nexec "{BIN}/handrail" agent-hook "$@"\n')
    hook.chmod(0o755)
    env = {"PYTHONPATH": str(package.parent), "PATH": f"{package.parent}:{os.environ['PATH']}"}

    def run(*arguments):
        return project.execute(BIN / "handrail", *arguments, "--json", env=env).json

    project.write({".wren/settings.json": "{}", ".handrail/ignore": ".env\n"})
    run("init", "--mcp", "--yes")
    run("ignore", "--yes")
    assert ".env" in project.read(".wrenignore")
    assert "handrail" in json.loads(project.read(".wren/servers.json"))["mcpServers"]
    assert "Wren: installed, trusted" in json.dumps(run("doctor"))

    (project.root / "WREN.md").unlink()
    run("sync", "--yes")
    (loaded,) = run("harness", "loaders", "--harness", "wren")["harnesses"]
    paths = [item["path"] for item in loaded["items"]]
    assert paths[:2] == ["WREN.md", "AGENTS.md"] and paths[2].startswith(".wren/skills/")

    (entry,) = json.loads(project.read(".wren/hooks.json"))["hooks"]["onTool"]
    payload = json.dumps({"session_id": "s1", "line": "git commit --no-verify"})
    reply = project.execute("sh", "-c", entry["run"], stdin=payload, env=env).json
    assert "policy `no-verify`" in reply["veto"]


def test_the_registry_and_the_folders_agree():
    folders = {path.parent.name for path in SOURCE.glob("harnesses/*/config.py")}
    assert folders == set(registry.HARNESSES) == set(HARNESSES)


@pytest.mark.parametrize("id", registry.HARNESSES)
def test_a_folder_holds_what_its_config_promises(id):
    harness, folder = registry.config(id), SOURCE / "harnesses" / id
    only_borrows = bool(registry.HARNESSES[id].borrows_with)
    assert (folder / "hook.py").exists() == bool(harness.hooks or only_borrows)
    assert (folder / "headless.py").exists() == harness.headless
    if harness.hooks:
        assert harness.hooks.harness == harness.instructions.id == id
        assert set(harness.hooks.events.values()) <= set(registry.EVENTS)
        assert registry.adapter(id).own_file in ("", harness.hooks.file)
    elif not only_borrows:
        with pytest.raises(ValueError, match="unknown harness"):
            registry.adapter(id)
    if id in HEADLESS:
        assert not registry.headless_run(id).__abstractmethods__


@pytest.mark.parametrize("id", registry.HARNESSES)
def test_the_tested_versions_are_those_that_the_rig_pins(id):
    harness = registry.config(id)
    pins = re.findall(rf" {id}\d?\) echo \S+@(\S+)", (HERE.parent / "rig/install.sh").read_text())
    assert list(harness.tested_versions) == pins


def test_no_other_module_imports_or_names_a_harness():
    name = re.compile(rf"\b({'|'.join(registry.HARNESSES)})\b", re.IGNORECASE)
    found = set()
    for path in SOURCE.rglob("*.py"):
        file, text = str(path.relative_to(SOURCE)), path.read_text()
        own = path.parent.name if path.parent.parent.name == "harnesses" else None
        if not name.search(text):
            continue
        tree = ast.parse(text)
        imports = [n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)]
        named = {id for node in imports for id in name.findall(ast.unparse(node))} - {own}
        # A harness's own folder may name another's files, which it reads too.
        if not own and not file.startswith(tuple(MAY_NAME_A_HARNESS)):
            named |= {id for value in _texts(tree) for id in name.findall(value)}
        found |= {(file, id) for id in named}
    assert found - {("secrets/opaque.py", "cursor")} == set()  # that one is a paging cursor


def _texts(tree):
    """Every string but the docstrings."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [n.value for n in constants if isinstance(n.value, str) and n not in docstrings]


@pytest.mark.parametrize("folder", [".claude", ".opencode", ".cline", ".codeium/windsurf"])
def test_no_project_may_lie_in_a_harness_user_folder(folder):
    with pytest.raises(Outside):
        refuse_user_level(str(Path.home().resolve() / folder / "project"))


@pytest.mark.parametrize(
    ("variables", "caller"),
    [
        ({"CLAUDE_CODE_SESSION_ID": "outer", "CODEX_SESSION_ID": "inner"}, ("codex", "inner")),
        ({"CLAUDE_CODE_SESSION_ID": "outer", "GEMINI_CLI": "1"}, ("gemini", "")),
        ({}, ("", "")),
    ],
)
def test_the_shell_names_the_caller(monkeypatch, variables, caller):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert registry.surrounding() == caller
