import pytest
import yaml

from handrail.edits.changes import Plan
from handrail.rules import outputs, workflow
from tests.support import CACHE

SOURCE = "git+https://example.com/team/handrail@0123abc"
BUN = {"package.json": "{}", "bun.lock": "", ".gitmodules": ""}
PNPM = {"package.json": "{}", "pnpm-lock.yaml": "", ".nvmrc": "22\n"}


def written(project):
    document = yaml.safe_load(project.read(workflow.PATH))
    return document, document["jobs"]["handrail"]["steps"]


def test_the_workflow_keeps_its_choices_and_its_step_runs(project):
    project.commit({"handrail.toml": 'test = "test -f ready"\n'})
    project.run("ci", "--source", SOURCE, "--setup", "echo 'a: b' > ready", "--yes")
    assert project.json("ci")["files"] == []
    document, steps = written(project)
    assert document["env"] == {"HANDRAIL_SOURCE": SOURCE, "PROJECT_SETUP": "echo 'a: b' > ready"}
    assert "merge_group" in document[True]  # YAML 1.1 reads `on` so

    env = document["env"] | {"BASE": project.git("rev-parse", "HEAD"), "CI": "true"}
    project.commit()
    said = project.execute("bash", "-e", "-c", steps[-1]["run"], env=env).out
    assert "passed  tests: test -f ready" in said


@pytest.mark.parametrize(
    ("files", "setup", "tools"),
    [
        (BUN, "bun install --frozen-lockfile", "npm install --global bun"),
        (
            {"pyproject.toml": "", "poetry.lock": ""},
            "poetry install --no-interaction",
            "pipx install poetry",
        ),
        (
            PNPM | {"uv.lock": ""},
            "pnpm install --frozen-lockfile && uv sync --frozen",
            "corepack enable && pipx install uv",
        ),
    ],
)
def test_the_runner_gets_the_project_s_tools(project, files, setup, tools):
    project.commit(files)
    assert project.json("ci", "--source", SOURCE, "--yes")["setup"] == setup
    _, steps = written(project)
    assert steps[-3]["run"] == tools
    assert steps[0]["with"]["submodules"] == (".gitmodules" in files and "recursive")


def test_rival_lock_files_are_named(project):
    project.commit(PNPM | {"yarn.lock": ""})
    assert "rival lock files" in project.run("ci", "--source", SOURCE).out


@pytest.mark.parametrize(
    "source",
    [
        "handrail",
        "handrail==0.2",
        ".",
        "/home/me/handrail",
        "git+file:///srv/h",
        "http://example.com/h.whl",
    ],
)
def test_a_source_that_no_runner_has_or_anyone_could_take_is_refused(project, source):
    assert project.json("ci", "--source", source, "--yes", code=2)["code"] == "unsafe-source"


@pytest.mark.parametrize(("setup", "kept"), [("npm ci", None), ("make deps", "make deps")])
def test_an_old_workflow_is_rewritten_and_only_its_guess_is_dropped(project, setup, kept):
    project.commit(BUN)
    plan = Plan(project.repo, "upgrade")
    old = f'env:\n  HANDRAIL_SOURCE: "{SOURCE}"\n  PROJECT_SETUP: "{setup}"\njobs: {{}}\n'
    outputs.put(plan, outputs.Output(workflow.PATH, old))
    workflow.refresh(plan)
    plan.apply()
    document, steps = written(project)
    assert document["env"] == {"HANDRAIL_SOURCE": SOURCE, "PROJECT_SETUP": kept}
    assert steps[-1]["run"].startswith("handrail ci run")
    assert "must have `ci run`" in plan.notes[-1]


def test_ci_refuses_the_user_s_workflow_and_a_password(project):
    assert (
        "no password" in project.run("ci", "--source", "git+https://a:b@example.com/h", code=2).err
    )
    project.write({workflow.PATH: "name: Mine\n"})
    assert "is yours" in project.run("ci", "--source", SOURCE, "--yes", code=2).err


@pytest.mark.parametrize(
    ("url", "commit", "source"),
    [
        ("https://token@example.com/team/handrail", "0123abc", SOURCE),
        ("ssh://git@example.com/team/handrail", "0123abc", SOURCE),
        ("git@example.com:team/handrail", "0123abc", SOURCE),
        ("https://example.com/handrail.whl", None, "https://example.com/handrail.whl"),
        ("file:///nowhere/handrail.whl", None, None),
    ],
)
def test_the_source_is_told_from_the_install(url, commit, source):
    assert workflow.source_of(url, commit) == source


@pytest.mark.tools
@pytest.mark.parametrize("flags", [(), ("--setup", 'echo "it\'s": ' + "long " * 30 + "\ntrue")])
def test_the_workflow_passes_actionlint_and_prettier(project, flags):
    project.commit(PNPM | {".gitmodules": ""})
    project.run("ci", "--source", SOURCE, *flags, "--yes")
    assert project.execute(CACHE / "tools/bin/actionlint", workflow.PATH).out == ""
    for style in ((), ("--single-quote",)):
        project.execute(CACHE / "tools/bin/prettier", "--check", *style, workflow.PATH)
