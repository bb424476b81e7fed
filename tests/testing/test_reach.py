import json

import pytest

from handrail.core import globs
from handrail.testing import config_files, detection, reach
from handrail.testing.runners import table


def package(**scripts):
    return json.dumps({"scripts": scripts})


def follow(folder, line, files=None):
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return reach.follow(line, str(folder))


MAKEFILE = """\
PY ?= python3
RUN := $(PY) -m
.PHONY: test
all: test
include tools.mk
test: lint # the suite
\t@$(RUN) pytest \\
\t  $(ARGS)
deploy:
\tcargo test
"""
ROUTES = {
    "make": ("make -j 4", {"Makefile": MAKEFILE, "tools.mk": "lint:\n\t-ruff check\n"}, ["ruff", "pytest"]),
    "make in a folder": ("make test", {"Makefile": "test:\n\t$(MAKE) -C api test\n", "api/Makefile": "test: ; go test ./...\n"}, ["go"]),
    "just": ("just t", {"justfile": "tool := 'cargo'\nalias t := test\ntest *args: lint\n  @{{tool}} test {{args}}\nlint:\n  cargo clippy\n"}, ["clippy", "cargo"]),
    "mise": ("mise run test:ci", {"mise.toml": "[tasks]\nlint = 'golangci-lint run'\n[tasks.'test:ci']\ndepends = ['lint']\nrun = ['go test ./...']"}, ["golangci-lint", "go"]),
    "mise file task": ("mise test:unit", {"mise-tasks/test/unit": "#!/bin/sh\ngo test ./...\n"}, ["go"]),
    "npm": ("npm t", {"package.json": package(pretest="tsc", test="npm run unit", unit="cross-env A=1 c8 --lines 90 mocha", other="jest")}, ["tsc", "c8", "mocha"]),
    "pnpm program": ("pnpm vitest run", {}, ["vitest"]),
    "vite+": ("npm test", {"package.json": package(test="vp test --project=server")}, ["vitest"]),
    "pnpm workspace": ("pnpm -r test", {"pnpm-workspace.yaml": "packages:\n  - 'apps/*'", "apps/a/package.json": package(test="jest")}, ["jest"]),
    "bun": ("bun run test && bun test", {"package.json": package(test="node --test")}, ["node:test", "bun"]),
    "tox": ("tox -e py", {"tox.ini": "[testenv]\ncommands =\n  coverage run -m pytest {posargs}\n[testenv:lint]\ncommands = flake8"}, ["coverage.py", "pytest"]),
    "tox in toml": ("tox", {"tox.toml": "[env_run_base]\ncommands = [['pytest', '-q']]"}, ["pytest"]),
    "nox": ("nox -s types", {"noxfile.py": "def tests(session): session.run('pytest')\ndef types(session): session.run('mypy', '.')"}, ["mypy"]),
    "uv": ("uv run --with x python -m pytest --cov=shop | tail", {}, ["pytest", "coverage.py"]),
    "script": ("./ci.sh", {"ci.sh": 'cd "$(dirname "$0")"\n. .venv/bin/activate\npoetry run pytest "$@"'}, ["pytest"]),
    "python script": ("python t.py", {"t.py": "unittest.main()"}, ["unittest"]),
    "maven": ("./mvnw -B clean verify", {}, ["maven"]),
    "gradle": ("./gradlew :app:testDebugUnitTest", {}, ["gradle"]),
    "composer": ("composer test", {"composer.json": package(test="@php vendor/bin/phpunit")}, ["phpunit"]),
}  # fmt: skip


@pytest.mark.parametrize(("line", "files", "tools"), ROUTES.values(), ids=ROUTES)
def test_a_command_is_followed_to_its_tools(tmp_path, line, files, tools):
    found = follow(tmp_path, line, files)
    assert ([one.tool.name for one in found.invocations], found.unknown) == (tools, [])


@pytest.mark.parametrize(
    ("line", "files", "unknown"),
    [
        ("zig build test | tail", {}, ["zig"]),
        ("make test", {"Makefile": "test:\n\techo go; ./prove.pl\n"}, ["prove.pl"]),
        ("make test", {}, ["make test"]),
        ("npm test", {"package.json": "{"}, ["npm test"]),
        ("npm test", {"package.json": package(test="npm test && npm test")}, ["npm test"]),
        ("make test", {"Makefile": "A = $(A)$(A)$(A)$(A)\ntest:\n\t$(A)\n"}, ["…"]),
        ("sh big.sh", {"big.sh": "pytest\n" * 50_000}, ["sh"]),
        ("$RUNNER -q", {}, ["…"]),
    ],
)
def test_what_cannot_be_followed_is_named(tmp_path, line, files, unknown):
    found = follow(tmp_path, line, files)
    assert (found.test_runs, found.unknown) == ([], unknown)


