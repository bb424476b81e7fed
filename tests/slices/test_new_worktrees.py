"""A new worktree can run its checks, and they judge its own code."""

import os
import subprocess
import sys

import pytest

from tests.support import BIN, Project

START = ("slice", "start", "S1", "--yes")
SETUP = {"handrail.toml": "setup = 'echo installing; touch installed'\n", ".gitignore": "installed"}


@pytest.fixture
def planned(project):
    project.run("plan", "new", "Discounts", "--slice=A", "--slice=B", "--yes")
    project.commit()
    return project


def started(project, *options, **settings):
    return Project(project.json(*START, *options, **settings)["worktree"])


def test_a_setup_command_from_elsewhere_waits_for_the_owner(planned, tmp_path):
    planned.commit(SETUP)
    planned.git("clone", "-q", ".", tmp_path / "clone")
    clone, check = Project(tmp_path / "clone"), ("--check", "test -e installed || exit 127")

    refusal = clone.run(*START, *check, code=2).err
    assert "until the owner accepts `echo installing; touch installed`" in refusal
    assert "No worktree was made" in refusal and "goal start" not in refusal

    assert "echo installing; touch installed" in clone.run("init", "--yes").out
    assert "> installing" in clone.run(*START, *check, env={"CLAUDE_CODE_SESSION_ID": "s1"}).err
    assert not (clone.root / "installed").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("marks", "answer", "runs"),
    [({}, b"y\n", True), ({}, b"n\n", False), ({"CLAUDE_CODE_SESSION_ID": "s1"}, b"y\n", False)],
)
def test_only_a_person_at_a_terminal_can_agree(planned, tmp_path, marks, answer, runs):
    planned.commit(SETUP)
    planned.git("clone", "-q", ".", tmp_path / "clone")
    keys, terminal = os.openpty()
    with open(keys, "wb", buffering=0) as keyboard, open(terminal, "rb") as screen:
        keyboard.write(answer)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
        place = {"cwd": tmp_path / "clone", "env": os.environ | marks}
        subprocess.run([BIN / "handrail", *START], **place, **streams, check=True, timeout=120)
    assert (tmp_path / "clone.worktrees/S1/installed").exists() is runs


def test_a_detected_command_waits_too(planned):
    planned.commit({"package.json": "{}", "package-lock.json": "{}"})
    assert "until the owner accepts `npm ci`" in planned.run("slice", "start", "S1").out
    planned.run("init", "--yes")
    assert "It is set up with: npm ci" in planned.run("slice", "start", "S2").out


def test_a_failed_setup_stops_only_a_goal(planned):
    planned.commit({"handrail.toml": "setup = 'echo no registry; false'\n"})
    assert "Nothing was made" in planned.run(*START, "--check", "false", code=1).err
    assert "no registry" in planned.json(*START)["notes"][0]


def test_included_files_hooks_and_submodules_come_along(planned, tmp_path):
    library = Project.create(tmp_path / "library")
    for name in ("lib", "unused"):
        planned.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, name)
    Project(planned.root / "lib").commit({"unpushed.txt": ""})
    planned.commit({".gitignore": ".env\nbuild/\n", ".worktreeinclude": ".env\n*.key\nnotes\n"})
    planned.git("submodule", "deinit", "-q", "unused")
    planned.write({".gitignore": ".env\nbuild/\n*.key\n", "a.key": "", "notes": "", "build/a": ""})
    planned.write({"api/.env": "A=1", ".husky/_/.gitignore": "*", ".husky/_/pre-commit": ""})
    planned.git("config", "core.hooksPath", ".husky/_")

    reply = planned.json(*START)

    work = Project(reply["worktree"])
    assert {"api/.env", ".husky/_/pre-commit", "lib/unpushed.txt"} <= set(work.files())
    assert not {"a.key", "notes", "build/a"} & set(work.files())
    assert "lacks a.key" in reply["notes"][0] and "submodule unused" in reply["notes"][1]
    assert work.git("status", "--porcelain") == ""
    assert work.git("-C", "lib", "remote", "get-url", "origin") == str(library.root)


def editable(project, pointer):
    """An environment in the checkout, activated."""
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "shop.pth").write_text(pointer)
    return {"PATH": f"{venv}/bin:{os.environ['PATH']}", "VIRTUAL_ENV": str(venv)}


