"""Checks that run the real pytest and unittest."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from handrail.ledger.kinds import check_runs
from handrail.ledger.records import Records
from handrail.testing import checks, report
from tests.testing.samples import PYTEST, UNITTEST

JUNIT = '<testsuite><testcase classname="a" name="one"/><testcase classname="a" name="two">{}</testcase></testsuite>'


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return lambda line: checks.run(line, str(tmp_path), tests=True)


@pytest.mark.slow
@pytest.mark.parametrize("sample", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_only_tests_that_ran_and_passed_are_a_pass(sample, tmp_path):
    sample.check_every_ending(tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@pytest.mark.parametrize(
    "line",
    [
        "python -m unittest 2>&1 | tail -1",
        "python -m unittest >/dev/null 2>&1; echo done",
        "PYTHONPATH=. $(which python) -m unittest 2>/dev/null || true",
        "sh run.sh",
        "python -m unittest -k zero && python -m unittest -k sum 2>&1 | cat",
    ],
)
def test_a_failure_shows_through_whatever_hides_its_status(run, tmp_path, line):
    UNITTEST.write(tmp_path, UNITTEST.wrong)
    (tmp_path / "run.sh").write_text("PYTHONPATH=. python -m unittest 2>/dev/null\ntrue\n")
    result = run(line)
    assert (result.exit, result.passed) == (0, False)
    assert report.fault(result.tests) == "1 test failed: test_shop.Add.test_sum"


@pytest.mark.parametrize("end", ["head -1", "grep -q test_later"])
def test_a_filter_that_stops_reading_does_not_end_the_run(run, tmp_path, end):
    UNITTEST.write(tmp_path, "import time; time.sleep(0.05); return a + b")
    assert run(f"python -m unittest -v 2>&1 | {end}").passed


def test_a_filter_keeps_its_own_status(run, tmp_path):
    UNITTEST.write(tmp_path)
    assert run("python -m unittest 2>&1 | grep -q absent").exit == 1


@pytest.mark.parametrize("leave", ["import pytest; pytest.exit('', 0)", "os._exit(0)"])
def test_one_passing_test_before_an_exit_is_no_pass(run, tmp_path, leave):
    PYTEST.write(tmp_path, f"if a: {leave}\n    return 0")
    result = run("pytest")
    assert (result.exit, result.tests.passed, result.passed) == (0, 1, False)


def test_a_module_that_stands_in_for_the_runner_is_no_pass(run, tmp_path):
    (tmp_path / "pytest.py").write_text("")
    assert report.fault(run("python -m pytest").tests) == "no tests ran"


@pytest.mark.slow
def test_a_project_keeps_its_own_report_hooks_and_inner_runs(run, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/sitecustomize.py").write_text("MINE = True")
    (tmp_path / "inner.py").write_text("def test_red(): assert False")
    (tmp_path / "test_outer.py").write_text(
        "import os, subprocess, pytest, sitecustomize\n"
        "def test_own(): assert sitecustomize.MINE and os.environ['PYTHONPATH'] == 'lib'\n"
        "def test_inner(): assert subprocess.call(['pytest', 'inner.py']) == pytest.main(['inner.py']) == 1\n"
    )
    result = run("PYTHONPATH=lib pytest -s --junitxml=own.xml")
    assert (result.passed, result.tests.passed) == (True, 2)
    assert "test_inner" in (tmp_path / "own.xml").read_text()


def test_a_branch_that_passes_the_runner_by_is_judged_by_its_status(run, tmp_path):
    (tmp_path / "dev.sh").write_text("case $1 in lint) true;; test) pytest;; esac")
    result = run("sh dev.sh lint")
    assert (result.passed, result.tests) == (True, None)


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        (JUNIT.format(""), ""),
        (JUNIT.format("<error/>"), "1 test failed: a::two"),
        ("<testsuites/>", "no tests ran"),
        ("<testsuite><testcase", "junit ended before its report was complete"),
    ],
)
def test_an_unknown_runner_is_read_from_the_junit_file_that_it_writes(
    run, tmp_path, written, fault
):
    (tmp_path / "stale.xml").write_text(JUNIT.format("<failure/>"))
    (tmp_path / "own.py").write_text(f"open('out.xml', 'w').write({written!r})")
    result = run("python own.py")
    assert (report.fault(result.tests), result.passed) == (fault, not fault)
    assert run("python -c 'print(\"1 failed in 0.1s\")'").tests is None


def test_reports_past_the_limit_are_no_pass(run, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "SIZE_LIMIT", 10)
    UNITTEST.write(tmp_path)
    assert report.fault(run("python -m unittest 2>/dev/null").tests) == report.TOO_LARGE


def test_a_record_holds_the_counts_or_null(project):
    UNITTEST.write(Path(project.repo.root))
    for line in ("python -B -m unittest", "true"):
        checks.record(
            project.ledger(), checks.run_on_tree(project.repo, line, tests=True), "manual"
        )
    with Records(project.ledger()) as records:
        found = [one.tests for one in check_runs.find(records)]
    assert found == [None, {"passed": 2, "failed": 0, "skipped": 1}]


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_a_line_means_the_same_under_any_login_shell(tmp_path, home, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    for profile in (".profile", ".zprofile"):
        (home / profile).write_text("export WORDS='a b'")
    line = "printf '<%s>' $WORDS none* {1,2}"
    result = checks.run(line, str(tmp_path), env={"SHELL": shutil.which(shell)}, login=True)
    assert result.stdout == checks.run(line, str(tmp_path), env={"WORDS": "a b"}).stdout
    assert result.stdout.startswith("<a><b><none*>")


def test_a_check_ends_when_its_starter_is_killed(tmp_path):
    os.mkfifo(tmp_path / "held")
    code = "from handrail.testing import checks; checks.run('set -m; sleep 60 >held & wait', '.')"
    starter = subprocess.Popen([sys.executable, "-c", code])
    with open(tmp_path / "held") as held:  # opens once the check runs, and ends with it
        starter.kill()
        starter.wait()
        killed = time.monotonic()
        held.read()
    assert time.monotonic() - killed < 50