@pytest.mark.parametrize(
    "line",
    ["go test -c ./x", "pytest --co", "cargo test --no-run", "mvn test -DskipTests", "vitest list", "gradle build -x test"],
)  # fmt: skip
def test_flags_that_run_nothing(tmp_path, line):
    found = follow(tmp_path, line)
    assert [one.idle for one in found.invocations] == [True]


@pytest.mark.parametrize(
    ("line", "partial"),
    [
        *((line, False) for line in ("pytest -q -n 4 tests/", "go test -count 1 ./...", "cargo +nightly test")),
        *((line, False) for line in ("python -m unittest discover -s tests", "mvn clean test", "make test")),
        *((line, True) for line in ("pytest -kcart", "pytest tests/test_a.py", "go test -run=One ./...")),
        *((line, True) for line in ("go test", "cargo test cart", "mvn test -Dtest=A", "npm test -- cart")),
    ],
)  # fmt: skip
def test_a_part_of_the_suite_is_told_from_the_whole(tmp_path, line, partial):
    files = {"Makefile": "test:\n\tpytest -m 'not slow'\n", "package.json": package(test="jest")}
    assert [one.partial for one in follow(tmp_path, line, files).test_runs] == [partial]


COVERED = {
    "pytest": "a/b/conftest.py pytest.py src/sitecustomize.py pyproject.toml#tool.pytest api/pyproject.toml#tool.pytest",
    "pytest api": "api/tox.ini#pytest",
    "pytest -c ci.ini --cov": "ci.ini .coveragerc pyproject.toml#tool.coverage",
    "python -m unittest": "unittest.py unittest/__init__.py",
    "ruff check && mypy": "src/ruff.toml pyproject.toml#tool.ruff mypy.ini pyproject.toml#tool.mypy",
    "cd api && npm test": "api/package.json#scripts.test api/package.json#scripts.pretest api/jest.config.ts",
    "just test": "justfile Cargo.toml#package.autotests .cargo/config.toml",
    "mvn test": "pom.xml api/pom.xml .mvn/maven.config",
    "./gradlew test": "app/build.gradle.kts gradlew",
    "dotnet test": "a/A.csproj ci.runsettings",
    "vendor/bin/phpunit": "phpunit.xml.dist",
    "bundle exec rake test": "Rakefile",
    "mix test": "mix.exs test/test_helper.exs",
    "deno test && bun test": "deno.json#test bunfig.toml",
    "npx eslint . && tsc": "eslint.config.mjs tsconfig.base.json",
}


def test_each_tool_has_its_settings_covered_and_no_source(project):
    others = ("ci.ini", "api/pyproject.toml", "api/pom.xml", "test/test_helper.exs")
    project.write(dict.fromkeys(others, ""))
    project.write({"api/package.json": package(test="jest"), "justfile": "test:\n  cargo test\n"})
    for line, wanted in COVERED.items():
        patterns = config_files.configuration(project.repo, [line], [], [])
        missed = [
            p for p in wanted.split() if not (p in patterns or globs.matches_any(patterns, p))
        ]
        assert missed == [], line
        for free in ("src/shop.py", "tests/test_new.py", "pyproject.toml", "target/pom.xml"):
            assert not globs.matches_any(patterns, free), line
    assert config_files.configuration(project.repo, ["make -C $DIR test"], [], []) == []
    assert config_files.unknown(project.repo, ["pytest", "zig build test"]) == ["zig"]


def test_variables_that_steer_a_runner():
    names = [
        "PATH",
        "PYTEST_ADDOPTS",
        "GOFLAGS",
        "MAVEN_OPTS",
        "GITHUB_TOKEN",
        "CARGO_REGISTRY_TOKEN",
    ]
    assert table.steering(names) == names[:4]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": package(test="jest"), "yarn.lock": ""}, "yarn run test"),
        ({"tests/test_a.py": "", "uv.lock": ""}, "uv run pytest -q"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw test"),
        ({"mix.exs": ""}, "mix test"),
        ({"mise.toml": "tasks.test = 'zig build test'"}, "mise run test"),
        ({"Makefile": "build:\n\tcc a.c\n"}, None),
    ],
)
def test_the_test_command_is_guessed(project, files, command):
    project.write(files)
    assert detection.detect_test_command(project.repo.root) == command


def test_files_can_be_named_only_after_a_bare_runner(tmp_path):
    lines = ["uv run pytest -q", "npx vitest run", "pytest tests", "go test ./...", "pytest | tail"]
    assert [line for line in lines if reach.takes_files(line, str(tmp_path))] == lines[:2]