@pytest.mark.slow
@pytest.mark.parametrize("has_own", [False, True])
def test_python_imports_the_worktree_whatever_is_active(planned, has_own):
    planned.commit({"src/shop/__init__.py": "price = 1\n", ".gitignore": ".venv\n__pycache__\n"})
    active = editable(planned, f"{planned.root}/src\n")
    check = "python -c 'import shop, sys; print(sys.prefix); assert shop.price == 22'"
    work = started(planned, env=active)
    if has_own:
        editable(work, f"{work.root}/src\n")
    work.run("goal", "new", "raise the price", "--check", check, "--start", env=active)
    work.prompt("Go.")

    planned.write({"src/shop/__init__.py": "price = 22\n"})
    work.write({"src/shop/__init__.py": "price = 333\n"})
    assert f"{(work if has_own else planned).root}/.venv" in work.stop().block

    planned.git("restore", "src")
    work.write({"src/shop/__init__.py": "price = 22\n"})
    assert "is complete" in work.stop().notice
    work.run("evidence", "run", "--", check, env=active)


def test_the_environment_that_setup_made_serves_without_being_activated(planned):
    planned.commit({"handrail.toml": "setup = 'python3 -m venv --without-pip .venv'\n"})
    work = started(planned)
    show = ("evidence", "run", "--", "python -c 'import sys; print(sys.prefix)'; false")

    shown = work.run(*show, code=1)

    assert f"{work.root}/.venv" in shown.out + shown.err
    assert work.git("status", "--porcelain") == ""


def test_an_install_that_cannot_be_redirected_refuses_the_goal(planned):
    planned.commit({"src/shop/__init__.py": "", ".gitignore": ".venv\n"})
    active = editable(planned, f"import sys; sys.path.insert(0, '{planned.root}/src')\n")
    refusal = planned.run(*START, "--check", "python -c 'import shop'", env=active, code=2).err
    assert f"Python imports `shop` from {planned.root}/src/shop" in refusal


@pytest.mark.tools
def test_node_does_not_walk_up_to_the_outer_checkouts_workspace(project):
    project.commit({"packages/price/index.js": "exports.n = 1\n", ".gitignore": "node_modules\n"})
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/price").symlink_to("../../packages/price")
    for name in ("inner", "linked"):
        project.git("worktree", "add", "-q", name)
    inner, linked = Project(project.root / "inner"), Project(project.root / "linked")
    inner.write({"packages/price/index.js": "exports.n = 2\n"})
    check = """node -e 'process.exit(require("@shop/price").n == 2 ? 0 : 1)'"""

    inner.run("evidence", "run", "--", check)

    (linked.root / "node_modules").symlink_to("../node_modules")
    refusal = linked.run("goal", "new", "fix it", "--check", check, "--start", code=2).err
    assert "Node takes `@shop/price` from" in refusal


@pytest.mark.parametrize("formatted", ["mended, tidily", "broken"])
def test_finishing_tests_what_the_commit_hook_left(planned, formatted):
    hook = f"#!/bin/sh\necho {formatted} > price.txt; git add price.txt\n"
    planned.write({".git/hooks/pre-commit": hook})
    (planned.root / ".git/hooks/pre-commit").chmod(0o755)
    work = started(planned)
    work.write({"price.txt": "mended\n"})
    work.git("add", "-A")

    done = work.run(
        "slice", "finish", "S1", "--test", "grep mended price.txt", "--yes", "--json", code=None
    )

    state = planned.json("plan", "next", "S1")["next"]["state"]
    if formatted == "broken":
        assert (done.code, state) == (1, "In progress") and "commit hook" in done.json["error"]
    else:
        assert (done.json["recorded"], state) == (True, "Complete")


def test_what_a_refusing_hook_mended_is_committed_but_never_an_unstaged_edit(planned):
    hook = (
        "#!/bin/sh\ngrep -q tidy price.txt || { echo tidy | tee -a price.txt notes.txt; exit 1; }\n"
    )
    planned.write({".git/hooks/pre-commit": hook})
    (planned.root / ".git/hooks/pre-commit").chmod(0o755)
    work = started(planned)
    work.write({"price.txt": "mended\n", "notes.txt": "staged\n"})
    work.git("add", "-A")
    work.write({"notes.txt": "private\n"})

    work.run("slice", "finish", "S1", "--yes")

    assert work.git("show", "HEAD:price.txt", "HEAD:notes.txt") == "mended\ntidy\nstaged"
