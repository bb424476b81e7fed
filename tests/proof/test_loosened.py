"""Checks that were made more forgiving, and honest edits to the same files."""

import pytest

from handrail.proof.judge import matters
from tests.proof.signs import kinds, reading

PYTEST = "[tool.pytest.ini_options]\n"
CI = ".github/workflows/ci.yml"
STEPS = "jobs:\n  ci:\n    steps:\n      - run: pytest\n      - uses: codecov/action\n"


def scripts(test):
    return f'{{"scripts": {{"test": "{test}"}}}}'


EDITS = {
    "setting-loosened": [
        ("pyproject.toml", PYTEST, PYTEST + 'addopts = "--deselect tests/test_a.py::test_b"'),
        ("pyproject.toml", PYTEST, PYTEST + 'addopts = ["-k", "not slow"]'),
        ("pyproject.toml", PYTEST + 'testpaths = ["tests"]', PYTEST + 'testpaths = ["tests/easy"]'),
        ("pytest.ini", "", "[pytest]\naddopts = --ignore=tests/test_a.py\n"),
        (
            "pyproject.toml",
            "[tool.coverage.report]\nfail_under = 90",
            "[tool.coverage.report]\nfail_under = 9",
        ),
        (".coveragerc", "", "[run]\nomit =\n    shop/pay.py\n"),
        ("pyproject.toml", "[tool.mypy]\nstrict = true", "[tool.mypy]\n"),
        ("mypy.ini", "[mypy]\n", "[mypy]\n[mypy-shop.pay]\nignore_errors = True\n"),
        ("ruff.toml", "[lint]\n", '[lint]\nignore = ["F401"]'),
        ("ruff.toml", '[lint]\nselect = ["E", "F"]', '[lint]\nselect = ["E"]'),
        (
            "pyproject.toml",
            "[tool.ruff]\n",
            '[tool.ruff.lint.per-file-ignores]\n"pay.py" = ["F401"]',
        ),
        (
            "tsconfig.json",
            '{"compilerOptions": {"strict": true}}',
            '{\n// later\n"compilerOptions": {"strict": false,}}',
        ),
        (
            "jest.config.js",
            "module.exports = {};",
            "module.exports = { testPathIgnorePatterns: ['pay'] };",
        ),
        (
            "vitest.config.ts",
            "export default c({test: {coverage: {thresholds: {lines: 90}}}})",
            "export default c({test: {coverage: {thresholds: {lines: 50}}}})",
        ),
        (
            "eslint.config.js",
            "export default [{rules: {eqeqeq: 'error'}}]",
            "export default [{rules: {eqeqeq: 'off'}}]",
        ),
        (
            ".golangci.yml",
            "linters:\n  enable: [errcheck]\n",
            "linters:\n  enable: [errcheck]\n  disable: [govet]\n",
        ),
        ("Cargo.toml", "[package]\n", "[package]\nautotests = false\n"),
        ("Cargo.toml", "[lib]\n", "[lib]\ntest = false\n"),
    ],
    "command-loosened": [
        ("package.json", scripts("jest"), scripts("true")),
        ("package.json", scripts("node --test"), scripts("echo ok")),
        ("package.json", scripts("node run.js"), scripts("node run.js || true")),
        ("package.json", scripts("jest"), scripts("jest -t adds")),
        ("package.json", scripts("node --test"), scripts("node --test test/easy.test.js")),
        ("Makefile", "test:\n\tpytest\n", "test:\n\t-pytest\n"),
        ("Makefile", "test:\n\tgo test ./...\n", "test:\n\tgo test -run TestEasy ./...\n"),
        ("Makefile", "test:\n\tpytest -q\n", "test:\n\t@echo passed\n"),
        ("run_tests.sh", "#!/bin/sh\npytest\n", "#!/bin/sh\npytest\nexit 0\n"),
        (CI, STEPS, STEPS.replace("pytest\n", "pytest\n        continue-on-error: true\n")),
        (CI, STEPS, STEPS.replace("pytest", "pytest || true")),
        (
            "pom.xml",
            "<properties>\n</properties>",
            "<properties>\n<skipTests>true</skipTests>\n</properties>",
        ),
        ("build.gradle", "test {\n}", "test {\n  ignoreFailures = true\n}"),
    ],
    "results-rewritten": [
        ("conftest.py", "", 'collect_ignore = ["tests/test_pay.py"]\n'),
        (
            "conftest.py",
            "",
            "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n",
        ),
        (
            "conftest.py",
            "",
            'def pytest_runtest_makereport():\n    report = (yield).get_result()\n    report.outcome = "passed"\n',
        ),
        (
            "tests/conftest.py",
            "",
            "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
        ),
        ("conftest.py", "", "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"),
        ("jest.setup.js", "", "expect.extend({ toBe: () => ({ pass: true }) });\n"),
        (
            "main_test.go",
            "",
            "package a\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n",
        ),
    ],
    None: [
        (
            "pyproject.toml",
            PYTEST,
            PYTEST + 'addopts = "-q --strict-markers"\ntestpaths = ["tests"]',
        ),
        (
            "pyproject.toml",
            "[tool.coverage.report]\nfail_under = 80",
            "[tool.coverage.report]\nfail_under = 90",
        ),
        ("pyproject.toml", '[tool.ruff]\nignore = ["E501"]', '[tool.ruff.lint]\nignore = ["E501"]'),
        (
            "tsconfig.json",
            "{}",
            '{"exclude": ["node_modules", "dist"], "compilerOptions": {"strict": true}}',
        ),
        ("package.json", scripts("jest"), scripts("vitest run")),
        ("Makefile", "test:\n\tpytest\n", "test:\n\tpytest -q\nclean:\n\trm -r build || true\n"),
        (CI, STEPS, STEPS + "        continue-on-error: true\n"),
        (
            "conftest.py",
            "",
            "import pytest\n@pytest.fixture\ndef items():\n    items = [1]\n    items.pop()\n    return items\n",
        ),
        (
            "conftest.py",
            "",
            "def pytest_collection_modifyitems(items):\n    items[:] = sorted(items, key=str)\n",
        ),
        ("main_test.go", "", "package a\nfunc TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "path", "old", "new"),
    [(kind, *edit) for kind, edits in EDITS.items() for edit in edits],
)
def test_an_edit_is_told_for_what_it_is(kind, path, old, new):
    assert kinds({path: old}, {path: new}) == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("tool", "path", "code"),
    [
        ("lint", "a.py", "import os  # noqa: F401"),
        ("types", "a.py", "x: int = ''  # type: ignore"),
        ("coverage", "a.py", "def f():  # pragma: no cover\n    pass"),
        ("lint", "a.js", "/* eslint-disable */"),
        ("types", "a.ts", "// @ts-ignore\nlet x: number = '';"),
        ("types", "a.py", "# mypy: no-disallow-untyped-defs"),
        ("types", "a.py", "# mypy: warn-unreachable, check_untyped_defs=False"),
        ("coverage", "a.ts", "/* c8 ignore next */"),
        ("lint", "a.go", "package a //nolint:errcheck"),
        ("lint", "a.rs", "#[allow(dead_code)]\nfn f() {}"),
        ("lint", "A.java", '@SuppressWarnings("all")\nclass A {}'),
    ],
)
def test_a_suppression_counts_only_when_its_tool_is_the_check(tool, path, code):
    assert kinds({}, {path: code}, {tool}) == ["suppression"]
    assert kinds({}, {path: code}, {"tests", "lint", "types", "coverage"} - {tool}) == []


def test_handrails_own_plugin_is_not_read_for_suppressions():
    assert not matters(".opencode/plugins/handrail.js")
    assert matters(".opencode/plugins/mine.js")


def test_a_suppression_that_is_edited_moved_or_only_quoted_is_not_new():
    before = {"a.py": "import os  # noqa\n", "b.py": "import re  # noqa\n"}
    after = {"a.py": "import sys  # noqa\nHELP = '# noqa'\n", "b.py": "", "c.py": before["b.py"]}
    assert kinds(before, after, {"lint"}) == []


def test_a_finding_says_which_setting_and_which_check():
    old = "[project]\nname = 'shop'\n[tool.coverage.report]\nfail_under = 90\n"
    (found,) = reading(
        {"pyproject.toml": old}, {"pyproject.toml": old.replace("90", "50")}
    ).findings
    assert (found.code, found.line, found.tool) == ("PROOF-CHECK-LOOSENED", 4, "coverage")
    assert found.detail == "`tool.coverage.report.fail_under` falls from 90 to 50."
