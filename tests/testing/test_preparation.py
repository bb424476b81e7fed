import os

import pytest

from handrail.core.errors import HandrailError
from handrail.testing import preparation

NODE = {"package.json": '{"dependencies": {"a": "1"}}'}
PYTHON = {"pyproject.toml": '[project]\nname = "a"\n'}
EXTRAS = {"pyproject.toml": "[project.optional-dependencies]\ntest = []\ngpu = []\n"}
PIP = "python3 -m venv .venv && .venv/bin/python -m pip install"


def found(project, present, **given):
    project.write(present)
    return preparation.find(str(project.root), **given)


@pytest.mark.parametrize(
    ("present", "command", "programs"),
    [
        ({}, "", ""),
        ({"package.json": "{broken"}, "", "node npm"),
        (NODE, "npm install --no-package-lock", "node npm"),
        (NODE | {"package-lock.json": ""}, "npm ci", "node npm"),
        (
            NODE | {"package-lock.json": "", ".gitignore": "package-lock.json"},
            "npm install --no-package-lock",
            "node npm",
        ),
        (NODE | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "node pnpm"),
        (NODE | {"yarn.lock": "# v1\n"}, "yarn install --frozen-lockfile", "node yarn"),
        (NODE | {"yarn.lock": "#\n__metadata:\n"}, "yarn install --immutable", "node yarn"),
        (NODE | {"bun.lock": "", "bun.lockb": ""}, "bun install --frozen-lockfile", "bun"),
        (
            {"package.json": '{"packageManager": "pnpm@9"}', "yarn.lock": "", "pnpm-lock.yaml": ""},
            "pnpm install --frozen-lockfile",
            "node pnpm",
        ),
        (EXTRAS | {"uv.lock": ""}, "uv sync --frozen --extra test", "python3 uv"),
        (PYTHON | {"poetry.lock": ""}, "poetry install --no-interaction", "python3 poetry"),
        (PYTHON | {"pdm.lock": "", "requirements.txt": ""}, "pdm sync", "python3 pdm"),
        ({"Pipfile.lock": ""}, "pipenv sync --dev", "python3 pipenv"),
        (EXTRAS | {"tests/test_a.py": ""}, f"{PIP} -e '.[test]' pytest", "python3"),
        ({"requirements-dev.txt": ""}, f"{PIP} -r requirements-dev.txt", "python3"),
        ({"pyproject.toml": "[tool.ruff]\n"}, "", ""),
        ({"Cargo.toml": ""}, "", "cargo"),
        ({"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch --locked", "cargo"),
        ({"Gemfile": "", "Gemfile.lock": ""}, "bundle install", "ruby bundle"),
        ({"composer.lock": ""}, "composer install --no-interaction", "php composer"),
        (
            {"go.mod": "", "tools/go.mod": "", "examples/uv.lock": ""}
            | {"my ui/package.json": "{}", "my ui/package-lock.json": ""},
            "go mod download && (cd './my ui' && npm ci)",
            "go node npm",
        ),
    ],
)
def test_the_command_follows_the_lock_files(project, present, command, programs):
    assert found(project, present) == preparation.Setup(command, tuple(programs.split()))


def test_rival_lock_files_are_named_until_a_command_is_set(project):
    setup = found(project, NODE | {"yarn.lock": "", "package-lock.json": "", "go.mod": ""})
    assert setup.command == "go mod download"
    assert setup.doubts[0].startswith("package-lock.json and yarn.lock are rival lock files")

    setup = found(project, {".gitmodules": ""}, configured="yarn && make")
    assert setup == preparation.Setup("yarn && make", ("node", "go", "yarn"), (), submodules=True)


def test_it_shows_its_progress_and_leaves_the_active_environment_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "VIRTUAL_ENV", "/elsewhere")
    shown = []
    with pytest.raises(HandrailError, match="failed") as caught:
        preparation.run('echo "in ${VIRTUAL_ENV-none}"; printf end; exit 3', ".", shown.append)
    assert shown[1:] == ["> in none", "> end"]
    assert caught.value.code == "setup-failed"
