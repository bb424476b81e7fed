"""Reading output. The files in `output/` are what the real runners printed for `samples.py`."""

import json
from pathlib import Path

import pytest

from handrail.testing import reach, report, watched
from tests.support import Project

COMMANDS = {
    "pytest": "pytest -q",
    "unittest": "python -m unittest",
    "node": "node --test",
    "jest": "npx jest",
    "vitest": "npx vitest run",
    "mocha": "npx mocha",
    "go": "go test ./...",
    "cargo": "cargo test",
    "maven": "mvn test",
    "gradle": "./gradlew test",
}
OUTCOMES = {"right": "passed", "wrong": "failed", "skipped": "nothing ran"}
OUTPUTS = {path.stem: path.read_text() for path in Path(__file__).with_name("output").iterdir()}
OK = "ok  \texample.com/shop\t0.004s\n"


def read(line, output, status=0, configured=""):
    root = str(Path.cwd())
    found = reach.follow(line, root)
    return watched.read(line, found, output, status, root=root, configured=configured)


@pytest.mark.parametrize("name", sorted(OUTPUTS))
def test_each_runner_is_read_by_its_words_and_not_its_status(name):
    runner, ending = name.split("-")
    coloured = "\r\n".join(f"\x1b[32m{line}\x1b[0m" for line in OUTPUTS[name].splitlines())
    assert read(f"{COMMANDS[runner]}; echo", coloured).outcome == OUTCOMES[ending]
    assert read("make test; echo", OUTPUTS[name]).outcome == OUTCOMES[ending]


@pytest.mark.parametrize("runner", COMMANDS)
def test_no_start_or_end_of_a_failing_run_reads_as_a_pass(runner):
    lines = OUTPUTS[f"{runner}-wrong"].splitlines()
    for size in range(1, len(lines)):
        for cut, kept in (("head", lines[:size]), ("tail", lines[-size:])):
            line = f"{COMMANDS[runner]} 2>&1 | {cut} -{size}"
            assert read(line, "\n".join(kept) + "\n").outcome != "passed", line


@pytest.mark.parametrize(
    ("line", "output", "status", "outcome"),
    [
        ("go test ./... | tail -3", OK, 0, "passed"),
        ("go test ./... | head -2", OK * 2, 0, "unknown"),
        ("go test ./... | head -20", OK * 2, 0, "passed"),
        ("go test ./... | grep ^ok", OK, 0, "unknown"),
        ("go test ./... | grep -v FAIL", OK, 0, "unknown"),
        ("go test ./... | grep 'ok\\|FAIL'", OK, 0, "passed"),
        ("go test ./... | awk '{print}'", OK, 0, "unknown"),
        ("go test -run No ./...", OK.strip() + " [no tests to run]", 0, "nothing ran"),
        ("go test -c ./cart", "", 0, "nothing ran"),
        ("pytest | grep passed", "3 passed in 0.1s", 0, "passed"),
        ("pytest | grep -o '3 passed in 0.1s'", "3 passed in 0.1s", 0, "unknown"),
        ("pytest a; pytest b", "1 failed in 0.1s\n3 passed in 0.1s", 0, "failed"),
        ("pytest a | tail -1; pytest b | tail -1", "3 passed in 0.1s\nKilled", 0, "unknown"),
        ("pytest; npx jest >/dev/null 2>&1; echo", "3 passed in 0.1s", 0, "unknown"),
        ("pytest", "=== test session starts ===\ntest_a.py .", 0, "unknown"),
        ("pytest >log 2>&1", "", 0, "passed"),
        ("pytest >log 2>&1 &", "", 0, "unknown"),
        ("set -o pipefail; pytest | wc -l", "7", 0, "passed"),
        ("true || pytest", "", 0, "unknown"),
        ("cd api && pytest", "Segmentation fault", 139, "failed"),
        ("ruff check && pytest", "Found 1 error.", 1, "unknown"),
        ("pytest", "pytest: not found", 127, "nothing ran"),
        ("npx jest | grep Tests:", "Tests:       3 passed, 3 total", 0, "unknown"),
        ("make test | tail", "3 passed in 0.1s\nmake: *** [test] Error 1", 0, "unknown"),
        # These are written from each runner's documentation.
        ("dotnet test; :", "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3", 0, "failed"),
        ("phpunit; :", "OK (3 tests, 5 assertions)", 0, "passed"),
        ("rspec; :", "2 examples, 0 failures, 2 pending", 0, "nothing ran"),
        ("rake test; :", "3 runs, 3 assertions, 0 failures, 1 errors, 0 skips", 0, "failed"),
        ("mix test; :", "1 doctest, 2 tests, 0 failures", 0, "passed"),
        ("deno test; :", "FAILED | 1 passed | 1 failed (4ms)", 0, "failed"),
        ("bun test; :", " 2 pass\n 0 fail", 0, "passed"),
    ],
)  # fmt: skip
def test_what_a_line_and_its_output_prove(line, output, status, outcome):
    assert read(line, output, status).outcome == outcome


@pytest.mark.parametrize("line", ["echo pytest", "cat log | grep 'go test'", "pip install pytest"])
def test_output_alone_is_no_test_run(line):
    assert read(line, "3 passed in 0.1s") is None


@pytest.mark.parametrize(("folder", "whole"), [("src", True), ("own", False), ("up", False)])
def test_the_roots_script_is_the_whole_suite_from_any_folder(tmp_path, folder, whole):
    scripts = {".": "vitest run", "own": "vitest run", "up": "cd .. && vitest run up"}
    manifests = {
        f"{at}/package.json": json.dumps({"scripts": {"test": s}}) for at, s in scripts.items()
    }
    Project(tmp_path).write(manifests | {"src/a.ts": ""})
    found = reach.follow("pnpm test", str(tmp_path / folder))
    assert watched.read("pnpm test", found, "", 0, root=str(tmp_path), configured="").whole is whole


def test_a_part_of_the_suite_is_told_from_the_whole():
    lines = [
        "go test ./... | tail",
        "go test -run One ./...",
        "cd cart && go test ./...",
        "go test ./a",
    ]
    assert [read(line, OK).whole for line in lines] == [True, False, False, False]
    assert read("go test ./a", OK, configured="go test ./a").whole


def test_packages_are_not_counted_as_tests():
    assert report.counts(read("go test ./...", OK).tests) is None
    counted = report.counts(read("pytest", OUTPUTS["pytest-right"]).tests)
    assert report.describe(counted) == "2 passed, 1 skipped"


@pytest.mark.parametrize("project", ["", "|unit| ", " unit  "])
def test_vitest_may_name_a_project_before_the_failing_file(project):
    output = f" FAIL  {project}src/cart.test.ts > cart > adds up\n"
    assert read("npx vitest run 2>&1 | grep FAIL", output).outcome == "failed"
